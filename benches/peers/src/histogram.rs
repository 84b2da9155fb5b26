//! Dense bucket counts that dbsp can use as a weight.

use dbsp::algebra::{AddAssignByRef, AddByRef, HasZero, MulByRef};

#[path = "../../race/contestants/stock/counts.rs"]
mod counts;

#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
    size_of::SizeOf,
    feldera_macros::IsNone,
)]
#[archive_attr(derive(PartialEq, Eq, PartialOrd, Ord))]
pub struct Histogram {
    total: i64,
    first_bucket: i32,
    counts: Vec<i64>,
}

impl HasZero for Histogram {
    fn is_zero(&self) -> bool {
        self.is_empty()
    }

    fn zero() -> Self {
        Self::default()
    }
}

impl AddAssignByRef for Histogram {
    fn add_assign_by_ref(&mut self, other: &Self) {
        self.add(other);
    }
}

impl AddByRef for Histogram {
    fn add_by_ref(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add(other);
        sum
    }
}

impl MulByRef<i64> for Histogram {
    type Output = Self;

    fn mul_by_ref(&self, &factor: &i64) -> Self {
        self.clone().times(factor)
    }
}
