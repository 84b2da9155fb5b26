//! Measures a dataflow against running it from scratch, and checks that both give the same.
//!
//! An [`Experiment`] replays a change log through a [`Runner`](crate::Runner). For each logical time it also starts a
//! fresh runner on the accumulated input, and compares the two outputs. The [`Measurement`] has the times of both, and
//! the sizes of the output and of the state. [`write_csv`] writes measurements out, and with the feature `charts` so
//! does `write_svg`. [`check_aggregate`] checks the laws of an aggregate of your own.
//!
//! ```
//! use recant::experiment::{Experiment, Setting};
//! use recant::prelude::*;
//!
//! let totals = Experiment::<(u8, i64), _>::new("totals", |sales, _| sales.group(Sum).results);
//! let log: Vec<Change<_>> = (0..200).map(|sale| ((sale % 2, 10), 0, 1).into()).collect();
//!
//! let measured = totals.history(100).times(5).sweep(Setting::ChangeSize, [1, 20], &log)?;
//!
//! // A total is retracted and inserted once in a logical time, however many sales it has.
//! assert_eq!(measured[0].changes_out_per_change_in(), 2.0);
//! assert_eq!(measured[1].changes_out_per_change_in(), 0.2);
//! # Ok::<(), recant::experiment::ExperimentError>(())
//! ```

#[cfg(feature = "charts")]
mod axis;
#[cfg(feature = "charts")]
mod chart;
mod csv;
mod error;
mod laws;
mod measurement;
mod schedule;
mod scratch;
mod settings;
mod trial;

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::{Data, ExchangeData, VecCollection};
use recant_operators::{Change, Watermark};

#[cfg(feature = "charts")]
pub use chart::write_svg;
pub use csv::write_csv;
pub use error::ExperimentError;
pub use laws::check_aggregate;
pub use measurement::Measurement;
pub use settings::Setting;

use measurement::Sample;
use schedule::Schedule;
use scratch::Scratch;
use settings::Settings;
use trial::Trial;

type Dataflow<D, O> =
    dyn for<'s> Fn(VecCollection<'s, u64, D>, &Watermark<'s, u64>) -> VecCollection<'s, u64, O> + Send + Sync;
type Oracle<D, O> = dyn Fn(&[(D, isize)], i64) -> Vec<(O, isize)> + Send + Sync;
type EventTime<D> = dyn Fn(&D) -> i64 + Send + Sync;

/// A dataflow from rows `D` to rows `O`, and the settings under which to measure it.
///
/// By default it runs on one worker, no row is late, and each of the log's own logical times is measured.
#[derive(Clone)]
#[must_use]
pub struct Experiment<D: 'static, O: 'static> {
    dataflow: Arc<Dataflow<D, O>>,
    event_time: Option<Arc<EventTime<D>>>,
    oracle: Option<Arc<Oracle<D, O>>>,
    settings: Settings,
}

impl<D: Data + Hash + Send, O: ExchangeData> Experiment<D, O> {
    /// `dataflow` is called on each worker of each run, with the log's rows and a watermark, which moves only under
    /// [`lateness`](Self::lateness). For several inputs, make `D` an enum. `name` labels the measurements.
    pub fn new(
        name: impl Into<String>,
        dataflow: impl for<'s> Fn(VecCollection<'s, u64, D>, &Watermark<'s, u64>) -> VecCollection<'s, u64, O>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self { dataflow: Arc::new(dataflow), event_time: None, oracle: None, settings: Settings::new(name.into()) }
    }

    /// Runs on so many threads, from scratch too.
    pub fn workers(mut self, workers: usize) -> Self {
        self.settings.workers = workers;
        self
    }

    /// Loads the log's first `changes` at their own logical times, unmeasured. They are checked once, at their end.
    pub fn history(mut self, changes: usize) -> Self {
        self.settings.history = changes;
        self
    }

    /// Cuts the log after the history into logical times of so many `changes`, which are numbered on from the
    /// history's last. A remainder that is too short is not used.
    pub fn change_size(mut self, changes: usize) -> Self {
        self.settings.change_size = Some(changes);
        self
    }

    /// Measures no more than so many logical times. Each costs a run from scratch.
    pub fn times(mut self, times: usize) -> Self {
        self.settings.times = times;
        self
    }

    /// Makes the dataflow's watermark trail the largest `event_time` by `allowed`.
    ///
    /// A run from scratch gets the changes that came at or above the watermark, and then the level that it had reached,
    /// so that the same windows close. The dataflow must keep the others from all that has closed, as `window_with`
    /// does. If it counts them in open windows, it is checked against a further run, untimed, that gets them too.
    pub fn lateness(mut self, allowed: u64, event_time: impl Fn(&D) -> i64 + Send + Sync + 'static) -> Self {
        self.settings.lateness = Some(allowed);
        self.event_time = Some(Arc::new(event_time));
        self
    }

    /// Also checks each output against `oracle`, a plain function that says what it should be. A dataflow that is wrong
    /// in the same way every time passes all other checks.
    ///
    /// It gets the net rows that came at or above the watermark, with their counts, and the watermark's level: `i64::MIN`
    /// at first, and `i64::MAX` at the end of the input. It returns rows with their counts, in any order.
    pub fn oracle(mut self, oracle: impl Fn(&[(D, isize)], i64) -> Vec<(O, isize)> + Send + Sync + 'static) -> Self {
        self.oracle = Some(Arc::new(oracle));
        self
    }

    /// Replays `log`, whose logical times must not fall, and checks each measured time against a run from scratch.
    /// Then it ends the input, so that all windows close, and checks again. The last measured time and the end are also
    /// checked on another number of workers.
    ///
    /// Both are timed from the first change going in until the output's changes have been taken. Starting threads,
    /// building the dataflow and accumulating the input are not timed. A run from scratch takes the net rows in one
    /// logical time, in the order in which they first came.
    pub fn run(&self, log: &[Change<D>]) -> Result<Measurement, ExperimentError> {
        let Schedule { history, measured } = Schedule::new(log, &self.settings)?;
        let steps = || history.iter().chain(&measured);

        // The replay ends first, because runs from scratch between its commits would empty its caches.
        let mut replay = Trial::incremental(self)?;
        let commits = steps().map(|step| replay.commit(step.rows())).collect::<Result<Vec<_>, _>>()?;
        let end = replay.commit_up_to(Vec::new(), Some(i64::MAX))?;
        drop(replay);

        let (mut scratch, mut samples) = (Scratch::new(self), Vec::new());
        for (done, (step, commit)) in (1..).zip(steps().zip(commits)) {
            let (latency, changes_out, state_bytes) = (commit.elapsed, commit.output.len(), commit.state_bytes);
            let late = scratch.follow(step.changes, commit);
            if done == history.len() {
                scratch.check(step.time)?;
            } else if done > history.len() {
                let (from_scratch, changes_in) = (scratch.check(step.time)?, step.changes.len());
                samples.push(Sample { latency, from_scratch, changes_in, changes_out, late, state_bytes });
            }
        }
        let last = steps().last().map_or(0, |step| step.time);
        scratch.check_on_other_workers(last)?;
        scratch.follow(&[], end);
        scratch.check(last.saturating_add(1))?;
        scratch.check_on_other_workers(last.saturating_add(1))?;
        Ok(Measurement::new(self.settings.clone(), samples))
    }

    /// Does [`run`](Self::run) with `setting` at each of `values`.
    ///
    /// A sweep of [`Setting::Lateness`] takes its event times from [`lateness`](Self::lateness), so call that first.
    pub fn sweep(
        &self,
        setting: Setting,
        values: impl IntoIterator<Item = u64>,
        log: &[Change<D>],
    ) -> Result<Vec<Measurement>, ExperimentError> {
        if setting == Setting::Lateness && self.event_time.is_none() {
            return Err(ExperimentError::Setup("a sweep of the lateness needs event times: call `lateness`".into()));
        }
        let at = |value| Self { settings: self.settings.with(setting, value), ..self.clone() };
        values.into_iter().map(|value| at(value).run(log)).collect()
    }
}

impl<D, O> fmt::Debug for Experiment<D, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Experiment").field("settings", &self.settings).finish_non_exhaustive()
    }
}
