//! Keys that differ, but that a reader of the result could take for one.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::layout::Layout;
use super::value::quoted;

/// Rows are looked at on the one thread that frames them, so only the first are.
const SAMPLE_ROWS: usize = 1000;
const LONGEST_KEY: usize = 200;

#[derive(Default)]
pub struct Lookalikes {
    rows: usize,
    /// Each key by its column. Most repeat, and a plain form is slow to make.
    seen: HashSet<(usize, String)>,
    /// The first spelling of each key, by its column and its plain form.
    spellings: HashMap<(usize, String), String>,
}

impl Lookalikes {
    /// A warning, if one of the row's keys looks like an earlier one.
    pub fn inspect(&mut self, fields: &[&str], layout: &Layout) -> Option<String> {
        self.rows += 1;
        layout.columns.keys.clone().find_map(|column| {
            let key = layout.read(fields, column, |value| Ok(layout.spelling.key(value).map(Cow::into_owned)));
            let key =
                key.ok().flatten().filter(|key| key.len() <= LONGEST_KEY && self.seen.insert((column, key.clone())))?;
            let first = self.spellings.entry((column, plain_form(&key))).or_insert_with(|| key.clone());
            (*first != key).then(|| {
                let (column, key, first) = (quoted(&layout.columns.names[column]), quoted(&key), quoted(first));
                format!("column {column}: {key} and {first} are different keys; if they are one, spell them alike")
            })
        })
    }

    pub fn has_seen_enough(&self) -> bool {
        self.rows >= SAMPLE_ROWS
    }
}

/// Without case, extra spaces, a final period, and Unicode's variants of a letter, such as its wide form.
fn plain_form(key: &str) -> String {
    key.trim_end_matches('.').nfkc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
