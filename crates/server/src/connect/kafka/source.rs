//! A topic as a job's rows: exactly once, because the offsets are stored in the same transaction as the rows.

use std::time::{Duration, Instant};
use std::{mem, thread};

use recant_connectors::kafka::{Brokers, Consumer, Message, PATIENCE, POLL, Result};
use recant_connectors::{LastMessages, Offsets};
use tokio::runtime::Handle;

use super::message;
use crate::connect::sink::{is_stopped_within, pauses};
use crate::job::{Definition, Delivery, Job, Phase, Sender};
use crate::log;

/// A consumer that has lasted this long without an error works, even if its topic is silent.
const PROBATION: Duration = Duration::from_secs(3);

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
    runtime: &'a Handle,
    consumer: Consumer,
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
        let (offsets, last_messages) = (progress.offsets, progress.origins.last_messages);
        let consumer = Consumer::open(brokers, &source.topic, &offsets, &last_messages, |_| true)?;
        Ok(Some(Self { job, definition, runtime, consumer, offsets, last_messages, holds: Vec::new() }))
    }

    fn read(mut self) -> Result<Next> {
        if self.offsets.is_empty() {
            self.add(Vec::new())?;
        }
        let mut troubled = Instant::now();
        while self.job.phase() != Phase::Stopped {
            if self.consumer.has_new_partitions()? {
                return Ok(Next::Reopen);
            }
            if let Some(problem) = self.consumer.passing_problem()? {
                self.job.source_problem.set(Some(problem));
                troubled = Instant::now();
            }
            let batch = self.consumer.batch(self.definition)?;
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

    /// Does nothing if the job would learn nothing.
    fn add(&mut self, batch: Vec<Message>) -> Result<()> {
        let to = self.consumer.merge.offsets();
        let holds = self.definition.idle.map_or(Vec::new(), |idle| self.consumer.merge.holds(&batch, idle));
        if batch.is_empty() && to == self.offsets && holds == self.holds {
            return Ok(());
        }
        self.deliver(batch, to, holds)
    }

    /// The offsets are `to` after it. A batch that would take too much memory goes in halves, and such a message is refused.
    fn deliver(&mut self, mut batch: Vec<Message>, to: Offsets, holds: Vec<(u64, i64)>) -> Result<()> {
        let mut add = message::read(self.definition, &mut batch).map_err(reason)?;
        if let Err(status) = add.check_work() {
            drop(add);
            if let [only] = &mut batch[..] {
                only.line = Err(reason(status));
                return self.deliver(batch, to, holds);
            }
            let (rest, mut midway) = (batch.split_off(batch.len() / 2), self.offsets.clone());
            midway.extend(batch.iter().map(|message| (message.partition, message.offset + 1)));
            self.deliver(batch, midway, holds.iter().map(|&(partition, _)| (partition, i64::MIN)).collect())?;
            return self.deliver(rest, to, holds);
        }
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

fn reason(status: tonic::Status) -> String {
    status.message().to_owned()
}
