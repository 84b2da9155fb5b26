//! An exact sum of decimals, floats and their products.

use serde::{Deserialize, Serialize};

use super::limbs::{Limbs, digits};
use super::wide::Wide;
use crate::base::number::{Decimal, Form, Number, decompose};

/// A finite number as `mantissa * 2^twos * 10^tens`.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    mantissa: i128,
    twos: i32,
    tens: i32,
}

impl Term {
    /// `None` of NaN and the infinities.
    #[inline]
    pub(crate) fn of(number: Number) -> Option<Self> {
        match number.form() {
            Form::Integer(integer) => Some(integer.into()),
            Form::Decimal(decimal) => Some(decimal.into()),
            Form::Float(float) => {
                let (mantissa, twos) = decompose(float);
                float.is_finite().then_some(Self { mantissa: mantissa.into(), twos, tens: 0 })
            }
        }
    }

    /// The exponent of a power of two that is a little above the magnitude, unless that is zero.
    pub(super) fn ceiling(self) -> Option<i32> {
        let log = self.mantissa.unsigned_abs().checked_ilog2()? as i32;
        Some(log + 1 + self.twos + (f64::from(self.tens) * std::f64::consts::LOG2_10).ceil() as i32)
    }
}

impl From<i128> for Term {
    #[inline]
    fn from(mantissa: i128) -> Self {
        Self { mantissa, twos: 0, tens: 0 }
    }
}

impl From<Decimal> for Term {
    #[inline]
    fn from(decimal: Decimal) -> Self {
        Self { mantissa: decimal.digits, twos: 0, tens: decimal.exponent }
    }
}

impl From<Term> for Wide {
    fn from(term: Term) -> Self {
        Self::new(term.mantissa, term.twos, term.tens)
    }
}

/// A binary accumulator for each power of ten that has occurred, so that an update never multiplies by one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// The accumulator for 10^0, which is all that integers and floats need.
    ones: Limbs,
    /// The other accumulators, by rising exponent.
    scaled: Vec<(i32, Limbs)>,
}

impl Terms {
    #[inline]
    pub(super) fn add(&mut self, term: Term, times: i64) {
        self.at(term.tens).add(term.mantissa, term.twos, times);
    }

    /// Adds `times * a * b`.
    #[inline]
    pub(crate) fn add_product(&mut self, a: Term, b: Term, times: i64) {
        let (limbs, twos) = (self.at(a.tens + b.tens), a.twos + b.twos);
        if let (Ok(a), Ok(b)) = (i64::try_from(a.mantissa), i64::try_from(b.mantissa)) {
            return limbs.add(i128::from(a) * i128::from(b), twos, times);
        }
        for (a_shift, a) in digits(a.mantissa) {
            digits(b.mantissa).for_each(|(b_shift, b)| limbs.add(a * b, twos + a_shift + b_shift, times));
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.parts().for_each(|(tens, limbs)| self.at(tens).merge(limbs));
    }

    /// Adds `other * 2^exponent`.
    pub(super) fn add_shifted(&mut self, other: &Self, exponent: i32) {
        other.parts().for_each(|(tens, limbs)| self.at(tens).add_shifted(limbs, exponent));
    }

    pub(super) fn add_times(&mut self, other: &Self, times: i64) {
        other.parts().for_each(|(tens, limbs)| self.at(tens).add_times(limbs, times));
    }

    pub(crate) fn total(&self) -> Wide {
        self.scaled.iter().fold(self.ones.total(0), |total, (tens, limbs)| total + limbs.total(*tens))
    }

    pub(super) fn is_zero(&self) -> bool {
        match self.parts().filter(|(_, limbs)| !limbs.is_zero()).count() {
            0 => true,
            1 => false,
            _ => self.total().sign() == num_bigint::Sign::NoSign,
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let limbs: usize = self.parts().map(|(_, limbs)| limbs.heap_bytes()).sum();
        limbs + self.scaled.capacity() * size_of::<(i32, Limbs)>()
    }

    /// Each accumulator, with the exponent of its power of ten.
    pub(super) fn parts(&self) -> impl Iterator<Item = (i32, &Limbs)> {
        [(0, &self.ones)].into_iter().chain(self.scaled.iter().map(|(tens, limbs)| (*tens, limbs)))
    }

    #[inline]
    fn at(&mut self, tens: i32) -> &mut Limbs {
        if tens == 0 {
            return &mut self.ones;
        }
        let index = self.scaled.binary_search_by_key(&tens, |part| part.0).unwrap_or_else(|index| {
            self.scaled.reserve_exact(1);
            self.scaled.insert(index, (tens, Limbs::default()));
            index
        });
        &mut self.scaled[index].1
    }
}
