//! The counts of patterns, and what they say of an entry.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::register::{Context, Pattern, Register};
use super::{Correlation, Marked};

/// Each pattern is filed once for each of its entries, under the others. No count is zero, and no context empty.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Table<S> {
    pub(super) rule: Correlation,
    counts: BTreeMap<Context<S>, BTreeMap<S, i64>>,
}

/// What the windows over one entry say of it, before its neighbours are heard.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Opinion<S> {
    observed: Option<S>,
    sure: Option<S>,
    in_doubt: bool,
}

/// Each way of leaving one entry out of `pattern`, with that entry.
pub(super) fn contexts<S: Clone>(pattern: &[S]) -> impl Iterator<Item = (Context<S>, &S)> {
    pattern.iter().enumerate().map(|(hole, symbol)| {
        let others = pattern[..hole].iter().chain(&pattern[hole + 1..]);
        ((hole, others.cloned().collect()), symbol)
    })
}

impl<S: Clone + Ord> Table<S> {
    pub(super) fn new(rule: Correlation) -> Self {
        Self { rule, counts: BTreeMap::new() }
    }

    pub(super) fn update(&mut self, pattern: &[S], diff: i64) {
        for (context, symbol) in contexts(pattern) {
            let symbols = self.counts.entry(context.clone()).or_default();
            let count = symbols.entry(symbol.clone()).or_default();
            *count = count.wrapping_add(diff);
            if *count == 0 {
                symbols.remove(symbol);
            }
            if symbols.is_empty() {
                self.counts.remove(&context);
            }
        }
    }

    /// The patterns that have support, in order.
    pub(super) fn usual(&self) -> impl Iterator<Item = (Vec<S>, u64)> {
        self.counts.range((self.rule.reach(), Pattern::new())..).flat_map(move |((_, start), ends)| {
            let ends =
                ends.iter().map(|(end, count)| (end, live(*count))).filter(move |end| end.1 >= self.rule.support);
            ends.map(move |(end, count)| (start.iter().chain([end]).cloned().collect(), count))
        })
    }

    pub(super) fn judge(&self, register: &Register<S>) -> Opinion<S> {
        // A context that training never showed leaves every symbol without weight.
        let windows: Option<SmallVec<[_; 16]>> =
            register.contexts(self.rule.width).map(|context| self.counts.get(&context)).collect();
        let windows = windows.unwrap_or_default();
        let weight = |symbol: &S| {
            windows.iter().map(|counts| counts.get(symbol).copied().map_or(0, live)).min().unwrap_or_default()
        };
        let candidates = windows.iter().min_by_key(|counts| counts.len()).into_iter().flat_map(|counts| counts.keys());
        let weights = candidates.map(|symbol| (weight(symbol), symbol));
        let total: f64 = weights.clone().map(|(weight, _)| weight as f64).sum();
        let best = weights.max().filter(|(weight, _)| *weight >= self.rule.support);
        let sure = best.filter(|(weight, _)| *weight as f64 / total >= self.rule.confidence);
        Opinion {
            observed: register.observed().cloned(),
            sure: sure.map(|(_, symbol)| symbol.clone()),
            in_doubt: register.observed().is_none_or(|own| best.is_some_and(|(most, _)| most > weight(own))),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(Context<S>, BTreeMap<S, i64>, S, i64)>()
    }
}

fn live(count: i64) -> u64 {
    count.try_into().unwrap_or(0)
}

/// Marks the entry at `centre`, given the opinions of all that share a window with it.
pub(super) fn settle<S: Clone + Eq>(opinions: &[Opinion<S>], centre: usize) -> Marked<S> {
    let alone = || opinions.iter().enumerate().all(|(index, other)| index == centre || !other.in_doubt);
    let Opinion { observed, sure, .. } = opinions[centre].clone();
    match (observed, sure) {
        (Some(was), Some(symbol)) if was != symbol && alone() => Marked::Repaired { symbol, was },
        (Some(symbol), _) => Marked::Observed(symbol),
        (None, Some(symbol)) => Marked::Completed(symbol),
        (None, None) => Marked::Gap,
    }
}
