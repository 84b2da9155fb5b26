//! Each row against the rows that came before it.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

use super::ModifiedZ;
use super::scale::Scale;
use crate::aggregate::{Aggregate, Context, Median};
use crate::base::error::require;
use crate::exact::ValueCounts;
use crate::sealed::Sealed;
use crate::{Frame, LogicalTime, Number, Numeric, Result, RollingRows};

/// Which earlier rows of its key a row is judged against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Baseline {
    frame: Frame,
    season: i64,
}

impl Baseline {
    /// A row with fewer than so many in its baseline has no score.
    pub const FEWEST_ROWS: i64 = 5;

    /// All the rows at earlier event times.
    pub const ALL: Self = Self { frame: Frame::EARLIER, season: 1 };

    /// The rows from `span` before the row's event time up to, and not at, that time. `span` must be positive.
    pub fn span(span: i64) -> Result<Self> {
        Ok(Self { frame: Frame::before(span)?, ..Self::ALL })
    }

    /// Only those that are a whole number of periods earlier. `period` must be positive.
    pub fn season(self, period: i64) -> Result<Self> {
        require(period > 0, "the season", period, "positive")?;
        Ok(Self { season: period, ..self })
    }
}

/// Where a value stands among those of its [`Baseline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// Its [modified z-score](ModifiedZ). If the baseline's values are all equal, it is 0 or infinite.
    pub z: Number,
    /// Whether that is beyond the threshold.
    pub is_outlier: bool,
    /// The baseline's median.
    pub median: Number,
    /// The baseline's median absolute deviation.
    pub mad: Number,
    /// The values at which z reaches the threshold, below the median and above it.
    pub band: [Number; 2],
    /// How many values the baseline has.
    pub rows: i64,
}

type Scored<'s, T, K, V> = VecCollection<'s, T, (K, (i64, (V, Option<Score>)))>;

/// Scores rows of the form (key, (event time, row)) by their past alone.
pub trait BaselineRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// Each row with the score of its `value`. There is none for null or NaN, or if the baseline has
    /// [too few](Baseline::FEWEST_ROWS) numbers or an infinite MAD.
    ///
    /// A change alters only the scores of later rows whose baselines hold it, at O(log<sup>2</sup> n) for each, or O(n)
    /// where the MAD is 0. Every row is kept, as in [`rolling`](RollingRows::rolling).
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let baseline = Baseline::span(5)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let loads = (0..).zip([9, 10, 11, 10, 12, 50, 51, 49, 52, 50]).map(|row| ('a', row));
    ///     let scored = scope.new_collection_from(loads).1.scored(ModifiedZ::default(), baseline, |load| *load);
    ///     let alerts = scored.flat_map(|(_, (time, (_, score)))| score?.is_outlier.then_some(time));
    ///     alerts.assert_eq(scope.new_collection_from([5, 6, 7]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn scored<N: Numeric>(
        self,
        rule: ModifiedZ,
        baseline: Baseline,
        value: impl Fn(&V) -> N + 'static,
    ) -> Scored<'s, T, K, V>;
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> BaselineRows<'s, T, K, V>
    for VecCollection<'s, T, (K, (i64, V))>
{
    fn scored<N: Numeric>(
        self,
        rule: ModifiedZ,
        Baseline { frame, season }: Baseline,
        value: impl Fn(&V) -> N + 'static,
    ) -> Scored<'s, T, K, V> {
        let rows =
            self.map(move |(key, (time, row))| ((key, time.rem_euclid(season)), (time, (value(&row).number(), row))));
        rows.rolling(frame, Normal.of(|(number, _): &(Option<Number>, V)| *number)).map(
            move |((key, _), (time, ((number, row), normal)))| {
                (key, (time, (row, number.zip(normal).and_then(|(number, normal)| rule.score(number, normal)))))
            },
        )
    }
}

impl ModifiedZ {
    fn score(self, value: Number, (scale, rows): (Scale, i64)) -> Option<Score> {
        let z = Some(scale.z(value)).filter(|z| !z.is_nan()).unwrap_or(0.0);
        let band = [-self.threshold, self.threshold].map(|z| scale.value_at(z).into());
        let (is_outlier, Scale { median, mad, .. }) = (z.abs() > self.threshold, scale);
        (!value.is_nan()).then_some(Score { z: z.into(), is_outlier, median, mad, band, rows })
    }
}

/// The scale of enough values, and how many there are.
#[derive(Clone)]
struct Normal;

impl Aggregate<Option<Number>> for Normal {
    type State = ValueCounts<Number>;
    type Output = Option<(Scale, i64)>;

    fn make(&self) -> Self::State {
        ValueCounts::default()
    }

    fn update(&self, counts: &mut Self::State, value: &Option<Number>, diff: isize) {
        Median.update(counts, value, diff);
    }

    fn merge(&self, counts: &mut Self::State, other: &Self::State) {
        counts.merge(other);
    }

    fn is_zero(&self, counts: &Self::State) -> bool {
        counts.is_zero()
    }

    fn read(&self, counts: &Self::State, _: &Context) -> Self::Output {
        let rows = Some(counts.rank(&Number::NAN)).filter(|&rows| rows >= Baseline::FEWEST_ROWS)?;
        Some((Scale::of(counts, &mut None).filter(Scale::gives_scores)?, rows))
    }

    fn heap_bytes(&self, counts: &Self::State) -> usize {
        counts.heap_bytes()
    }
}
