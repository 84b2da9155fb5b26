//! The figures of one run.

use std::cmp::Ordering;
use std::time::Duration;

use super::settings::{Setting, Settings};

/// One measured logical time.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub(super) latency: Duration,
    pub(super) from_scratch: Duration,
    pub(super) changes_in: usize,
    pub(super) changes_out: usize,
    pub(super) late: usize,
    pub(super) state_bytes: usize,
}

/// The figures of a replay that agreed with its runs from scratch. They cover the logical times after the history.
///
/// A change counts once, whatever its diff. Of n values, quantile q is the one of zero-based rank max(ceil(q n) - 1, 0).
#[derive(Clone, Debug)]
pub struct Measurement {
    settings: Settings,
    /// Never empty.
    samples: Vec<Sample>,
}

impl Measurement {
    pub(super) fn new(settings: Settings, samples: Vec<Sample>) -> Self {
        Self { settings, samples }
    }

    /// The experiment's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The value that `setting` had, or `None` for a change size or a lateness that was not set.
    pub fn setting(&self, setting: Setting) -> Option<u64> {
        self.settings.get(setting)
    }

    /// How many logical times were measured.
    pub fn times(&self) -> usize {
        self.samples.len()
    }

    /// The changes that went in, late ones included.
    pub fn changes_in(&self) -> usize {
        self.samples.iter().map(|sample| sample.changes_in).sum()
    }

    /// The changes that came below the watermark.
    pub fn changes_late(&self) -> usize {
        self.samples.iter().map(|sample| sample.late).sum()
    }

    /// The changes that came out, consolidated within each logical time.
    pub fn changes_out(&self) -> usize {
        self.samples.iter().map(|sample| sample.changes_out).sum()
    }

    /// The changes out, divided by the changes in.
    pub fn changes_out_per_change_in(&self) -> f64 {
        self.changes_out() as f64 / self.changes_in() as f64
    }

    /// The most state after any logical time, as a [`StateMeter`](recant_operators::StateMeter) estimates it.
    pub fn state_bytes(&self) -> usize {
        self.samples.iter().map(|sample| sample.state_bytes).max().unwrap_or(0)
    }

    /// A quantile of how long a logical time took, or `None` unless `quantile` is from 0 to 1.
    pub fn latency(&self, quantile: f64) -> Option<Duration> {
        // The float for a decimal can be just above it: 0.07 * 100 is over 7.
        let rank = ((quantile.next_down() * self.times() as f64).ceil() as usize).saturating_sub(1);
        (0.0..=1.0).contains(&quantile).then(|| self.ranked(rank, |sample| sample.latency, Duration::cmp))
    }

    /// The median of how long a run from scratch took.
    pub fn from_scratch(&self) -> Duration {
        self.ranked(self.middle(), |sample| sample.from_scratch, Duration::cmp)
    }

    /// The median, over the logical times, of the time from scratch divided by the latency. Below 1, starting again is
    /// faster.
    pub fn speed_up(&self) -> f64 {
        // A coarse clock can read zero.
        let seconds = |time: Duration| time.max(Duration::from_nanos(1)).as_secs_f64();
        self.ranked(self.middle(), |sample| seconds(sample.from_scratch) / seconds(sample.latency), f64::total_cmp)
    }

    fn middle(&self) -> usize {
        (self.times() - 1) / 2
    }

    fn ranked<T: Copy>(&self, rank: usize, figure: impl Fn(&Sample) -> T, order: fn(&T, &T) -> Ordering) -> T {
        *self.samples.iter().map(figure).collect::<Vec<_>>().select_nth_unstable_by(rank, order).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_speed_up_is_the_median_ratio_and_not_the_ratio_of_medians() {
        let ms = Duration::from_millis;
        let samples = [(4000, 8000), (1000, 5000), (8000, 2000), (2000, 64000), (500, 3000)].map(|(latency, fresh)| {
            let (latency, from_scratch) = (ms(latency), ms(fresh));
            Sample { latency, from_scratch, changes_in: 1, changes_out: 1, late: 0, state_bytes: 0 }
        });
        let measured = Measurement::new(Settings::new(String::new()), samples.into());
        assert_eq!((measured.speed_up(), measured.from_scratch()), (5.0, ms(5000)));
        let latencies = [0.0, 0.5, 0.99, 1.0].map(|quantile| measured.latency(quantile).unwrap());
        assert_eq!(latencies, [500, 2000, 8000, 8000].map(ms));
        assert_eq!([-0.1, 1.1, f64::NAN].map(|quantile| measured.latency(quantile)), [None; 3]);
    }
}
