//! The part of a stream that bears on one entry.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Symbols in a row. At the default width they are inline, as a register's entries are.
pub(super) type Pattern<S> = SmallVec<[S; 4]>;

/// A window with one entry left out, as (the index of that entry, the others).
pub(super) type Context<S> = (usize, Pattern<S>);

/// The window that starts `entries`, unless they are too few or it would have a gap.
pub(super) fn first_window<S: Clone>(entries: &[Option<S>], width: usize) -> Option<Pattern<S>> {
    entries.get(..width)?.iter().cloned().collect()
}

/// The entries up to `reach` places from `index`, and its index among them.
pub(super) fn around<V>(entries: &[V], index: usize, reach: usize) -> (&[V], usize) {
    let start = index.saturating_sub(reach);
    (&entries[start..entries.len().min(index + reach + 1)], index - start)
}

/// An entry with the others that share a window with it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Register<S> {
    entries: SmallVec<[Option<S>; 7]>,
    centre: usize,
}

impl<S: Clone> Register<S> {
    /// No entry may be as much as a window's width from `centre`.
    pub(super) fn new(entries: &[Option<S>], centre: usize) -> Self {
        Self { entries: entries.iter().cloned().collect(), centre }
    }

    pub(super) fn observed(&self) -> Option<&S> {
        self.entries[self.centre].as_ref()
    }

    /// The windows over the centre that have no gap elsewhere, with the centre left out.
    pub(super) fn contexts(&self, width: usize) -> impl Iterator<Item = Context<S>> {
        self.entries.windows(width).enumerate().filter_map(|(start, window)| {
            let hole = self.centre - start;
            let others = window[..hole].iter().chain(&window[hole + 1..]);
            Some((hole, others.cloned().collect::<Option<_>>()?))
        })
    }
}
