//! The record of how an item was read.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Number, Value};

/// One thing that happened while an item was read. It prints as a short line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// The item was searched.
    Search(SearchReport),
    /// A model was chosen, or none could be.
    Model(Choice),
    /// A generation rule replaced the whole.
    Generated(Box<Firing>),
    /// A pruning rule replaced a part.
    Pruned(Box<Firing>),
    /// The part here is past the depth limit, and this estimate stood in for it.
    Estimated(Path, Value),
    /// The part here is past the depth limit, and has no estimate. The item is unknown.
    Unseen(Path),
    /// The cap on steps was reached. The item is unknown.
    OutOfSteps,
    /// References or replacements nest past [`Value::MAX_DEPTH`]. The item is unknown.
    TooDeep,
    /// No referent has this id. The item is incomparable.
    Dangling(String),
    /// Different referents have this id. The item is incomparable.
    Ambiguous(String),
    /// The referent with this id was reached from within itself.
    Cycle(String),
    /// An aggregate overflowed. The item is incomparable.
    Overflow,
    /// An aggregate met this, which is not a number. The item is incomparable.
    NotNumeric(Value),
    /// An aggregate needed a number, and there was none. The item is incomparable.
    NoNumbers,
    /// A model was chosen for the part here.
    PartModel(Path, Choice),
}

/// Where a part is. It prints as `$[1][0]`, or as `@id[1][0]` within a referent.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Path {
    /// The referent that it is in. Paths start again there, so a shared referent is pruned alike wherever it is
    /// reached.
    pub referent: Option<String>,
    /// Indexes into [`Value::children`], from the referent or else from what the earlier stages made of the item.
    pub indexes: Vec<usize>,
}

/// One use of a rule, with all that [`Evaluator::replay`](super::Evaluator::replay) needs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Firing {
    /// The rule's id.
    pub rule: String,
    /// Where it matched.
    pub path: Path,
    /// The seed that its generator was given.
    pub seed: u64,
    /// What it matched.
    pub matched: Value,
    /// What it put there.
    pub generated: Value,
}

/// Which model was chosen, and on what grounds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The candidate's id, or `None` if none qualified, which makes the item unknown.
    pub model: Option<String>,
    /// The item's confidence before the choice.
    pub confidence: Number,
    /// What the model cost.
    pub cost: u64,
    /// What it was allowed to cost, if there was a limit.
    pub budget: Option<u64>,
}

/// The answer of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Finding {
    /// Something matched.
    Match,
    /// Nothing matched, and all that the heuristic allows was examined.
    NoMatch,
    /// Nothing matched in the part that was examined.
    Unknown,
}

/// How a search went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchReport {
    /// Its answer.
    pub finding: Finding,
    /// How many values matched.
    pub matches: u64,
    /// How many values were examined.
    pub visits: u64,
    /// Whether all that the heuristic allows was examined.
    pub complete: bool,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Search(SearchReport { matches, visits, complete, .. }) => {
                let extent = if *complete { "complete" } else { "incomplete" };
                write!(f, "{extent} search: {matches} of {visits} matched")
            }
            Self::Model(Choice { model: Some(model), confidence, cost, .. }) => {
                write!(f, "model {model} at confidence {confidence}, cost {cost}")
            }
            Self::Model(Choice { confidence, .. }) => write!(f, "no model at confidence {confidence}"),
            Self::PartModel(path, choice) => write!(f, "for {path}, {}", Self::Model(choice.clone())),
            Self::Generated(firing) => {
                let Firing { rule, seed, generated, .. } = &**firing;
                write!(f, "rule {rule} generated {generated}, seed {seed}")
            }
            Self::Pruned(firing) => {
                let Firing { rule, path, seed, generated, .. } = &**firing;
                write!(f, "rule {rule} pruned {path} to {generated}, seed {seed}")
            }
            Self::Estimated(path, estimate) => write!(f, "{path} estimated as {estimate}"),
            Self::Unseen(path) => write!(f, "{path} unseen"),
            Self::OutOfSteps => f.write_str("out of steps"),
            Self::TooDeep => write!(f, "nested past {} levels", Value::MAX_DEPTH),
            Self::Dangling(id) => write!(f, "no referent {id}"),
            Self::Ambiguous(id) => write!(f, "several referents {id}"),
            Self::Cycle(id) => write!(f, "cycle at {id}"),
            Self::Overflow => f.write_str("overflow"),
            Self::NotNumeric(value) => write!(f, "{value} is not a number"),
            Self::NoNumbers => f.write_str("no numbers"),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.referent {
            Some(id) => write!(f, "@{id}")?,
            None => f.write_str("$")?,
        }
        self.indexes.iter().try_for_each(|index| write!(f, "[{index}]"))
    }
}
