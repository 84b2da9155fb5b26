//! The arithmetic of [`Wide`](super::wide::Wide) in 128 bits, which is enough for most sums and allocates nothing.

use super::rounding::Truncated;
use super::wide::Keep;
use crate::Number;
use crate::base::number::power_of_ten;

/// `mantissa * 2^twos * 5^fives`. Neither exponent is above 0. Each operation gives `None` where it would overflow.
#[derive(Clone, Copy)]
pub(super) struct Narrow {
    pub(super) mantissa: i128,
    twos: i32,
    fives: i32,
}

impl Narrow {
    pub(super) fn integer(mantissa: i128) -> Self {
        Self { mantissa, twos: 0, fives: 0 }
    }

    /// This plus `mantissa * 2^twos * 10^tens`.
    #[inline]
    pub(super) fn plus(self, mantissa: i128, twos: i32, tens: i32) -> Option<Self> {
        if mantissa == 0 {
            return Some(self);
        }
        let other = Self { mantissa, twos: twos + tens, fives: tens };
        let (twos, fives) = (self.twos.min(other.twos), self.fives.min(other.fives));
        let aligned = |term: Self| {
            let shift = (term.twos - twos) as u32;
            let shifted = term.mantissa.checked_shl(shift).filter(|shifted| shifted >> shift == term.mantissa)?;
            if term.fives == fives { Some(shifted) } else { shifted.checked_mul(power_of_five(term.fives - fives)?) }
        };
        Some(Self { mantissa: aligned(self)?.checked_add(aligned(other)?)?, twos, fives })
    }

    /// The quotient, exact or rounded once. The divisor is not zero.
    pub(super) fn divided_by(self, divisor: i64, keep: Keep) -> Option<Number> {
        let exactly = |dividend: i128, by: i128| (dividend.checked_rem(by)? == 0).then(|| dividend / by);
        match keep {
            Keep::Nothing => {}
            _ if self.twos != self.fives => return None,
            Keep::Decimal if divisor == 1 => return Some(Number::decimal(self.mantissa, self.fives)),
            // Two more places are enough for the halves and quarters of medians.
            Keep::Decimal => {
                return Some(Number::decimal(
                    exactly(self.mantissa.checked_mul(100)?, divisor.into())?,
                    self.fives - 2,
                ));
            }
            Keep::Whole => {
                if let Some(whole) = exactly(self.mantissa, power_of_ten(-self.fives)?.checked_mul(divisor.into())?) {
                    return Some(whole.into());
                }
            }
        }
        let by = i64::try_from(power_of_five(-self.fives)?).ok()?.checked_mul(divisor)?;
        Some(Truncated::narrow_ratio(self.mantissa, self.twos, by).round().into())
    }
}

#[inline]
fn power_of_five(exponent: i32) -> Option<i128> {
    Some(power_of_ten(exponent)? >> exponent)
}
