//! When logical times end. Each method that can end one returns its epoch.

use std::time::{Duration, Instant};

use super::InputArgs;
use super::layout::{Fields, Layout, Syntax};

const DEFAULT_BATCH: u64 = 10_000;

pub struct Epochs {
    /// The rows in a logical time, unless a column says where they end.
    batch: Option<u64>,
    linger: Option<Duration>,
    /// The last value of the epoch column, or else the number of the current batch.
    epoch: Option<i64>,
    /// The CSV cell that `epoch` was read from. Most rows repeat it, and then need no parsing.
    epoch_cell: Option<Vec<u8>>,
    rows: u64,
    deadline: Option<Instant>,
}

impl Epochs {
    pub fn new(args: &InputArgs, linger: Option<Duration>) -> Self {
        let batch = args.epoch.is_none().then(|| args.batch.unwrap_or(DEFAULT_BATCH));
        Self { batch, linger, epoch: None, epoch_cell: None, rows: 0, deadline: None }
    }

    pub fn linger(&self) -> Option<Duration> {
        self.linger
    }

    /// When the current logical time will have lingered long enough.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Ends the current logical time if `record` belongs to a later one.
    #[inline]
    pub fn before(&mut self, record: &[u8], layout: &Layout) -> Result<Option<i64>, String> {
        layout.columns.epoch.map_or(Ok(None), |column| self.follow_column(record, layout, column))
    }

    fn follow_column(&mut self, record: &[u8], layout: &Layout, column: usize) -> Result<Option<i64>, String> {
        let cell = match &layout.syntax {
            Syntax::Csv(table) => table.glance(record, column),
            Syntax::Json(_) => None,
        };
        if cell.is_some() && cell == self.epoch_cell.as_deref() {
            return Ok(None);
        }
        // A broken record, or one with no epoch, stays in the current logical time as a bad row.
        let has_epoch = |fields: &Fields| layout.read(fields, column, |value| layout.spelling.integer(value)).is_ok();
        let Some(fields) = layout.fields_if_sound(record).filter(has_epoch) else { return Ok(None) };
        let epoch = layout.read(&fields, column, |value| match (layout.spelling.integer(value)?, self.epoch) {
            (epoch, Some(last)) if epoch < last => {
                Err(format!("comes after {last}, but --epoch must never fall; sort the input by it").into())
            }
            (epoch, _) => Ok(epoch),
        })?;
        let ended = if self.epoch.is_some_and(|last| last < epoch) { self.end() } else { None };
        self.epoch = Some(epoch);
        self.epoch_cell = cell.map(<[u8]>::to_vec);
        Ok(ended)
    }

    /// Counts a row, and ends the logical time if that fills a batch.
    #[inline]
    pub fn after_row(&mut self) -> Option<i64> {
        if self.rows == 0 {
            self.deadline = self.linger.and_then(|linger| Instant::now().checked_add(linger));
        }
        self.rows += 1;
        if Some(self.rows) == self.batch { self.end() } else { None }
    }

    /// Ends the current logical time, unless it is empty.
    pub fn end(&mut self) -> Option<i64> {
        if self.rows == 0 {
            return None;
        }
        (self.rows, self.deadline) = (0, None);
        let ended = self.epoch.unwrap_or(0);
        if self.batch.is_some() {
            self.epoch = Some(ended + 1);
        }
        Some(ended)
    }
}
