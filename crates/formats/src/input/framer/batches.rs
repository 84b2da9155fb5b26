//! Typed columns, which are only cut into logical times. Their rows are written out for as long as a check needs them.

use std::sync::Arc;

use arrow_array::RecordBatch;
use recant_plan::Result;

use super::Framer;
use crate::input::decode::Body;
use crate::input::file::Chunk;
use crate::input::layout::{Constants, Layout, Syntax};
use crate::input::pending::{Boundaries, Pending};
use crate::input::scanner::{ROW_TOO_LONG, Scanner};
use crate::input::{arrow, json};

/// A block is this part of a batch, so that it fits the cache with all that is made of it.
const BLOCKS_PER_BATCH: usize = 16;
const LEAST_BLOCK_ROWS: usize = 16;
/// A batch that a program pushes is small because it has few rows, and not because they are wide.
const LEAST_PUSHED_ROWS: usize = 2048;

pub fn block_rows(batch: &RecordBatch, is_pushed: bool) -> usize {
    batch.num_rows().div_ceil(BLOCKS_PER_BATCH).max(if is_pushed { LEAST_PUSHED_ROWS } else { LEAST_BLOCK_ROWS })
}

impl Framer {
    pub(super) fn arrow_syntax(&mut self, file: &mut Pending) -> Result<Option<(Syntax, Constants)>> {
        self.receive(file, None)?;
        let Some(Chunk::Header(header)) = file.typed.take() else { return Ok(None) };
        let (name, reads_doubles) = (&file.source.name, !self.options.floats_as_decimals);
        self.settle_columns(&file.source.with_partition(&header.names), header.types(), name)?;
        let constants = self.constants(&file.source, Some(&header.names), json::string);
        let projection = arrow::Projection::new(&header, &self.columns, &constants, reads_doubles, name)?;
        Ok(Some((Syntax::Arrow(projection), constants)))
    }

    pub(super) fn read_batches(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        while !file.is_all && !self.has_stopped {
            self.receive(file, None)?;
            if let Some(Chunk::Rows(batch)) = file.typed.take() {
                self.read_batch(&batch, file, layout)?;
            }
            let can_stop = self.epochs.is_between_times() || self.options.known.is_snapshot;
            self.has_stopped |= can_stop && self.is_interrupted();
        }
        self.outbox.batch = None;
        self.report_skipped(file)
    }

    fn read_batch(&mut self, batch: &RecordBatch, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        let (first_line, mut done) = (file.boundaries.start().1, 0);
        if let Some(row) = arrow::first_too_long(batch) {
            return Err(file.failure(first_line + row as u64, ROW_TOO_LONG));
        }
        let block_rows = block_rows(batch, self.is_part);
        self.outbox.batch = Some((batch.clone(), first_line));
        while done < batch.num_rows() && !self.has_stopped {
            let is_plain = self.known.is_none() && layout.columns.epoch.is_none();
            if is_plain && self.survey.is_settled() && self.doubts.are_settled() {
                let rows = self.epochs.room().min(batch.num_rows() - done).min(block_rows);
                self.outbox.send_rows(Body::Arrow(batch.slice(done, rows), first_line + done as u64), layout)?;
                done += rows;
                file.boundaries = Boundaries::Lines(Scanner::lines_from(first_line + done as u64));
                if let ended @ Some(_) = self.epochs.after_rows(rows) {
                    self.cut(ended, file, layout)?;
                }
            } else {
                self.has_checked_rows = true;
                // The first row settles most checks, so the pieces start small.
                let piece = batch.slice(0, batch.num_rows().min(8 * done + 1));
                done = arrow::write_lines(&piece, done, &mut file.bytes);
                let outcome = self.frame(file, layout);
                self.outbox.flush(&file.bytes, layout).and(outcome)?;
                self.known.iter_mut().for_each(|known| known.keep_up(file, self.outbox.last_row()));
                file.discard_scanned();
            }
        }
        Ok(())
    }
}
