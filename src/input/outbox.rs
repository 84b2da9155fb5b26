//! Gathers records into blocks, and queues events for the [`Reader`](super::Reader).

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use super::block::Record;
use super::layout::Layout;
use super::{Block, Bookmark, Event, Outline};
use crate::failure::{Failure, Result};

const BLOCK_BYTES: usize = 64 << 10;

/// Gathered records point into the caller's bytes, which must stay as they are until the next flush.
pub struct Outbox {
    events: SyncSender<Result<Option<Event>>>,
    /// Whether anybody cares where logical times end.
    pub cuts: bool,
    rows_sent: u64,
    block_start: usize,
    records: Vec<Record>,
}

impl Outbox {
    pub fn new(events: SyncSender<Result<Option<Event>>>, cuts: bool, rows_sent: u64) -> Self {
        Self { events, cuts, rows_sent, block_start: 0, records: Vec::new() }
    }

    pub fn rows_sent(&self) -> u64 {
        self.rows_sent
    }

    #[inline]
    pub fn gather(&mut self, bytes: &[u8], range: Range<usize>, line: u64, layout: &Arc<Layout>) -> Result<()> {
        if !self.records.is_empty() && range.end - self.block_start > BLOCK_BYTES {
            self.flush(bytes, layout)?;
        }
        if self.records.is_empty() {
            self.block_start = range.start;
        }
        // The limit on a record keeps these far below 2^32.
        let (start, end) = ((range.start - self.block_start) as u32, (range.end - self.block_start) as u32);
        self.records.push(Record { start, end, line });
        Ok(())
    }

    /// Sends the gathered records, if any, as a block.
    pub fn flush(&mut self, bytes: &[u8], layout: &Arc<Layout>) -> Result<()> {
        let Some(last) = self.records.last() else { return Ok(()) };
        let text = bytes[self.block_start..][..last.end as usize].to_vec();
        let block =
            Block { first_row: self.rows_sent, layout: Arc::clone(layout), text, records: self.records.clone() };
        self.rows_sent += self.records.len() as u64;
        self.records.clear();
        self.send(Event::Block(Arc::new(block)))
    }

    /// The logical time's records must have been flushed.
    pub fn end_time(&self, epoch: i64, bookmark: Option<Bookmark>) -> Result<()> {
        self.send(Event::EndOfTime { epoch, bookmark })
    }

    pub fn interrupted(&self) -> Result<()> {
        self.send(Event::Interrupted)
    }

    pub fn note(&self, note: String) -> Result<()> {
        self.send(Event::Note(note))
    }

    pub fn outline(&self, outline: Outline) -> Result<()> {
        self.send(Event::Outline(outline))
    }

    pub fn finish(self, outcome: Result<()>) {
        self.events.send(outcome.map(|()| None)).ok();
    }

    fn send(&self, event: Event) -> Result<()> {
        self.events.send(Ok(Some(event))).map_err(|_| Failure::PipeClosed)
    }
}
