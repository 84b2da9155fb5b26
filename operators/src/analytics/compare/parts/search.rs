//! Selective reading: looking through an item for the parts of interest.

use std::num::NonZeroUsize;
use std::sync::Arc;

use foldhash::HashSet;

use crate::Value;
use crate::compare::{Event, Finding, Op, Overflow, Pattern, Place, Referents, SearchReport, When};

/// Looks through an item, parents before children, for values that match. It also looks inside matches.
///
/// If references are resolved, each referent is searched once, where it is first reached; one that is missing or
/// ambiguous cuts the search short, as does a limit on its depth or its visits. The item is then unknown, whatever had
/// matched. Limits count values, never time, so a search can be repeated exactly.
#[derive(Clone)]
pub struct Search {
    target: Arc<dyn Pattern>,
    heuristic: Arc<dyn Pattern>,
    max_depth: usize,
    max_visits: u64,
    max_matches: usize,
    pub(in crate::analytics::compare) extract: Extract,
}

/// What is made of a search's matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extract {
    /// A list of them, as they were found.
    #[default]
    All,
    /// A list of them, in order.
    Sorted,
    /// The first.
    First,
    /// The last.
    Last,
    /// How many there are.
    Count,
    /// Their aggregate. References within them are not followed.
    Reduce(Op),
}

impl Extract {
    pub(in crate::analytics::compare) fn apply(
        self,
        mut matches: Vec<&Value>,
        overflow: Overflow,
    ) -> Result<Value, Event> {
        match self {
            Self::All => Value::list(matches.into_iter().cloned()).map_err(|_| Event::TooDeep),
            Self::Sorted => {
                matches.sort_unstable();
                Self::All.apply(matches, overflow)
            }
            Self::First => Ok(matches.first().copied().cloned().unwrap_or_default()),
            Self::Last => Ok(matches.pop().cloned().unwrap_or_default()),
            Self::Count => Ok(matches.len().into()),
            Self::Reduce(op) => op.reduce(&Self::All.apply(matches, overflow)?, overflow).map(Value::from),
        }
    }
}

impl Search {
    /// A search of the whole item, which extracts all that matches.
    pub fn new(target: impl Pattern) -> Self {
        Self {
            target: Arc::new(target),
            heuristic: Arc::new(When::Always),
            max_depth: usize::MAX,
            max_visits: u64::MAX,
            max_matches: usize::MAX,
            extract: Extract::default(),
        }
    }

    /// Below the top, examines only the collections that match this. Leaving the others out is not incomplete.
    pub fn heuristic(self, heuristic: impl Pattern) -> Self {
        Self { heuristic: Arc::new(heuristic), ..self }
    }

    /// Skips what is deeper than this level, and goes on with the rest.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Stops after examining so many values.
    pub fn max_visits(self, max_visits: u64) -> Self {
        Self { max_visits, ..self }
    }

    /// Stops after so many matches, which are then all that was asked for.
    pub fn stop_after(self, matches: NonZeroUsize) -> Self {
        Self { max_matches: matches.get(), ..self }
    }

    /// What is made of the matches.
    pub fn extract(self, extract: Extract) -> Self {
        Self { extract, ..self }
    }

    /// The report, and the matches unless the search was cut short.
    pub(in crate::analytics::compare) fn run<'v>(
        &self,
        item: &'v Value,
        referents: Option<&'v Referents>,
        max_steps: u64,
    ) -> (SearchReport, Option<Vec<&'v Value>>) {
        let (mut matches, mut visits, mut is_cut_short, mut has_enough) = (Vec::new(), 0, false, false);
        let (mut pending, mut followed) = (vec![(item, Place::TOP)], HashSet::default());
        while let Some((value, place)) = pending.pop() {
            if place.level > 0 && value.is_nested() && !self.heuristic.matches(value, place) {
                continue;
            }
            if matches.len() == self.max_matches {
                has_enough = true;
                break;
            }
            if place.level > self.max_depth {
                is_cut_short = true;
                continue;
            }
            if visits == self.max_visits.min(max_steps) {
                is_cut_short = true;
                break;
            }
            visits += 1;
            if let Some((id, referents)) = value.as_reference().zip(referents) {
                match referents.find(id) {
                    Ok((id, referent)) => pending.extend(followed.insert(id).then_some((referent, place))),
                    Err(_) => is_cut_short = true,
                }
                continue;
            }
            if self.target.matches(value, place) {
                matches.push(value);
            }
            let children = value.children().iter().enumerate().rev();
            pending.extend(
                children.map(|(index, child)| (child, Place { level: place.level + 1, key: value.key(index) })),
            );
        }
        let complete = !is_cut_short && !has_enough;
        let finding = match (matches.is_empty(), complete) {
            (false, _) => Finding::Match,
            (true, true) => Finding::NoMatch,
            (true, false) => Finding::Unknown,
        };
        (SearchReport { finding, matches: matches.len() as u64, visits, complete }, (!is_cut_short).then_some(matches))
    }
}
