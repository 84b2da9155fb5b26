//! A topic as a job's rows.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

use super::Kafka;
use crate::command::Folder;
use crate::serve::api::*;
use crate::serve::service::{Service, eventually, groups, windows};

fn from_topic(options: JobOptions) -> JobOptions {
    JobOptions { input: InputFormat::Jsonl.into(), kafka_source: Some(KafkaSource { topic: "in".into() }), ..options }
}

fn at(partition: i32, time: i64) -> (i32, String, Option<String>) {
    (partition, String::new(), Some(format!(r#"{{"k":"a","t":{time}}}"#)))
}

fn wait_for_rows(service: &Service, rows: u64) -> Job {
    eventually(|| service.client.jobs()[0].rows >= rows);
    service.client.jobs().remove(0)
}

fn wait_for_problem(service: &Service, part: &str) {
    eventually(|| service.client.jobs()[0].problems.concat().contains(part));
}

#[test]
fn the_source_applies_each_message_once_through_kills_and_an_outage() {
    let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new());
    let options = from_topic(groups("count,sum:v"));
    let values = |round: u64| (500 * round..500 * round + 500).map(|v| format!("{{\"k\": \"a\",\n \"v\": {v}}}"));
    for round in 0..4 {
        kafka.produce("in", values(round));
        let Service { client, .. } = &kafka.serve(&folder, "");
        client.create("j", options.clone()).unwrap();
        eventually(|| client.jobs()[0].rows > 500 * round);
    }

    let service = kafka.serve(&folder, "");
    kafka.0.broker_down(1).unwrap();
    eventually(|| !service.client.jobs()[0].problems.is_empty());
    kafka.0.broker_up(1).unwrap();
    kafka.produce("in", ["[".repeat(600), "nonsense".into(), String::new()].into_iter().chain(values(4)));
    eventually(|| service.client.jobs()[0].rows >= 2502 && service.client.jobs()[0].problems.is_empty());
    assert_eq!(service.client.get("j"), [format!("a,2500,{}", 2500 * 2499 / 2)]);
    assert_eq!(service.client.jobs()[0].refused_rows, 2);
    assert!(service.stop().contains("source: rejected"));
}

#[test]
fn a_filled_topic_gives_the_same_on_every_run_whatever_its_partitions_hold() {
    for most_behind in [0, 900] {
        let (kafka, mut random) = (Kafka::with_topics(&["in"]), Xoshiro256PlusPlus::seed_from_u64(5));
        let times =
            [1, 7, 90].into_iter().zip(0..).flat_map(|(step, id)| (0..24_000).step_by(step).map(move |t| (id, t)));
        let messages: Vec<_> = times.map(|(id, time)| at(id, time - random.random_range(0..=most_behind))).collect();
        kafka.send("in", messages.clone());
        let [first, second] = ["-w 1", "-w 3"].map(|workers| {
            let (folder, options) = (Folder::new(), windows("count", |window| window.lateness = "50".into()));
            let service = kafka.serve(&folder, workers);
            service.client.create("j", from_topic(options)).unwrap();
            (wait_for_rows(&service, messages.len() as u64).late_rows, service.client.get("j"))
        });
        assert!(first == second && (first.0 > 0) == (most_behind > 0), "{} and {} late rows", first.0, second.0);
    }
}

#[test]
fn a_silent_partition_holds_the_watermark_until_it_is_idle() {
    for (idle, watermark, late_rows) in [("1h", 2, 0), ("300ms", 50, 1)] {
        let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new());
        kafka.send("in", [at(0, 49), at(0, 50), at(1, 1), at(1, 2), at(2, 30), at(2, 31)]);
        let service = kafka.serve(&folder, "");
        let options = windows("count", |window| (window.lateness, window.idle) = ("0".into(), idle.into()));
        service.client.create("j", from_topic(options)).unwrap();
        eventually(|| service.client.jobs()[0].watermark == Some(watermark));
        kafka.send("in", [at(1, 3)]);
        assert_eq!(wait_for_rows(&service, 7).late_rows, late_rows);
    }
}

#[test]
fn a_tombstone_deletes_its_key() {
    let wrapped = r#"{"schema":{},"payload":{"id":2}}"#;
    for (input, keys, left, refused) in [
        (InputFormat::Jsonl, [r#"{"id":1}"#, wrapped, "3", "\"4\"", "", r#"{"other":5}"#], "a,1", 2),
        (InputFormat::Debezium, [r#"{"id":1}"#, wrapped, "3", "", "", r#"{"other":5}"#], "a,3", 0),
    ] {
        let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new());
        let service = kafka.serve(&folder, "");
        let options = JobOptions { input: input.into(), upsert: vec!["id".into()], ..from_topic(groups("count")) };
        service.client.create("j", options).unwrap();
        let row = |id| match format!(r#"{{"id":{id},"k":"a"}}"#) {
            row if input == InputFormat::Jsonl => row,
            row => format!(r#"{{"op":"c","after":{row}}}"#),
        };
        kafka.produce("in", (1..=5).map(row));
        wait_for_rows(&service, 5);
        kafka.send("in", keys.map(|key| (0, key.to_owned(), None)));
        eventually(|| service.client.get("j") == [left] && service.client.jobs()[0].refused_rows == refused);
    }
}

#[test]
fn a_topic_that_was_made_again_is_noticed_however_long_it_is() {
    let (folder, old) = (Folder::new(), Kafka::with_topics(&["in"]));
    old.send("in", (0..5).map(|time| at(0, time)));
    let service = old.serve(&folder, "");
    service.client.create("j", from_topic(groups("count"))).unwrap();
    wait_for_rows(&service, 5);
    drop(service);
    for length in [2, 5, 9] {
        let new = Kafka::with_topics(&["in"]);
        new.send("in", (0..length).map(|time| at(0, 100 + time)).chain([at(1, 0)]));
        let service = new.serve(&folder, "");
        wait_for_problem(&service, "deleted and made again");
        assert_eq!(service.client.get("j"), ["a,5"]);
    }
}

#[test]
fn messages_that_were_deleted_unread_stop_the_source_until_it_is_told_to_go_on() {
    let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new().with("skip.conf", "auto.offset.reset=earliest"));
    kafka.send("in", [at(0, 1)]);
    let service = kafka.serve(&folder, "");
    service.client.create("j", from_topic(groups("count"))).unwrap();
    wait_for_rows(&service, 1);
    drop(service);
    // The mock keeps 5 MiB of each partition.
    let large = format!(r#"{{"k":"a","padding":"{}"}}"#, "x".repeat(900_000));
    kafka.send("in", vec![(1, String::new(), Some(large)); 8]);
    let service = kafka.serve(&folder, "");
    wait_for_problem(&service, "partition 1: offsets 0 to");
    assert_eq!(service.client.get("j"), ["a,1"]);
    drop(service);
    wait_for_rows(&kafka.serve(&folder, &format!("--kafka-config {}", folder.path("skip.conf").display())), 2);
}

#[test]
fn the_source_needs_no_right_to_a_consumer_group() {
    let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new());
    let denied = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED; 10_000];
    kafka.0.request_errors(RDKafkaApiKey::FindCoordinator, &denied);
    let service = kafka.serve(&folder, "");
    service.client.create("j", from_topic(groups("count"))).unwrap();
    for rows in 1..=3 {
        kafka.send("in", [at(0, 1)]);
        assert_eq!(wait_for_rows(&service, rows).problems, [""; 0]);
    }
}

#[test]
fn a_message_whose_results_would_not_fit_is_refused_alone() {
    let (kafka, folder) = (Kafka::with_topics(&["in"]), Folder::new());
    let keys = ["a".to_owned(), "k".repeat(60_000), "b".into()];
    kafka.send("in", keys.map(|key| (0, String::new(), Some(format!(r#"{{"k":"{key}","t":1}}"#)))));
    let service = kafka.serve(&folder, "");
    let options = windows("count", |window| (window.size, window.slide) = ("3600".into(), "1".into()));
    service.client.create("j", from_topic(options)).unwrap();
    assert_eq!(wait_for_rows(&service, 3).refused_rows, 1);
    assert_eq!(service.client.get("j").len(), 2 * 3600);
}
