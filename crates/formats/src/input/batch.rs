//! Rows that are already in memory, read by the same rules as a file.

use std::io::Read;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::debezium::TableName;
use super::framer::Framer;
use super::outbox::{Message, Outbox};
use super::source::Source;
use super::value::Spelling;
use super::{Block, Bookmark, Clock, Event, ReadOptions, Schema};
use crate::error::{Error, Result};

/// Reads batches of one input, each of which stands alone: a CSV batch has its own header.
pub struct BatchReader {
    options: ReadOptions,
    schema: Schema,
    clock: Clock,
    source: Source,
    tables: Mutex<Vec<TableName>>,
}

impl BatchReader {
    /// `name` stands in messages where a file's would.
    pub fn new(name: &str, options: ReadOptions, schema: Schema) -> Result<Self> {
        Ok(Self {
            source: Source::named(name, &options)?,
            clock: options.clock()?,
            tables: Mutex::default(),
            options,
            schema,
        })
    }

    pub fn has_events(&self) -> bool {
        self.source.is_debezium
    }

    /// The tables whose events the batches have had.
    pub fn tables(&self) -> MutexGuard<'_, Vec<TableName>> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives each block to `each`, in order, and returns the warnings.
    pub fn read<E: From<Error>>(
        &self,
        bytes: &[u8],
        mut each: impl FnMut(&Block) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let mut text = Vec::with_capacity(bytes.len());
        let decoded = self.source.decoded(bytes).and_then(|mut decoded| decoded.read_to_end(&mut text));
        decoded.map_err(|error| self.source.failure(&error))?;
        let ((chunk_sender, chunks), (event_sender, events)) = (sync_channel(2), sync_channel(2));
        for chunk in [text, Vec::new()] {
            chunk_sender.send(Ok(chunk)).expect("the receiver is alive");
        }

        let spelling = Arc::new(Spelling::new(&self.options, self.clock.clone(), None));
        let bookmark = Bookmark { tables: self.tables().clone(), ..Bookmark::default() };
        let outbox = Outbox::new(event_sender, false, 0);
        let mut framer = Framer::new(&self.options, self.schema.clone(), spelling, None, bookmark, chunks, outbox);
        framer.is_part = true;
        thread::scope(|scope| {
            let framing = thread::Builder::new().spawn_scoped(scope, || framer.run(std::slice::from_ref(&self.source)));
            framing.map_err(|error| Error::io("cannot start a thread", error))?;
            let mut warnings = Vec::new();
            for event in events {
                match event? {
                    Message::Event(Event::Block(block)) => each(&block)?,
                    Message::Event(Event::Note(warning)) => warnings.push(warning),
                    Message::End(ending) => *self.tables() = ending.tables,
                    Message::Event(_) => {}
                }
            }
            Ok(warnings)
        })
    }
}
