//! Variance without cancellation.

use serde::{Deserialize, Serialize};

use super::ExactSum;
use super::limbs::{Limbs, decompose, digits};
use super::rounding::Truncated;
use crate::number::{Form, Number};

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
    squares: Limbs,
}

impl Moments {
    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    pub fn update(&mut self, value: Number, diff: isize) {
        self.sum.update(value, diff);
        let (mantissa, exponent) = match value.form() {
            Form::Integer(integer) => (integer, 0),
            Form::Float(float) if float.is_finite() => decompose(float),
            Form::Float(_) => return,
        };
        if i64::try_from(mantissa).is_ok() {
            self.squares.add(mantissa * mantissa, 2 * exponent, diff as i64);
        } else {
            for (a_shift, a) in digits(mantissa) {
                digits(mantissa).for_each(|(b_shift, b)| self.squares.add(a * b, a_shift + b_shift, diff as i64));
            }
        }
    }

    /// Adds all of `other`'s values.
    pub fn merge(&mut self, other: &Self) {
        self.sum.merge(&other.sum);
        self.squares.merge(&other.squares);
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
        let ((sum, sum_exponent), (squares, squares_exponent)) = (self.sum.wide(), self.squares.wide_plus(0));
        let exponent = squares_exponent.min(2 * sum_exponent);
        let spread =
            ((squares * count) << (squares_exponent - exponent)) - (sum.pow(2) << (2 * sum_exponent - exponent));
        let variance = Truncated::wide_ratio(&spread, exponent, (count * (count - 1)).into());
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
