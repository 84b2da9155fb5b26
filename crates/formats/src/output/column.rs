//! What the output's columns hold.

use std::fmt::{self, Display};

use recant_operators::Number;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub role: Role,
}

impl Column {
    pub fn plain(name: &str) -> Self {
        Self { name: name.to_owned(), role: Role::Plain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// A number that is whole only by chance, such as a mean.
    Float,
    Json,
    /// A place in a sequence: a number, which is nanoseconds since 1970 if the input had times as text.
    Position,
    /// An event time, in its unit.
    Time,
    /// The sketches are their bytes as base64 text.
    DdSketch,
    HyperLogLog,
    HdrHistogram,
    TDigest,
}

impl Role {
    /// A whole float keeps its point. Readers guess a column's type from its first rows, and would round the later ones.
    pub(super) fn show(self, number: Number) -> impl Display {
        let is_bare = || number.to_i128().is_some() && !number.to_string().contains(['.', 'e']);
        let point = if self == Self::Float && is_bare() { ".0" } else { "" };
        fmt::from_fn(move |f| write!(f, "{number}{point}"))
    }
}
