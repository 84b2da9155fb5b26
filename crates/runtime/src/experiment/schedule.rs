//! Divides a log into logical times.

use recant_operators::Change;

use super::ExperimentError;
use super::settings::Settings;

/// One logical time. It has at least one change.
pub(super) struct Step<'l, D> {
    pub(super) time: u64,
    pub(super) changes: &'l [Change<D>],
}

impl<D: Clone> Step<'_, D> {
    pub(super) fn rows(&self) -> Vec<(D, isize)> {
        self.changes.iter().map(|change| (change.payload.clone(), change.diff)).collect()
    }
}

pub(super) struct Schedule<'l, D> {
    pub(super) history: Vec<Step<'l, D>>,
    /// Never empty.
    pub(super) measured: Vec<Step<'l, D>>,
}

impl<'l, D> Schedule<'l, D> {
    pub(super) fn new(log: &'l [Change<D>], settings: &Settings) -> Result<Self, ExperimentError> {
        let refuse = |why: String| Err(ExperimentError::Setup(why));
        let &Settings { history, change_size, times, .. } = settings;
        if let Some(index) = log.windows(2).position(|pair| pair[0].time > pair[1].time) {
            let (from, to) = (log[index].time, log[index + 1].time);
            return refuse(format!("the log's logical time falls from {from} to {to} at index {}", index + 1));
        }
        if change_size == Some(0) || times == 0 {
            return refuse("the change size and the number of times must be at least 1".into());
        }
        let needed = history.saturating_add(change_size.unwrap_or(1));
        if log.len() < needed {
            return refuse(format!("{settings} needs a log of {needed} changes or more, not {}", log.len()));
        }

        let (history, rest) = log.split_at(history);
        let measured = match change_size {
            None => own_times(rest).take(times).collect(),
            Some(size) => {
                let first = history.last().map_or(0, |change| change.time.saturating_add(1));
                let cuts = rest.chunks_exact(size).take(times).zip(0..);
                cuts.map(|(changes, index)| Step { time: first.saturating_add(index), changes }).collect()
            }
        };
        Ok(Self { history: own_times(history).collect(), measured })
    }
}

fn own_times<D>(log: &[Change<D>]) -> impl Iterator<Item = Step<'_, D>> {
    log.chunk_by(|a, b| a.time == b.time).map(|changes| Step { time: changes[0].time, changes })
}
