//! Intervals in order of time and position.

use std::collections::BTreeMap;

use crate::trajectory::Interval;

/// An interval with its slice time.
pub(super) type Run = (i64, Interval);

/// A map from runs, of which no two in one slice touch.
#[derive(Default)]
pub(super) struct Runs<V>(BTreeMap<(i64, i64), (i64, V)>);

impl<V: Copy> Runs<V> {
    pub(super) fn insert(&mut self, (time, interval): Run, value: V) {
        self.0.insert((time, interval.low), (interval.high, value));
    }

    pub(super) fn remove(&mut self, (time, interval): Run) {
        self.0.remove(&(time, interval.low));
    }

    pub(super) fn get_mut(&mut self, (time, interval): Run) -> Option<&mut V> {
        self.0.get_mut(&(time, interval.low)).map(|(_, value)| value)
    }

    /// The intervals of a slice that touch `reach`, from the top down. A slice outside the range of an `i64` is white.
    pub(super) fn touching(&self, time: i128, reach: Interval) -> impl Iterator<Item = (Interval, V)> + '_ {
        let below = i64::try_from(time).ok().map(|time| self.0.range(..=(time, reach.high.saturating_add(1))).rev());
        below.into_iter().flatten().map_while(move |(&(at, low), &(high, value))| {
            let interval = Interval { low, high };
            (i128::from(at) == time && interval.touches(reach)).then_some((interval, value))
        })
    }

    pub(super) fn first_time(&self) -> Option<i64> {
        self.0.first_key_value().map(|(&(time, _), _)| time)
    }

    pub(super) fn pop_first(&mut self) -> Option<V> {
        self.0.pop_first().map(|(_, (_, value))| value)
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.len() * size_of::<((i64, i64), (i64, V))>()
    }
}
