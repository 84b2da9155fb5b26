//! Classifying and filling in.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Rule;
use super::learner::sorted;
use super::pattern::{Bits, Fit, Pattern};

/// Rules in their order, ready to be matched. They come from a [`Learner`](super::Learner), or are collected from
/// [`Rule`]s.
///
/// Matching costs O(r f / 64) for r rules and f distinct features. Of equally near rules the first wins, which has
/// the lowest label.
#[derive(Clone, Debug)]
pub struct Rules<F, L> {
    rules: Vec<Rule<F, L>>,
    /// Every feature that a rule names, in order. A feature's place here is its number in `patterns`.
    features: Vec<F>,
    patterns: Vec<Pattern>,
}

impl<F: Clone + Ord, L: Ord> FromIterator<Rule<F, L>> for Rules<F, L> {
    fn from_iter<I: IntoIterator<Item = Rule<F, L>>>(rules: I) -> Self {
        let rules = sorted(rules);
        let features: BTreeSet<_> = rules.iter().flat_map(|rule| rule.must().iter().chain(rule.may())).collect();
        let features: Vec<F> = features.into_iter().cloned().collect();
        let pattern = |rule: &Rule<F, L>| Pattern {
            must: numbered(&features, rule.must()).0,
            may: numbered(&features, rule.must().iter().chain(rule.may())).0,
        };
        Self { patterns: rules.iter().map(pattern).collect(), rules, features }
    }
}

impl<F, L> Rules<F, L> {
    /// The rules, ordered by label.
    pub fn as_slice(&self) -> &[Rule<F, L>] {
        &self.rules
    }
}

impl<F: Clone + Ord, L: Clone + Ord> Rules<F, L> {
    /// The label of the rule nearest to an example that has these features and no others. `None` if there are no rules.
    pub fn classify(&self, features: impl IntoIterator<Item = F>) -> Option<Prediction<L>> {
        let (on, strangers) = numbered(&self.features, &sorted(features));
        let fits = self.patterns.iter().map(|pattern| pattern.fit(&on));
        self.nearest(fits, strangers).map(|(_, prediction)| prediction)
    }

    /// For each label in order, the distance to its nearest rule.
    pub(crate) fn distances(&self, features: impl IntoIterator<Item = F>) -> Vec<f64> {
        let (on, strangers) = numbered(&self.features, &sorted(features));
        let mut distances = self.patterns.iter().map(|pattern| pattern.fit(&on).with_forbidden(strangers).distance());
        let by_label = self.rules.chunk_by(|a, b| a.label() == b.label());
        by_label.map(|rules| distances.by_ref().take(rules.len()).fold(1.0, f64::min)).collect()
    }

    /// Finds the nearest rule by the `known` features alone, each on or off, and infers the others from it. A feature
    /// given both ways is on. `None` if there are no rules.
    pub fn fill_in(&self, known: impl IntoIterator<Item = (F, bool)>) -> Option<Completion<F, L>> {
        let known: BTreeMap<F, bool> = sorted(known).into_iter().collect();
        let (on, strangers) = numbered(&self.features, known.iter().filter(|(_, on)| **on).map(|(feature, _)| feature));
        let (mask, _) = numbered(&self.features, known.keys());
        let fits = self.patterns.iter().map(|pattern| pattern.within(&mask).fit(&on));
        let (rule, prediction) = self.nearest(fits, strangers)?;

        let mut features: BTreeMap<_, _> = known.into_iter().map(|(name, on)| (name, Belief::Given(on))).collect();
        for feature in self.features.iter().filter(|feature| rule.may().binary_search(feature).is_err()) {
            features.entry(feature.clone()).or_insert(Belief::Inferred(rule.must().binary_search(feature).is_ok()));
        }
        Some(Completion { prediction, features })
    }

    /// `fits` has an item for each rule. The `strangers`, features that no rule names, break every rule.
    fn nearest(&self, fits: impl Iterator<Item = Fit>, strangers: u32) -> Option<(&Rule<F, L>, Prediction<L>)> {
        let fits: Vec<_> = fits.map(|fit| fit.with_forbidden(strangers)).zip(&self.rules).collect();
        let &(fit, rule) = fits.iter().min_by(|a, b| a.0.by_distance(&b.0))?;
        let rivals = fits.iter().filter(|(_, rival)| rival.label() != rule.label());
        let runner_up = rivals.min_by(|a, b| a.0.by_distance(&b.0)).map(|(fit, rival)| (rival.label().clone(), *fit));
        Some((rule, Prediction { label: rule.label().clone(), fit, runner_up }))
    }
}

/// The places of `members` among the sorted `features`, and how many have none.
fn numbered<'a, F: Ord + 'a>(features: &[F], members: impl IntoIterator<Item = &'a F>) -> (Bits, u32) {
    let mut strangers = 0u32;
    let numbers = members.into_iter().filter_map(|member| {
        features.binary_search(member).inspect_err(|_| strangers = strangers.saturating_add(1)).ok()
    });
    (Bits::new(features.len(), numbers), strangers)
}

/// The label of the nearest rule, and the best other label.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Prediction<L> {
    label: L,
    fit: Fit,
    runner_up: Option<(L, Fit)>,
}

impl<L> Prediction<L> {
    /// The label of the nearest rule.
    pub fn label(&self) -> &L {
        &self.label
    }

    /// From 0, if the rule covers the example, to 1, if the example has nothing that the rule allows.
    ///
    /// It is b / (b + m + d/2), where b features break the rule, by being missing or forbidden, and the example has m
    /// of its required features and d of its don't-cares. For a rule of one example, that is the Jaccard distance.
    pub fn distance(&self) -> f64 {
        self.fit.distance()
    }

    /// The nearest other label, unless only one label was learned.
    pub fn runner_up(&self) -> Option<&L> {
        self.runner_up.as_ref().map(|(label, _)| label)
    }

    /// The distance to the runner-up. The closer it is to [`distance`](Self::distance), the more doubtful the label.
    pub fn runner_up_distance(&self) -> Option<f64> {
        self.runner_up.as_ref().map(|(_, fit)| fit.distance())
    }
}

/// What [`Rules::fill_in`] makes of an example that is partly known.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion<F, L> {
    /// The label, judged on the known features.
    pub prediction: Prediction<L>,
    /// The given features and the inferred ones. Absent are those that the rule does not care about, and those that
    /// no rule names.
    pub features: BTreeMap<F, Belief>,
}

/// Whether a feature is on, and on whose word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Belief {
    /// The caller said so. This stands even where the rule disagrees.
    Given(bool),
    /// The nearest rule says so.
    Inferred(bool),
}
