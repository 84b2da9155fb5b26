//! A mean in which older values weigh exponentially less.

use std::collections::BTreeMap;

use num_bigint::Sign;
use serde::{Deserialize, Serialize};

use super::limbs::Limbs;
use super::terms::{Term, Terms};
use super::wide::Keep;
use super::{ExactSum, ValueCounts};
use crate::base::error::require;
use crate::{Error, Number, Result};

/// The mean of values weighted by 2<sup>t/h</sup>, for event time t and half-life h.
///
/// Each span of h keeps exact sums, with weights from 1 to 2 that are rounded to 53 bits. A read scales them from the
/// latest span and rounds once. So order makes no difference, a retraction leaves no trace, no gap in time underflows,
/// and a constant series gives that constant, rounded as a [mean](ExactSum::mean) is. NaN and the infinities do not
/// decay: they decide the result, as they do a sum, until they are retracted. No rows are kept, so an unmatched
/// retraction counts as negative weight.
///
/// The state is about 160 bytes for each span that has values, and 250 with decimals. An update costs O(log n) for n
/// spans. A read stops where all older spans together cannot move the result by 2<sup>-63</sup> of itself: about 130
/// half-lives back, and one more for each doubling from the result to the largest value.
///
/// ```
/// use recant_operators::exact::DecayedMean;
///
/// let mut mean = DecayedMean::new(60)?;
/// mean.update(0, 10.into(), 1);
/// mean.update(60, 40.into(), 1);
/// assert_eq!(mean.mean(), Some(30.into()));
/// mean.update(60, 40.into(), -1);
/// assert_eq!(mean.mean(), Some(10.into()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DecayedMean {
    half_life: i64,
    /// By time over half-life. None is zero. Boxes keep the tree small where there are few.
    spans: BTreeMap<i64, Box<Span>>,
    /// For each finite value but 0, a power of two above its magnitude. They bound what old spans can add.
    ceilings: ValueCounts<i32>,
    non_finite: ExactSum,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Span {
    weights: i128,
    weighted: Terms,
}

/// Weights are integers, in which this many bits are the fraction.
const WEIGHT_BITS: i32 = 52;
/// 2<sup>63</sup> rows that are this many spans older than another have about 2<sup>-64</sup> of its weight.
const HORIZON: i64 = 128;
/// The least float is 2 to this power.
const LEAST_EXPONENT: i64 = -1074;

impl DecayedMean {
    /// Refuses a half-life that is not positive. It is in the unit of the event times.
    pub fn new(half_life: i64) -> Result<Self> {
        require(half_life > 0, "the half-life", half_life, "positive")?;
        Ok(Self {
            half_life,
            spans: BTreeMap::new(),
            ceilings: ValueCounts::default(),
            non_finite: ExactSum::default(),
        })
    }

    /// Adds `value` at event time `time` `diff` times, or takes it away if `diff` is negative.
    pub fn update(&mut self, time: i64, value: Number, diff: isize) {
        let Some(term) = Term::of(value) else { return self.non_finite.update(value, diff) };
        if let Some(ceiling) = term.ceiling() {
            // Rounded up, so that there are few.
            self.ceilings.update(ceiling | 7, diff);
        }
        let phase = time.rem_euclid(self.half_life) as f64 / self.half_life as f64;
        let weight = i128::from((libm::exp2(phase) * (1_u64 << WEIGHT_BITS) as f64) as i64);
        self.edit(time.div_euclid(self.half_life), |span| {
            span.weights = span.weights.wrapping_add(weight * diff as i128);
            span.weighted.add_product(term, weight.into(), diff as i64);
        });
    }

    /// Adds all of `other`'s values. Refuses another half-life.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.half_life != other.half_life {
            return Err(Error::Unlike { parameter: "half-life" });
        }
        for (&index, from) in &other.spans {
            self.edit(index, |span| {
                span.weights = span.weights.wrapping_add(from.weights);
                span.weighted.merge(&from.weighted);
            });
        }
        self.ceilings.merge(&other.ceilings);
        self.non_finite.merge(&other.non_finite);
        Ok(())
    }

    /// The mean, or `None` unless the total weight is positive.
    pub fn mean(&self) -> Option<Number> {
        self.non_finite.non_finite().or_else(|| self.finite_mean())
    }

    /// Whether this cannot be told from a mean that saw nothing.
    pub fn is_zero(&self) -> bool {
        self.spans.is_empty() && self.ceilings.is_zero() && self.non_finite.is_zero()
    }

    /// About how many bytes are held beyond `size_of::<Self>()`.
    pub fn heap_bytes(&self) -> usize {
        let span = size_of::<Span>() + 2 * size_of::<(i64, Box<Span>)>();
        self.spans.len() * span + self.ceilings.heap_bytes() + self.non_finite.heap_bytes()
    }

    fn edit(&mut self, index: i64, edit: impl FnOnce(&mut Span)) {
        let span = self.spans.entry(index).or_default();
        edit(span);
        if span.weights == 0 && span.weighted.is_zero() {
            self.spans.remove(&index);
        }
    }

    /// Where it stops depends on the values alone, never on how the limbs hold them.
    fn finite_mean(&self) -> Option<Number> {
        let (&latest, _) = self.spans.last_key_value()?;
        let ceiling = self.ceilings.nth(self.ceilings.count().saturating_sub(1));
        let ceiling = ceiling.map_or(LEAST_EXPONENT, |&ceiling| ceiling.into());
        let mut spans = self.spans.iter().rev().map(|(&index, span)| (latest.saturating_sub(index), span)).peekable();
        let (mut weights, mut weighted, mut horizon) = (Limbs::default(), Terms::default(), HORIZON);
        loop {
            while let Some((age, span)) = spans.next_if(|&(age, _)| age <= horizon) {
                weights.add(span.weights, -age as i32, 1);
                weighted.add_shifted(&span.weighted, -age as i32);
            }
            let sum = weighted.total();
            let log = sum.over(&1.into()).log2().map(|log| i64::from(log - WEIGHT_BITS));
            horizon = HORIZON + ceiling - log.unwrap_or(LEAST_EXPONENT).max(LEAST_EXPONENT);
            if spans.peek().is_none_or(|&(age, _)| age > horizon) {
                let weight = weights.total(0);
                return (weight.sign() == Sign::Plus).then(|| sum.divided_by(&weight, Keep::Whole));
            }
        }
    }
}
