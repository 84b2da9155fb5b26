//! How `--config` spells the library's built-in parts: `"word"`, or `{ word = argument }`.
//!
//! Each `Words` enum is a serde "remote" twin, which is read straight into the library's type.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use recant_operators::compare::{
    Compute, Cycles, Estimate, Extract, Grade, Op, Overflow, References, Replace, Unequal, Vectors, When,
};
use recant_operators::{Number, Value, ValueKind};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::names::OpName;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern(#[serde(with = "WhenWords")] pub When);

#[derive(Deserialize)]
#[serde(remote = "When", rename_all = "kebab-case")]
enum WhenWords {
    Always,
    Kind(#[serde(with = "KindWords")] ValueKind),
    Equals(#[serde(deserialize_with = "value")] Value),
    Between(#[serde(deserialize_with = "numbers")] RangeInclusive<Number>),
    Length(#[serde(deserialize_with = "counts")] RangeInclusive<usize>),
    Depth(#[serde(deserialize_with = "counts")] RangeInclusive<usize>),
    Level(#[serde(deserialize_with = "counts")] RangeInclusive<usize>),
    Key(String),
    HasKey(String),
    AnyChild(#[serde(deserialize_with = "pattern")] Box<When>),
    Rising,
    Falling,
    Not(#[serde(deserialize_with = "pattern")] Box<When>),
    All(#[serde(deserialize_with = "patterns")] Vec<When>),
    Any(#[serde(deserialize_with = "patterns")] Vec<When>),
}

#[derive(Deserialize)]
#[serde(remote = "ValueKind", rename_all = "kebab-case")]
enum KindWords {
    Null,
    Bool,
    Number,
    Text,
    Reference,
    Vector,
    List,
    Object,
}

#[derive(Deserialize)]
#[serde(remote = "Replace", rename_all = "kebab-case")]
pub enum ReplaceWords {
    Constant(#[serde(deserialize_with = "value")] Value),
    Length,
    Depth,
    Reduce(#[serde(deserialize_with = "op")] Op),
    First,
    Last,
    RandomChild,
    RandomInteger(i64, i64),
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct UnequalRule(#[serde(with = "UnequalWords")] pub Unequal);

#[derive(Deserialize)]
#[serde(remote = "Unequal", rename_all = "kebab-case")]
enum UnequalWords {
    Incomparable,
    Truncate,
    Pad(#[serde(deserialize_with = "number")] Number),
    Reduce(#[serde(deserialize_with = "op")] Op),
}

#[derive(Deserialize)]
#[serde(remote = "Overflow", rename_all = "kebab-case")]
pub enum OverflowWords {
    Checked,
    Saturating,
    Float,
}

#[derive(Deserialize)]
#[serde(remote = "Vectors", rename_all = "kebab-case")]
pub enum VectorsWords {
    Keep,
    Reduce(#[serde(deserialize_with = "op")] Op),
    Norm,
    Length,
}

#[derive(Deserialize)]
#[serde(remote = "References", rename_all = "kebab-case")]
pub enum ReferencesWords {
    Resolved,
    Symbolic,
}

#[derive(Deserialize)]
#[serde(remote = "Cycles", rename_all = "kebab-case")]
pub enum CyclesWords {
    Incomparable,
    Identity,
    Constant(#[serde(deserialize_with = "number")] Number),
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Estimator(#[serde(with = "EstimateWords")] pub Estimate);

#[derive(Deserialize)]
#[serde(remote = "Estimate", rename_all = "kebab-case")]
enum EstimateWords {
    Constant(#[serde(deserialize_with = "value")] Value),
    Identity,
    PerChild(#[serde(deserialize_with = "number")] Number),
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Quality(#[serde(with = "GradeWords")] pub Grade);

#[derive(Deserialize)]
#[serde(remote = "Grade", rename_all = "kebab-case")]
enum GradeWords {
    Fixed(#[serde(deserialize_with = "share")] f64),
    Field(String),
    Completeness,
}

#[derive(Deserialize)]
#[serde(remote = "Compute", rename_all = "kebab-case")]
pub enum ComputeWords {
    Exact,
    Sample(NonZeroUsize),
    Extrapolate(NonZeroUsize),
    Constant(#[serde(deserialize_with = "value")] Value),
    Skip,
}

#[derive(Deserialize)]
#[serde(remote = "Extract", rename_all = "kebab-case")]
pub enum ExtractWords {
    All,
    Sorted,
    First,
    Last,
    Count,
    Reduce(#[serde(deserialize_with = "op")] Op),
}

fn op<'de, D: Deserializer<'de>>(source: D) -> Result<Op, D::Error> {
    OpName::deserialize(source).map(Op::from)
}

fn pattern<'de, D: Deserializer<'de>>(source: D) -> Result<Box<When>, D::Error> {
    WhenWords::deserialize(source).map(Box::new)
}

fn patterns<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<When>, D::Error> {
    Ok(Vec::<Pattern>::deserialize(source)?.into_iter().map(|pattern| pattern.0).collect())
}

fn share<'de, D: Deserializer<'de>>(source: D) -> Result<f64, D::Error> {
    let share = f64::deserialize(source)?;
    if (0.0..=1.0).contains(&share) { Ok(share) } else { Err(Error::custom(format!("{share} is not from 0 to 1"))) }
}

fn value<'de, D: Deserializer<'de>>(source: D) -> Result<Value, D::Error> {
    from_toml(&toml::Value::deserialize(source)?).map_err(Error::custom)
}

fn from_toml(value: &toml::Value) -> recant_operators::Result<Value> {
    match value {
        toml::Value::Boolean(bool) => Ok((*bool).into()),
        toml::Value::Integer(integer) => Ok((*integer).into()),
        // The library has rounded the decimal that was written, which the data is compared with.
        toml::Value::Float(float) => Ok(Number::from(*float).shortest_decimal().into()),
        toml::Value::String(text) => Ok(text.as_str().into()),
        toml::Value::Datetime(time) => Ok(time.to_string().into()),
        toml::Value::Array(children) => Value::list(children.iter().map(from_toml).collect::<Result<Vec<_>, _>>()?),
        toml::Value::Table(fields) => {
            Value::object(fields.keys().zip(fields.values().map(from_toml).collect::<Result<Vec<_>, _>>()?))
        }
    }
}

fn number<'de, D: Deserializer<'de>>(source: D) -> Result<Number, D::Error> {
    let value = value(source)?;
    value.as_number().ok_or_else(|| Error::custom(format!("{value} is not a number")))
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Bound(#[serde(deserialize_with = "number")] Number);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a range, such as { min = 1, max = 3 }")]
struct Bounds<T> {
    min: Option<T>,
    max: Option<T>,
}

fn numbers<'de, D: Deserializer<'de>>(source: D) -> Result<RangeInclusive<Number>, D::Error> {
    let Bounds::<Bound> { min, max } = Bounds::deserialize(source)?;
    range(min.map_or(f64::NEG_INFINITY.into(), |min| min.0), max.map_or(f64::INFINITY.into(), |max| max.0))
}

fn counts<'de, D: Deserializer<'de>>(source: D) -> Result<RangeInclusive<usize>, D::Error> {
    let Bounds { min, max } = Bounds::deserialize(source)?;
    range(min.unwrap_or(0), max.unwrap_or(usize::MAX))
}

fn range<T: Ord, E: Error>(min: T, max: T) -> Result<RangeInclusive<T>, E> {
    if min <= max { Ok(min..=max) } else { Err(E::custom("min is above max, so nothing could match")) }
}
