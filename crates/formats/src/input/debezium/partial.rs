//! Updates that leave out a large value because it has not changed.

use std::borrow::Cow;

use recant_plan::UNAVAILABLE;

use crate::input::json;

/// The marker in a column of bytes.
const IN_BASE64: &str = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";
/// Its start in an array of integers.
const IN_INTEGERS: &str = "95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118";
/// In an array of UUIDs.
const AS_UUID: &str = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

/// Whether this JSON is the plain marker, which is the only one that [`mark`] leaves.
pub fn is_unavailable(json: &str) -> bool {
    json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) == Some(UNAVAILABLE)
}

fn mentions_marker(json: &str) -> bool {
    [UNAVAILABLE, IN_BASE64, IN_INTEGERS, AS_UUID].iter().any(|marker| json.contains(marker))
}

/// Each type of column has its own form of the marker. A map's is JSON within a string.
fn is_any_marker(json: &str) -> bool {
    let mut words = json.split(['[', ']', '{', '}', '"', '\\', ':', ' ']).filter(|word| !word.is_empty());
    mentions_marker(json)
        && words.all(|word| [UNAVAILABLE, IN_BASE64, AS_UUID].contains(&word) || word.starts_with(IN_INTEGERS))
}

/// Takes each value that `row` lacks from the event's image of the row `before`, or else marks it plainly.
pub fn mark<'a>(row: &'a str, before: Option<&str>) -> Cow<'a, str> {
    if !mentions_marker(row) {
        return row.into();
    }
    let before = json::members(before.unwrap_or("{}"));
    let marked = json::rewrite_members(row, |key, value| {
        // An image that has only the key has nulls for the rest.
        let known = || before.get(key).map(|old| old.get()).filter(|&old| old != "null" && !is_any_marker(old));
        Ok(match is_any_marker(value) {
            true => known().map_or_else(|| format!("\"{UNAVAILABLE}\""), str::to_owned).into(),
            false => value.into(),
        })
    });
    marked.map_or(row.into(), Cow::from)
}
