//! What each call answers.

use std::fs;

use recant::export::v1::Key;
use tonic::Code;

use super::api::*;
use super::service::{Service, eventually, groups, refused, wait, windows};
use crate::command::Folder;

fn start() -> (Folder, Service) {
    let folder = Folder::new();
    let service = Service::start(&folder.path("state"), "");
    (folder, service)
}

#[test]
fn a_job_that_skips_names_the_late_and_the_bad_rows_and_applies_the_rest() {
    let (_folder, Service { ref client, .. }) = start();
    let options = JobOptions { diff: "d".into(), ..windows("sum:v", |window| window.lateness = "5".into()) };
    client.create("j", JobOptions { on_error: "skip".into(), ..options }).unwrap();
    assert_eq!(client.add("j", "t,k,v,d\n1,a,1,1\n21,a,2,1\n").unwrap().logical_time, 1);

    let rows = "\u{feff}Sales\r\nD;V;K;T\r\n1;4;a;3\r\n\r\n1;many;a;22\r\n-1;7;a;21\r\n1;8;a;23\r\n";
    let answer = client.add("j", rows).unwrap();
    let rejected: Vec<_> = answer.rejected.iter().map(|row| (row.line, row.kind())).collect();
    assert_eq!(rejected, [(3, RejectionKind::Late), (5, RejectionKind::Refused), (6, RejectionKind::Refused)]);
    assert!(answer.rejected[1].reason.contains(r#"column "v": "many" is not a number"#), "{answer:?}");
    assert_eq!((answer.logical_time, answer.rows, answer.warnings.len()), (2, 4, 1));
    assert_eq!(client.get("j"), ["a,0,10,1", "a,20,30,10"]);
    let [job] = &client.jobs()[..] else { panic!() };
    assert_eq!((job.rows, job.late_rows, job.refused_rows, job.watermark), (6, 1, 2, Some(18)));

    refused(client.add("j", "t,k,d\n25,a,1\n"), Code::InvalidArgument, r#""v""#);
    refused(client.add("other", ""), Code::NotFound, "other");
    assert_eq!(client.add("j", "").unwrap().rows, 0);
}

#[test]
fn an_add_with_a_bad_row_is_refused_whole_and_leaves_no_trace() {
    let (_folder, Service { ref client, .. }) = start();
    let options = JobOptions { diff: "d".into(), ..windows("sum:v", |window| window.lateness = "5".into()) };
    client.create("j", options).unwrap();
    client.add_as(("p", 1), "j", "d,k,t,v\n1,a,1,900\n1,a,2,12\n").unwrap();
    let huge = format!("1,a,30,9\n{},a,1,7", 1 - i64::MAX);
    for (rows, why) in [("-1,a,1,900\n1,a,1,9x", "9x"), ("1,a,30,9\n-1,a,1,901", "no live row"), (&huge, "no live row")]
    {
        let add = || client.add_as(("p", 2), "j", &format!("d,k,t,v\n{rows}\n"));
        ["rows:3", why].into_iter().for_each(|part| refused(add(), Code::InvalidArgument, part));
        assert_eq!(client.get("j"), ["a,0,10,912"]);
    }
    let answer = client.add_as(("p", 2), "j", "d,k,t,v\n-1,a,1,900\n-1,a,2,12\n1,a,1,9\n").unwrap();
    assert_eq!((answer.logical_time, answer.rejected.len(), client.get("j")), (2, 0, vec!["a,0,10,9".into()]));
}

#[test]
fn adds_that_share_a_logical_time_with_a_refused_one_are_applied_once() {
    let (_folder, Service { ref client, .. }) = start();
    client.create("j", JobOptions { diff: "d".into(), ..groups("count") }).unwrap();
    std::thread::scope(|scope| {
        for rows in ["k,d\na,1\n", "k,d\na,1\n", "k,d\na,1\n", "k,d\na,1\nb,-1\n"] {
            scope.spawn(move || (0..10).for_each(|_| assert_eq!(client.add("j", rows).is_err(), rows.contains('b'))));
        }
    });
    assert_eq!(client.get("j"), ["a,30"]);
}

#[test]
fn a_skipped_row_with_a_huge_diff_blocks_no_later_retraction() {
    let (_folder, Service { ref client, .. }) = start();
    client.create("j", JobOptions { diff: "d".into(), on_error: "skip".into(), ..groups("count") }).unwrap();
    assert_eq!(client.add("j", &format!("k,d\na,9\nb,{}\n", -i64::MAX)).unwrap().rejected.len(), 1);
    client.add("j", "k,d\na,-4\n").unwrap();
    assert_eq!(client.get("j"), ["a,5"]);
}

#[test]
fn a_retry_is_applied_once_and_a_gap_or_a_reuse_is_refused() {
    let (folder, service) = start();
    service.client.create("j", JobOptions { on_error: "skip".into(), ..groups("sum:v") }).unwrap();
    refused(service.client.add_as(("p", 2), "j", "k,v\na,1\n"), Code::FailedPrecondition, "is 1, not 2");
    service.client.add_as(("p", 1), "j", "k,v\na,1\n").unwrap();
    refused(service.client.add_as(("p", 2), "j", "no header"), Code::InvalidArgument, "rows:1");
    let first = service.client.add_as(("p", 2), "j", "k,v\na,20\na,?\n").unwrap();
    service.client.add_as(("q", 1), "j", "k,v\na,300\n").unwrap();
    drop(service);

    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    let again = client.add_as(("p", 2), "j", "k,v\na,20\na,?\n").unwrap();
    assert_eq!((again, first.rejected.len()), (AddChangesResponse { duplicate: true, ..first.clone() }, 1));
    let older = client.add_as(("p", 1), "j", "k,v\na,1\n").unwrap();
    assert_eq!((older.duplicate, older.next_sequence), (true, 3));
    refused(client.add_as(("p", 2), "j", "k,v\na,4000\n"), Code::AlreadyExists, "other rows");
    refused(client.add_as(("p", 1), "j", "k,v\na,4000\n"), Code::AlreadyExists, "its next is 3");
    refused(client.add_as(("p", 0), "j", ""), Code::InvalidArgument, "from 1");
    assert_eq!(client.get("j"), ["a,321"]);
}

#[test]
fn retries_that_race_are_applied_once() {
    let (_folder, Service { ref client, .. }) = start();
    client.create("j", groups("count")).unwrap();
    for sequence in 1..=20 {
        let answers = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(|| client.add_as(("p", sequence), "j", "k\na\n"))).map(|t| t.join().unwrap())
        });
        assert_eq!(answers.into_iter().filter(|answer| !answer.as_ref().unwrap().duplicate).count(), 1);
    }
    assert_eq!(client.get("j"), ["a,20"]);
}

#[test]
fn a_get_selects_by_any_key_columns_and_by_time() {
    let (_folder, Service { ref client, .. }) = start();
    let options = JobOptions { key: vec!["k".into(), "j".into()], ..windows("count,ddsketch:t", |_| ()) };
    client.create("j", options).unwrap();
    client.add("j", "k,j,t\na,x,5\na,x,15\na,x,25\na,,5\nab,x,5\nb,x,15\n").unwrap();
    let select = |keys: &[(&str, Option<&str>)], start, end| {
        let key = |&(name, text): &(&str, Option<&str>)| {
            let mut key = Key::default();
            (key.name, key.text) = (name.into(), text.map(Into::into));
            key
        };
        let lines = client.select(GetWindowsRequest {
            arrow: false,
            job: "j".into(),
            keys: keys.iter().map(key).collect(),
            start,
            end,
            view: String::new(),
        });
        lines.map(|lines| lines.join(" ").replace(",1,SKETCH_KIND_DDSKETCH", ""))
    };
    assert_eq!(select(&[("K", Some("a"))], None, Some(10)).unwrap(), "a,,0,10 a,x,0,10");
    assert_eq!(select(&[("j", Some("x"))], Some(10), Some(20)).unwrap(), "a,x,10,20 b,x,10,20");
    assert_eq!(select(&[("j", Some("x")), ("k", Some("a"))], Some(19), None).unwrap(), "a,x,10,20 a,x,20,30");
    assert_eq!(select(&[("j", None)], None, None).unwrap(), "a,,0,10");
    refused(select(&[("host", None)], None, None), Code::InvalidArgument, "host");
    refused(select(&[], Some(2), Some(1)), Code::InvalidArgument, "after");
}

#[test]
fn options_are_checked_as_flags_are() {
    let (_folder, Service { ref client, .. }) = start();
    let refuse = |options, part| refused(client.create("j", options), Code::InvalidArgument, part);
    refuse(groups("average:v"), "no such aggregate");
    refuse(JobOptions::default(), "--agg");
    refuse(windows("count", |window| window.size = "soon".into()), "--size");
    refuse(windows("count", |window| window.session = "1m".into()), "--session");
    refuse(windows("count", |window| window.retention = "1h".into()), "lateness");
    refuse(JobOptions { input: 99, ..groups("count") }, "input");
    refuse(JobOptions { key: vec!["count".into()], ..groups("count") }, "two columns");
    refuse(JobOptions { input: InputFormat::Debezium.into(), ..groups("count") }, "--upsert");
    for name in ["", "../j", "J", "-j", &"j".repeat(64)] {
        refused(client.create(name, groups("count")), Code::InvalidArgument, "name");
    }
    let sinks = vec![KafkaSink { topic: "t".into(), ..Default::default() }];
    refused(
        client.create("j", JobOptions { kafka_sinks: sinks, ..groups("count") }),
        Code::FailedPrecondition,
        "--kafka",
    );
    assert_eq!(client.jobs(), []);

    client.create("j", JobOptions { key: vec!["--state=x".into()], ..groups("count") }).unwrap();
    client.add("j", "--state=x\na\n").unwrap();
    assert_eq!(client.get("j"), ["a,1"]);
}

#[test]
fn change_events_apply_by_key_across_a_restart() {
    let (folder, service) = start();
    let options = JobOptions { input: InputFormat::Debezium.into(), upsert: vec!["id".into()], ..groups("sum:v") };
    service.client.create("j", options).unwrap();
    let put = |id, v| format!(r#"{{"op":"c","before":null,"after":{{"id":{id},"k":"a","v":{v}}}}}"#) + "\n";
    service.client.add("j", &(put(1, 1) + &put(2, 20) + &put(3, 300))).unwrap();
    drop(service);
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    client.add("j", &(put(1, 4) + r#"{"op":"d","before":{"id":2},"after":null}"#)).unwrap();
    assert_eq!(client.get("j"), ["a,304"]);
    let moved = r#"{"op":"u","before":{"id":3},"after":{"id":5,"k":"a","v":7}}"#;
    assert_eq!((client.add("j", moved).unwrap().rows, client.get("j")), (1, vec!["a,11".into()]));
}

#[test]
fn only_an_add_that_is_taken_binds_a_job_to_its_table() {
    let (folder, service) = start();
    let options = JobOptions { input: InputFormat::Debezium.into(), upsert: vec!["id".into()], ..groups("sum:v") };
    service.client.create("j", options).unwrap();
    let put = |table, v| format!(r#"{{"op":"c","after":{{"id":1,"k":"a","v":{v}}},"source":{{"table":"{table}"}}}}"#);
    refused(service.client.add("j", &put("refunds", r#""none""#)), Code::InvalidArgument, "None of this add's rows");
    service.client.add("j", &put("orders", "5")).unwrap();
    refused(service.client.add("j", &put("refunds", "7")), Code::InvalidArgument, "choose one");
    drop(service);
    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    assert_eq!(client.get("j"), ["a,5"]);
    refused(client.add("j", &put("refunds", "7")), Code::InvalidArgument, "choose one");
}

#[test]
fn a_dropped_job_leaves_nothing_and_its_name_starts_afresh() {
    let (folder, Service { ref client, .. }) = start();
    let old = client.create("j", groups("count")).unwrap();
    assert_eq!(client.create("j", groups("count")).unwrap().id, old.id);
    refused(client.create("j", groups("sum:v")), Code::AlreadyExists, "other options");
    client.add("j", "k\na\n").unwrap();
    let mut subscription = client.subscribe("j", Feed::Changes, None);
    subscription.next().unwrap();

    client.drop_job("j").unwrap();
    refused(subscription.next(), Code::Unavailable, "dropped");
    refused(client.drop_job("j"), Code::NotFound, "no job");
    assert_eq!(fs::read_dir(folder.path("state/jobs")).unwrap().count(), 0);
    client.create("j", groups("count")).unwrap();
    assert!(client.get("j").is_empty());
    let resume =
        SubscribeRequest { job: "j".into(), job_id: old.id, after_logical_time: Some(0), ..Default::default() };
    refused(wait(client.stub().subscribe(resume)), Code::OutOfRange, "dropped");
}

#[test]
fn finishing_closes_every_window_for_good() {
    let (folder, service) = start();
    service.client.create("j", windows("count", |_| ())).unwrap();
    service.client.add_as(("p", 1), "j", "k,t\na,1\n").unwrap();
    assert_eq!(service.client.finish("j"), 2);
    service.stop();

    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    for after in [None, Some(0)] {
        assert_eq!(client.subscribe("j", Feed::Closed, after).next().unwrap(), (2, vec![("a,0,10,1".into(), 1)]));
    }
    assert!(client.add_as(("p", 1), "j", "k,t\na,1\n").unwrap().duplicate);
    refused(client.add("j", "k,t\na,2\n"), Code::FailedPrecondition, "finished");
    assert_eq!((client.finish("j"), client.jobs()[0].state()), (2, JobState::Finished));
}

#[test]
fn a_damaged_job_fails_alone_and_comes_back_when_it_is_mended() {
    let (folder, service) = start();
    let ids = ["a", "b", "c"].map(|name| {
        let id = service.client.create(name, groups("count")).unwrap().id;
        service.client.add(name, "k\nx\n").unwrap();
        format!("state/jobs/{name}.{id}")
    });
    folder.run("serve --state state --listen 127.0.0.1:0 --metrics 127.0.0.1:0", "").fails(1, &["another service"]);
    service.stop();
    let store = folder.path(&format!("{}/state.sqlite", ids[0]));
    let whole = fs::read(&store).unwrap();
    fs::write(&store, &whole[..whole.len() / 2]).unwrap();
    fs::write(folder.path(&format!("{}/options.v2.pb", ids[1])), "nonsense").unwrap();

    let Service { client, .. } = &Service::start(&folder.path("state"), "");
    refused(client.add("a", "k\nx\n"), Code::Unavailable, "damaged");
    refused(client.add("b", "k\nx\n"), Code::DataLoss, "options.v2.pb");
    client.add("c", "k\nx\n").unwrap();
    eventually(|| client.jobs().iter().map(Job::state).eq([JobState::Failed, JobState::Failed, JobState::Running]));
    client.drop_job("b").unwrap();
    fs::write(store, whole).unwrap();
    eventually(|| client.add("a", "k\nx\n").is_ok());
    assert_eq!(client.get("a"), ["x,2"]);
}

#[test]
fn only_loopback_is_open_without_tls_and_tokens() {
    let tokens = "--jwks keys.json --issuer i --audience a";
    for flags in
        ["--listen 0.0.0.0:0", "--listen 127.0.0.1:0 --metrics 0.0.0.0:0", &format!("--listen 0.0.0.0:0 {tokens}")]
    {
        Folder::new().run(&format!("serve --state s {flags}"), "").fails(2, &["0.0.0.0:0", "--insecure"]);
    }
}
