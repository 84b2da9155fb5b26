//! Gathers records into blocks, and queues events for the [`Reader`](super::Reader).

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use recant_plan::{Error, Outline, Result};

use super::decode::{Body, Record};
use super::layout::Layout;
use super::{Block, Bookmark};

const BLOCK_BYTES: usize = 64 << 10;
const LEAST_BLOCK_BYTES: usize = BLOCK_BYTES / 4;

pub enum Event {
    Block(Arc<Block>),
    /// Follows the last block of each logical time. With both `--epoch` and `--linger`, an epoch may end twice.
    EndOfTime {
        epoch: i64,
        /// If the run can be resumed.
        bookmark: Option<Bookmark>,
    },
    /// A pipe has been silent for as long as the arguments allow. It comes between logical times.
    Idle,
    /// A signal has ended the input early.
    Interrupted,
    /// For standard error.
    Note(String),
}

/// The end is a message too, so that a thread that dies cannot pass for a complete input.
pub enum Message {
    /// Comes before the first block, if the reader waits for it.
    Outline(Outline),
    Event(Event),
    End(Ending),
}

/// What is known of an input once it has ended.
pub struct Ending {
    /// It may know more of the files than that of the last logical time. Only a run that can be resumed has one.
    pub bookmark: Option<Bookmark>,
    /// The tables whose events it has had.
    pub tables: Vec<super::debezium::TableName>,
    /// Whether no file had anything in it but white space.
    pub is_blank: bool,
    /// Whether any check had to look at a row of typed columns.
    pub has_checked_rows: bool,
    /// The columns that no row has had, each with the error for that if there have been rows. Only a share of the
    /// files ends with any, since the other processes may have found them.
    pub lacking: Vec<(String, Option<String>)>,
}

/// Gathered records point into the caller's bytes, which must stay as they are until the next flush.
pub struct Outbox {
    /// Says whether anybody still listens.
    send: Box<dyn Fn(Result<Message>) -> bool + Send>,
    /// Whether anybody cares where logical times end.
    pub cuts: bool,
    /// The index of the file being read.
    pub file_index: usize,
    /// The typed columns that the gathered records stand for, if they do, and the line of their first row.
    pub batch: Option<(RecordBatch, u64)>,
    rows_sent: u64,
    /// The number of the last row that was sent.
    last_row: u64,
    block_bytes: usize,
    block_start: usize,
    records: Vec<Record>,
}

impl Outbox {
    pub fn new(send: impl Fn(Result<Message>) -> bool + Send + 'static, cuts: bool, rows_sent: u64) -> Self {
        let (file_index, batch, last_row, block_start, records) = Default::default();
        Self {
            send: Box::new(send),
            cuts,
            file_index,
            batch,
            rows_sent,
            last_row,
            block_bytes: BLOCK_BYTES,
            block_start,
            records,
        }
    }

    /// For an input of so many `bytes` in all. A small one has smaller blocks, so that several workers decode it.
    pub fn sized_for(self, bytes: usize) -> Self {
        Self { block_bytes: (bytes / 4).clamp(LEAST_BLOCK_BYTES, BLOCK_BYTES), ..self }
    }

    pub fn rows_sent(&self) -> u64 {
        self.rows_sent
    }

    pub fn last_row(&self) -> u64 {
        self.last_row
    }

    #[inline(always)]
    pub fn gather(&mut self, bytes: &[u8], range: Range<usize>, line: u64, layout: &Arc<Layout>) -> Result<()> {
        if !self.records.is_empty() && range.end - self.block_start > self.block_bytes {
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
        let body = match &self.batch {
            Some((batch, first)) => {
                let line = self.records[0].line;
                Body::Arrow(batch.slice((line - first) as usize, self.records.len()), line)
            }
            None => {
                let (text, room) =
                    (bytes[self.block_start..][..last.end as usize].to_vec(), self.records.len() * 17 / 16);
                Body::Text(text, mem::replace(&mut self.records, Vec::with_capacity(room)))
            }
        };
        self.records.clear();
        self.send_rows(body, layout)
    }

    /// Sends the next rows of the input as a block.
    pub(super) fn send_rows(&mut self, body: Body, layout: &Arc<Layout>) -> Result<()> {
        let block = self.block(body, self.rows_sent, layout);
        self.rows_sent += block.records() as u64;
        self.send_block(block)
    }

    /// A block of one record, which is the row with this `number`.
    pub fn lone_block(&self, record: &[u8], line: u64, number: u64, layout: &Arc<Layout>) -> Block {
        self.block(
            Body::Text(record.to_vec(), vec![Record { start: 0, end: record.len() as u32, line }]),
            number,
            layout,
        )
    }

    pub fn send_block(&mut self, block: Block) -> Result<()> {
        self.last_row = block.first_row + block.records() as u64 - 1;
        self.send(Event::Block(Arc::new(block)))
    }

    fn block(&self, body: Body, first_row: u64, layout: &Arc<Layout>) -> Block {
        Block { first_row, file_index: self.file_index, is_retraction: false, layout: Arc::clone(layout), body }
    }

    /// The logical time's records must have been flushed.
    pub fn end_time(&self, epoch: i64, bookmark: Option<Bookmark>) -> Result<()> {
        self.send(Event::EndOfTime { epoch, bookmark })
    }

    pub fn interrupted(&self) -> Result<()> {
        self.send(Event::Interrupted)
    }

    pub fn idle(&self) -> Result<()> {
        self.send(Event::Idle)
    }

    pub fn note(&self, note: String) -> Result<()> {
        self.send(Event::Note(note))
    }

    pub fn outline(&self, outline: Outline) -> Result<()> {
        self.post(Message::Outline(outline))
    }

    pub fn finish(self, outcome: Result<Ending>) {
        (self.send)(outcome.map(Message::End));
    }

    fn send(&self, event: Event) -> Result<()> {
        self.post(Message::Event(event))
    }

    fn post(&self, message: Message) -> Result<()> {
        if (self.send)(Ok(message)) { Ok(()) } else { Err(Error::PipeClosed) }
    }
}
