//! Distances, similarities and sets.

use std::collections::BTreeSet;

use super::order::correspond;
use crate::compare::Relation;
use crate::exact::ExactSum;
use crate::{Number, Value};

/// A distance or a similarity. Where it is not defined, there is no measure and the items are incomparable.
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
                Some(norm(pairs.iter().map(|&(a, b)| difference(a, b))))
            }
            Self::Cosine => {
                coordinates(a, b, &mut pairs)?;
                let (a, _) = scaled(pairs.iter().map(|pair| pair.0.to_f64()));
                let (b, _) = scaled(pairs.iter().map(|pair| pair.1.to_f64()));
                let lengths = libm::sqrt(dot(&a, &a) * dot(&b, &b));
                (lengths > 0.0).then(|| (dot(&a, &b) / lengths).clamp(-1.0, 1.0))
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

fn coordinates(a: &Value, b: &Value, pairs: &mut Vec<(Number, Number)>) -> Option<()> {
    if !correspond(a, b) {
        pairs.push(a.as_number().zip(b.as_number()).filter(|(a, b)| a.is_finite() && b.is_finite())?);
    }
    for (a, b) in a.children().iter().zip(b.children()) {
        coordinates(a, b, pairs)?;
    }
    Some(())
}

/// Integers are subtracted before they are rounded, so that large neighbours stay apart.
fn difference(a: Number, b: Number) -> f64 {
    let exact = a.to_i128().zip(b.to_i128()).and_then(|(a, b)| a.checked_sub(b));
    exact.map_or_else(|| a.to_f64() - b.to_f64(), |exact| exact as f64)
}

pub(in crate::compare) fn norm(coordinates: impl Iterator<Item = f64> + Clone) -> f64 {
    let (coordinates, exponent) = scaled(coordinates);
    libm::scalbn(libm::sqrt(dot(&coordinates, &coordinates)), exponent)
}

/// Takes out the largest coordinate's power of two, so that squares neither overflow nor vanish.
fn scaled(coordinates: impl Iterator<Item = f64> + Clone) -> (Vec<f64>, i32) {
    let (_, exponent) = libm::frexp(coordinates.clone().map(f64::abs).fold(0.0, f64::max));
    (coordinates.map(|coordinate| libm::scalbn(coordinate, -exponent)).collect(), exponent)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = ExactSum::default();
    a.iter().zip(b).for_each(|(a, b)| sum.update((a * b).into(), 1));
    sum.sum().unwrap_or_default().to_f64()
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
