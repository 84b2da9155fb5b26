//! A sum that does not drift.

use num_bigint::BigInt;
use num_integer::Integer;
use serde::{Deserialize, Serialize};

use super::limbs::{Limbs, decompose};
use super::rounding::Truncated;
use crate::number::{Form, Number};

/// The exact sum of any numbers, rounded once, when it is read.
///
/// The order of the updates makes no difference, and a retraction leaves no trace, of NaN and the infinities too. A sum
/// of integers is not rounded below 2<sup>126</sup>, but from 2<sup>64</sup> on, a value that a float can hold exactly
/// counts as a float. An update costs O(1) for any diff; the state is 32 bytes for integers, and grows with the spread
/// of the floats' exponents to about 1 KiB at most.
///
/// ```
/// use recant_operators::{Number, exact::ExactSum};
///
/// let mut sum = ExactSum::default();
/// sum.update(1e30.into(), 1);
/// sum.update(0.1.into(), 1);
/// sum.update(1e30.into(), -1);
/// assert_eq!(sum.sum(), Some(Number::from(0.1)));
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ExactSum {
    count: i64,
    integers: i128,
    /// Absent until a float arrives or `integers` overflows.
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Rest {
    limbs: Limbs,
    /// How many of the values are finite floats, NaN, positive infinity and negative infinity.
    counts: [i64; 4],
}

const FINITE: usize = 0;
const NAN: usize = 1;
const INFINITY: usize = 2;
const NEG_INFINITY: usize = 3;

impl ExactSum {
    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    #[inline(always)]
    pub fn update(&mut self, value: Number, diff: isize) {
        let diff = diff as i64;
        self.count = self.count.wrapping_add(diff);
        match (value.to_i64(), value.form()) {
            (Some(integer), _) => self.add_integer(i128::from(integer) * i128::from(diff)),
            (None, Form::Integer(integer)) => self.spill(integer, diff),
            (None, Form::Float(float)) => self.add_float(float, diff),
        }
    }

    #[inline]
    fn add_integer(&mut self, integer: i128) {
        match self.integers.checked_add(integer) {
            Some(sum) => self.integers = sum,
            None => self.spill(integer, 1),
        }
    }

    #[cold]
    fn spill(&mut self, integer: i128, diff: i64) {
        self.rest.get_or_insert_default().limbs.add(integer, 0, diff);
    }

    #[inline]
    fn add_float(&mut self, float: f64, diff: i64) {
        let rest = self.rest.get_or_insert_default();
        let kind = match float {
            _ if float.is_finite() => {
                let (mantissa, exponent) = decompose(float);
                rest.limbs.add(mantissa, exponent, diff);
                FINITE
            }
            f64::INFINITY => INFINITY,
            f64::NEG_INFINITY => NEG_INFINITY,
            _ => NAN,
        };
        rest.counts[kind] = rest.counts[kind].wrapping_add(diff);
    }

    /// Adds all of `other`'s values.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.wrapping_add(other.count);
        self.add_integer(other.integers);
        if let Some(from) = &other.rest {
            let into = self.rest.get_or_insert_default();
            into.limbs.merge(&from.limbs);
            into.counts.iter_mut().zip(from.counts).for_each(|(into, from)| *into = into.wrapping_add(from));
        }
    }

    /// The net number of values.
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The sum, or `None` of no values.
    #[inline]
    pub fn sum(&self) -> Option<Number> {
        (self.count != 0).then(|| if self.rest.is_none() { self.integers.into() } else { self.divided_by(1) })
    }

    /// The exact sum over the count, rounded once, or `None` of no values.
    pub fn mean(&self) -> Option<Number> {
        (self.count != 0).then(|| self.divided_by(self.count))
    }

    /// Whether this cannot be told from a sum that saw nothing.
    pub fn is_zero(&self) -> bool {
        self.count == 0
            && self.rest.as_ref().map_or(self.integers == 0, |rest| {
                let mut total = rest.limbs.clone();
                total.add(self.integers, 0, 1);
                rest.counts == [0; 4] && total.is_zero()
            })
    }

    /// The bytes held beyond `size_of::<Self>()`.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.rest.as_ref().map_or(0, |rest| size_of::<Rest>() + rest.limbs.heap_bytes())
    }

    /// The sum of each value times its factor, over a positive `divisor`, rounded once.
    pub(crate) fn quotient(terms: impl IntoIterator<Item = (Number, isize)>, divisor: isize) -> Number {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(value, factor)| sum.update(value, factor));
        sum.divided_by(divisor as i64)
    }

    /// What NaN and the infinities make of the sum, if there are any.
    pub(super) fn non_finite(&self) -> Option<Number> {
        match self.rest.as_ref()?.counts.map(|count| count > 0) {
            [_, true, _, _] | [_, _, true, true] => Some(Number::NAN),
            [_, _, true, _] => Some(f64::INFINITY.into()),
            [_, _, _, true] => Some(f64::NEG_INFINITY.into()),
            _ => None,
        }
    }

    /// The sum of the finite values, as `mantissa * 2^exponent`.
    pub(super) fn wide(&self) -> (BigInt, i32) {
        self.rest.as_ref().map_or_else(|| (self.integers.into(), 0), |rest| rest.limbs.wide_plus(self.integers))
    }

    /// The result depends on the values alone, not on how their history has spread them over `integers` and the limbs.
    pub(super) fn divided_by(&self, divisor: i64) -> Number {
        if let Some(result) = self.non_finite() {
            return result;
        }
        let only_integers = self.rest.as_ref().is_none_or(|rest| rest.counts[FINITE] == 0);
        let narrow = self.rest.as_ref().map_or(Some((self.integers, 0)), |rest| rest.limbs.narrow_plus(self.integers));
        match narrow {
            Some((integer, 0)) if only_integers && integer.checked_rem(divisor.into()) == Some(0) => {
                (integer / i128::from(divisor)).into()
            }
            Some((mantissa, exponent)) if exponent == 0 || !only_integers => {
                Truncated::narrow_ratio(mantissa, exponent, divisor).round().into()
            }
            _ => {
                let (mantissa, exponent) = self.wide();
                let (quotient, rest) = mantissa.div_rem(&(BigInt::from(divisor) << -exponent));
                match i128::try_from(quotient) {
                    Ok(integer) if only_integers && rest.bits() == 0 => integer.into(),
                    _ => Truncated::wide_ratio(&mantissa, exponent, divisor.into()).round().into(),
                }
            }
        }
    }
}
