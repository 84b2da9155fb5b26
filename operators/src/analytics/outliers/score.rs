//! From a key's value counts to its outliers.

use std::iter;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::scale::Scale;
use crate::aggregate::{Aggregate, Context, Median};
use crate::base::error::require;
use crate::exact::ValueCounts;
use crate::{Number, Numeric, Result};

/// Flags a value x when |z| is above a threshold, for z = 0.6745 (x - median) / MAD. The default threshold is 3.5.
///
/// Where the MAD is 0, because over half of the values are equal, z = (x - median) / (1.253314 d), for the mean
/// distance d of the finite values from the median.
///
/// The median and the MAD are exact, as [`ValueCounts::mad`] defines them, and so is x - median, so z is within a
/// few units of the last place for integers of any size. An infinity has an infinite z. [`Unscored`] tells of the values
/// that have none.
///
/// It is also an aggregate, which keeps [`ValueCounts`]. A change costs O(log n), and a read O(log n) for each outlier
/// and O(log<sup>2</sup> n) besides, or O(n) where the MAD is 0.
///
/// ```
/// use recant_operators::aggregate::Aggregate;
/// use recant_operators::outliers::ModifiedZ;
///
/// let rule = ModifiedZ::new(3.0)?.of(|value: &i32| *value);
/// let mut state = rule.make();
/// [1, 2, 3, 4, 13, 99].iter().for_each(|value| rule.update(&mut state, value, 1));
/// rule.update(&mut state, &99, -1);
/// let [outlier] = rule.read(&state, &Default::default()).outliers[..] else { panic!() };
/// assert_eq!((outlier.value, outlier.z), (13.into(), 6.745.into()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModifiedZ {
    pub(super) threshold: f64,
}

/// A value that is far from the median of its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outlier {
    /// The value.
    pub value: Number,
    /// How often it occurs.
    pub count: i64,
    /// Its modified z-score, which is negative below the median.
    pub z: Number,
    /// The median of the key.
    pub median: Number,
    /// The key's median absolute deviation.
    pub mad: Number,
}

/// Values of one key that have no z-score. A key whose values are all equal hides nothing, and is not reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Unscored {
    /// The MAD is not finite, because half of the values or more are infinite.
    #[non_exhaustive]
    InfiniteMad {
        /// How many values there are, other than NaN.
        count: i64,
    },
    /// NaN is at no distance from anything. The key's other values are judged without it.
    #[non_exhaustive]
    Nan {
        /// How many values are NaN.
        count: i64,
    },
}

/// What [`ModifiedZ`] gives as an aggregate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scores {
    /// In rising order.
    pub outliers: Vec<Outlier>,
    /// The values that could not be judged.
    pub unscored: Vec<Unscored>,
}

impl Default for ModifiedZ {
    fn default() -> Self {
        Self { threshold: 3.5 }
    }
}

impl ModifiedZ {
    /// Refuses a `threshold` that is negative or not finite.
    pub fn new(threshold: f64) -> Result<Self> {
        require(threshold.is_finite() && threshold >= 0.0, "the threshold", threshold, "finite and at least 0")?;
        Ok(Self { threshold })
    }

    pub(super) fn judge(self, scale: &Scale, value: Number, count: i64) -> Option<Outlier> {
        let z = scale.gives_scores().then(|| scale.z(value)).filter(|z| z.abs() > self.threshold)?;
        Some(Outlier { value, count, z: z.into(), median: scale.median, mad: scale.mad })
    }

    /// In rising order. Only the outliers and two other values are visited.
    pub(super) fn outliers(self, scale: &Scale, counts: &ValueCounts<Number>) -> Vec<Outlier> {
        let numbers = counts.rank(&Number::NAN);
        let is_low = |value| self.judge(scale, value, 1).is_some_and(|outlier| outlier.z < Number::ZERO);
        let low = falling(counts, first_rank(counts, 0..numbers / 2, |value| !is_low(value)));
        let high = falling(counts, numbers).map_while(|(value, count)| self.judge(scale, value, count));
        let mut found: Vec<_> = high.take_while(|outlier| outlier.z > Number::ZERO).collect();
        found.extend(low.filter_map(|(value, count)| self.judge(scale, value, count)));
        found.reverse();
        found
    }
}

pub(super) fn unscored(scale: Option<&Scale>, counts: &ValueCounts<Number>) -> Vec<Unscored> {
    let numbers = counts.rank(&Number::NAN);
    let is_unjudged = scale.is_some_and(|scale| !scale.gives_scores()) && counts.nth(0) != counts.nth(numbers - 1);
    let without_spread = is_unjudged.then_some(Unscored::InfiniteMad { count: numbers });
    let nan = Some(counts.count() - numbers).filter(|&count| count > 0).map(|count| Unscored::Nan { count });
    without_spread.into_iter().chain(nan).collect()
}

/// The distinct values of the ranks below `end`, with their counts, from the greatest down.
fn falling(counts: &ValueCounts<Number>, mut end: i64) -> impl Iterator<Item = (Number, i64)> {
    iter::from_fn(move || {
        let value = counts.nth(end - 1)?;
        let count = end - counts.rank(value);
        end -= count;
        Some((*value, count))
    })
}

/// The first of `ranks` whose value has `reached` some level, or their end.
fn first_rank(counts: &ValueCounts<Number>, mut ranks: Range<i64>, reached: impl Fn(Number) -> bool) -> i64 {
    while !ranks.is_empty() {
        let rank = ranks.start.midpoint(ranks.end);
        if counts.nth(rank).is_none_or(|&value| reached(value)) {
            ranks.end = rank;
        } else {
            ranks.start = rank + 1;
        }
    }
    ranks.start
}

impl<V: Numeric> Aggregate<V> for ModifiedZ {
    type State = ValueCounts<Number>;
    type Output = Scores;

    fn make(&self) -> Self::State {
        ValueCounts::default()
    }

    #[inline]
    fn update(&self, counts: &mut Self::State, value: &V, diff: isize) {
        Median.update(counts, value, diff);
    }

    fn merge(&self, counts: &mut Self::State, other: &Self::State) {
        counts.merge(other);
    }

    fn is_zero(&self, counts: &Self::State) -> bool {
        counts.is_zero()
    }

    fn read(&self, counts: &Self::State, _: &Context) -> Scores {
        let scale = Scale::of(counts, &mut None);
        let outliers = scale.as_ref().map_or_else(Vec::new, |scale| self.outliers(scale, counts));
        Scores { outliers, unscored: unscored(scale.as_ref(), counts) }
    }

    fn heap_bytes(&self, counts: &Self::State) -> usize {
        counts.heap_bytes()
    }
}
