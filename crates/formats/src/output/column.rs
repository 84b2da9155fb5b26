//! What the output's columns hold.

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
