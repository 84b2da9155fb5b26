//! Conditions on a part of an item.

use std::ops::RangeInclusive;

use crate::{Number, Value, ValueKind};

/// Says whether a rule, a model or a search applies to a value. Any `Fn(&Value) -> bool` does.
pub trait Pattern: Send + Sync + 'static {
    /// Whether `value` matches. References within it have not been followed.
    fn matches(&self, value: &Value, place: Place<'_>) -> bool;
}

impl<F: Fn(&Value) -> bool + Send + Sync + 'static> Pattern for F {
    fn matches(&self, value: &Value, _: Place<'_>) -> bool {
        self(value)
    }
}

/// Where a value stands in its item. The default is the top.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place<'a> {
    /// How many collections are around it.
    pub level: usize,
    /// Its key, if its parent is an object.
    pub key: Option<&'a str>,
}

impl Place<'_> {
    pub(in crate::analytics::compare) const TOP: Self = Self { level: 0, key: None };
}

/// The built-in patterns.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// Anything.
    Always,
    /// A value of this kind.
    Kind(ValueKind),
    /// This value.
    Equals(Value),
    /// A number in this range. NaN is in none.
    Between(RangeInclusive<Number>),
    /// A vector, a list or an object with so many children.
    Length(RangeInclusive<usize>),
    /// A value of this [depth](Value::depth).
    Depth(RangeInclusive<usize>),
    /// A value at this [level](Place::level).
    Level(RangeInclusive<usize>),
    /// A value under this key.
    Key(String),
    /// An object that has this key.
    HasKey(String),
    /// A value with a child that matches.
    AnyChild(Box<When>),
    /// A list or a vector of two or more numbers, each greater than the last.
    Rising,
    /// A list or a vector of two or more numbers, each less than the last.
    Falling,
    /// What does not match.
    Not(Box<When>),
    /// What matches all of these.
    All(Vec<When>),
    /// What matches any of these.
    Any(Vec<When>),
}

impl Pattern for When {
    fn matches(&self, value: &Value, place: Place<'_>) -> bool {
        match self {
            Self::Always => true,
            Self::Kind(kind) => value.kind() == *kind,
            Self::Equals(other) => value == other,
            Self::Between(range) => ordered(value).is_some_and(|number| range.contains(&number)),
            Self::Length(range) => value.is_nested() && range.contains(&value.children().len()),
            Self::Depth(range) => range.contains(&value.depth()),
            Self::Level(range) => range.contains(&place.level),
            Self::Key(key) => place.key == Some(key),
            Self::HasKey(key) => value.get(key).is_some(),
            Self::AnyChild(pattern) => (value.children().iter().enumerate())
                .any(|(index, child)| pattern.matches(child, Place { level: place.level + 1, key: value.key(index) })),
            Self::Rising => is_run(value, |a, b| a < b),
            Self::Falling => is_run(value, |a, b| a > b),
            Self::Not(pattern) => !pattern.matches(value, place),
            Self::All(patterns) => patterns.iter().all(|pattern| pattern.matches(value, place)),
            Self::Any(patterns) => patterns.iter().any(|pattern| pattern.matches(value, place)),
        }
    }
}

fn ordered(value: &Value) -> Option<Number> {
    value.as_number().filter(|number| !number.is_nan())
}

fn is_run(value: &Value, follows: fn(Number, Number) -> bool) -> bool {
    let step = |a: &Value, b: &Value| ordered(a).zip(ordered(b)).is_some_and(|(a, b)| follows(a, b));
    value.kind() != ValueKind::Object && value.children().len() > 1 && value.children().is_sorted_by(step)
}
