//! Orders on values: of scalars, element-wise and lexicographic.

use super::{Op, Overflow};
use crate::compare::Relation;
use crate::{Number, Value, ValueKind};

/// What an element-wise comparison does where two shapes differ. Lists correspond by index, and objects by key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unequal {
    /// The items are incomparable.
    #[default]
    Incomparable,
    /// Children without a counterpart are left out. A scalar against a collection is still incomparable.
    Truncate,
    /// Each scalar in a child without a counterpart is compared with this number.
    Pad(Number),
    /// The two parts whose shapes differ are compared by this aggregate.
    Reduce(Op),
}

pub(super) fn scalars(previous: &Value, current: &Value) -> Relation {
    let is_nan = |value: &Value| value.as_number().is_some_and(Number::is_nan);
    let unordered = previous.kind() != current.kind() || is_nan(previous) || is_nan(current);
    if unordered || (previous.kind() == ValueKind::Reference && previous != current) {
        Relation::Incomparable
    } else {
        Relation::between(previous, current)
    }
}

pub(super) fn elementwise(previous: &Value, current: &Value, unequal: Unequal, overflow: Overflow) -> Relation {
    if !previous.is_nested() && !current.is_nested() {
        return scalars(previous, current);
    }
    match unequal {
        _ if correspond(previous, current) => {}
        Unequal::Truncate | Unequal::Pad(_) if alike(previous, current) => {}
        Unequal::Reduce(op) => return reduced(previous, current, op, overflow),
        _ => return Relation::Incomparable,
    }
    let mut relation = Relation::Stable;
    for pair in pairs(previous, current) {
        relation = relation.and(match (pair, unequal) {
            ((Some(previous), Some(current)), _) => elementwise(previous, current, unequal, overflow),
            ((Some(gone), None), Unequal::Pad(pad)) => each_scalar(gone, &|scalar| scalars(scalar, &pad.into())),
            ((None, Some(new)), Unequal::Pad(pad)) => each_scalar(new, &|scalar| scalars(&pad.into(), scalar)),
            _ => Relation::Stable,
        });
    }
    relation
}

fn reduced(previous: &Value, current: &Value, op: Op, overflow: Overflow) -> Relation {
    match (op.reduce(previous, overflow), op.reduce(current, overflow)) {
        (Ok(previous), Ok(current)) => scalars(&previous.into(), &current.into()),
        _ => Relation::Incomparable,
    }
}

fn each_scalar(value: &Value, relate: &dyn Fn(&Value) -> Relation) -> Relation {
    let mut relation = if value.is_nested() { Relation::Stable } else { relate(value) };
    for child in value.children() {
        relation = relation.and(each_scalar(child, relate));
    }
    relation
}

pub(super) fn lexicographic(previous: &Value, current: &Value) -> Relation {
    if !previous.is_nested() && !current.is_nested() {
        return scalars(previous, current);
    }
    if !alike(previous, current) || previous.keys() != current.keys() {
        return Relation::Incomparable;
    }
    for (previous, current) in previous.children().iter().zip(current.children()) {
        match lexicographic(previous, current) {
            Relation::Stable => {}
            decided => return decided,
        }
    }
    Relation::between(previous.children().len(), current.children().len())
}

/// Whether both are objects, or both are lists or vectors.
pub(super) fn alike(a: &Value, b: &Value) -> bool {
    a.is_nested() && b.is_nested() && (a.kind() == ValueKind::Object) == (b.kind() == ValueKind::Object)
}

/// Whether they are alike, and every child has a counterpart.
pub(super) fn correspond(a: &Value, b: &Value) -> bool {
    alike(a, b) && a.children().len() == b.children().len() && a.keys() == b.keys()
}

/// The children of two values that are alike, each with its counterpart if it has one.
pub(super) fn pairs<'v>(a: &'v Value, b: &'v Value) -> impl Iterator<Item = (Option<&'v Value>, Option<&'v Value>)> {
    let (mut i, mut j) = (0, 0);
    std::iter::from_fn(move || {
        let pair = match (a.key(i), b.key(j)) {
            (Some(left), Some(right)) if left < right => (a.children().get(i), None),
            (Some(left), Some(right)) if left > right => (None, b.children().get(j)),
            _ => (a.children().get(i), b.children().get(j)),
        };
        i += usize::from(pair.0.is_some());
        j += usize::from(pair.1.is_some());
        (pair.0.is_some() || pair.1.is_some()).then_some(pair)
    })
}
