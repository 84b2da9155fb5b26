//! Rows that are already in memory, read by the same rules as a file, on the caller's thread.

use std::io::Read;
use std::slice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use arrow_array::RecordBatch;
use recant_plan::{Result, Source, TimeStyle};

use super::debezium::TableName;
use super::file::{Chunk, InputFile, Shape};
use super::framer::Framer;
use super::outbox::{Message, Outbox};
use super::value::Spelling;
use super::{Block, Bookmark, Event, ReadOptions, arrow};

/// Reads batches of one input, each of which stands alone: a CSV batch has its own header.
pub struct BatchReader {
    options: ReadOptions,
    source: Source,
    file: InputFile,
    tables: Mutex<Vec<TableName>>,
}

/// One batch, ready to be decoded.
#[derive(Default)]
pub struct Framed {
    pub blocks: Vec<Arc<Block>>,
    pub warnings: Vec<String>,
    pub time_style: Option<TimeStyle>,
}

impl BatchReader {
    /// `name` stands in messages where a file's would.
    pub fn new(name: &str, options: ReadOptions, source: Source) -> Result<Self> {
        Ok(Self { file: InputFile::named(name, &options, &source)?, tables: Mutex::default(), options, source })
    }

    /// The tables whose events the batches have had.
    pub fn tables(&self) -> MutexGuard<'_, Vec<TableName>> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Framed> {
        let mut text = Vec::with_capacity(bytes.len());
        let decoded = self.file.decoded(bytes).and_then(|mut decoded| decoded.read_to_end(&mut text));
        decoded.map_err(|error| self.file.failure(&error))?;
        self.frame(&self.file, [Chunk::Bytes(text)])
    }

    pub fn read_arrow(&self, batch: &RecordBatch) -> Result<Framed> {
        let mut file = self.file.clone();
        file.shape = Shape::Parquet;
        self.frame(&file, [Chunk::Header(arrow::Header::of(batch.schema())), Chunk::Rows(batch.clone())])
    }

    fn frame(&self, file: &InputFile, chunks: impl IntoIterator<Item = Chunk>) -> Result<Framed> {
        let ((chunk_sender, queued), (sender, messages)) = (mpsc::channel(), mpsc::channel());
        chunks.into_iter().chain([Chunk::Bytes(Vec::new())]).for_each(|chunk| drop(chunk_sender.send(Ok(chunk))));
        let spelling = Arc::new(Spelling::new(&self.source.rules, None)?);
        let bookmark = Bookmark { tables: self.tables().clone(), ..Bookmark::default() };
        let outbox = Outbox::new(move |message| sender.send(message).is_ok(), false, 0);
        let mut framer = Framer::new(&self.options, &self.source, spelling.clone(), None, bookmark, queued, outbox);
        framer.is_part = true;
        framer.run(slice::from_ref(file));

        let mut framed = Framed { time_style: spelling.time_style.get().copied(), ..Framed::default() };
        for message in messages {
            match message? {
                Message::Event(Event::Block(block)) => framed.blocks.push(block),
                Message::Event(Event::Note(warning)) => framed.warnings.push(warning),
                Message::End(ending) => *self.tables() = ending.tables,
                Message::Event(_) | Message::Outline(_) => {}
            }
        }
        Ok(framed)
    }
}
