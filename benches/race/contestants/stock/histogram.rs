//! Dense bucket counts that differential can use as a difference.

#[path = "counts.rs"]
mod counts;

use differential_dataflow::difference::{IsZero, Multiply, Semigroup};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Histogram {
    total: i64,
    first_bucket: i32,
    counts: Vec<i64>,
}

impl IsZero for Histogram {
    fn is_zero(&self) -> bool {
        self.is_empty()
    }
}

impl Semigroup for Histogram {
    fn plus_equals(&mut self, other: &Self) {
        self.add(other);
    }
}

impl Multiply<isize> for Histogram {
    type Output = Self;

    fn multiply(self, &factor: &isize) -> Self {
        self.times(factor as i64)
    }
}
