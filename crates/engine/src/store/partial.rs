//! Completes an update that leaves out a large value because it has not changed.

use indexmap::IndexMap;
use memchr::memmem;
use recant_plan::{Cell, Row, UNAVAILABLE};
use serde_json::value::RawValue;

type Members<'a> = IndexMap<String, &'a RawValue>;

/// Fills the marked places of `new` from the row that it replaces. Returns false if there is nothing to fill one from.
pub fn complete(new: &mut Row, old: Option<&Row>) -> bool {
    if memmem::find(new.as_ref().as_bytes(), UNAVAILABLE.as_bytes()).is_none() {
        return true;
    }
    let mut olds = old.into_iter().flat_map(|old| old.cells());
    let filled = new.cells().map(|cell| match (&cell, olds.next()) {
        (Cell::Text(text), old) if text == UNAVAILABLE => old,
        (Cell::Json(json), old) => fill_object(json, old).map(|json| Cell::Json(json.into())),
        (Cell::Document(document), old) => fill_object(&document.to_string(), old)?.parse().ok().map(Cell::Document),
        _ => Some(cell),
    });
    filled.collect::<Option<Row>>().map(|filled| *new = filled).is_some()
}

fn fill_object(object: &str, old: Option<Cell>) -> Option<String> {
    let is_marked = |value: &RawValue| value.get().trim_matches('"') == UNAVAILABLE;
    let mut members: Members = serde_json::from_str(object).unwrap_or_default();
    if !members.values().any(|value| is_marked(value)) {
        return Some(object.to_owned());
    }
    let old = old?.json().to_string();
    let old: Members = serde_json::from_str(&old).ok()?;
    for (key, value) in members.iter_mut().filter(|(_, value)| is_marked(value)) {
        *value = old.get(key)?;
    }
    serde_json::to_string(&members).ok()
}
