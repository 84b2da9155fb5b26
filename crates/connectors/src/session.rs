//! Files, text and Arrow batches for a session that a program drives itself.

use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use recant_engine::store::{Storage, StoredSource};
use recant_engine::{Emit, Rejected, Session};
use recant_formats::input::{BatchReader, CellBlock, Event, Framed, InputFormat, ReadOptions, Reader, Upgrade};
use recant_formats::output::arrow;
use recant_plan::{Cell, Error, Plan, Result, RowList, Source};

use crate::input::BLOCKS_PER_ROUND;

/// Ways into and out of a [`Session`]. Each `source` is the name of one of its plan's sources.
pub trait SessionIo {
    /// Reads a whole file of CSV, JSON or Parquet, as its extension says, and commits each of its logical times.
    /// Returns the rows that were turned away.
    fn read(&mut self, source: &str, file: impl AsRef<Path>) -> Result<Vec<Rejected>>;

    /// Adds rows to the open logical time. CSV begins with its header.
    fn push_text(&mut self, source: &str, format: InputFormat, text: impl AsRef<[u8]>) -> Result<()>;

    /// Adds rows to the open logical time. Columns are found by their names.
    fn push_arrow(&mut self, source: &str, batch: &RecordBatch) -> Result<()>;

    /// Adds changes to the open logical time, each as a cell for each of the source's columns and a diff. The columns
    /// must have SQL's types. A date is days since 1970 or text, and a timestamp microseconds or text.
    fn push_rows(&mut self, source: &str, changes: impl IntoIterator<Item = (Vec<Cell>, isize)>) -> Result<()>;

    /// As [`Session::changes`], with the retractions first and a last column `diff`. There is at least one batch.
    /// A column whose type the plan leaves open gets the narrowest that holds these rows.
    fn arrow_changes(&mut self) -> Result<Vec<RecordBatch>>;
}

impl SessionIo for Session {
    fn read(&mut self, source: &str, file: impl AsRef<Path>) -> Result<Vec<Rejected>> {
        let (index, source) = named(self, source)?;
        let options = ReadOptions {
            files: vec![file.as_ref().to_owned()],
            input: source.rules.has_events.then_some(InputFormat::Debezium),
            ..ReadOptions::default()
        };
        let (mut reader, mut rejected) = (Reader::open(&options, 0, &source, false, true)?, Vec::new());
        while let Some(event) = reader.next_event()? {
            reader.time_style().into_iter().for_each(|style| self.set_time_style(style));
            match event {
                Event::Block(block) => self.push(index, block, None)?,
                Event::EndOfTime { .. } => rejected.extend(self.commit()?),
                Event::Idle | Event::Interrupted | Event::Note(_) => continue,
            }
            if self.open_blocks() % BLOCKS_PER_ROUND == BLOCKS_PER_ROUND - 1 {
                self.runner_mut().feed().map_err(Error::run)?;
            }
        }
        Ok(rejected)
    }

    fn push_text(&mut self, source: &str, format: InputFormat, text: impl AsRef<[u8]>) -> Result<()> {
        if format == InputFormat::Parquet {
            return Err(Error::usage("Parquet is no text; read it from a file"));
        }
        let framed = batch_reader(self, source, format)?.read(text.as_ref())?;
        push(self, self.source(source)?, framed)
    }

    fn push_arrow(&mut self, source: &str, batch: &RecordBatch) -> Result<()> {
        let index = self.source(source)?;
        let reader = self.reader(index, |session| batch_reader(session, source, InputFormat::Parquet))?;
        push(self, index, reader.read_arrow(batch)?)
    }

    fn push_rows(&mut self, source: &str, changes: impl IntoIterator<Item = (Vec<Cell>, isize)>) -> Result<()> {
        let index = self.source(source)?;
        let block = CellBlock::new(self.plan().sources()[index], changes.into_iter().collect())?;
        self.push(index, Arc::new(block), None)
    }

    fn arrow_changes(&mut self) -> Result<Vec<RecordBatch>> {
        let (changes, plan) = (self.changes()?, self.plan());
        Ok(arrow::changes(&plan.schema().fields, changes.retractions_first(), &plan.clock(), self.time_style()))
    }
}

fn named(session: &Session, name: &str) -> Result<(usize, Source)> {
    let index = session.source(name)?;
    match session.plan().sources()[index] {
        source if source.keeps_all || source.shares_rules => {
            Err(Error::Usage(format!("the columns of the source {name:?} depend on a header; name each of them")))
        }
        source => Ok((index, source.clone())),
    }
}

fn batch_reader(session: &Session, name: &str, format: InputFormat) -> Result<BatchReader> {
    let (_, source) = named(session, name)?;
    if format == InputFormat::Debezium && !source.rules.has_events {
        return Err(Error::Usage(format!("the rules of the source {name:?} do not say that it has events")));
    }
    BatchReader::new(name, ReadOptions { input: Some(format), ..ReadOptions::default() }, source)
}

fn push(session: &mut Session, index: usize, framed: Framed) -> Result<()> {
    framed.time_style.into_iter().for_each(|style| session.set_time_style(style));
    framed.blocks.into_iter().try_for_each(|block| session.push(index, block, None))
}

/// For a plan whose store may be of version 1, and whose sources are no snapshots.
pub fn storage(plan: &Plan) -> Result<Storage> {
    let source =
        |(slot, upgrade)| StoredSource { slot, places: Vec::new(), upgrade: Arc::new(upgrade), is_snapshot: false };
    Ok(Storage { sources: Upgrade::all(plan)?.into_iter().enumerate().map(source).collect(), ..Storage::default() })
}

/// As [`storage`], for a plan whose sources change places as it grows. `tables` has their names in a lasting order.
pub fn storage_by_name(plan: &Plan, tables: &[String]) -> Result<Storage> {
    let mut storage = storage(plan)?;
    for (stored, source) in storage.sources.iter_mut().zip(plan.sources()) {
        stored.slot = tables.iter().position(|name| *name == source.name).unwrap_or(stored.slot);
    }
    Ok(storage)
}

/// The result of a plan that has no source.
pub fn evaluate(plan: Plan) -> Result<RowList> {
    let mut session = Session::builder(plan).emit(Emit::Result).build()?;
    session.finish().and_then(|_| session.changes())
}
