//! An exact sum as a differential weight, so that differential's own operators can add floats at any lattice time.

use differential_dataflow::difference::{Abelian, IsZero, Monoid, Multiply, Semigroup};

use crate::exact::ExactSum;

impl IsZero for ExactSum {
    fn is_zero(&self) -> bool {
        Self::is_zero(self)
    }
}

impl Semigroup for ExactSum {
    fn plus_equals(&mut self, other: &Self) {
        self.merge(other);
    }
}

impl Monoid for ExactSum {
    fn zero() -> Self {
        Self::default()
    }
}

impl Abelian for ExactSum {
    fn negate(&mut self) {
        *self = self.times(-1);
    }
}

impl Multiply<isize> for ExactSum {
    type Output = Self;

    fn multiply(self, &copies: &isize) -> Self {
        if copies == 1 { self } else { self.times(copies as i64) }
    }
}
