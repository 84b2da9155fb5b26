//! The one rule that turns a fraction into a rank.

use crate::Number;
use crate::base::error::{Result, require};

/// A fraction from 0 to 1, taken as the decimal that was written: 0.29 is 29/100, not the float just below it.
///
/// Quantile q of n sorted items is the one of zero-based rank max(ceil(q n) - 1, 0), as for SQL's `percentile_disc`: the
/// least item that has a share of at least q at or below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quantile {
    numerator: u64,
    /// A power of ten.
    denominator: u128,
    /// Of the float that this was made from.
    bits: u64,
}

impl Quantile {
    /// One half: the lower of the two middle items.
    pub const MEDIAN: Self = Self { numerator: 5, denominator: 10, bits: 0.5f64.to_bits() };

    /// Refuses anything outside 0 to 1.
    pub fn new(q: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&q), "the quantile", q, "from 0 to 1")?;
        // Rust prints the shortest decimal that reads back as `q`. Places past the 38th cannot change any rank.
        let decimal = q.abs().to_string();
        let digits = || decimal.bytes().filter(u8::is_ascii_digit).take(39);
        let numerator = digits().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
        Ok(Self { numerator, denominator: 10u128.pow(digits().count() as u32 - 1), bits: q.abs().to_bits() })
    }

    /// The fraction as a float.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.bits)
    }

    /// The zero-based rank among `count` items, if there are any.
    #[inline]
    pub fn rank(self, count: i64) -> Option<i64> {
        let position = || (u128::from(self.numerator) * count as u128).div_ceil(self.denominator) as i64;
        (count > 0).then(|| position().max(1) - 1)
    }
}

pub(crate) fn all_quantiles<const N: usize>(fractions: [f64; N]) -> Result<[Quantile; N]> {
    let mut quantiles = [Quantile::MEDIAN; N];
    for (quantile, fraction) in quantiles.iter_mut().zip(fractions) {
        *quantile = Quantile::new(fraction)?;
    }
    Ok(quantiles)
}

/// Every quantile's value, or `None` if there are no values.
#[inline]
pub(crate) fn read_all<const N: usize>(
    quantiles: &[Quantile; N],
    mut read: impl FnMut(Quantile) -> Option<Number>,
) -> Option<[Number; N]> {
    let mut values = [Number::ZERO; N];
    for (value, &quantile) in values.iter_mut().zip(quantiles) {
        *value = read(quantile)?;
    }
    Some(values)
}
