//! A topic's partitions as one series of batches, and the watermark that the slowest of them allows.
//!
//! While there is a backlog, neither depends on when the messages come, so a filled topic gives the same on every run.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::mem;
use std::time::{Duration, Instant};

use rdkafka::consumer::BaseConsumer;

use super::message::{Message, Reading};
use super::partition::{Partition, Result};
use crate::stream::Offsets;

const BATCH_MESSAGES: usize = 10_000;
const BATCH_BYTES: usize = 4 << 20;
/// A backlog that never ends must not keep every window open, so after this many messages silence counts again.
const MOST_HELD_MESSAGES: u64 = 1_000_000;

pub struct Merge {
    partitions: Vec<Partition>,
    /// How many the topic has, with those of other processes.
    all_partitions: usize,
    batch: Vec<Message>,
    bytes: usize,
    /// The messages that have been taken since there was last no backlog.
    backlog: u64,
    /// The partitions that do not hold the watermark.
    idle: BTreeSet<i32>,
    /// When the topic as a whole last came out of its silence.
    woke: Instant,
}

impl Merge {
    pub fn new(partitions: Vec<Partition>, all_partitions: usize) -> Self {
        Self {
            partitions,
            all_partitions,
            batch: Vec::new(),
            bytes: 0,
            backlog: 0,
            idle: BTreeSet::new(),
            woke: Instant::now(),
        }
    }

    pub fn partitions(&self) -> usize {
        self.all_partitions
    }

    pub fn has_caught_up(&self) -> bool {
        self.partitions.iter().all(Partition::has_caught_up)
    }

    /// Where the partitions stand after the last batch.
    pub fn offsets(&self) -> Offsets {
        self.partitions.iter().map(|partition| (partition.id, partition.next())).collect()
    }

    /// The next batch, which may be empty, or `None` while a backlog has yet to come.
    pub fn batch(&mut self, consumer: &BaseConsumer, reading: &impl Reading) -> Result<Option<Vec<Message>>> {
        // Without event times, the offsets give each partition its turn.
        let head = |index: usize, partition: &Partition| {
            let message = partition.ahead.front()?;
            Some(Reverse((if reading.idle().is_some() { message.time } else { Some(message.offset) }, index)))
        };
        self.partitions.iter_mut().try_for_each(|partition| partition.read_ahead(consumer, reading))?;
        if self.partitions.iter().any(Partition::is_awaited) {
            return Ok(None);
        }
        let mut heads: BinaryHeap<_> =
            self.partitions.iter().enumerate().filter_map(|(at, own)| head(at, own)).collect();
        while self.batch.len() < BATCH_MESSAGES.min(reading.most_messages())
            && self.bytes < BATCH_BYTES
            && let Some(Reverse((_, index))) = heads.pop()
        {
            let partition = &mut self.partitions[index];
            let message = partition.ahead.pop_front().expect("it has a head");
            self.bytes += message.bytes();
            self.batch.push(message);
            partition.read_ahead(consumer, reading)?;
            if partition.is_awaited() {
                return Ok(None);
            }
            heads.extend(head(index, partition));
        }
        self.backlog = if heads.is_empty() { 0 } else { self.backlog + self.batch.len() as u64 };
        self.bytes = 0;
        Ok(Some(mem::take(&mut self.batch)))
    }

    /// How each partition is listed for the watermark, after this `batch`. One that has been silent for `idle` holds
    /// nothing, and no more does a topic's only one.
    pub fn holds(&mut self, batch: &[Message], idle: Duration) -> Vec<(u64, i64)> {
        // When all were silent, the first to get rows may only be a moment ahead of the others.
        if !batch.is_empty() && self.idle.len() == self.partitions.len() {
            (self.idle, self.woke) = (BTreeSet::new(), Instant::now());
        }
        if !(1..MOST_HELD_MESSAGES).contains(&self.backlog) {
            let is_idle = |partition: &&Partition| {
                let silence = partition.silent_since.map(|since| since.max(self.woke).elapsed());
                partition.ahead.is_empty() && silence.is_some_and(|silence| silence >= idle)
            };
            self.idle = self.partitions.iter().filter(is_idle).map(|partition| partition.id).collect();
        }
        batch.iter().for_each(|message| _ = self.idle.remove(&message.partition));
        let holds = |partition: &Partition| self.all_partitions > 1 && !self.idle.contains(&partition.id);
        self.partitions.iter().map(|own| (own.id as u64, if holds(own) { i64::MIN } else { i64::MAX })).collect()
    }
}
