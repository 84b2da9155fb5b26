//! Rules that replace what they match, and their seeds.

use std::sync::Arc;

use serde::Serialize;

use crate::compare::{Firing, Op, Overflow, Path, Pattern};
use crate::{Number, Value};

/// Makes a rule's replacement. Any `Fn(&Value, u64) -> Value` does.
pub trait Generator: Send + Sync + 'static {
    /// What takes the place of `matched`. All randomness must come from `seed`.
    fn generate(&self, matched: &Value, seed: u64) -> Value;
}

impl<F: Fn(&Value, u64) -> Value + Send + Sync + 'static> Generator for F {
    fn generate(&self, matched: &Value, seed: u64) -> Value {
        self(matched, seed)
    }
}

/// The built-in generators. Those that pick a child leave a value without children as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replace {
    /// This value.
    Constant(Value),
    /// The number of children.
    Length,
    /// The [depth](Value::depth).
    Depth,
    /// The aggregate, or NaN if there is none or it overflows. References are not followed.
    Reduce(Op),
    /// The first child.
    First,
    /// The last child.
    Last,
    /// A child picked by the seed.
    RandomChild,
    /// An integer picked by the seed, between these two and including both.
    RandomInteger(i64, i64),
}

impl Generator for Replace {
    fn generate(&self, matched: &Value, seed: u64) -> Value {
        let children = matched.children();
        let below = |bound: u128| (u128::from(seed) * bound) >> 64;
        match self {
            Self::Constant(value) => value.clone(),
            Self::Length => children.len().into(),
            Self::Depth => matched.depth().into(),
            Self::Reduce(op) => op.reduce(matched, Overflow::Checked).unwrap_or(Number::NAN).into(),
            Self::First => children.first().unwrap_or(matched).clone(),
            Self::Last => children.last().unwrap_or(matched).clone(),
            Self::RandomChild => children.get(below(children.len() as u128) as usize).unwrap_or(matched).clone(),
            Self::RandomInteger(a, b) => {
                a.min(b).wrapping_add_unsigned(below(u128::from(a.abs_diff(*b)) + 1) as u64).into()
            }
        }
    }
}

/// Replaces what a pattern matches. Give it to [`generate`](crate::compare::Evaluator::generate) or to
/// [`prune`](crate::compare::Evaluator::prune).
#[derive(Clone)]
pub struct Rule {
    pub(in crate::analytics::compare) id: String,
    pub(in crate::analytics::compare) pattern: Arc<dyn Pattern>,
    pub(in crate::analytics::compare) generator: Arc<dyn Generator>,
}

impl Rule {
    /// The id appears in traces, and goes into the rule's seeds.
    pub fn new(id: impl Into<String>, pattern: impl Pattern, generator: impl Generator) -> Self {
        Self { id: id.into(), pattern: Arc::new(pattern), generator: Arc::new(generator) }
    }

    pub(in crate::analytics::compare) fn fire(&self, matched: &Value, seed: u64, item: u64, path: Path) -> Firing {
        let seed = stable_hash(&(seed, &self.id, item, &path.referent, &path.indexes));
        let generated = self.generator.generate(matched, seed);
        Firing { rule: self.id.clone(), path, seed, matched: matched.clone(), generated }
    }
}

/// The id from which an item's seeds are made. It does not depend on other items, the build or the machine.
///
/// It is the first 8 bytes, little-endian, of the BLAKE3 of the key and the position as bincode 1 writes them, with
/// integers at full width. So it changes with their types and their `Serialize`.
pub fn item_id(key: &impl Serialize, position: &impl Serialize) -> u64 {
    stable_hash(&(key, position))
}

fn stable_hash(fields: &impl Serialize) -> u64 {
    let mut hasher = blake3::Hasher::new();
    // A hasher takes any write. Should a key refuse to serialize, the bytes up to there are still a repeatable id.
    drop(bincode::serialize_into(&mut hasher, fields));
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    u64::from_le_bytes(bytes)
}
