//! One run of the dataflow, with a clock. The replay and the runs from scratch share it, so that both are timed alike.

use std::hash::Hash;
use std::time::{Duration, Instant};

use differential_dataflow::{Data, ExchangeData};
use recant_operators::{Change, Lateness, Watermark, WatermarkRows};

use super::{Experiment, ExperimentError};
use crate::{Input, Output, RunError, Runner};

pub(super) struct Trial<D, O> {
    runner: Runner,
    rows: Input<D>,
    given_levels: Input<i64>,
    output: Output<O>,
    levels: Output<i64>,
}

/// What one logical time did.
pub(super) struct Commit<O> {
    pub(super) elapsed: Duration,
    pub(super) output: Vec<Change<O>>,
    /// The level to which it raised the watermark, if it did.
    pub(super) level: Option<i64>,
    pub(super) state_bytes: usize,
}

impl<D: Data + Hash + Send, O: ExchangeData> Trial<D, O> {
    /// The watermark follows the rows.
    pub(super) fn incremental(experiment: &Experiment<D, O>) -> Result<Self, ExperimentError> {
        let lateness =
            experiment.settings.lateness.map(|allowed| Lateness::new(allowed.try_into().unwrap_or(i64::MAX)));
        let lateness = lateness.transpose().map_err(|error| ExperimentError::Setup(error.to_string()))?;
        Ok(Self::start(experiment, experiment.settings.workers, lateness)?)
    }

    /// The watermark is given. The net rows cannot set it, because it stays up when the row that raised it is retracted.
    pub(super) fn from_scratch(experiment: &Experiment<D, O>, workers: usize) -> Result<Self, RunError> {
        Self::start(experiment, workers, None)
    }

    fn start(experiment: &Experiment<D, O>, workers: usize, lateness: Option<Lateness>) -> Result<Self, RunError> {
        let (dataflow, follow) = (experiment.dataflow.clone(), lateness.zip(experiment.event_time.clone()));
        let (mut runner, (rows, given_levels, output, levels)) =
            Runner::with_workers(workers).ignore_rejections().build(move |flow| {
                let ((input, rows), (given_levels, levels)) = (flow.input::<D>(), flow.input());
                let mut watermark = Watermark::from_levels(levels);
                if let Some((lateness, event_time)) = follow.clone() {
                    watermark =
                        watermark.max(rows.clone().map(move |row| ((), (event_time(&row), row))).watermark(lateness));
                }
                (
                    input,
                    given_levels,
                    flow.output(dataflow(rows, &watermark)),
                    flow.output(watermark.levels_on_each_worker()),
                )
            })?;
        // Operators are first scheduled in the first commit, which is a part of starting and not of the work.
        runner.commit()?;
        Ok(Self { runner, rows, given_levels, output, levels })
    }

    /// The watermark reaches `level` at the end of the logical time, and so makes none of these changes late.
    pub(super) fn commit_up_to(&mut self, changes: Vec<(D, isize)>, level: Option<i64>) -> Result<Commit<O>, RunError> {
        self.given_levels.update_all(level.map(|level| (level, 1)));
        self.commit(changes)
    }

    pub(super) fn commit(&mut self, changes: Vec<(D, isize)>) -> Result<Commit<O>, RunError> {
        let start = Instant::now();
        self.rows.update_all(changes);
        self.runner.commit()?;
        let output = self.output.changes();
        let elapsed = start.elapsed();
        let level = self.levels.changes().into_iter().map(|change| change.payload).max();
        Ok(Commit { elapsed, output, level, state_bytes: self.runner.state().bytes() })
    }
}
