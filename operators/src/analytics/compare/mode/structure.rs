//! The shapes of values, how far apart two are, and where two values first differ.

use super::order::{alike, pairs};
use crate::document::Step;
use crate::{Number, Value, ValueKind};

pub(super) fn shape(value: &Value) -> Option<Value> {
    if !value.is_nested() {
        return Some(Value::NULL);
    }
    if value.depth() == 1 && value.kind() != ValueKind::Object {
        return Some(value.children().len().into());
    }
    let mut shapes = Vec::with_capacity(value.children().len());
    for child in value.children() {
        shapes.push(shape(child)?);
    }
    value.with_children(shapes).ok()
}

/// A [`shape`] with a list of nulls in place of a length.
pub(super) fn spelled_out(shape: &Value) -> Value {
    let spelled = match shape.as_number().and_then(Number::to_i64) {
        Some(length) => Value::list((0..length).map(|_| Value::NULL)),
        None if shape.is_nested() => shape.with_children(Vec::from_iter(shape.children().iter().map(spelled_out))),
        None => return Value::NULL,
    };
    spelled.expect("it is as deep as the value that it is the shape of")
}

/// How many places only one of the two has, or at which they differ in being a scalar, a list or an object.
pub(super) fn distance(a: &Value, b: &Value) -> u64 {
    if !alike(a, b) {
        return if a.is_nested() || b.is_nested() { a.size() + b.size() - 1 } else { 0 };
    }
    let mut total = 0;
    for pair in pairs(a, b) {
        total += match pair {
            (Some(a), Some(b)) => distance(a, b),
            (a, b) => a.or(b).map_or(0, Value::size),
        };
    }
    total
}

/// The path of the first place at which they differ.
pub(super) fn first_difference(a: &Value, b: &Value) -> Option<String> {
    steps_to_difference(a, b).map(|steps| steps.into_iter().chain(["$".to_owned()]).rev().collect())
}

/// The last step comes first.
fn steps_to_difference(a: &Value, b: &Value) -> Option<Vec<String>> {
    if !alike(a, b) {
        return (a != b).then(Vec::new);
    }
    // Up to the first difference, both have the same keys.
    for (index, (left, right)) in pairs(a, b).enumerate() {
        if let Some(mut steps) = left.zip(right).map_or(Some(Vec::new()), |(a, b)| steps_to_difference(a, b)) {
            let key = if left.is_some() { a.key(index) } else { b.key(index) };
            steps.push(key.map_or_else(|| format!("[{index}]"), |key| Step::Key(key).to_string()));
            return Some(steps);
        }
    }
    None
}
