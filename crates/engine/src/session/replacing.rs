//! Takes the whole of a table again, and lets only its differences from the stored rows into the dataflow.

use std::sync::Arc;

use foldhash::HashMap;
use recant_plan::{Batch, BatchBuilder, Block, Cell, Decoded, Error, Origin, Result, Row, Rows};

use super::Session;
use crate::store::RowShape;
use crate::store::journals::names;
use crate::store::live::Live;

const BLOCK_ROWS: usize = 4096;

impl Session {
    /// Pushes what makes a `source` have just the rows of these `blocks`. The open logical time must have no rows for it yet.
    ///
    /// It reads the source's rows from the store, which must keep them all, and have every commit saved or staged.
    pub fn replace(&mut self, source: usize, blocks: Vec<Arc<dyn Block>>) -> Result<()> {
        let plan = self.plan.leaves()[source].clone();
        let (own, shape) = (plan.sources()[0], RowShape::of(&plan, &[]));
        let slot = self.options.storage.as_ref().filter(|_| own.can_retract()).map(|it| it.sources[source].slot);
        let slot =
            slot.ok_or_else(|| Error::Usage(format!("{} takes no retractions, so it cannot be replaced", own.name)))?;
        let has_keys = !own.identity().is_empty();
        let mut old = self.stored_rows(slot, &shape, has_keys)?;
        let fresh = |block: Arc<dyn Block>| -> Arc<dyn Block> {
            let Decoded { batch, identities, .. } = block.decode(0);
            if has_keys {
                identities.iter().for_each(|(key, _)| _ = old.remove(&key.to_row()));
                return block;
            }
            let weights = batch.weights.iter().enumerate().map(|(index, &weight)| {
                let Some(copies) = old.get_mut(&batch.cells(index).collect::<Row>()) else { return weight };
                let kept = weight.clamp(0, 0.max(*copies));
                *copies -= kept;
                weight - kept
            });
            Arc::new(Reweighed { weights: weights.collect(), block })
        };
        let fresh = Vec::from_iter(blocks.into_iter().map(fresh));
        let mut gone = Vec::from_iter(old.into_iter().filter(|(_, copies)| *copies > 0));
        gone.sort_unstable();
        let name = format!("the former rows of {}", own.name);
        let gone = gone.chunks(BLOCK_ROWS).enumerate().map(|(index, rows)| -> Arc<dyn Block> {
            let (name, rows, before) = (name.clone(), rows.to_vec(), (index * BLOCK_ROWS) as u64);
            Arc::new(Gone { name, width: shape.width, has_keys, before, rows })
        });
        gone.chain(fresh).try_for_each(|block| self.push(source, block, None))
    }

    /// Each with its net count. Of a source that `has_keys`, only those.
    fn stored_rows(&mut self, slot: usize, shape: &RowShape, has_keys: bool) -> Result<HashMap<Row, isize>> {
        let ([rows, upserts, ..], mut counts) = (names(slot), HashMap::default());
        let read = self.runner.read_packs(if has_keys { &upserts } else { &rows }, |bytes| {
            let batch = Batch::decode(bytes).expect("it has passed its checksum");
            for (index, weight) in batch.changes() {
                let row = match has_keys {
                    true => Live::restored(&Vec::from_iter(batch.cells(index)), shape).map(|(key, _)| key),
                    false => Some(batch.cells(index).collect()),
                };
                row.into_iter().for_each(|row| *counts.entry(row).or_default() += weight);
            }
        });
        read.map(|()| counts).map_err(Error::run)
    }
}

/// A block without the rows that its table has already.
struct Reweighed {
    block: Arc<dyn Block>,
    weights: Arc<[isize]>,
}

impl Block for Reweighed {
    fn decode(&self, number: u32) -> Decoded {
        let decoded = self.block.decode(number);
        Decoded { batch: Batch { weights: self.weights.clone(), ..decoded.batch }.compacted(), ..decoded }
    }

    fn file(&self) -> &str {
        self.block.file()
    }

    fn line(&self, record: u32) -> u64 {
        self.block.line(record)
    }

    fn to_json(&self, record: u32) -> String {
        self.block.to_json(record)
    }
}

/// Retracts some rows, or deletes some keys.
struct Gone {
    name: String,
    width: usize,
    has_keys: bool,
    /// How many are in the blocks before it.
    before: u64,
    rows: Vec<(Row, isize)>,
}

impl Block for Gone {
    fn decode(&self, block: u32) -> Decoded {
        let (mut batch, mut identities) = (BatchBuilder::new(self.width, self.rows.len()), Rows::default());
        for (record, (row, copies)) in (0..).zip(&self.rows) {
            batch.push(row.cells().filter(|_| !self.has_keys), -copies, Origin { block, record });
            if self.has_keys {
                identities.push(row.as_ref(), 1);
            }
        }
        Decoded { batch: batch.finish(), identities, versions: None, stamps: Vec::new(), bad: Vec::new() }
    }

    fn file(&self) -> &str {
        &self.name
    }

    fn line(&self, record: u32) -> u64 {
        self.before + u64::from(record) + 1
    }

    fn to_json(&self, record: u32) -> String {
        Cell::from(&*self.rows[record as usize].0.to_string()).json().to_string()
    }
}
