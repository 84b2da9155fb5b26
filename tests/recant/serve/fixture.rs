//! A service's folder that an earlier release wrote still opens, whole.
//!
//! `fixtures/version-N` and `script-N` are never written again: a new format gets folders of its own from `todays_*`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use tonic::Code;
use walkdir::WalkDir;

use super::api::*;
use super::scripts::{SCRIPT, add, script, view};
use super::service::{Client, Service, refused, windows};
use crate::command::Folder;

const ADDS: [&str; 3] =
    ["k,t,v,d\na,1,5,1\na,8,7,1\nb,12,1,1\n", "k,t,v,d\na,8,7,-1\nb,16,2,1\n", "k,t,v,d\na,3,1,1\n"];

/// Copies every file, through `code`.
fn copy(from: &Path, to: &Path, code: fn(&[u8]) -> Vec<u8>) {
    for file in WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let target = to.join(file.path().strip_prefix(from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(target, code(&fs::read(file.path()).unwrap())).unwrap();
    }
}

fn unpacked(version: &Path) -> Folder {
    let folder = Folder::new();
    copy(version, &folder.path("jobs"), |packed| zstd::decode_all(packed).unwrap());
    folder
}

/// Where the jobs that `fill` makes are, packed. `RECANT_FIXTURES=FOLDER cargo test --features serve fixture::todays` keeps them.
fn packed(scratch: &Folder, name: &str, fill: impl FnOnce(&Client)) -> PathBuf {
    let version = env::var_os("RECANT_FIXTURES").map_or(scratch.path(""), PathBuf::from).join(name);
    assert!(!version.exists(), "fixtures are never written twice");
    let service = Service::start(&scratch.path("state"), "");
    fill(&service.client);
    service.stop();
    copy(&scratch.path("state/jobs"), &version, |bytes| zstd::encode_all(bytes, 9).unwrap());
    version
}

/// `check_feeds` sees the job before it gets one more add.
fn assert_goes_on(version: &Path, check_feeds: fn(&Service)) {
    let folder = unpacked(version);
    for _ in 0..2 {
        let service = Service::start(&folder.path(""), "");
        assert_eq!(service.client.get("sales"), ["a,0,10,5", "b,10,20,3"]);
        let retry = service.client.add_as(("till", 3), "sales", ADDS[2]).unwrap();
        assert_eq!((retry.duplicate, retry.logical_time, retry.rejected[0].kind()), (true, 3, RejectionKind::Late));
        check_feeds(&service);
    }
    let Service { client, .. } = &Service::start(&folder.path(""), "");
    client.add_as(("till", 4), "sales", "k,t,v,d\nb,12,1,-1\na,9,1,1\n").unwrap();
    assert_eq!(client.get("sales"), ["a,0,10,5", "b,10,20,2"]);
    assert_eq!(client.jobs().iter().map(|job| (job.rows, job.late_rows)).collect::<Vec<_>>(), [(8, 2)]);
}

fn feeds_go_on(Service { client, .. }: &Service) {
    let (time, changes) = client.subscribe("sales", Feed::Changes, Some(1)).next().unwrap();
    assert_eq!((time, changes.len(), &changes[0]), (2, 4, &("a,0,10,12".into(), -1)));
    assert_eq!(client.subscribe("sales", Feed::Closed, Some(0)).next().unwrap(), (2, vec![("a,0,10,5".into(), 1)]));
}

#[test]
fn version_1() {
    assert_goes_on("tests/recant/serve/fixtures/version-1".as_ref(), |Service { client, .. }| {
        for (feed, time) in [(Feed::Changes, 1), (Feed::Changes, 3), (Feed::Closed, 3)] {
            refused(client.subscribe("sales", feed, Some(time)).next(), Code::OutOfRange, "snapshot");
        }
        assert_eq!(client.subscribe("sales", Feed::Changes, None).next().unwrap().0, 4);
        assert_ne!(client.jobs()[0].id, "ce2ab9950ae9e3b5");
    });
}

#[test]
fn version_2() {
    assert_goes_on("tests/recant/serve/fixtures/version-2".as_ref(), feeds_go_on);
}

#[test]
fn todays_version() {
    let scratch = Folder::new();
    let version = packed(&scratch, "version", |client| {
        let options = JobOptions { diff: "d".into(), ..windows("sum:v", |window| window.lateness = "5".into()) };
        client.create("sales", options).unwrap();
        (1..).zip(ADDS).for_each(|(sequence, rows)| drop(client.add_as(("till", sequence), "sales", rows).unwrap()));
    });
    assert_goes_on(&version, feeds_go_on);
}

fn assert_script_goes_on(version: &Path) {
    let folder = unpacked(version);
    let Service { client, .. } = &Service::start(&folder.path(""), "");
    assert_eq!((view(client, "regions"), view(client, "")), (vec!["1,4".to_owned()], vec!["25".to_owned()]));
    let refund = r#"{"op":"c","after":{"id":1},"source":{"table":"refunds"}}"#;
    refused(add(client, &[("events", refund)]), Code::InvalidArgument, "choose one");
    add(client, &[("shops", "shop,region,d\n7,1,-1\n7,2,1\n"), ("orders", "id,shop,total\n2,7,0.50\n")]).unwrap();
    assert_eq!(view(client, "regions"), ["2,2"]);
    assert_eq!(view(client, "seen"), ["1"]);
}

#[test]
fn script_2() {
    assert_script_goes_on("tests/recant/serve/fixtures/script-2".as_ref());
}

#[test]
fn todays_script() {
    let scratch = Folder::new();
    let events = "CREATE TABLE events (id BIGINT PRIMARY KEY) WITH (input = 'debezium');
        CREATE VIEW seen AS SELECT count(*) FROM events;";
    assert_script_goes_on(&packed(&scratch, "script", |client| {
        client.create("j", script(&(events.to_owned() + SCRIPT))).unwrap();
        add(client, &[("orders", "id,shop,total\n1,7,1.50\n2,7,2.50\n"), ("shops", "shop,region,d\n7,1,1\n")]).unwrap();
        add(client, &[("events", r#"{"op":"c","after":{"id":1},"source":{"table":"orders"}}"#)]).unwrap();
    }));
}
