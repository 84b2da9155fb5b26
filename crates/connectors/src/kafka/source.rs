//! A topic as a table of the command: exactly once, because the offsets are stored with the rows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use recant_formats::input::{BatchReader, Block, InputFormat, ReadOptions, interrupt};
use recant_plan::{Block as _, Error, Result, Rules};

use super::{Brokers, Consumer, Message, PATIENCE, POLL, Reading};
use crate::options::RunOptions;
use crate::stream::{LastMessages, Offsets, Outlet, Piece};

/// This is part of the stored format.
type Place = (String, Offsets, LastMessages);

pub struct Source {
    brokers: Brokers,
    topic: String,
    index: usize,
    source: recant_plan::Source,
    idle: Option<Duration>,
    follows: bool,
    skips_bad_rows: bool,
    /// The index of this process, and how many there are.
    process: (usize, usize),
}

impl Source {
    pub fn new(
        brokers: Brokers,
        topic: &str,
        (index, source): (usize, recant_plan::Source),
        follows: bool,
        options: &RunOptions,
    ) -> Result<Self> {
        let idle = source.timing.default_idle(&source.clock()?);
        let (skips_bad_rows, peers) = (options.skips_bad_rows, &options.peers);
        let process = (peers.process, peers.addresses.len().max(1));
        Ok(Self { brokers, topic: topic.to_owned(), index, source, idle, follows, skips_bad_rows, process })
    }

    /// Unless it follows, it ends with the messages that the topic had at the start.
    pub fn run(&self, outlet: &mut Outlet) -> Result<()> {
        let mut place: Place = outlet.saved()?.unwrap_or((self.topic.clone(), Offsets::new(), LastMessages::new()));
        if place.0 != self.topic {
            return Err(Error::Run(format!("the state has the rows of the topic {:?}, not {:?}", place.0, self.topic)));
        }
        let (failure, mut has_worked) = (|why| Error::Run(format!("the topic {:?}: {why}", self.topic)), false);
        let is_own = |partition: i32| partition as usize % self.process.1 == self.process.0;
        while outlet.is_heard() && interrupt::signal().is_none() {
            let outcome = Consumer::open(&self.brokers, &self.topic, &place.1, &place.2, is_own).and_then(|consumer| {
                has_worked = true;
                self.read(consumer, &mut place, outlet)
            });
            match outcome {
                Ok(true) => break,
                Ok(false) => {}
                Err(why) if self.follows && has_worked && why.is::<rdkafka::error::KafkaError>() => {
                    outlet.note(format!("{}; trying again", failure(why)))?;
                    thread::sleep(PATIENCE);
                }
                Err(why) => return Err(why.downcast().map_or_else(failure, |own| *own)),
            }
        }
        outlet.end()
    }

    /// Says whether the input has ended.
    fn read(&self, mut consumer: Consumer, place: &mut Place, outlet: &mut Outlet) -> super::Result<bool> {
        // A process with no partition must still say that it holds nothing back.
        let mut holds = (self.process.1 == 1 || self.idle.is_none()).then(Vec::new);
        while outlet.is_heard() && interrupt::signal().is_none() && !consumer.has_new_partitions()? {
            consumer.passing_problem()?;
            let Some(batch) = consumer.batch(self)? else {
                thread::park_timeout(POLL);
                continue;
            };
            let open = self.idle.map_or(Vec::new(), |idle| consumer.merge.holds(&batch, idle));
            if !batch.is_empty() || holds.as_ref() != Some(&open) {
                holds = Some(open.clone());
                let times = batch.iter().filter_map(|message| Some((message.partition as u64, message.time?)));
                outlet.send(Piece::Holds([open, times.collect()]))?;
                self.send(&batch, outlet)?;
                place.1 = consumer.merge.offsets();
                place.2.extend(batch.iter().map(|message| (message.partition, (message.offset, message.hash))));
                outlet.end_time(place)?;
            }
            if !self.follows && consumer.merge.has_caught_up() {
                return Ok(true);
            }
            if batch.is_empty() {
                thread::park_timeout(POLL);
            }
        }
        Ok(false)
    }

    fn send(&self, batch: &[Message], outlet: &mut Outlet) -> Result<()> {
        let mut partitions = BTreeMap::<_, Vec<_>>::new();
        for message in batch {
            match &message.line {
                Ok(_) => partitions.entry(message.partition).or_default().push(message),
                Err(why) if self.skips_bad_rows => {
                    outlet.note(format!("skipped {}:{}: {why}", self.name(message), message.offset))?
                }
                Err(why) => return Err(Error::Run(format!("{}:{}: {why}", self.name(message), message.offset))),
            }
        }
        for messages in partitions.into_values() {
            for mut block in self.blocks(&messages)? {
                let offset = |line: u64| messages[line as usize - 1].offset.cast_unsigned();
                Arc::get_mut(&mut block).expect("it is new").relocate(offset);
                outlet.send_block(self.index, block)?;
            }
        }
        Ok(())
    }

    /// Line n is the nth of these `messages`, which are of one partition.
    fn blocks(&self, messages: &[&Message]) -> Result<Vec<Arc<Block>>> {
        let input = Some(if self.source.rules.has_events { InputFormat::Debezium } else { InputFormat::Jsonl });
        let reader = BatchReader::new(
            &self.name(messages[0]),
            ReadOptions { input, ..ReadOptions::default() },
            self.source.clone(),
        )?;
        let lines = Vec::from_iter(messages.iter().map(|message| message.line.as_deref().unwrap_or(b"\n")));
        let from = |why| Error::Run(format!("{why} (lines count from the offset {})", messages[0].offset));
        Ok(reader.read(&lines.concat()).map_err(from)?.blocks)
    }

    fn name(&self, message: &Message) -> String {
        format!("{}/{}", self.topic, message.partition)
    }
}

impl Reading for Source {
    fn rules(&self) -> &Rules {
        &self.source.rules
    }

    fn most_messages(&self) -> usize {
        self.source.rules.rows_in_a_time().map_or(usize::MAX, |rows| rows as usize)
    }

    fn idle(&self) -> Option<Duration> {
        self.idle
    }

    fn find_times(&self, messages: &mut [Message]) -> Result<(), String> {
        let Some(time) = self.source.time() else { return Ok(()) };
        for block in self.blocks(&Vec::from_iter(&*messages)).map_err(|failure| failure.to_string())? {
            let batch = block.decode(0).batch;
            for (index, _) in batch.changes().filter(|(_, diff)| *diff > 0) {
                messages[block.line(batch.origins[index].record) as usize - 1].time = batch.cell(time, index).integer();
            }
        }
        Ok(())
    }
}
