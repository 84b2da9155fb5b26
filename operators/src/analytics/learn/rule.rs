//! One learned rule.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A label, the features that must be on, and those that may be. All other features must be off.
///
/// It prints as `bird: must {feathers, wings}, may {flies, swims}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rule<F, L> {
    label: L,
    must: Vec<F>,
    may: Vec<F>,
    examples: usize,
}

impl<F: Ord, L> Rule<F, L> {
    /// From sorted features: those of every example, and those of any.
    pub(super) fn new(label: L, must: Vec<F>, mut may: Vec<F>, examples: usize) -> Self {
        may.retain(|feature| must.binary_search(feature).is_err());
        Self { label, must, may, examples }
    }
}

impl<F, L> Rule<F, L> {
    /// The label of its examples.
    pub fn label(&self) -> &L {
        &self.label
    }

    /// The features that all of its examples have, in order.
    pub fn must(&self) -> &[F] {
        &self.must
    }

    /// The don't-cares: the features that some of its examples have and some lack, in order.
    pub fn may(&self) -> &[F] {
        &self.may
    }

    /// From how many distinct examples it was made.
    pub fn examples(&self) -> usize {
        self.examples
    }
}

impl<F: Display, L: Display> Display for Rule<F, L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |features: &[F]| features.iter().map(F::to_string).collect::<Vec<_>>().join(", ");
        write!(formatter, "{}: must {{{}}}, may {{{}}}", self.label, list(&self.must), list(&self.may))
    }
}
