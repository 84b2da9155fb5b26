//! Distances, similarities and sets.

use std::collections::BTreeSet;

use num_bigint::Sign;

use super::order::correspond;
use crate::compare::Relation;
use crate::exact::{Term, Terms, Wide};
use crate::{Number, Value};

/// A distance or a similarity, computed exactly and rounded once. Where it is not defined, there is no measure and the
/// items are incomparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The straight-line distance between two values of the same shape that hold only finite numbers.
    Euclidean,
    /// The cosine of the angle between two such values, neither of them all zero.
    Cosine,
    /// The share of two collections' distinct children that both have. It is 1 for two empty ones.
    Jaccard,
}

impl Metric {
    pub(super) fn between(self, a: &Value, b: &Value) -> Option<f64> {
        let mut pairs = Vec::new();
        match self {
            Self::Euclidean => {
                coordinates(a, b, &mut pairs)?;
                let mut squares = Terms::default();
                for (a, b) in pairs {
                    [(a, a, 1), (a, b, -2), (b, b, 1)].into_iter().for_each(|(a, b, n)| squares.add_product(a, b, n));
                }
                Some(squares.total().root_over(&1.into()))
            }
            Self::Cosine => {
                coordinates(a, b, &mut pairs)?;
                let (a, b) = (pairs.iter().map(|pair| pair.0), pairs.iter().map(|pair| pair.1));
                let (along, lengths) = (dot(pairs.iter().copied()), &squared_norm(a) * &squared_norm(b));
                let sign = if along.sign() == Sign::Minus { -1.0 } else { 1.0 };
                (lengths.sign() == Sign::Plus).then(|| sign * (&along * &along).root_over(&lengths))
            }
            Self::Jaccard => Overlap::of(a, b).map(|Overlap { gone, shared, new }| match gone + shared + new {
                0 => 1.0,
                all => shared as f64 / all as f64,
            }),
        }
    }

    pub(super) fn is_near(self, measure: f64, threshold: f64) -> bool {
        if self == Self::Euclidean { measure <= threshold } else { measure >= threshold }
    }
}

fn coordinates(a: &Value, b: &Value, pairs: &mut Vec<(Term, Term)>) -> Option<()> {
    if !correspond(a, b) {
        pairs.push((Term::of(a.as_number()?)?, Term::of(b.as_number()?)?));
    }
    for (a, b) in a.children().iter().zip(b.children()) {
        coordinates(a, b, pairs)?;
    }
    Some(())
}

/// The Euclidean length.
pub(in crate::analytics::compare) fn norm(coordinates: impl Iterator<Item = Number> + Clone) -> Number {
    // NaN sorts after infinity, and so decides.
    let not_finite =
        coordinates.clone().filter(|number| !number.is_finite()).map(|number| number.to_f64().abs().into());
    not_finite.max().unwrap_or_else(|| squared_norm(coordinates.filter_map(Term::of)).root_over(&1.into()).into())
}

fn squared_norm(coordinates: impl Iterator<Item = Term>) -> Wide {
    dot(coordinates.map(|coordinate| (coordinate, coordinate)))
}

fn dot(pairs: impl Iterator<Item = (Term, Term)>) -> Wide {
    let mut sum = Terms::default();
    pairs.for_each(|(a, b)| sum.add_product(a, b, 1));
    sum.total()
}

pub(super) fn members(value: &Value) -> BTreeSet<(Option<&str>, &Value)> {
    value.children().iter().enumerate().map(|(index, child)| (value.key(index), child)).collect()
}

/// How many members only the previous set has, both have, and only the current one has.
pub(super) struct Overlap {
    gone: usize,
    pub(super) shared: usize,
    new: usize,
}

impl Overlap {
    pub(super) fn of(previous: &Value, current: &Value) -> Option<Self> {
        (previous.is_nested() && current.is_nested()).then(|| {
            let (previous, current) = (members(previous), members(current));
            let shared = previous.intersection(&current).count();
            Self { gone: previous.len() - shared, shared, new: current.len() - shared }
        })
    }

    pub(super) fn relation(&self) -> Relation {
        match self {
            Self { gone: 0, .. } | Self { new: 0, .. } => Relation::between(self.gone, self.new),
            Self { shared: 0, .. } => Relation::Incomparable,
            _ => Relation::Mixed,
        }
    }
}
