//! From files and batches into a session.

use std::sync::Arc;

use recant_engine::{Rejected, Session};
use recant_formats::input::{self, BatchReader, Event, InputFormat, ReadOptions, Reader};
use recant_plan::{Block, Source};

use crate::change::Rows;
use crate::failure::Result;
use crate::patience::Watch;

/// So many blocks keep every worker busy for a while, and bound what waits in memory.
const BLOCKS_PER_ROUND: usize = 64;

/// Gives `take` the blocks of some `rows` for a `source`.
pub fn read(
    rows: Rows,
    retracts: bool,
    source: &Source,
    options: ReadOptions,
    watch: &Watch,
    warnings: &mut Vec<String>,
    mut take: impl FnMut(Arc<dyn Block>) -> Result<()>,
) -> Result<()> {
    let mut take = |block: Arc<input::Block>| watch.count(block.records()).and_then(|()| take(block));
    if let (Rows::File(path), false) = (&rows, retracts) {
        let mut reader = Reader::open(&ReadOptions { files: vec![path.clone()], ..options }, 0, source, false, false)?;
        while let Some(event) = reader.next_event()? {
            match event {
                Event::Block(block) => take(block)?,
                Event::Note(note) => warnings.push(note),
                _ => {}
            }
        }
        return Ok(());
    }
    let reader = BatchReader::new(
        &source.name,
        ReadOptions { input: Some(InputFormat::Parquet), ..options.clone() },
        source.clone(),
    )?;
    let mut before = 0;
    for batch in rows.into_batches(options, watch)?.batches {
        let framed = reader.read_part(&batch, before, retracts)?;
        before += batch.num_rows() as u64;
        warnings.extend(framed.warnings);
        framed.blocks.into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}

/// Pushes a block, and now and then lets the workers catch up.
pub fn feed(session: &mut Session, source: usize, block: Arc<dyn Block>) -> Result<()> {
    session.push(source, block, None)?;
    if session.open_blocks().is_multiple_of(BLOCKS_PER_ROUND) {
        session.runner_mut().feed()?;
    }
    Ok(())
}

pub fn turned_away(rejected: &[Rejected]) -> Option<String> {
    rejected.first().map(|first| format!("{} of the rows did not count in full; the first is {first}", rejected.len()))
}
