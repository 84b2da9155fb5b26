//! Accumulates what a replay took and gave, and checks it against runs from scratch.

use std::hash::Hash;
use std::time::Duration;
use std::{iter, mem};

use differential_dataflow::{Data, ExchangeData};
use foldhash::HashMap;
use recant_operators::{Change, NetCounts};

use super::trial::{Commit, Trial};
use super::{Experiment, ExperimentError};

pub(super) struct Scratch<'a, D: 'static, O: 'static> {
    experiment: &'a Experiment<D, O>,
    /// The rows that came on time, with their net counts. Sorting them would do a part of the dataflow's work for it.
    input: Vec<(&'a D, isize)>,
    places: HashMap<&'a D, usize>,
    /// The changes that came below the watermark, in order, with its level then.
    late: Vec<(i64, &'a D, isize)>,
    output: NetCounts<O>,
    level: Option<i64>,
}

impl<'a, D: Data + Hash + Send, O: ExchangeData> Scratch<'a, D, O> {
    pub(super) fn new(experiment: &'a Experiment<D, O>) -> Self {
        let (input, places, late, output) = Default::default();
        Self { experiment, input, places, late, output, level: None }
    }

    /// Takes in one logical time of the replay, and returns how many of its changes were late.
    ///
    /// The dataflow is not asked which those are, so one that rejects the wrong changes fails the check.
    pub(super) fn follow(&mut self, changes: &'a [Change<D>], commit: Commit<O>) -> usize {
        let watermark = self.experiment.event_time.as_ref().zip(self.level);
        let before = self.late.len();
        for Change { payload: row, diff, .. } in changes {
            if let Some((_, level)) = watermark.filter(|(event_time, level)| event_time(row) < *level) {
                self.late.push((level, row, *diff));
                continue;
            }
            let place = *self.places.entry(row).or_insert_with(|| {
                self.input.push((row, 0));
                self.input.len() - 1
            });
            self.input[place].1 = self.input[place].1.wrapping_add(*diff);
        }
        self.level = self.level.max(commit.level);
        accumulate(&mut self.output, commit.output);
        self.late.len() - before
    }

    /// Runs the dataflow from scratch, and returns how long that took if the replay agrees with it and with the oracle.
    pub(super) fn check(&self, time: u64) -> Result<Duration, ExperimentError> {
        let elapsed = self.check_on(self.experiment.settings.workers, time)?;
        let Some(oracle) = &self.experiment.oracle else { return Ok(elapsed) };
        let expected = oracle(&self.net_rows(), self.level.unwrap_or(i64::MIN)).into_iter().collect();
        let Some((row, [actual, expected])) = first_difference(&self.output, &expected) else { return Ok(elapsed) };
        Err(ExperimentError::Wrong { experiment: self.experiment.settings.to_string(), time, row, actual, expected })
    }

    pub(super) fn check_on_other_workers(&self, time: u64) -> Result<(), ExperimentError> {
        self.check_on(if self.experiment.settings.workers == 1 { 3 } else { 1 }, time).map(drop)
    }

    fn check_on(&self, workers: usize, time: u64) -> Result<Duration, ExperimentError> {
        let commit = Trial::from_scratch(self.experiment, workers)?.commit_up_to(self.net_rows(), self.level)?;
        let mut fresh = NetCounts::default();
        accumulate(&mut fresh, commit.output);
        let Some((row, [incremental, from_scratch])) = first_difference(&self.output, &fresh) else {
            return Ok(commit.elapsed);
        };
        if !self.late.is_empty() && self.agrees_with_late_changes(workers)? {
            return Ok(commit.elapsed);
        }
        let settings = &self.experiment.settings;
        let experiment = if workers == settings.workers {
            settings.to_string()
        } else {
            format!("{settings} against workers {workers}")
        };
        Err(ExperimentError::Mismatch { experiment, time, row, incremental, from_scratch })
    }

    fn net_rows(&self) -> Vec<(D, isize)> {
        self.input.iter().filter(|(_, count)| *count != 0).map(|&(row, count)| (row.clone(), count)).collect()
    }

    /// A change below the watermark still counts in those of its windows that are open. So here each follows the net
    /// rows, at the level that it met. Once every window has closed, it must change nothing.
    fn agrees_with_late_changes(&self, workers: usize) -> Result<bool, ExperimentError> {
        let rows = |late: &[(i64, &D, isize)]| late.iter().map(|&(_, row, diff)| (row.clone(), diff)).collect();
        let (mut trial, mut fresh) = (Trial::from_scratch(self.experiment, workers)?, NetCounts::default());
        let mut next = self.net_rows();
        for late in self.late.chunk_by(|a, b| a.0 == b.0) {
            accumulate(&mut fresh, trial.commit_up_to(mem::replace(&mut next, rows(late)), Some(late[0].0))?.output);
        }
        accumulate(&mut fresh, trial.commit_up_to(next, self.level)?.output);
        trial.commit_up_to(Vec::new(), Some(i64::MAX - 1))?;
        Ok(fresh == self.output && trial.commit(rows(&self.late))?.output.is_empty())
    }
}

/// The least row whose counts differ, as `Debug` prints it, and those counts.
fn first_difference<O: Data>(a: &NetCounts<O>, b: &NetCounts<O>) -> Option<(String, [isize; 2])> {
    let [left, right] = [a, b].map(|counts| counts.iter().map(Some).chain(iter::repeat(None)));
    // Up to the first difference both are at the same row, so the lesser row there is the least that differs.
    let (left, right) = left.zip(right).take(a.len().max(b.len())).find(|(left, right)| left != right)?;
    let (row, _) = left.into_iter().chain(right).min()?;
    Some((format!("{row:?}"), [a.get(row), b.get(row)]))
}

fn accumulate<O: Data>(counts: &mut NetCounts<O>, changes: Vec<Change<O>>) {
    counts.extend(changes.into_iter().map(|change| (change.payload, change.diff)));
}
