//! Vectors, references and what they refer to.

use std::collections::BTreeMap;

use crate::compare::mode::norm;
use crate::compare::{Event, Op, Overflow};
use crate::{Number, Value};

/// What becomes of a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vectors {
    /// It counts as a list of numbers.
    #[default]
    Keep,
    /// Its aggregate.
    Reduce(Op),
    /// Its Euclidean length.
    Norm,
    /// How many numbers it has.
    Length,
}

impl Vectors {
    pub(in crate::analytics::compare) fn apply(self, vector: &Value, overflow: Overflow) -> Result<Value, Event> {
        Ok(match self {
            Self::Keep => vector.clone(),
            Self::Reduce(op) => op.reduce(vector, overflow)?.into(),
            Self::Norm => norm(vector.children().iter().filter_map(Value::as_number)).into(),
            Self::Length => vector.children().len().into(),
        })
    }
}

/// Whether references are followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum References {
    /// A reference stands for its referent. Without exactly one, the item is incomparable.
    #[default]
    Resolved,
    /// A reference is a scalar that equals only itself, and is not a number.
    Symbolic,
}

/// What a reference stands for when it is met within its own referent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cycles {
    /// Nothing: the item is incomparable.
    #[default]
    Incomparable,
    /// An empty list, which leaves an aggregate as it is.
    Identity,
    /// This number.
    Constant(Number),
}

/// The values that references refer to, collected from pairs of an id and a value.
///
/// Equal values with one id count once. Different ones make the id ambiguous, and items that reach it incomparable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Referents(BTreeMap<String, Option<Value>>);

impl Referents {
    pub(in crate::analytics::compare) fn find(&self, id: &str) -> Result<(&str, &Value), Event> {
        match self.0.get_key_value(id) {
            Some((id, Some(referent))) => Ok((id, referent)),
            Some((_, None)) => Err(Event::Ambiguous(id.to_owned())),
            None => Err(Event::Dangling(id.to_owned())),
        }
    }
}

impl<I: Into<String>> FromIterator<(I, Value)> for Referents {
    fn from_iter<P: IntoIterator<Item = (I, Value)>>(pairs: P) -> Self {
        let mut referents = BTreeMap::new();
        for (id, value) in pairs {
            referents.entry(id.into()).or_insert_with(|| Some(value.clone())).take_if(|known| *known != value);
        }
        Self(referents)
    }
}
