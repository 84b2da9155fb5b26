//! Digits times a power of ten, and the one form that a [`Number`] gives each such value.

use super::{Form, Number, decompose};

const MOST_DIGITS: i32 = 38;
/// A float with more digits than this is taken to have been rounded, and not written. The float nearest to
/// 1700000000.1 has 31, while the amount 1125899906842623.25, which is a float too, has 18.
const MOST_DIGITS_OF_A_WRITTEN_FLOAT: i32 = 20;
/// Every fraction that is a 64-bit count of millionths has this exponent. So prices and measurements compare and add as
/// integers do, and are made with no search for zeros. Other fractions have no zero at the end of their digits.
pub(crate) const COMMON_EXPONENT: i32 = -6;
const MILLION: i64 = 10_i64.pow(COMMON_EXPONENT.unsigned_abs());
pub(crate) const MILLIONTHS_IN_A_64TH: i64 = MILLION / 64;

const POWERS_OF_TEN: [i128; MOST_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; _], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The powers of ten that are floats.
const FLOAT_POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// `None` unless `exponent` is from 0 to 38.
#[inline]
pub(crate) fn power_of_ten(exponent: i32) -> Option<i128> {
    POWERS_OF_TEN.get(exponent as usize).copied()
}

/// `digits * 10^exponent`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Decimal {
    pub(crate) digits: i128,
    pub(crate) exponent: i32,
}

impl Number {
    /// Digits and a power of ten from which [`decimal`](Self::decimal) makes this number, unless it is a binary float.
    /// The digits may end in zeros.
    #[inline]
    pub fn to_decimal(self) -> Option<(i128, i32)> {
        self.as_decimal().map(|Decimal { digits, exponent }| (digits, exponent))
    }

    /// `digits` × 10<sup>`exponent`</sup>. It is the nearest float if it has more than 38 significant digits, or is
    /// beyond the range of the floats.
    ///
    /// ```
    /// use recant_operators::Number;
    ///
    /// assert_eq!(Number::decimal(1990, -2).to_string(), "19.9");
    /// assert_eq!(Number::decimal(5, -1), Number::from(0.5));
    /// ```
    #[inline]
    pub fn decimal(digits: i128, exponent: i32) -> Self {
        match (Decimal { digits, exponent }).millionths() {
            Some(millionths) => Self::millionths(millionths),
            None => Decimal { digits, exponent }.canonical(),
        }
    }

    /// So many millionths, exactly.
    #[inline(always)]
    pub fn millionths(millionths: i64) -> Self {
        match millionths % MILLION {
            0 => (millionths / MILLION).into(),
            _ => Self::scaled(millionths.into(), COMMON_EXPONENT),
        }
    }

    /// The shortest decimal that reads back as this float. Other numbers, and integers below 2<sup>64</sup>, stay as
    /// they are.
    ///
    /// ```
    /// use recant_operators::Number;
    ///
    /// assert_eq!(Number::from(0.1).shortest_decimal(), Number::decimal(1, -1));
    /// ```
    pub fn shortest_decimal(self) -> Self {
        let float = self.to_f64();
        let is_short_integer = matches!(self.form(), Form::Integer(integer) if integer.unsigned_abs() >> 64 == 0);
        if !is_short_integer && self == float.into() { Self::shortest(float) } else { self }
    }

    /// The shortest decimal that reads back as `float`.
    #[inline]
    pub(crate) fn shortest(float: f64) -> Self {
        // No two decimals of at most 15 digits have the same nearest float.
        let millionths = (float * MILLION as f64 + 0.5_f64.copysign(float)) as i64;
        if float.abs() < 1e9 && millionths as f64 / MILLION as f64 == float {
            Self::decimal(millionths.into(), COMMON_EXPONENT)
        } else {
            zmij::Buffer::new().format(float).parse().unwrap_or(Self::NAN)
        }
    }

    /// Whether this is the shortest decimal that reads back as its nearest float.
    #[inline]
    pub(crate) fn is_shortest(self) -> bool {
        let float = self.to_f64();
        (float.is_normal() && self.as_decimal().is_some_and(|decimal| decimal.has_at_most(15)))
            || self == Self::shortest(float)
    }

    /// The canonical form of a float that is not whole, and is below 2^52.
    #[inline]
    pub(super) fn of_fraction(float: f64) -> Self {
        if !may_be_written(float) {
            return Self::float(float);
        }
        // Halves and quarters are common among floats, and are whole numbers of millionths.
        let sixty_fourths = (float * 64.0) as i64;
        match sixty_fourths.checked_mul(MILLIONTHS_IN_A_64TH) {
            Some(millionths) if sixty_fourths as f64 == float * 64.0 => {
                Self::scaled(millionths.into(), COMMON_EXPONENT)
            }
            _ => Self::of_float(float),
        }
    }

    /// The canonical form of any float but zero.
    #[inline(never)]
    pub(super) fn of_float(float: f64) -> Self {
        match Decimal::of_float(float) {
            Some(decimal) if decimal.is_preferred_to_a_float() => Self::decimal(decimal.digits, decimal.exponent),
            _ if float.is_nan() => Self::NAN,
            _ => Self::float(float),
        }
    }
}

/// A quick test of a float that is not whole. If it fails, the float has over 20 digits, as nearly all have.
#[inline]
fn may_be_written(float: f64) -> bool {
    // The digits are the odd part of the mantissa times 5 for each binary place. 10^20 is below 2^67, and 5 above 2^2.25.
    let zeros = (float.to_bits() | 1 << 52).trailing_zeros() as i32;
    let places = -decompose(float).1 - zeros;
    4 * (52 - zeros) + 9 * places < 4 * 67
}

impl Decimal {
    /// The nearest float.
    #[inline]
    pub(super) fn to_f64(self) -> f64 {
        match (i64::try_from(self.digits), FLOAT_POWERS_OF_TEN.get(self.exponent.wrapping_neg() as usize)) {
            // Both are floats, so the division is the only rounding.
            (Ok(digits), Some(power)) if digits.unsigned_abs() <= 1 << 53 => digits as f64 / power,
            _ => self.long_to_f64(),
        }
    }

    #[inline(never)]
    fn long_to_f64(self) -> f64 {
        let Self { digits, exponent } = self;
        match 5_u64.checked_pow(exponent.unsigned_abs()).filter(|_| exponent < 0 && digits != 0) {
            Some(fives) => {
                // The quotient has at least 64 bits, so its last one can stand for the remainder.
                let shift = digits.unsigned_abs().leading_zeros();
                let (dividend, fives) = (digits.unsigned_abs() << shift, u128::from(fives));
                let quotient = dividend / fives;
                let magnitude = (quotient | u128::from(quotient * fives != dividend)) as f64;
                libm::scalbn(if digits < 0 { -magnitude } else { magnitude }, exponent - shift as i32)
            }
            None => format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN),
        }
    }

    /// The digits that give the same value with `exponent`, unless that is above this one's or they overflow.
    #[inline]
    pub(crate) fn digits_at(self, exponent: i32) -> Option<i128> {
        self.digits.checked_mul(power_of_ten(self.exponent - exponent)?)
    }

    /// The same value, with no zero at the end of its digits.
    pub(crate) fn trimmed(self) -> Self {
        let (mut magnitude, mut exponent) = (self.digits.unsigned_abs(), self.exponent);
        while magnitude != 0 && magnitude.is_multiple_of(10) {
            (magnitude, exponent) = (magnitude / 10, exponent.saturating_add(1));
        }
        Self { digits: (magnitude as i128).wrapping_mul(self.digits.signum()), exponent }
    }

    /// Whether the digits, zeros at their end included, are at most `count`, which is from 0 to 38.
    #[inline]
    pub(crate) fn has_at_most(self, count: i32) -> bool {
        self.digits.unsigned_abs() < POWERS_OF_TEN[count as usize] as u128
    }

    #[inline]
    fn millionths(self) -> Option<i64> {
        let power = power_of_ten(self.exponent.wrapping_sub(COMMON_EXPONENT)).filter(|_| self.exponent <= 0)?;
        i64::try_from(self.digits).ok()?.checked_mul(power as i64)
    }

    fn as_integer(self) -> Option<i128> {
        let digits = if self.digits == 0 { 0 } else { self.digits_at(0)? };
        Self { digits, exponent: 0 }.has_at_most(MOST_DIGITS).then_some(digits)
    }

    #[inline(never)]
    fn canonical(self) -> Number {
        // Every exponent beyond these gives zero or an infinity.
        let this = Self { exponent: self.exponent.clamp(-999, 999), ..self }.trimmed();
        if let Some(integer) = this.as_integer() {
            Number::integer(integer)
        } else if let Some(millionths) = this.millionths() {
            Number::scaled(millionths.into(), COMMON_EXPONENT)
        } else if !this.has_at_most(MOST_DIGITS) || this.is_out_of_range() || this.yields_to_a_float() {
            this.to_f64().into()
        } else {
            Number::scaled(this.digits, this.exponent)
        }
    }

    fn is_out_of_range(self) -> bool {
        !(-323..=308 - MOST_DIGITS).contains(&self.exponent) && matches!(self.to_f64().abs(), 0.0 | f64::INFINITY)
    }

    /// `self` is trimmed.
    fn is_preferred_to_a_float(self) -> bool {
        self.has_at_most(MOST_DIGITS_OF_A_WRITTEN_FLOAT) || self.as_integer().is_some()
    }

    /// `self` is trimmed, so it ends in 5 if it is a binary fraction.
    fn yields_to_a_float(self) -> bool {
        !self.is_preferred_to_a_float()
            && (self.exponent > 0 || self.digits.unsigned_abs().is_multiple_of(5))
            && Self::of_float(self.to_f64()) == Some(self)
    }

    /// A float's exact value, trimmed, if its digits fit.
    fn of_float(float: f64) -> Option<Self> {
        let (mantissa, twos) = float.is_finite().then(|| decompose(float)).filter(|&(mantissa, _)| mantissa != 0)?;
        let (mut odd, twos) = (mantissa >> mantissa.trailing_zeros(), twos + mantissa.trailing_zeros() as i32);
        let mut exponent = twos.min(0);
        while exponent < twos && odd % 5 == 0 {
            (odd, exponent) = (odd / 5, exponent + 1);
        }
        let base: i128 = if twos < 0 { 5 } else { 2 };
        let factor = base.checked_pow((twos - exponent.max(0)).unsigned_abs())?;
        Some(Self { digits: factor.checked_mul(odd.into())?, exponent })
    }
}
