//! Variance without cancellation.

use serde::{Deserialize, Serialize};

use super::ExactSum;
use super::rounding::Truncated;
use super::terms::{Term, Terms};
use crate::Number;

/// The exact sum and sum of squares of any numbers, from which the variance is computed exactly and rounded once.
///
/// An update costs O(1) for any diff. NaN or an infinity among the values makes the results NaN.
///
/// ```
/// use recant_operators::{Number, exact::Moments};
///
/// let mut moments = Moments::default();
/// moments.update(0.7.into(), 3);
/// assert_eq!(moments.variance(), Some(Number::ZERO));
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Moments {
    sum: ExactSum,
    squares: Terms,
}

impl Moments {
    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    pub fn update(&mut self, value: Number, diff: isize) {
        self.sum.update(value, diff);
        if let Some(term) = Term::of(value) {
            self.squares.add_product(term, term, diff as i64);
        }
    }

    /// Adds all of `other`'s values.
    pub fn merge(&mut self, other: &Self) {
        self.sum.merge(&other.sum);
        self.squares.merge(&other.squares);
    }

    /// The mean, as [`ExactSum::mean`] gives it.
    pub fn mean(&self) -> Option<Number> {
        self.sum.mean()
    }

    /// The sample variance, or `None` of fewer than two values.
    pub fn variance(&self) -> Option<Number> {
        self.read(Some)
    }

    /// The square root of the exact sample variance, rounded once, or `None` of fewer than two values.
    pub fn std_dev(&self) -> Option<Number> {
        self.read(Truncated::sqrt)
    }

    fn read(&self, finish: fn(Truncated) -> Option<Truncated>) -> Option<Number> {
        let count = Some(i128::from(self.sum.count())).filter(|&count| count >= 2)?;
        if self.sum.non_finite().is_some() {
            return Some(Number::NAN);
        }
        let sum = self.sum.wide();
        let spread = &self.squares.total() * &count.into() - &sum * &sum;
        let variance = spread.over(&(count * (count - 1)).into());
        Some(finish(variance).map_or(Number::NAN, |result| result.round().into()))
    }

    /// Whether this cannot be told from moments that saw nothing.
    pub fn is_zero(&self) -> bool {
        self.sum.is_zero() && self.squares.is_zero()
    }

    /// The bytes held beyond `size_of::<Self>()`.
    pub fn heap_bytes(&self) -> usize {
        self.sum.heap_bytes() + self.squares.heap_bytes()
    }
}
