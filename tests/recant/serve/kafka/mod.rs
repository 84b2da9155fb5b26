//! The source and the sinks, against librdkafka's own mock of a cluster.

mod command;
mod source;

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Headers;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use recant::export::v1::{Message as _, ResultRow};

use super::api::*;
use super::service::{Service, eventually, groups, line, windows};
use crate::command::Folder;

const PARTITIONS: i32 = 3;

struct Kafka(MockCluster<'static, DefaultProducerContext>);

/// A message's logical time and index, and its value.
type Messages = BTreeMap<(u64, usize), Vec<u8>>;

impl Kafka {
    fn with_topics(topics: &[&str]) -> Self {
        let cluster = MockCluster::new(1).unwrap();
        topics.iter().for_each(|topic| cluster.create_topic(topic, PARTITIONS, 1).unwrap());
        Self(cluster)
    }

    fn serve(&self, folder: &Folder, flags: &str) -> Service {
        Service::start(&folder.path(""), &format!("--kafka {} {flags}", self.0.bootstrap_servers()))
    }

    fn config(&self) -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", self.0.bootstrap_servers()).clone()
    }

    /// Each message is a partition, a key and a value.
    fn send(&self, topic: &str, messages: impl IntoIterator<Item = (i32, String, Option<String>)>) {
        let producer: BaseProducer = self.config().create().unwrap();
        for (partition, key, value) in messages {
            let record = BaseRecord::<str, str>::to(topic).partition(partition).key(&key);
            producer.send(BaseRecord { payload: value.as_deref(), ..record }).unwrap();
        }
        producer.flush(Duration::from_secs(60)).unwrap();
    }

    /// Deals the values out to the partitions.
    fn produce(&self, topic: &str, values: impl IntoIterator<Item = String>) {
        self.send(topic, (0..).zip(values).map(|(index, value)| (index % PARTITIONS, String::new(), Some(value))));
    }

    /// Waits for so many different messages. A repeat must be the same as the first, and new ones come in order.
    fn consume(&self, topic: &str, count: usize) -> Messages {
        let consumer: BaseConsumer = self.config().set("group.id", "test").create().unwrap();
        let mut partitions = TopicPartitionList::new();
        (0..PARTITIONS).for_each(|index| partitions.add_partition_offset(topic, index, Offset::Beginning).unwrap());
        consumer.assign(&partitions).unwrap();
        let (mut messages, mut latest) = (Messages::new(), BTreeMap::new());
        eventually(|| {
            while let Some(Ok(message)) = consumer.poll(Duration::from_millis(50)) {
                let header = |name| {
                    let header = message.headers().unwrap().iter().find(|header| header.key == name).unwrap();
                    str::from_utf8(header.value.unwrap()).unwrap()
                };
                let place = (header("recant-time").parse().unwrap(), header("recant-index").parse().unwrap());
                let value = message.payload().unwrap();
                match messages.insert(place, value.to_vec()) {
                    Some(first) => assert_eq!(first, value),
                    None => assert!(latest.insert(message.key().unwrap().to_vec(), place) < Some(place)),
                }
            }
            messages.len() >= count
        });
        messages
    }
}

fn sink(topic: &str, feed: Feed, format: SinkFormat) -> KafkaSink {
    KafkaSink { topic: topic.into(), feed: feed.into(), format: format.into() }
}

#[test]
fn sinks_lose_nothing_through_an_outage_and_a_kill() {
    let (kafka, folder) = (Kafka::with_topics(&["changes", "closed"]), Folder::new());
    let service = kafka.serve(&folder, "--backlog 0");
    let kafka_sinks =
        vec![sink("changes", Feed::Changes, SinkFormat::Json), sink("closed", Feed::Closed, SinkFormat::Protobuf)];
    service.client.create("j", JobOptions { kafka_sinks, ..windows("count", |w| w.lateness = "0".into()) }).unwrap();
    let add = |service: &Service, times: std::ops::Range<i64>| {
        times.for_each(|time| drop(service.client.add("j", &format!("k,t\na,{0}\nb,{0}\n", 5 * time)).unwrap()));
    };
    add(&service, 0..4);
    let first = kafka.consume("changes", 12).into_values().next().unwrap();
    assert_eq!(first, br#"{"epoch":1,"diff":1,"k":"a","window_start":0,"window_end":10,"count":1}"#);

    kafka.0.broker_down(1).unwrap();
    add(&service, 4..10);
    eventually(|| service.client.jobs()[0].problems.len() == 2);
    drop(service);
    let service = kafka.serve(&folder, "--backlog 0");
    add(&service, 10..20);
    service.client.finish("j");
    eventually(|| service.client.jobs()[0].problems.len() == 2);
    kafka.0.broker_up(1).unwrap();

    let expected: Vec<_> =
        ["a", "b"].iter().flat_map(|k| (0..10).map(move |w| format!("{k},{},{},2", 10 * w, 10 * w + 10))).collect();
    let closed = kafka.consume("closed", 20).into_values().map(|value| line(&ResultRow::decode(&*value).unwrap()));
    let mut closed: Vec<_> = closed.collect();
    closed.sort_by_key(|line| line.starts_with('b'));
    assert_eq!(closed, expected);
    let mut counts = BTreeMap::new();
    for value in kafka.consume("changes", 60).values() {
        let row: serde_json::Value = serde_json::from_slice(value).unwrap();
        let line =
            format!("{},{},{},{}", row["k"].as_str().unwrap(), row["window_start"], row["window_end"], row["count"]);
        *counts.entry(line).or_insert(0) += row["diff"].as_i64().unwrap();
    }
    counts.retain(|_, count| *count != 0);
    assert_eq!(counts, expected.into_iter().map(|line| (line, 1)).collect());
    eventually(|| service.client.jobs()[0].problems.is_empty());
}

#[test]
fn a_sink_that_is_refused_holds_its_rows_and_then_its_job() {
    let (kafka, folder) = (Kafka::with_topics(&["out"]), Folder::new());
    let Service { client, .. } = &kafka.serve(&folder, "--backlog 0 --max-job-memory 1");
    let denied = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED; 10_000];
    kafka.0.request_errors(RDKafkaApiKey::Produce, &denied);
    let kafka_sinks = vec![sink("out", Feed::Changes, SinkFormat::Json)];
    client.create("j", JobOptions { kafka_sinks, ..groups("count") }).unwrap();
    let rows = format!("k\n{}\n", "a".repeat(10_000));
    let added = (0..1000).take_while(|_| client.add("j", &rows).is_ok()).count();
    assert!((20..100).contains(&added), "{added}");
    eventually(|| client.jobs()[0].problems.concat().contains("uthorization"));

    kafka.0.clear_request_errors(RDKafkaApiKey::Produce);
    eventually(|| client.add("j", &rows).is_ok());
    assert_eq!(kafka.consume("out", 2 * added + 1).len(), 2 * added + 1);
}

#[test]
fn a_bad_setting_is_named_without_its_value() {
    let folder = Folder::new().with("k.conf", "# Secrets\nsasl.pasword = hunter2\n");
    let run = folder.run(
        "serve --state s --listen 127.0.0.1:0 --metrics 127.0.0.1:0 --kafka 127.0.0.1:0 --kafka-config k.conf",
        "",
    );
    run.fails(1, &["sasl.pasword"]);
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_setting_that_would_break_a_guarantee_is_refused_under_any_name() {
    for setting in [
        "request.required.acks=1",
        "topic.acks=0",
        "delivery.timeout.ms=500",
        "partitioner=random",
        "isolation.level=read_uncommitted",
        "auto.offset.reset=latest",
    ] {
        let line = "serve --state s --listen 127.0.0.1:0 --metrics 127.0.0.1:0 --kafka 127.0.0.1:0 --kafka-config k";
        Folder::new().with("k", setting).run(line, "").fails(1, &[setting.split('=').next().unwrap(), "leave it out"]);
    }
}
