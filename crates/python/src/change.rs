//! What a commit does to a table.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use recant_formats::input::{Event, ReadOptions, Reader};
use recant_plan::{Block, Cell, Rules, Source};

use crate::batches::Batches;
use crate::failure::Result;
use crate::patience::Watch;

#[derive(FromPyObject)]
pub struct Change {
    pub table: String,
    pub rows: Rows,
    pub retracts: bool,
    pub replaces: bool,
}

#[derive(FromPyObject)]
pub enum Rows {
    Arrow(Batches),
    File(PathBuf),
}

impl Rows {
    pub fn into_batches(self, options: ReadOptions, watch: &Watch) -> Result<Batches> {
        match self {
            Self::Arrow(batches) => Ok(batches),
            Self::File(path) => texts_of(&path, options, watch),
        }
    }
}

/// Every column of a file as text, which its table then reads by its own types.
fn texts_of(path: &Path, options: ReadOptions, watch: &Watch) -> Result<Batches> {
    let source = Source { keeps_all: true, rules: Rules { no_diff: true, ..Rules::default() }, ..Source::default() };
    let options = ReadOptions { files: vec![path.to_owned()], ..options };
    let mut reader = Reader::open(&options, 0, &source, false, false)?;
    let (names, mut all) = (reader.outline()?.kept.clone(), Batches::of_texts(Vec::new())?);
    while let Some(event) = reader.next_event()? {
        let Event::Block(block) = event else { continue };
        let decoded = block.decode(0);
        if let Some((origin, why)) = decoded.bad.first() {
            return Err(
                recant_plan::Error::Run(format!("{}:{}: {why}", block.file(), block.line(origin.record))).into()
            );
        }
        let text = |cell: Cell| {
            (cell != Cell::Null).then(|| cell.text().map_or_else(|| cell.json().to_string(), str::to_owned))
        };
        let column = |(name, cells): (&String, &recant_plan::Array)| {
            (name.clone(), (0..cells.len()).map(|row| text(cells.cell(row))).collect())
        };
        let part = Batches::of_texts(names.iter().zip(&decoded.batch.columns).map(column).collect())?;
        all.batches.extend(part.batches);
        all.schema = part.schema;
        watch.count(decoded.batch.len())?;
    }
    Ok(all)
}
