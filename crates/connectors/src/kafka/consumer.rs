//! A topic's messages in batches, from where a job has stored that it stands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaErrorCode as Code;

use super::Brokers;
use super::merge::Merge;
use super::message::{Message, Reading};
use super::partition::{PATIENCE, Partition, Place, Result, made_again};
use crate::stream::{LastMessages, Offsets};

/// How long to park a thread that has no messages. Their coming wakes it.
pub const POLL: Duration = Duration::from_millis(100);
/// How often to look for new partitions.
const REFRESH: Duration = Duration::from_secs(30);
/// Each partition has a queue of its own, which is kept small and is refilled promptly.
const DEFAULTS: [(&str, &str); 3] =
    [("group.id", "recant"), ("queued.max.messages.kbytes", "4096"), ("fetch.queue.backoff.ms", "10")];
const REQUIRED: [(&str, &str); 3] =
    [("enable.auto.commit", "false"), ("enable.partition.eof", "true"), ("auto.offset.reset", "error")];

pub struct Consumer {
    topic: String,
    pub merge: Merge,
    client: Arc<BaseConsumer>,
    refreshed: Instant,
}

impl Consumer {
    /// It reads the partitions that are its own.
    pub fn open(
        brokers: &Brokers,
        topic: &str,
        offsets: &Offsets,
        last_messages: &LastMessages,
        is_own: impl Fn(i32) -> bool,
    ) -> Result<Self> {
        let consumer = Arc::new(brokers.config(&DEFAULTS, &REQUIRED).create()?);
        let ids = partition_ids(&consumer, topic)?;
        offsets.keys().find(|id| !ids.contains(id)).map_or(Ok(()), |&id| Err(made_again(id)))?;
        let (mut partitions, mut starts) = (Vec::new(), TopicPartitionList::new());
        for id in ids.iter().copied().filter(|&id| is_own(id)) {
            // A partition that has come since the job first saw the topic began at 0.
            let next = offsets.get(&id).copied().or((!offsets.is_empty()).then_some(0));
            let place = Place { next, last: last_messages.get(&id).copied() };
            let partition = Partition::open(&consumer, topic, id, place, brokers.skips_deleted)?;
            starts.add_partition_offset(topic, id, partition.start())?;
            partitions.push(partition);
        }
        consumer.assign(&starts)?;
        Ok(Self {
            topic: topic.to_owned(),
            merge: Merge::new(partitions, ids.len()),
            client: consumer,
            refreshed: Instant::now(),
        })
    }

    /// If so, it must be opened again.
    pub fn has_new_partitions(&mut self) -> Result<bool> {
        if self.refreshed.elapsed() < REFRESH {
            return Ok(false);
        }
        self.refreshed = Instant::now();
        Ok(partition_ids(&self.client, &self.topic)?.len() != self.merge.partitions())
    }

    /// The next batch, which may be empty, or `None` while a backlog has yet to come.
    pub fn batch(&mut self, reading: &impl Reading) -> Result<Option<Vec<Message>>> {
        self.merge.batch(&self.client, reading)
    }

    /// librdkafka gets over most errors by itself. After the others, the topic may not be the same one any more.
    pub fn passing_problem(&self) -> Result<Option<String>> {
        let mut problem = None;
        while let Some(Err(error)) = self.client.poll(Duration::ZERO) {
            match error {
                // The source joins no group, but librdkafka cannot do without the name of one.
                KafkaError::MessageConsumption(Code::GroupAuthorizationFailed) => {}
                KafkaError::MessageConsumptionFatal(_)
                | KafkaError::MessageConsumption(
                    Code::AllBrokersDown | Code::UnknownTopic | Code::UnknownPartition | Code::UnknownTopicOrPartition,
                ) => return Err(error.into()),
                _ => problem = Some(error.to_string()),
            }
        }
        Ok(problem)
    }
}

fn partition_ids(consumer: &BaseConsumer, topic: &str) -> Result<Vec<i32>> {
    let metadata = consumer.fetch_metadata(Some(topic), PATIENCE)?;
    let mut ids: Vec<_> = metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|own| own.id()).collect();
    ids.sort_unstable();
    if ids.is_empty() {
        return Err(format!("the topic {topic:?} does not exist, or may not be read").into());
    }
    Ok(ids)
}
