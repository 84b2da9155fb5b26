//! The values of one path, each with its count.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::benford::Digits;
use super::label::Label;
use super::{NumberProfile, PathProfile, Profiler, TimeProfile};
use crate::Number;
use crate::base::written_time::WrittenTime;
use crate::document::Scalar;
use crate::exact::{LogSum, Moments, ValueCounts};

#[derive(Default)]
pub(super) struct Counted {
    numbers: Ranked<Number>,
    labels: Ranked<Label>,
    logs: LogSum,
    digits: Digits,
    moments: Moments,
    times: ValueCounts<WrittenTime>,
}

impl Counted {
    /// Both lists are sorted and netted.
    pub(super) fn apply(&mut self, numbers: Vec<(Number, i64)>, labels: Vec<(Label, i64)>) {
        self.numbers.apply(numbers, |&number, old, new| {
            self.logs.update(old, new);
            self.digits.update(number, new - old);
            self.moments.update(number, (new - old) as isize);
        });
        self.labels.apply(labels, |label, old, new| {
            self.logs.update(old, new);
            label.time().into_iter().for_each(|time| self.times.update(time, (new - old) as isize));
        });
    }

    /// The figures of the values, and no others.
    pub(super) fn read(&self, profiler: &Profiler) -> PathProfile {
        let numbers = self.numbers.top(profiler.top).map(|(&number, count)| (Scalar::Number(number), count));
        let labels = self.labels.top(profiler.top).map(|(label, count)| (label.into(), count));
        let mut top: Vec<_> = numbers.chain(labels).collect();
        top.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        top.truncate(profiler.top);
        top.shrink_to_fit();
        PathProfile {
            distinct: self.logs.items(),
            entropy: self.logs.entropy(),
            normalized_entropy: self.logs.normalized_entropy(),
            top,
            numbers: NumberProfile::of(&self.numbers.counts, &self.moments, &self.digits, &profiler.quantiles),
            times: TimeProfile::of(&self.times),
            ..PathProfile::default()
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.numbers.counts.is_zero() && self.labels.counts.is_zero()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.numbers.heap_bytes()
            + self.labels.heap_bytes()
            + self.moments.heap_bytes()
            + self.times.heap_bytes()
    }
}

/// Values in their own order, and in that of their counts.
struct Ranked<V> {
    counts: ValueCounts<V>,
    /// Those that occur once are left out, so a column of identifiers pays nothing for it.
    repeated: BTreeSet<(Reverse<i64>, V)>,
}

impl<V> Default for Ranked<V> {
    fn default() -> Self {
        Self { counts: ValueCounts::default(), repeated: BTreeSet::new() }
    }
}

impl<V: Ord + Clone> Ranked<V> {
    /// Tells `recount` each value's count before and after, with 0 for a negative one.
    fn apply(&mut self, sorted: Vec<(V, i64)>, mut recount: impl FnMut(&V, i64, i64)) {
        if self.counts.is_zero() {
            sorted.iter().for_each(|(value, count)| recount(value, 0, *count.max(&0)));
            let repeated = sorted.iter().filter(|(_, count)| *count > 1);
            self.repeated = repeated.map(|(value, count)| (Reverse(*count), value.clone())).collect();
            self.counts = ValueCounts::from_sorted(sorted);
            return;
        }
        for (value, diff) in sorted {
            let (old, new) = self.counts.recount(value.clone(), diff);
            recount(&value, old.max(0), new.max(0));
            let entry = (Reverse(old), value);
            if old > 1 {
                self.repeated.remove(&entry);
            }
            if new > 1 {
                self.repeated.insert((Reverse(new), entry.1));
            }
        }
    }

    /// The values that occur once are needed only if fewer than `k` repeat, so the search for them is short.
    fn top(&self, k: usize) -> impl Iterator<Item = (&V, i64)> {
        let repeated = self.repeated.iter().map(|(count, value)| (value, count.0));
        repeated.chain(self.counts.iter().filter(|&(_, count)| count == 1)).take(k)
    }

    fn heap_bytes(&self) -> usize {
        self.counts.heap_bytes() + self.repeated.len() * size_of::<(i64, V)>() * 3 / 2
    }
}
