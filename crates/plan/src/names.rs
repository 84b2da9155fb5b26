//! Column names, which match whatever their case and outer spaces.

use foldhash::HashMap;
use smallvec::SmallVec;

/// Whether two names are the same but for case and outer spaces.
#[inline]
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.trim_ascii().eq_ignore_ascii_case(b.trim_ascii());
    }
    folded(a).eq(folded(b))
}

/// What is left of a name without its case and outer spaces.
pub fn folded(name: &str) -> impl Iterator<Item = char> {
    name.trim().chars().flat_map(char::to_lowercase)
}

/// A list of names that can be searched in constant time, since a file may have thousands of columns.
#[derive(Default)]
pub struct Names {
    positions: HashMap<String, SmallVec<[usize; 1]>>,
    len: usize,
}

impl Names {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut own = Self::default();
        names.into_iter().for_each(|name| own.push(name.as_ref()));
        own
    }

    pub fn push(&mut self, name: &str) {
        self.positions.entry(key(name)).or_default().push(self.len);
        self.len += 1;
    }

    /// Of all those that are the [same](same_name) as `name`, in order.
    pub fn positions(&self, name: &str) -> &[usize] {
        self.positions.get(&key(name)).map_or(&[], |positions| positions)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions(name).first().copied()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.position(name).is_some()
    }
}

/// A small batch spends more time on its header than on its rows, so plain names take a shorter way.
fn key(name: &str) -> String {
    if name.is_ascii() { name.trim().to_ascii_lowercase() } else { folded(name).collect() }
}

/// A name or a value in a plan's text, in quotes unless it is one plain word.
pub(crate) fn word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.$/+-".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
