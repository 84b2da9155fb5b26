//! Examples and rules as bit vectors, over features numbered in their order.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// A set of feature numbers. Sets that meet in an operation have the same capacity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub(super) fn new(capacity: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut words = vec![0; capacity.div_ceil(64)];
        members.into_iter().for_each(|member| words[member / 64] |= 1 << (member % 64));
        Self(words)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * 64).filter(|member| self.0[member / 64] >> (member % 64) & 1 == 1)
    }

    fn combined(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| operation(a, b)).collect())
    }
}

/// The features that must be on, and those that may be, which include them.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub(super) must: Bits,
    pub(super) may: Bits,
}

impl Pattern {
    /// The pattern that covers `example` and nothing else.
    pub(super) fn of(example: &Bits) -> Self {
        Self { must: example.clone(), may: example.clone() }
    }

    /// The narrowest pattern that covers this one and `example`.
    pub(super) fn widened(&self, example: &Bits) -> Self {
        Self { must: self.must.combined(example, |a, b| a & b), may: self.may.combined(example, |a, b| a | b) }
    }

    /// This pattern, not caring about any feature outside `known`. It suits examples that lie within `known`.
    pub(super) fn within(&self, known: &Bits) -> Self {
        Self { must: self.must.combined(known, |a, b| a & b), may: self.may.clone() }
    }

    pub(super) fn fit(&self, example: &Bits) -> Fit {
        let mut fit = Fit { required: 0, allowed: 0, broken: 0 };
        for ((must, may), on) in self.must.0.iter().zip(&self.may.0).zip(&example.0) {
            fit.required += (must & on).count_ones();
            fit.allowed += (may & on).count_ones();
            fit.broken += (must & !on | on & !may).count_ones();
        }
        fit
    }
}

/// How an example fits a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Fit {
    /// Features that must be on, and are.
    required: u32,
    /// Features that must or may be on, and are.
    allowed: u32,
    /// Features that are missing or forbidden.
    broken: u32,
}

impl Fit {
    /// The fit of an example that also has `count` forbidden features.
    pub(super) fn with_forbidden(self, count: u32) -> Self {
        Self { broken: self.broken.saturating_add(count), ..self }
    }

    pub(super) fn is_exact(self) -> bool {
        self.broken == 0
    }

    /// A don't-care that is on counts half. At full weight wide rules draw strangers; at none they lose their own.
    pub(super) fn distance(self) -> f64 {
        let support = (f64::from(self.required) + f64::from(self.allowed)) / 2.0;
        if self.is_exact() { 0.0 } else { f64::from(self.broken) / (f64::from(self.broken) + support) }
    }

    /// Puts the nearer first.
    pub(super) fn by_distance(&self, other: &Self) -> Ordering {
        self.distance().total_cmp(&other.distance())
    }
}
