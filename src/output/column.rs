//! What the output's columns hold.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Text that is valid JSON.
    Json,
    /// The sketches are their bytes as base64 text.
    DdSketch,
    HyperLogLog,
    HdrHistogram,
    TDigest,
}
