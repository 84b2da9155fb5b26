//! What happens at each limit, and to the others meanwhile.

use std::process::Command;

use tonic::Code;

use super::api::*;
use super::service::{Service, eventually, groups, refused, wait, windows};
use crate::command::{Folder, RECANT};

/// In MiB. An unoptimised program takes a third of it before it has any job.
const CAP: usize = 300;

/// So many rows, each with a long key of its own.
fn long_keys(round: usize, rows: usize) -> String {
    (0..rows).fold("k\n".to_owned(), |text, row| text + &format!("{round}-{row:01000}\n"))
}

#[test]
fn too_many_jobs_rows_bytes_or_readers_are_refused() {
    let folder = Folder::new();
    let service = Service::start(&folder.path(""), "--max-jobs 2");
    let client = &service.client;
    client.create("plain", groups("count")).unwrap();
    client.create("dense", windows("count", |w| (w.size, w.slide) = ("100000".into(), "1".into()))).unwrap();
    refused(client.create("third", groups("count")), Code::ResourceExhausted, "--max-jobs");
    refused(
        client.add("plain", &format!("k\n{}", "a\n".repeat(100_001))),
        Code::InvalidArgument,
        "at most 100000 rows",
    );
    refused(client.add("plain", &"k".repeat(4 << 20)), Code::OutOfRange, "4194304");
    refused(client.add("dense", &format!("k,t\n{}", "a,1\n".repeat(21))), Code::InvalidArgument, "at most 20 rows");
    assert!(client.jobs().iter().all(|job| job.logical_time == 0));

    let clients = [(); 2].map(|()| service.another_client());
    let mut readers: Vec<_> = (0..256).map(|n| clients[n % 2].subscribe("plain", Feed::Changes, None)).collect();
    let get = || client.select(GetWindowsRequest { job: "plain".into(), ..Default::default() });
    get().unwrap();
    let subscribe = || wait(client.stub().subscribe(SubscribeRequest { job: "plain".into(), ..Default::default() }));
    refused(subscribe(), Code::ResourceExhausted, "256 subscribers");
    readers.pop();
    eventually(|| subscribe().is_ok());
    service.assert_within(CAP);
}

#[test]
fn adds_beyond_those_that_may_wait_are_refused_and_not_applied() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path(""), "");
    client.create("j", windows("count", |w| (w.size, w.slide) = ("100000".into(), "1".into()))).unwrap();
    let outcomes = wait(async {
        // Each row touches 100,000 windows, so the first commit outlasts the sending of all the others.
        let request = AddChangesRequest { job: "j".into(), rows: "k,t\na,1\n".into(), ..Default::default() };
        let add = |(mut stub, request): (super::api::aggregator_service_client::AggregatorServiceClient<_>, _)| async move {
            stub.add_changes(request).await
        };
        (0..200).map(|_| add((client.stub(), request.clone()))).collect::<tokio::task::JoinSet<_>>().join_all().await
    });
    let (applied, others): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
    assert!(applied.len() >= 64 && !others.is_empty());
    others.into_iter().for_each(|outcome| refused(outcome, Code::ResourceExhausted, "64 adds"));
    assert_eq!(client.jobs()[0].rows, applied.len() as u64);
}

#[test]
fn the_answer_fits_a_message_when_every_row_is_refused() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path(""), "");
    client.create("j", JobOptions { diff: "d".into(), on_error: "skip".into(), ..groups("sum:v") }).unwrap();
    let answer = client.add("j", &format!("k,v,d\n{}", "a,x,1\n".repeat(100_000))).unwrap();
    assert_eq!(answer.rejected.len(), 100_000);
    assert_eq!(answer.rejected.iter().filter(|row| !row.reason.is_empty()).count(), 100);

    let huge = format!("k,v,d\na,1,{}\n", i64::MAX - 1);
    client.add("j", &huge).unwrap();
    refused(client.add("j", &huge), Code::InvalidArgument, "2^63");
}

#[test]
fn a_subscriber_that_reads_nothing_holds_up_nobody_and_is_told_that_it_is_behind() {
    let folder = Folder::new();
    let service = Service::start(&folder.path(""), "--backlog 1");
    service.client.create("j", groups("count")).unwrap();
    let mut slow = service.another_client().subscribe("j", Feed::Changes, Some(0));
    let mut quick = service.another_client().subscribe("j", Feed::Changes, Some(0));
    for round in 1..=40 {
        service.client.add("j", &long_keys(round, 400)).unwrap();
        assert_eq!(quick.next().map(|(time, rows)| (time, rows.len())).unwrap(), (round as u64, 400));
    }
    let outcome = (1..=40).try_for_each(|time| slow.next().map(|next| assert_eq!(next.0, time)));
    refused(outcome, Code::OutOfRange, "snapshot");
    refused(service.client.subscribe("j", Feed::Changes, Some(41)).next(), Code::OutOfRange, "not 41");
    assert_eq!(service.client.subscribe("j", Feed::Changes, None).next().unwrap().1.len(), 16_000);
}

#[test]
fn a_job_over_its_memory_refuses_adds_and_still_answers() {
    let folder = Folder::new();
    let Service { client, .. } = &Service::start(&folder.path(""), "--max-job-memory 1");
    ["big", "small"].into_iter().for_each(|name| drop(client.create(name, groups("count")).unwrap()));
    client.add("big", &long_keys(0, 1000)).unwrap();
    refused(client.add("big", "k\na\n"), Code::ResourceExhausted, "--max-job-memory");
    assert_eq!(client.get("big").len(), 1000);
    client.add("small", "k\na\n").unwrap();
}

#[test]
fn a_job_over_its_memory_says_so_and_recovers_by_retractions_or_by_its_watermark() {
    let folder = Folder::new();
    let service @ Service { client, .. } = &Service::start(&folder.path(""), "--max-job-memory 1");
    let rows =
        |diff| long_keys(0, 1000).replace('\n', &format!(",0,{diff}\n")).replacen(&format!("0,{diff}"), "t,d", 1);
    let closing = windows("count", |window| (window.lateness, window.retention) = ("0".into(), "0".into()));
    for (name, options, freeing) in
        [("groups", groups("count"), rows(-1)), ("windows", closing, "k,t,d\na,10,1\n".into())]
    {
        client.create(name, JobOptions { diff: "d".into(), ..options }).unwrap();
        client.add(name, &rows(1)).unwrap();
        refused(client.add(name, "k,t,d\na,0,1\n"), Code::ResourceExhausted, "--max-job-memory");
        let problems = || Vec::from_iter(client.jobs().into_iter().flat_map(|job| job.problems));
        assert!(problems()[0].contains("--max-job-memory"));
        client.add(name, &freeing).unwrap();
        client.add(name, "k,t,d\na,10,1\nb,10,1\n").unwrap();
        assert_eq!((client.get(name).len(), problems()), (2, vec![]));
    }
    service.assert_within(CAP);
}

#[test]
fn an_add_whose_results_would_not_fit_is_refused_before_it_is_applied() {
    let folder = Folder::new();
    let service @ Service { client, .. } = &Service::start(&folder.path(""), "");
    client.create("hll", windows("hll:v", |w| (w.size, w.slide) = ("86400".into(), "1".into()))).unwrap();
    client.create("count", windows("count", |w| (w.size, w.slide) = ("3600".into(), "1".into()))).unwrap();
    refused(client.add("hll", "k,t,v\na,1,1\na,2,2\n"), Code::InvalidArgument, "at most 1024");
    refused(client.add("count", &format!("k,t\n{},1\n", "k".repeat(60_000))), Code::InvalidArgument, "at most 1024");
    refused(client.add("count", &format!("k,t\n{},1\n", "k".repeat(1 << 20))), Code::InvalidArgument, "64 KiB");
    client.add("count", "k,t\na,1\n").unwrap();
    assert_eq!(client.get("count").len(), 3600);

    for (job, key) in [("copied", "k"), ("made", "upper(k)")] {
        let query = format!("SELECT {key}, window_end, count(*) FROM hop(t, t, 1, 3600) GROUP BY ALL");
        let sql = format!("CREATE TABLE t (k TEXT, t BIGINT); {query}");
        client.create(job, JobOptions { sql, ..JobOptions::default() }).unwrap();
        let add = |key: &str| {
            let tables =
                vec![TableRows { table: "t".into(), rows: format!("k,t\n{key},1\n").into(), ..Default::default() }];
            wait(client.stub().add_changes(AddChangesRequest { job: job.into(), tables, ..Default::default() }))
        };
        refused(add(&"k".repeat(60_000)), Code::InvalidArgument, "at most 1024");
        add("a").unwrap();
    }
    service.assert_within(CAP);
}

#[test]
fn retention_drops_closed_windows_from_memory_and_from_the_disk() {
    let folder = Folder::new();
    let service = Service::start(&folder.path(""), "--backlog 0");
    let options = windows("count", |window| (window.lateness, window.retention) = ("0".into(), "20".into()));
    let store = format!("jobs/j.{}/state.sqlite", service.client.create("j", options).unwrap().id);
    let key = "k".repeat(20_000);
    (0..=200).for_each(|window| drop(service.client.add("j", &format!("k,t\n{key},{}\n", 10 * window)).unwrap()));
    let expected = ["1980,1990", "1990,2000", "2000,2010"].map(|window| format!("{key},{window},1"));
    assert_eq!(service.client.get("j"), expected);
    service.stop();
    assert!(folder.path(&store).metadata().unwrap().len() < 50 * 20_000);
    assert_eq!(Service::start(&folder.path(""), "").client.get("j"), expected);
}

#[test]
fn an_add_that_the_disk_cannot_take_is_not_answered_and_not_shown() {
    let (folder, mut limited) = (Folder::new(), Command::new("sh"));
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 2000; exec "$@""#, "sh", RECANT]);
    let Service { client, .. } = &Service::start_with(limited, &folder.path(""), "");
    client.create("j", groups("count")).unwrap();
    client.add_as(("p", 1), "j", "k\na\n").unwrap();
    refused(client.add_as(("p", 2), "j", &long_keys(0, 3000)), Code::Unavailable, "");
    eventually(|| client.add_as(("p", 2), "j", "k\nb\n").is_ok());
    assert_eq!(client.get("j"), ["a,1", "b,1"]);
}

#[test]
#[ignore = "slow"]
fn a_large_store_is_compacted_and_replayed_within_the_cap() {
    let folder = Folder::new();
    let service = Service::start(&folder.path(""), "");
    service.client.create("j", JobOptions { diff: "d".into(), trust_diffs: true, ..groups("count:v") }).unwrap();
    // The job keeps one count, and its store 180 MB until that is compacted.
    let rows = |round: usize, diff: i32| {
        (0..100).fold("k,v,d\n".to_owned(), |all, row| all + &format!("a,{round}-{row:030000}x,{diff}\n"))
    };
    (0..40).for_each(|round| drop(service.client.add("j", &rows(round, 1)).unwrap()));
    (0..30).for_each(|round| drop(service.client.add("j", &rows(round, -1)).unwrap()));
    service.assert_within(CAP);
    service.stop();
    let service = Service::start(&folder.path(""), "");
    service.client.add("j", "k,v,d\na,b,1\n").unwrap();
    assert_eq!(service.client.get("j"), ["a,1001"]);
    service.assert_within(CAP);
}

#[test]
fn stalled_subscribers_are_bounded_and_block_no_get_or_add() {
    let folder = Folder::new();
    let service = Service::start(&folder.path(""), "--max-job-memory 30 --backlog 0");
    service.client.create("j", groups("count")).unwrap();
    (0..2).for_each(|round| drop(service.client.add("j", &long_keys(round, 3500)).unwrap()));
    let mut stalled = Vec::from_iter((0..3).map(|_| service.another_client().subscribe("j", Feed::Changes, None)));
    let subscribe = || service.another_client().subscribe("j", Feed::Changes, None).next();
    stalled.iter_mut().for_each(|subscription| drop(wait(subscription.0.message()).unwrap()));
    refused(subscribe(), Code::ResourceExhausted, "stalled");
    service.client.add("j", "k\na\n").unwrap();
    assert_eq!(service.client.get("j").len(), 7001);
    drop(stalled);
    eventually(|| subscribe().is_ok());
    service.assert_within(CAP);
}

#[test]
fn an_add_that_makes_a_result_row_too_large_for_a_client_is_refused() {
    let folder = Folder::new();
    let service @ Service { client, .. } = &Service::start(&folder.path(""), "");
    client.create("j", JobOptions { on_error: "skip".into(), ..groups("top3:v") }).unwrap();
    let row = |letter: &str| format!("k,v\na,{}\n", letter.repeat(2 << 20));
    client.add("j", &row("x")).unwrap();
    refused(client.add("j", &row("y")), Code::InvalidArgument, "result row");
    client.add("j", "k,v\nb,z\n").unwrap();
    assert_eq!(client.get("j").len(), 2);
    service.assert_within(CAP);
}
