//! A fixed-point accumulator that grows to whatever range its terms need.

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::wide::Wide;

const STEP: i32 = 32;
const DIGIT: i128 = (1 << STEP) - 1;

/// The sum of `limbs[i] * 2^(32 * (first + i))`.
///
/// Limbs are 128 bits wide but only 32 bits apart, so a term lands in one limb and a carry is almost never needed.
/// The price is that one value has many representations, so nothing here may be compared limb by limb.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Limbs {
    first: i32,
    limbs: SmallVec<[i128; 3]>,
}

/// Four digits, least first, that add up to `value` at 32 bits apart. Only the last can be negative.
pub(super) fn digits(value: i128) -> impl Iterator<Item = (i32, i128)> {
    (0..4).map(move |place| (place * STEP, if place < 3 { value >> (place * STEP) & DIGIT } else { value >> 96 }))
}

impl Limbs {
    /// Adds `times * mantissa * 2^exponent`.
    #[inline]
    pub(super) fn add(&mut self, mantissa: i128, exponent: i32, times: i64) {
        if let (Ok(mantissa), Ok(times)) = (i64::try_from(mantissa), i32::try_from(times)) {
            // Shifting the small factor makes this one multiplication.
            let factor = i64::from(times) << exponent.rem_euclid(STEP);
            self.add_to_limb(exponent.div_euclid(STEP), i128::from(mantissa) * i128::from(factor));
        } else {
            digits(mantissa).for_each(|(shift, digit)| self.add_scaled(digit * i128::from(times), exponent + shift));
        }
    }

    /// `term` must be within 2^95, which leaves room for the shift.
    #[cold]
    fn add_scaled(&mut self, term: i128, exponent: i32) {
        self.add_to_limb(exponent.div_euclid(STEP), term << exponent.rem_euclid(STEP));
    }

    #[inline]
    fn add_to_limb(&mut self, place: i32, term: i128) {
        let limb = self.limbs.get_mut(place.wrapping_sub(self.first) as usize);
        match limb.and_then(|limb| Some((limb.checked_add(term)?, limb))) {
            Some((sum, limb)) => *limb = sum,
            None => self.grow_and_carry(place, term),
        }
    }

    #[cold]
    fn grow_and_carry(&mut self, place: i32, term: i128) {
        if self.limbs.is_empty() {
            self.first = place;
        } else if place < self.first {
            self.limbs.insert_many(0, (place..self.first).map(|_| 0));
            self.first = place;
        }
        let index = (place - self.first) as usize;
        self.limbs.resize(self.limbs.len().max(index + 1), 0);
        let limb = self.limbs[index];
        self.limbs[index] = limb.checked_add(term).unwrap_or_else(|| {
            self.add_to_limb(place + 1, (limb >> STEP) + (term >> STEP));
            (limb & DIGIT) + (term & DIGIT)
        });
    }

    #[inline]
    pub(super) fn merge(&mut self, other: &Self) {
        (other.first..).zip(&other.limbs).for_each(|(place, &limb)| self.add_to_limb(place, limb));
    }

    /// Adds `other * 2^exponent`.
    pub(super) fn add_shifted(&mut self, other: &Self, exponent: i32) {
        (other.first..).zip(&other.limbs).for_each(|(place, &limb)| self.add(limb, place * STEP + exponent, 1));
    }

    pub(super) fn add_times(&mut self, other: &Self, times: i64) {
        (other.first..).zip(&other.limbs).for_each(|(place, &limb)| self.add(limb, place * STEP, times));
    }

    pub(super) fn is_zero(&self) -> bool {
        let carry = self.limbs.iter().try_fold(0, |carry: i128, limb| {
            let low = (limb & DIGIT) + (carry & DIGIT);
            (low & DIGIT == 0).then_some((limb >> STEP) + (carry >> STEP) + (low >> STEP))
        });
        carry == Some(0)
    }

    /// The value as `mantissa * 2^exponent`, if 128 bits are enough on the way.
    pub(super) fn narrow(&self) -> Option<(i128, i32)> {
        let mut used = (self.first..).zip(&self.limbs).filter(|&(_, &limb)| limb != 0).peekable();
        let lowest = used.peek().map_or(0, |&(place, _)| place);
        let mantissa = used.try_fold(0, |sum: i128, (place, &limb)| {
            let shift = ((place - lowest) * STEP) as u32;
            sum.checked_add(limb.checked_shl(shift).filter(|shifted| shifted >> shift == limb)?)
        })?;
        Some((mantissa, lowest * STEP))
    }

    /// The value times `10^tens`.
    pub(super) fn total(&self, tens: i32) -> Wide {
        let mantissa = self.limbs.iter().rev().fold(BigInt::ZERO, |sum, &limb| (sum << STEP) + limb);
        Wide::new(mantissa, self.first * STEP, tens)
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        if self.limbs.spilled() { self.limbs.capacity() * size_of::<i128>() } else { 0 }
    }
}
