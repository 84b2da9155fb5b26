//! A topic as a job's rows: exactly once, because the offsets are stored in the same transaction as the rows.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Message, Offset, TopicPartitionList};
use tokio::runtime::Handle;

use super::Brokers;
use crate::serve::connect::sink::pauses;
use crate::serve::job::{Add, Definition, Job, MOST_MESSAGE_BYTES, Phase, Sender};
use crate::serve::log;

const POLL: Duration = Duration::from_millis(200);
const METADATA_PATIENCE: Duration = Duration::from_secs(3);
/// How often to look for new partitions.
const REFRESH: Duration = Duration::from_secs(30);
/// A consumer that has lasted this long without an error works, even if its topic is silent.
const PROBATION: Duration = Duration::from_secs(3);
/// Offsets that the broker has deleted are an error, unless the user says where to go on.
const DEFAULTS: [(&str, &str); 2] = [("group.id", "recant"), ("auto.offset.reset", "error")];
const REQUIRED: [(&str, &str); 2] = [("enable.auto.commit", "false"), ("enable.partition.eof", "false")];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Reads until the job is finished or stopped. After any error, it starts again from the stored offsets.
pub fn consume(brokers: &Brokers, job: &Job, runtime: &Handle) {
    for pause in pauses() {
        match Source::open(brokers, job, runtime).and_then(|source| source.map_or(Ok(()), Source::read)) {
            Err(problem) if job.phase() != Phase::Stopped => job.source_problem.set(Some(problem.to_string())),
            _ => return job.source_problem.set(None),
        }
        thread::sleep(pause);
    }
}

struct Source<'a> {
    job: &'a Job,
    definition: &'a Definition,
    topic: &'a str,
    runtime: &'a Handle,
    consumer: BaseConsumer,
    assigned: BTreeSet<i32>,
    offsets: BTreeMap<i32, i64>,
}

/// A message, as one line of JSON.
struct Line {
    partition: i32,
    offset: i64,
    text: Vec<u8>,
}

impl<'a> Source<'a> {
    /// `None` if there is nothing to read any more.
    fn open(brokers: &Brokers, job: &'a Job, runtime: &'a Handle) -> Result<Option<Self>> {
        let definition = job.definition().map_err(reason)?;
        let (offsets, is_finished) = runtime
            .block_on(job.view())
            .map(|view| (view.progress.offsets.clone(), view.is_finished))
            .map_err(reason)?;
        let Some(source) = definition.options.kafka_source.as_ref().filter(|_| !is_finished) else { return Ok(None) };
        let (topic, consumer) = (&source.topic, brokers.config(&DEFAULTS, &REQUIRED).create()?);
        Ok(Some(Self { job, definition, topic, runtime, consumer, assigned: BTreeSet::new(), offsets }))
    }

    fn read(mut self) -> Result<()> {
        self.assign_partitions()?;
        let (began, mut refreshed) = (Instant::now(), Instant::now());
        while self.job.phase() != Phase::Stopped {
            if refreshed.elapsed() > REFRESH {
                self.assign_partitions()?;
                refreshed = Instant::now();
            }
            let mut lines = Vec::new();
            let polled = self.poll(&mut lines);
            if !lines.is_empty() {
                self.add(lines)?;
            }
            polled?;
            if began.elapsed() > PROBATION {
                self.job.source_problem.set(None);
            }
        }
        Ok(())
    }

    fn assign_partitions(&mut self) -> Result<()> {
        let metadata = self.consumer.fetch_metadata(Some(self.topic), METADATA_PATIENCE)?;
        let mut new = TopicPartitionList::new();
        for partition in metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|partition| partition.id()) {
            if self.assigned.insert(partition) {
                let offset = self.offsets.get(&partition).map_or(Offset::Beginning, |&next| Offset::Offset(next));
                new.add_partition_offset(self.topic, partition, offset)?;
            }
        }
        if self.assigned.is_empty() {
            return Err(format!("the topic {:?} does not exist, or may not be read", self.topic).into());
        }
        Ok(self.consumer.incremental_assign(&new)?)
    }

    /// Waits a little for a message, and takes those that have come with it.
    fn poll(&self, lines: &mut Vec<Line>) -> Result<()> {
        let mut bytes = 0;
        while lines.len() < self.definition.most_rows()
            && bytes < MOST_MESSAGE_BYTES
            && let Some(message) = self.consumer.poll(if lines.is_empty() { POLL } else { Duration::ZERO })
        {
            let message = message?;
            // In JSON, a line break can only be a space. A tombstone is a blank line.
            let one_line = |&byte: &u8| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
            let text: Vec<_> = message.payload().unwrap_or_default().iter().map(one_line).chain([b'\n']).collect();
            bytes += text.len();
            lines.push(Line { partition: message.partition(), offset: message.offset(), text });
        }
        Ok(())
    }

    fn add(&mut self, lines: Vec<Line>) -> Result<()> {
        let (mut add, from) = (self.parse(&lines)?, self.offsets.clone());
        self.offsets.extend(lines.iter().map(|line| (line.partition, line.offset + 1)));
        add.sender = Sender::Topic { from, to: self.offsets.clone() };
        let place = self.job.place_for_add().map_err(reason)?;
        let answer = self.runtime.block_on(self.job.add(add, place)).map_err(reason)?;
        if let Some(first) = answer.rejected.first()
            && let Some(Line { partition, offset, .. }) = lines.get((first.line as usize).wrapping_sub(1))
        {
            let (job, count, why) = (&self.job.name, answer.rejected.len(), &first.reason);
            log::line(format_args!(
                "job {job}, source: rejected {count} from partition {partition}, offset {offset}: {why}"
            ));
        }
        Ok(())
    }

    /// A message that spoils the whole add is refused alone, or it would block its partition for ever.
    fn parse(&self, lines: &[Line]) -> Result<Add> {
        let read = |texts: &[&[u8]]| Add::read(self.definition, &texts.concat());
        let mut texts: Vec<_> = lines.iter().map(|line| &*line.text).collect();
        if let Ok(add) = read(&texts) {
            return Ok(add);
        }
        let mut refusals = Vec::new();
        for (line, text) in (1..).zip(&mut texts) {
            if let Err(status) = read(&[text]) {
                refusals.push((line, reason(status)));
                *text = b"\n";
            }
        }
        let mut add = read(&texts).map_err(reason)?;
        refusals.into_iter().for_each(|(line, reason)| add.refuse(line, reason));
        Ok(add)
    }
}

fn reason(status: tonic::Status) -> String {
    status.message().to_owned()
}
