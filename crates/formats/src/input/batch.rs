//! Rows that are already in memory, read by the same rules as a file, on the caller's thread.

use std::io::Read;
use std::slice;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use recant_plan::names::same_name;
use recant_plan::{Error, Result, Source, TimeStyle};

use super::debezium::{TableName, Tables};
use super::decode::Body;
use super::file::{Chunk, InputFile, Shape};
use super::framer::{Framer, block_rows};
use super::layout::Layout;
use super::outbox::{Message, Outbox};
use super::value::Spelling;
use super::{Block, Bookmark, Event, ReadOptions, arrow};

/// Reads batches of one input, each of which stands alone: a CSV batch has its own header.
pub struct BatchReader {
    options: ReadOptions,
    source: Source,
    file: InputFile,
    tables: Mutex<Vec<TableName>>,
    /// That of the last Arrow batch whose types left nothing to check. Working it out costs as much as a thousand rows.
    layout: Mutex<Option<(SchemaRef, Arc<Layout>)>>,
}

/// One batch, ready to be decoded.
#[derive(Default)]
pub struct Framed {
    pub blocks: Vec<Arc<Block>>,
    pub warnings: Vec<String>,
    pub time_style: Option<TimeStyle>,
    /// Those whose events it has, and those that were admitted before it.
    pub tables: Vec<TableName>,
}

impl BatchReader {
    /// `name` stands in messages where a file's would.
    pub fn new(name: &str, options: ReadOptions, source: Source) -> Result<Self> {
        let (tables, layout) = Default::default();
        Ok(Self { file: InputFile::named(name, &options, &source)?, tables, layout, options, source })
    }

    /// The tables that have been admitted.
    pub fn tables(&self) -> MutexGuard<'_, Vec<TableName>> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each reader takes in the [tables](Framed::tables) that it is offered. None does if the keys of one cannot tell their
    /// rows from those of earlier tables. The readers must differ, and come in the same order on every thread.
    pub fn admit<'a>(offers: impl IntoIterator<Item = (&'a Self, &'a [TableName])>) -> Result<()> {
        let mut checked = Vec::new();
        for (reader, tables) in offers {
            let (admitted, identity) = (reader.tables(), Vec::from_iter(reader.source.identity()));
            let mut all = Tables::new(admitted.clone());
            let refusal = |why| Error::Run(format!("{}: {why}", reader.file.name));
            tables.iter().try_for_each(|table| all.admit(table, &identity)).map_err(refusal)?;
            checked.push((admitted, all.taken));
        }
        checked.into_iter().for_each(|(mut admitted, all)| *admitted = all);
        Ok(())
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Framed> {
        let framed = self.read_offered(bytes)?;
        Self::admit([(self, &framed.tables[..])]).map(|()| framed)
    }

    /// As [`read`](Self::read), for a batch that may yet be refused, and so is left to be [admitted](Self::admit).
    pub fn read_offered(&self, bytes: &[u8]) -> Result<Framed> {
        let mut text = Vec::with_capacity(bytes.len());
        let decoded = self.file.decoded(bytes).and_then(|mut decoded| decoded.read_to_end(&mut text));
        decoded.map_err(|error| self.file.failure(&error))?;
        Ok(self.frame(&self.file, text.len(), [Chunk::Bytes(text)])?.0)
    }

    pub fn read_arrow(&self, batch: &RecordBatch) -> Result<Framed> {
        let known = || self.layout.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, layout)) = known().as_ref().filter(|(schema, _)| schema == batch.schema_ref())
            && arrow::first_too_long(batch).is_none()
        {
            let (rows, length) = (batch.num_rows(), block_rows(batch, true));
            let block = |first: usize| {
                let (first_row, rows) = (first as u64, batch.slice(first, length.min(rows - first)));
                let (layout, body) = (Arc::clone(layout), Body::Arrow(rows, first_row + 1));
                Arc::new(Block { first_row, file_index: 0, is_retraction: false, layout, body })
            };
            return Ok(Framed { blocks: (0..rows).step_by(length).map(block).collect(), ..Framed::default() });
        }
        let mut file = self.file.clone();
        file.shape = Shape::Parquet;
        let chunks = [Chunk::Header(arrow::Header::of(batch.schema())), Chunk::Rows(batch.clone())];
        let (framed, has_checked_rows) = self.frame(&file, usize::MAX, chunks)?;
        if let Some(block) = framed.blocks.first().filter(|_| !has_checked_rows && framed.warnings.is_empty()) {
            *known() = Some((batch.schema(), Arc::clone(&block.layout)));
        }
        Ok(framed)
    }

    /// A part of what a program gives in several `batch`es, which has so many rows `before` it. If it `retracts` by key,
    /// it needs only the columns of that.
    pub fn read_part(&self, batch: &RecordBatch, before: u64, retracts: bool) -> Result<Framed> {
        let (schema, Source { columns, rules, .. }) = (batch.schema_ref(), &self.source);
        if retracts && !self.source.can_retract() {
            return Err(Error::Usage(format!("{} takes no retractions", self.source.name)));
        }
        let is_needless = |name: &&String| {
            let known = schema.fields().iter().map(|field| field.name()).chain(&rules.upsert).chain(&rules.version);
            retracts && !rules.upsert.is_empty() && !known.into_iter().any(|own| same_name(own, name))
        };
        let (mut fields, mut arrays) = (schema.fields().to_vec(), batch.columns().to_vec());
        for name in columns.iter().map(|column| &column.name).filter(is_needless) {
            fields.push(Field::new(name, DataType::Int64, true).into());
            arrays.push(new_null_array(&DataType::Int64, batch.num_rows()));
        }
        let mut framed =
            self.read_arrow(&RecordBatch::try_new(Schema::new(fields).into(), arrays).map_err(Error::run)?)?;
        for block in &mut framed.blocks {
            let block = Arc::get_mut(block).expect("it has just been made");
            block.relocate(|line| before.saturating_add(line).min(u64::MAX / 2));
            block.is_retraction = retracts;
        }
        Ok(framed)
    }

    /// Also says whether a check has looked at any row of typed columns.
    fn frame(&self, file: &InputFile, bytes: usize, chunks: impl IntoIterator<Item = Chunk>) -> Result<(Framed, bool)> {
        let ((chunk_sender, queued), (sender, messages)) = (mpsc::channel(), mpsc::channel());
        chunks.into_iter().chain([Chunk::Bytes(Vec::new())]).for_each(|chunk| drop(chunk_sender.send(Ok(chunk))));
        let spelling = Arc::new(Spelling::new(&self.source.rules, None)?);
        let bookmark = Bookmark { tables: self.tables().clone(), ..Bookmark::default() };
        let outbox = Outbox::new(move |message| sender.send(message).is_ok(), false, 0).sized_for(bytes);
        let mut framer = Framer::new(&self.options, &self.source, spelling.clone(), None, bookmark, queued, outbox);
        (framer.is_part, framer.heeds_signals) = (true, false);
        framer.run(slice::from_ref(file));

        let mut framed = Framed { time_style: spelling.time_style.get().copied(), ..Framed::default() };
        let mut has_checked_rows = false;
        for message in messages {
            match message? {
                Message::Event(Event::Block(block)) => framed.blocks.push(block),
                Message::Event(Event::Note(warning)) => framed.warnings.push(warning),
                Message::End(ending) => (framed.tables, has_checked_rows) = (ending.tables, ending.has_checked_rows),
                Message::Event(_) | Message::Outline(_) => {}
            }
        }
        Ok((framed, has_checked_rows))
    }
}
