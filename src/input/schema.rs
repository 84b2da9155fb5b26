//! The columns that a job reads.

use std::ops::Range;

use super::InputArgs;

/// The columns that make a row, named as the user typed them.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub keys: Vec<String>,
    pub time: Option<String>,
    pub values: Vec<(String, Kind)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number or null.
    Number,
    /// A number that an HDR histogram can hold, or null.
    Magnitude,
    /// Something to count or tell apart. It is read as a key is, except that a JSON number stays a number.
    Item,
}

/// Every column that the job names. Elsewhere a column is an index into `names`.
pub(super) struct Columns {
    pub names: Vec<String>,
    pub keys: Range<usize>,
    pub values: Vec<(usize, Kind)>,
    pub time: Option<usize>,
    pub diff: Option<usize>,
    pub epoch: Option<usize>,
}

impl Columns {
    pub fn new(schema: Schema, args: &InputArgs) -> Self {
        let mut names = schema.keys;
        let keys = 0..names.len();
        let mut add = |name| {
            names.push(name);
            names.len() - 1
        };
        let time = schema.time.map(&mut add);
        let values = schema.values.into_iter().map(|(name, kind)| (add(name), kind)).collect();
        let diff = args.diff.clone().map(&mut add);
        let epoch = args.epoch.clone().map(&mut add);
        Self { names, keys, values, time, diff, epoch }
    }
}

/// Whether two names are the same but for case and outer spaces.
#[inline]
pub(super) fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.trim_ascii().eq_ignore_ascii_case(b.trim_ascii());
    }
    a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
}
