//! Generalisation, bounded by near misses.

use std::collections::{BTreeMap, BTreeSet};

use super::pattern::{Bits, Pattern};
use super::{Rule, Rules};
use crate::base::error::{Result, require};

/// Makes [`Rules`] from labelled examples, each a set of features.
///
/// Examples are taken in the order of (label, features), and equal ones count once. Each is offered to the rules of
/// its label, nearest first. A rule widens to cover it unless an example of another label, a *near miss*, would then be
/// nearer than the margin. An example that all refuse starts a rule of its own.
///
/// For n examples and f distinct features, that takes about n² f / 64 steps, and at worst as many times more as a
/// label has rules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Learner {
    margin: f64,
}

/// A margin of 0.3.
impl Default for Learner {
    fn default() -> Self {
        Self { margin: 0.3 }
    }
}

/// A rule that may still widen.
struct Draft {
    pattern: Pattern,
    examples: usize,
}

impl Learner {
    /// A learner that widens no rule to within this [distance](super::Prediction::distance) of a near miss. A margin
    /// of 0 gives one rule for each label; a larger one gives more and narrower rules.
    ///
    /// # Errors
    /// If `margin` is not from 0 to 1.
    pub fn with_margin(margin: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&margin), "the margin", margin, "from 0 to 1")?;
        Ok(Self { margin })
    }

    /// The rules for these (label, features) pairs. Neither their order nor that of the features matters.
    pub fn learn<F: Clone + Ord, L: Clone + Ord>(
        &self,
        examples: impl IntoIterator<Item = (L, impl IntoIterator<Item = F>)>,
    ) -> Rules<F, L> {
        let examples: BTreeSet<(L, Vec<F>)> = examples.into_iter().map(|(label, on)| (label, sorted(on))).collect();
        let features: BTreeSet<&F> = examples.iter().flat_map(|(_, on)| on).collect();
        let features = Vec::from_iter(features);
        let mut by_label = BTreeMap::<&L, Vec<Bits>>::new();
        for (label, on) in &examples {
            let numbers = on.iter().filter_map(|feature| features.binary_search(&feature).ok());
            by_label.entry(label).or_default().push(Bits::new(features.len(), numbers));
        }

        let named = |bits: &Bits| bits.members().map(|number| features[number].clone()).collect();
        let mut rules = Vec::new();
        for (&label, members) in &by_label {
            let others = by_label.iter().filter(|(other, _)| **other != label).flat_map(|(_, members)| members);
            for Draft { pattern, examples } in self.generalise(members, others.collect()) {
                rules.push(Rule::new(label.clone(), named(&pattern.must), named(&pattern.may), examples));
            }
        }
        rules.into_iter().collect()
    }

    /// The rules of one label.
    fn generalise(&self, members: &[Bits], mut others: Vec<&Bits>) -> Vec<Draft> {
        let mut drafts: Vec<Draft> = Vec::new();
        for member in members {
            let mut fits: Vec<_> = drafts.iter_mut().map(|draft| (draft.pattern.fit(member), draft)).collect();
            fits.sort_by(|a, b| a.0.by_distance(&b.0));
            let taker = fits.into_iter().find_map(|(fit, draft)| {
                let wider = draft.pattern.widened(member);
                (fit.is_exact() || !self.finds_near_miss(&wider, &mut others)).then_some((draft, wider))
            });
            match taker {
                Some((draft, pattern)) => *draft = Draft { pattern, examples: draft.examples + 1 },
                None => drafts.push(Draft { pattern: Pattern::of(member), examples: 1 }),
            }
        }
        drafts
    }

    /// A near miss of one rule is likely to be a near miss of the next, so it moves to the front of `others`.
    fn finds_near_miss(&self, pattern: &Pattern, others: &mut [&Bits]) -> bool {
        let found = others.iter().position(|other| pattern.fit(other).distance() < self.margin);
        found.map(|position| others[..=position].rotate_right(1)).is_some()
    }
}

/// The distinct features, in order.
pub(super) fn sorted<F: Ord>(features: impl IntoIterator<Item = F>) -> Vec<F> {
    let mut features = Vec::from_iter(features);
    features.sort_unstable();
    features.dedup();
    features
}
