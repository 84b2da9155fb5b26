//! A topic as a job's rows: exactly once, because the offsets are stored in the same transaction as the rows.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaErrorCode as Code;
use tokio::runtime::Handle;

use super::Brokers;
use super::merge::Merge;
use super::message::{self, Message};
use super::partition::{PATIENCE, Partition, Place, Result, made_again};
use crate::connect::sink::{is_stopped_within, pauses};
use crate::job::{Definition, Delivery, Job, LastMessages, Offsets, Phase, Sender};
use crate::log;

const POLL: Duration = Duration::from_millis(100);
/// How often to look for new partitions.
const REFRESH: Duration = Duration::from_secs(30);
/// A consumer that has lasted this long without an error works, even if its topic is silent.
const PROBATION: Duration = Duration::from_secs(3);
/// Each partition has a queue of its own, which is kept small and is refilled promptly.
const DEFAULTS: [(&str, &str); 3] =
    [("group.id", "recant"), ("queued.max.messages.kbytes", "4096"), ("fetch.queue.backoff.ms", "10")];
const REQUIRED: [(&str, &str); 3] =
    [("enable.auto.commit", "false"), ("enable.partition.eof", "true"), ("auto.offset.reset", "error")];

/// Reads until the job is finished or stopped. After an error, it starts again from the stored offsets.
pub fn consume(brokers: &Brokers, job: &Job, runtime: &Handle) {
    let mut pauses = pauses();
    loop {
        match Source::open(brokers, job, runtime).and_then(|source| source.map_or(Ok(Next::End), Source::read)) {
            Ok(Next::Reopen) => continue,
            Err(problem) if job.phase() != Phase::Stopped => job.source_problem.set(Some(problem.to_string())),
            _ => return job.source_problem.set(None),
        }
        is_stopped_within(job, pauses.next().unwrap_or(PATIENCE));
    }
}

enum Next {
    /// The topic has new partitions.
    Reopen,
    End,
}

struct Source<'a> {
    job: &'a Job,
    definition: &'a Definition,
    topic: &'a str,
    runtime: &'a Handle,
    merge: Merge,
    consumer: Arc<BaseConsumer>,
    /// As the job has them.
    offsets: Offsets,
    last_messages: LastMessages,
    holds: Vec<(u64, i64)>,
}

impl<'a> Source<'a> {
    /// `None` if there is nothing to read any more.
    fn open(brokers: &Brokers, job: &'a Job, runtime: &'a Handle) -> Result<Option<Self>> {
        let definition = job.definition().map_err(reason)?;
        let stored = runtime.block_on(job.view()).map(|view| (view.progress.clone(), view.is_finished));
        let (progress, is_finished) = stored.map_err(reason)?;
        let Some(source) = definition.options.kafka_source.as_ref().filter(|_| !is_finished) else { return Ok(None) };
        let (topic, consumer) = (&*source.topic, Arc::new(brokers.config(&DEFAULTS, &REQUIRED).create()?));
        let (offsets, last_messages) = (progress.offsets, progress.origins.last_messages);

        let ids = partition_ids(&consumer, topic)?;
        offsets.keys().find(|id| !ids.contains(id)).map_or(Ok(()), |&id| Err(made_again(id)))?;
        let (mut partitions, mut starts) = (Vec::new(), TopicPartitionList::new());
        for id in ids {
            // A partition that has come since the job first saw the topic began at 0.
            let next = offsets.get(&id).copied().or((!offsets.is_empty()).then_some(0));
            let place = Place { next, last: last_messages.get(&id).copied() };
            let partition = Partition::open(&consumer, topic, id, place, brokers.skips_deleted)?;
            starts.add_partition_offset(topic, id, partition.start())?;
            partitions.push(partition);
        }
        consumer.assign(&starts)?;
        let (merge, holds) = (Merge::new(partitions), Vec::new());
        Ok(Some(Self { job, definition, topic, runtime, merge, consumer, offsets, last_messages, holds }))
    }

    fn read(mut self) -> Result<Next> {
        if self.offsets.is_empty() {
            self.add(Vec::new())?;
        }
        let (mut troubled, mut refreshed) = (Instant::now(), Instant::now());
        while self.job.phase() != Phase::Stopped {
            if refreshed.elapsed() > REFRESH {
                if partition_ids(&self.consumer, self.topic)?.len() != self.merge.partitions() {
                    return Ok(Next::Reopen);
                }
                refreshed = Instant::now();
            }
            if let Some(problem) = self.passing_problem()? {
                self.job.source_problem.set(Some(problem));
                troubled = Instant::now();
            }
            let batch = self.merge.batch(&self.consumer, self.definition)?;
            let is_waiting = batch.as_ref().is_none_or(Vec::is_empty);
            if let Some(batch) = batch {
                self.add(batch)?;
                if troubled.elapsed() > PROBATION {
                    self.job.source_problem.set(None);
                }
            }
            if is_waiting {
                thread::park_timeout(POLL);
            }
        }
        Ok(Next::End)
    }

    /// librdkafka gets over most errors by itself. After the others, the topic may not be the same one any more.
    fn passing_problem(&self) -> Result<Option<String>> {
        let mut problem = None;
        while let Some(Err(error)) = self.consumer.poll(Duration::ZERO) {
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

    /// Does nothing if the job would learn nothing.
    fn add(&mut self, mut batch: Vec<Message>) -> Result<()> {
        let to = self.merge.offsets();
        let holds = self.definition.idle.map_or(Vec::new(), |idle| self.merge.holds(&batch, idle));
        if batch.is_empty() && to == self.offsets && holds == self.holds {
            return Ok(());
        }
        let mut add = message::read(self.definition, &mut batch).map_err(reason)?;
        let times = batch.iter().filter(|_| !holds.is_empty());
        let times = times.filter_map(|message| Some((message.partition as u64, message.time?))).collect();
        self.last_messages.extend(batch.iter().map(|message| (message.partition, (message.offset, message.hash))));
        self.holds.clone_from(&holds);
        let (from, last_messages) = (mem::replace(&mut self.offsets, to.clone()), self.last_messages.clone());
        add.sender = Sender::Topic(Delivery { from, to, last_messages, holds, times });

        let place = self.job.place_for_add().map_err(reason)?;
        let answer = self.runtime.block_on(self.job.add(add, place)).map_err(reason)?;
        if let Some(first) = answer.rejected.first()
            && let Some(Message { partition, offset, .. }) = batch.get((first.line as usize).wrapping_sub(1))
        {
            let (job, count, why) = (&self.job.name, answer.rejected.len(), &first.reason);
            log::line(format_args!(
                "job {job}, source: rejected {count} from partition {partition}, offset {offset}: {why}"
            ));
        }
        Ok(())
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

fn reason(status: tonic::Status) -> String {
    status.message().to_owned()
}
