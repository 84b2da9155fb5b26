//! When logical times end. Each method that can end one returns its epoch.

use std::time::{Duration, Instant};

use recant_plan::Rules;

use super::ReadOptions;
use super::layout::{Layout, Syntax};

pub struct Epochs {
    /// The rows in a logical time, unless a column says where they end.
    batch: Option<u64>,
    linger: Option<Duration>,
    /// The last value of the epoch column, or else the number of the current batch.
    epoch: Option<i64>,
    /// The CSV cell that `epoch` was read from. Most rows repeat it, and then need no parsing.
    epoch_cell: Option<Vec<u8>>,
    /// The last epoch of the run before.
    resumed: Option<i64>,
    /// Whether rows must be later than that, since nothing else shows that they are new.
    must_advance: bool,
    /// Whether all the rows are one logical time, as those of a snapshot are. Its epoch is the largest of theirs.
    is_whole: bool,
    rows: u64,
    deadline: Option<Instant>,
}

impl Epochs {
    pub fn new(options: &ReadOptions, rules: &Rules, linger: Option<Duration>) -> Self {
        let batch = rules.rows_in_a_time();
        let resumed = options.resume.as_ref().and_then(|position| position.epoch);
        let epoch = resumed.map(|last| last.saturating_add(batch.is_some().into()));
        let is_whole = options.known.is_snapshot;
        let (batch, linger) = (batch.filter(|_| !is_whole), linger.filter(|_| !is_whole));
        Self { batch, linger, epoch, epoch_cell: None, resumed, must_advance: false, is_whole, rows: 0, deadline: None }
    }

    pub fn start_file(&mut self, is_known_by_bytes: bool) {
        (self.epoch_cell, self.must_advance) = (None, !is_known_by_bytes);
    }

    pub fn is_between_times(&self) -> bool {
        self.rows == 0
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
            _ => None,
        };
        if cell.is_some() && cell == self.epoch_cell.as_deref() {
            return Ok(None);
        }
        // A broken record, or one with no epoch, stays in the current logical time as a bad row.
        let judged = layout.with_fields(record, |_, fields| {
            let epoch = layout.read(fields, column, |value| layout.spelling.integer(value)).ok()?;
            Some(layout.read(fields, column, |_| self.check(epoch).map_err(Into::into)))
        });
        let Some(epoch) = judged.flatten().transpose()? else { return Ok(None) };
        let ended = if self.epoch.is_some_and(|last| last < epoch) { self.end() } else { None };
        self.epoch = self.epoch.max(Some(epoch));
        self.epoch_cell = cell.map(<[u8]>::to_vec);
        Ok(ended)
    }

    fn check(&self, epoch: i64) -> Result<i64, String> {
        match (self.resumed, self.epoch) {
            _ if self.is_whole => Ok(epoch),
            (Some(held), _) if epoch < held || (epoch == held && self.must_advance) => {
                Err(format!("is not later than {held}, the last --epoch that the state holds; give only later rows"))
            }
            (_, Some(last)) if epoch < last => {
                Err(format!("comes after {last}, but --epoch must never fall; sort the input by it"))
            }
            _ => Ok(epoch),
        }
    }

    /// How many more rows the current batch takes.
    pub fn room(&self) -> usize {
        self.batch.and_then(|batch| usize::try_from(batch - self.rows).ok()).unwrap_or(usize::MAX)
    }

    /// Counts rows for which there is room, and ends the logical time if they fill a batch.
    #[inline]
    pub fn after_rows(&mut self, rows: usize) -> Option<i64> {
        if self.rows == 0 {
            self.deadline = self.linger.and_then(|linger| Instant::now().checked_add(linger));
        }
        self.rows += rows as u64;
        if Some(self.rows) == self.batch { self.end() } else { None }
    }

    /// Ends the last logical time. A snapshot has one even if it is empty.
    pub fn end_input(&mut self) -> Option<i64> {
        if self.is_whole { Some(self.epoch.unwrap_or(0)) } else { self.end() }
    }

    /// Ends the current logical time, unless it is empty or has to be whole.
    pub fn end(&mut self) -> Option<i64> {
        if self.rows == 0 || self.is_whole {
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
