//! A sum that does not drift.

use std::cmp::Ordering;

use num_bigint::Sign;
use serde::{Deserialize, Serialize};

use super::limbs::Limbs;
use super::narrow::Narrow;
use super::terms::Terms;
use super::wide::{Keep, Wide};
use crate::base::number::{COMMON_EXPONENT, Decimal, Form, MILLIONTHS_IN_A_64TH, Number, decompose};

/// The exact sum of any numbers.
///
/// A sum of integers and decimals is read exactly if it has at most 38 significant digits. A longer one, and one with a
/// [float](Number) among its values, is rounded once, to the nearest float. The order of the updates makes no
/// difference, and a retraction leaves no trace, of NaN and the infinities too.
///
/// An update costs O(1) for any diff. The state is 32 bytes for integers, and about 150 for most decimals and floats.
/// It grows with the spread of the floats' exponents to about 1 KiB, and by 100 bytes for each length of fraction past
/// six places.
///
/// ```
/// use recant_operators::exact::ExactSum;
///
/// let mut sum = ExactSum::default();
/// sum.update(1e300.into(), 1);
/// sum.update("0.1".parse()?, 3);
/// sum.update(1e300.into(), -1);
/// assert_eq!(sum.sum(), Some("0.3".parse()?));
/// # Ok::<(), recant_operators::Error>(())
/// ```
///
/// It is also a differential weight, so `explode` and `count` sum exactly at any lattice time:
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::{Number, exact::ExactSum};
///
/// recant_operators::timely::example(|scope| {
///     let values = scope.new_collection_from([0.1, 1e30, -1e30].map(|value| ('a', Number::from(value)))).1;
///     let sums = values.explode(|(key, value)| Some((key, ExactSum::from(value)))).count();
///     sums.map(|(key, sum)| (key, sum.sum())).assert_eq(scope.new_collection_from([('a', Some(0.1.into()))]).1);
/// });
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ExactSum {
    count: i64,
    integers: i128,
    /// Absent while all values are integers of 64 bits.
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Rest {
    /// The sum of the decimals that have the common exponent.
    millionths: i128,
    /// The sum of the finite floats.
    floats: Limbs,
    float_count: i64,
    rare: Option<Box<Rare>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Rare {
    /// The sum of all other finite values, and of whatever overflowed elsewhere.
    terms: Terms,
    /// How many of the values are NaN, positive infinity and negative infinity.
    non_finite: [i64; 3],
}

impl ExactSum {
    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    #[inline(always)]
    pub fn update(&mut self, value: Number, diff: isize) {
        let diff = diff as i64;
        self.count = self.count.wrapping_add(diff);
        let times_diff = |digits: i128| Some(i128::from(i64::try_from(digits).ok()?) * i128::from(diff));
        match value.form() {
            Form::Integer(integer) if let Some(product) = times_diff(integer) => self.add_integer(product),
            Form::Integer(digits) => self.add_rare(Decimal { digits, exponent: 0 }, diff),
            Form::Decimal(Decimal { digits, exponent: COMMON_EXPONENT }) if let Some(product) = times_diff(digits) => {
                self.add_millionths(product)
            }
            Form::Decimal(decimal) => self.add_rare(decimal, diff),
            Form::Float(float) if float.is_finite() => self.add_float(float, diff),
            Form::Float(float) => self.add_non_finite(float, diff),
        }
    }

    #[inline]
    fn add_integer(&mut self, digits: i128) {
        match self.integers.checked_add(digits) {
            Some(sum) => self.integers = sum,
            None => self.add_rare(Decimal { digits, exponent: 0 }, 1),
        }
    }

    #[inline]
    fn add_millionths(&mut self, digits: i128) {
        let rest = self.rest.get_or_insert_default();
        match rest.millionths.checked_add(digits) {
            Some(sum) => rest.millionths = sum,
            None => self.add_rare(Decimal { digits, exponent: COMMON_EXPONENT }, 1),
        }
    }

    #[inline]
    fn add_float(&mut self, float: f64, diff: i64) {
        let (rest, (mantissa, exponent)) = (self.rest.get_or_insert_default(), decompose(float));
        rest.floats.add(mantissa.into(), exponent, diff);
        rest.float_count = rest.float_count.wrapping_add(diff);
    }

    #[inline(never)]
    fn add_rare(&mut self, decimal: Decimal, diff: i64) {
        self.rare_mut().terms.add(decimal.into(), diff);
    }

    #[cold]
    fn add_non_finite(&mut self, float: f64, diff: i64) {
        let count = &mut self.rare_mut().non_finite[if float.is_nan() { 0 } else { 1 + usize::from(float < 0.0) }];
        *count = count.wrapping_add(diff);
    }

    fn rare(&self) -> Option<&Rare> {
        self.rest.as_ref()?.rare.as_deref()
    }

    fn rare_mut(&mut self) -> &mut Rare {
        self.rest.get_or_insert_default().rare.get_or_insert_default()
    }

    /// Adds all of `other`'s values.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.wrapping_add(other.count);
        self.add_integer(other.integers);
        if let Some(from) = &other.rest {
            self.merge_rest(from);
        }
    }

    /// The sum of the same values, each `factor` times as often.
    pub(crate) fn times(&self, factor: i64) -> Self {
        let mut product = Self { count: self.count.wrapping_mul(factor), ..Self::default() };
        match self.integers.checked_mul(factor.into()) {
            Some(integers) => product.integers = integers,
            None => product.add_rare(Decimal { digits: self.integers, exponent: 0 }, factor),
        }
        let Some(rest) = &self.rest else { return product };
        match rest.millionths.checked_mul(factor.into()) {
            Some(millionths) => product.add_millionths(millionths),
            None => product.add_rare(Decimal { digits: rest.millionths, exponent: COMMON_EXPONENT }, factor),
        }
        let into = product.rest.get_or_insert_default();
        into.floats.add_times(&rest.floats, factor);
        into.float_count = rest.float_count.wrapping_mul(factor);
        if let Some(rare) = &rest.rare {
            product.rare_mut().terms.add_times(&rare.terms, factor);
            product.rare_mut().non_finite = rare.non_finite.map(|count| count.wrapping_mul(factor));
        }
        product
    }

    fn merge_rest(&mut self, from: &Rest) {
        let into = self.rest.get_or_insert_default();
        into.floats.merge(&from.floats);
        into.float_count = into.float_count.wrapping_add(from.float_count);
        self.add_millionths(from.millionths);
        if let Some(from) = &from.rare {
            let into = self.rare_mut();
            into.terms.merge(&from.terms);
            into.non_finite.iter_mut().zip(from.non_finite).for_each(|(into, from)| *into = into.wrapping_add(from));
        }
    }

    /// The net number of values.
    pub fn count(&self) -> i64 {
        self.count
    }

    /// The sum, or `None` of no values.
    #[inline]
    pub fn sum(&self) -> Option<Number> {
        (self.count != 0).then(|| match self.rest {
            None => self.integers.into(),
            Some(_) => self.divided_by(1, Keep::Decimal),
        })
    }

    /// The exact sum over the count, rounded once, or `None` of no values. A whole mean of integers and decimals is not
    /// rounded.
    pub fn mean(&self) -> Option<Number> {
        (self.count != 0).then(|| self.divided_by(self.count, Keep::Whole))
    }

    /// Whether this cannot be told from a sum that saw nothing.
    pub fn is_zero(&self) -> bool {
        self.count == 0
            && !self.has_floats()
            && self.rare().is_none_or(|rare| rare.non_finite == [0; 3])
            && self.signum() == 0
    }

    /// The bytes held beyond `size_of::<Self>()`.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.rest.as_ref().map_or(0, |rest| {
            let rare = rest.rare.as_ref().map_or(0, |rare| size_of::<Rare>() + rare.terms.heap_bytes());
            size_of::<Rest>() + rest.floats.heap_bytes() + rare
        })
    }

    /// The sum of each value times its factor.
    pub(crate) fn of(terms: impl IntoIterator<Item = (Number, isize)>) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(value, factor)| sum.update(value, factor));
        sum
    }

    /// The sum of each value times its factor, over a positive `divisor`, rounded as a [mean](Self::mean) is.
    pub(crate) fn quotient(terms: impl IntoIterator<Item = (Number, isize)>, divisor: isize) -> Number {
        Self::of(terms).divided_by(divisor as i64, Keep::Whole)
    }

    /// The mean of two numbers, which is as exact as a sum.
    pub(crate) fn midpoint(a: Number, b: Number) -> Number {
        if a == b { a } else { Self::of([(a, 1), (b, 1)]).divided_by(2, Keep::Decimal) }
    }

    /// The sum over a `divisor` that is not zero. Nothing is kept exact if there is a float among the values.
    ///
    /// The result depends on the values alone, not on how their history has spread them over the accumulators.
    pub(crate) fn divided_by(&self, divisor: i64, keep: Keep) -> Number {
        let keep = if self.has_floats() { Keep::Nothing } else { keep };
        let quick = self.non_finite().or_else(|| self.narrow()?.divided_by(divisor, keep));
        quick.unwrap_or_else(|| self.wide().divided_by(&i128::from(divisor).into(), keep))
    }

    /// -1, 0 or 1, by the sign of the sum of the finite values.
    pub(crate) fn signum(&self) -> i32 {
        match self.narrow() {
            Some(narrow) => narrow.mantissa.signum() as i32,
            None => self.wide().sign().cmp(&Sign::NoSign) as i32,
        }
    }

    /// What NaN and the infinities make of the sum, if there are any.
    pub(super) fn non_finite(&self) -> Option<Number> {
        match self.rare()?.non_finite.map(|count| count > 0) {
            [true, _, _] | [_, true, true] => Some(Number::NAN),
            [_, true, _] => Some(f64::INFINITY.into()),
            [_, _, true] => Some(f64::NEG_INFINITY.into()),
            _ => None,
        }
    }

    fn has_floats(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.float_count != 0)
    }

    /// The sum of the finite values.
    pub(super) fn wide(&self) -> Wide {
        let mut total = Wide::from(self.integers);
        if let Some(rest) = &self.rest {
            total = total + rest.floats.total(0);
            if rest.millionths != 0 {
                total = total + Wide::new(rest.millionths, 0, COMMON_EXPONENT);
            }
        }
        self.rare().into_iter().fold(total, |total, rare| total + rare.terms.total())
    }

    /// The sum of the finite values, if 128 bits are enough on the way.
    #[inline]
    fn narrow(&self) -> Option<Narrow> {
        let total = Narrow::integer(self.integers);
        let Some(rest) = &self.rest else { return Some(total) };
        let mut parts = [(0, &rest.floats)].into_iter().chain(rest.rare.iter().flat_map(|rare| rare.terms.parts()));
        let total = match i64::try_from(rest.millionths) {
            // The halves and quarters among floats would otherwise cost their sum a division.
            Ok(millionths) if rest.float_count != 0 && millionths % MILLIONTHS_IN_A_64TH == 0 => {
                total.plus((millionths / MILLIONTHS_IN_A_64TH).into(), -6, 0)
            }
            _ => total.plus(rest.millionths, 0, COMMON_EXPONENT),
        };
        parts.try_fold(total?, |total, (tens, limbs)| {
            let (mantissa, twos) = limbs.narrow()?;
            total.plus(mantissa, twos, tens)
        })
    }
}

/// The sum of one value.
impl From<Number> for ExactSum {
    fn from(value: Number) -> Self {
        Self::of([(value, 1)])
    }
}

/// Two sums are equal if they will always read the same. The order is by their counts first, and serves only to sort.
impl Ord for ExactSum {
    fn cmp(&self, other: &Self) -> Ordering {
        let counts = |sum: &Self| {
            let floats = sum.rest.as_ref().map_or(0, |rest| rest.float_count);
            (sum.count, floats, sum.rare().map_or([0; 3], |rare| rare.non_finite))
        };
        counts(self).cmp(&counts(other)).then_with(|| {
            let mut difference = other.times(-1);
            difference.merge(self);
            difference.signum().cmp(&0)
        })
    }
}

impl PartialOrd for ExactSum {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ExactSum {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ExactSum {}
