//! What is reported of two samples.

use serde::{Deserialize, Serialize};

use super::distance::{area, divergence, shares, side_by_side};
use crate::base::written_time::WrittenTime;
use crate::exact::ExactSum;
use crate::{Number, Value};

const MOST_MOVED: usize = 3;
const FEWEST_IDENTIFIERS: i128 = 20;

/// How one key's values differ between two sides. Both distances skip nulls, and are `None` if that empties a side.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    /// As [`jensen_shannon`](super::jensen_shannon) gives it. NaN is one value.
    pub jsd: Option<Number>,
    /// As [`wasserstein`](super::wasserstein) gives it, if every value that is not null is a number.
    pub wasserstein: Option<Number>,
    /// The first side.
    pub old: Sample,
    /// The second side.
    pub new: Sample,
    /// The three values, at most, whose shares have changed the most, each with its old and its new share. Ties go by value.
    pub moved: Vec<(Value, [Number; 2])>,
    /// What the values are, if they are of a kind that differs from one sample to the next by its nature.
    pub kind: Option<Fleeting>,
}

/// Values whose `jsd` is near 1 when nothing is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Fleeting {
    /// Text that is a date or a time, with the year first.
    Time,
    /// On each side at least 20 values: whole numbers that all differ, or text with nine different values in ten.
    Identifier,
}

/// One side of a [`Drift`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The number of values, nulls included. It is 0 on the side that lacks the key.
    pub count: i64,
    /// How many of them are null.
    pub nulls: i64,
    /// How many different values the others have.
    pub distinct: i64,
    /// The median of those that are numbers, leaving out NaN.
    pub median: Option<Number>,
}

/// Distinct values in rising order, with their counts, which are positive.
pub(super) type Counts = [(Value, i64)];

impl Drift {
    pub(super) fn between(old: &Counts, new: &Counts) -> Self {
        let values = [old, new].map(without_null);
        let pairs = || {
            let [old, new] = values.map(|side| side.iter().map(|(value, count)| (value, *count)));
            side_by_side(old, new)
        };
        let is_numeric = values.iter().copied().flatten().all(|(value, _)| value.as_number().is_some());
        let numbers = pairs().filter_map(|(value, counts)| Some((number(value)?, counts)));
        Self {
            jsd: divergence(pairs().map(|(_, counts)| counts), values.map(total)),
            wasserstein: is_numeric.then(|| area(numbers, values.map(|side| total(only_numbers(side))))).flatten(),
            old: Sample::of(old),
            new: Sample::of(new),
            moved: moved(pairs(), values.map(total)),
            kind: Fleeting::of(values),
        }
    }
}

fn moved<'v>(pairs: impl Iterator<Item = (&'v Value, [i64; 2])>, totals: [i64; 2]) -> Vec<(Value, [Number; 2])> {
    let mut most = Vec::<(u128, &Value, [i64; 2])>::new();
    for (value, counts) in pairs {
        let [old, new] = shares(counts, totals);
        let rank = most.partition_point(|(change, ..)| *change >= old.abs_diff(new));
        if rank < MOST_MOVED && old != new {
            most.truncate(MOST_MOVED - 1);
            most.insert(rank, (old.abs_diff(new), value, counts));
        }
    }
    let share = |counts: [i64; 2]| [0, 1].map(|side| (counts[side] as f64 / totals[side] as f64).into());
    most.into_iter().map(|(_, value, counts)| (value.clone(), share(counts))).collect()
}

impl Fleeting {
    fn of(sides: [&Counts; 2]) -> Option<Self> {
        let all = |holds: fn(&Value) -> bool| sides.iter().copied().flatten().all(|(value, _)| holds(value));
        let differ = |tenths: i128| {
            let (distinct, total) = (|side: &Counts| side.len() as i128, |side| i128::from(total(side)));
            sides
                .into_iter()
                .all(|side| total(side) >= FEWEST_IDENTIFIERS && 10 * distinct(side) >= tenths * total(side))
        };
        if sides.iter().any(|side| !side.is_empty())
            && all(|value| value.as_text().and_then(WrittenTime::parse).is_some())
        {
            return Some(Self::Time);
        }
        let are_numbers = differ(10) && all(|value| value.as_number().and_then(Number::to_i128).is_some());
        (are_numbers || differ(9) && all(|value| value.as_text().is_some())).then_some(Self::Identifier)
    }
}

impl Sample {
    fn of(counts: &Counts) -> Self {
        let (count, values) = (total(counts), without_null(counts));
        let nulls = count.wrapping_sub(total(values));
        Self { count, nulls, distinct: values.len() as i64, median: median(only_numbers(values)) }
    }
}

fn median(numbers: &Counts) -> Option<Number> {
    let nth = |rank: i64| {
        let mut seen = 0_i64;
        let found = numbers.iter().find(|(_, count)| {
            seen = seen.saturating_add(*count);
            seen > rank
        });
        found?.0.as_number()
    };
    let count = total(numbers);
    Some(ExactSum::midpoint(nth(count.wrapping_sub(1) / 2)?, nth(count / 2)?))
}

fn total(counts: &Counts) -> i64 {
    counts.iter().fold(0, |total, (_, count)| total.wrapping_add(*count))
}

fn number(value: &Value) -> Option<Number> {
    value.as_number().filter(|number| !number.is_nan())
}

fn without_null(counts: &Counts) -> &Counts {
    &counts[counts.partition_point(|(value, _)| *value == Value::NULL)..]
}

/// Without NaN.
fn only_numbers(counts: &Counts) -> &Counts {
    let [start, end] =
        [f64::NEG_INFINITY, f64::NAN].map(|bound| counts.partition_point(|(value, _)| *value < bound.into()));
    &counts[start..end]
}
