//! Changes that are read as plain rows, so that a retraction or an update would count as one more.

use memchr::memchr;
use memchr::memmem::Finder;

use super::{Check, Verdict};
use crate::input::columns::DIFF;
use crate::input::json;
use crate::input::layout::{Layout, Syntax};
use crate::input::value::{Fields, Value};
use recant_plan::names::same_name;

const RETRACTION: &str = "the column \"diff\" holds -1, but every row would count as +1; pass --diff diff if it marks \
                          retractions, or --no-diff if it is data";
const EVENT: &str = "this is a change event, but an update would count as one more row; pass --input debezium and \
                     --upsert with the table's key, or --no-diff to take each event as a row";
const DELETE: &str = "the column \"__deleted\" marks this row as a delete, but it would count as one more; pass --upsert \
                      with the table's key, or --no-diff if it is data";

/// A column named `diff` that holds a -1.
pub fn unread_diff(layout: &Layout) -> Option<Check> {
    if !layout.columns.rules.looks_for_changes() || layout.columns.reads(DIFF) {
        return None;
    }
    let verdict = |value: &Value, layout: &Layout| match layout.spelling.integer(value) {
        Ok(-1) => Err(RETRACTION.to_owned()),
        _ => Ok(Verdict::SoFarSound),
    };
    match &layout.syntax {
        Syntax::Csv(table) => {
            let position = table.names.iter().position(|name| same_name(name, DIFF))?;
            Some(Box::new(move |record, layout| {
                let table = layout.table().filter(|_| memchr(b'-', record).is_some());
                table
                    .and_then(|table| table.cell_at(record, position))
                    .map_or(Ok(Verdict::SoFarSound), |value| verdict(&value, layout))
            }))
        }
        syntax if syntax.may_have_key(DIFF) => {
            let (paths, mut key) = (json::Paths::new(&[DIFF.to_owned()], &[], false).ok()?, None);
            Some(Box::new(move |record, layout| {
                let key = key.get_or_insert_with(|| diff_key(record));
                if key.find(record).is_none() {
                    return Ok(Verdict::SoFarSound);
                }
                let value = members(record, &paths, 1).and_then(|fields| json::value(fields[0]).ok());
                value.map_or(Ok(Verdict::SoFarSound), |value| verdict(&value, layout))
            }))
        }
        _ => None,
    }
}

/// Finds the key in the case that the file's first row gives it.
fn diff_key(first: &[u8]) -> Finder<'static> {
    let name = json::top_level_columns(&String::from_utf8_lossy(first)).into_iter().find(|key| same_name(key, DIFF));
    Finder::new(&format!("{}\"", name.as_deref().unwrap_or(DIFF))).into_owned()
}

/// Flattened events with no key to delete by.
pub fn unread_deletes(layout: &Layout) -> Option<Check> {
    layout
        .delete_mark
        .as_ref()
        .filter(|_| layout.columns.rules.looks_for_changes() && layout.columns.identity.is_empty())?;
    Some(Box::new(|record, layout| match layout.delete_mark.as_ref().is_some_and(|mark| mark.is_on(record, layout)) {
        true => Err(DELETE.into()),
        false => Ok(Verdict::SoFarSound),
    }))
}

/// Debezium's events read as plain JSON. A job that reads `op` knows what they are.
pub fn unread_events(layout: &Layout) -> Option<Check> {
    let names = ["op", "before", "after", "payload.op", "payload.before", "payload.after"].map(str::to_owned);
    let reads_op = layout.columns.reads("op") || layout.columns.reads("payload.op");
    if !layout.columns.rules.looks_for_changes()
        || reads_op
        || !["op", "payload"].iter().any(|key| layout.syntax.may_have_key(key))
    {
        return None;
    }
    let paths = json::Paths::new(&names, &[], false).ok()?;
    let [op, before, after] = ["\"op\"", "\"before\"", "\"after\""].map(Finder::new);
    let is_event = |envelope: &[&str]| {
        matches!(envelope[0], "\"c\"" | "\"r\"" | "\"u\"" | "\"d\"") && envelope.iter().any(|row| row.starts_with('{'))
    };
    Some(Box::new(move |record, _| {
        let has = |key: &Finder| key.find(record).is_some();
        let fields = (has(&op) && (has(&before) || has(&after))).then(|| members(record, &paths, names.len()));
        if fields.flatten().is_some_and(|fields| fields.chunks(3).any(is_event)) {
            Err(EVENT.into())
        } else {
            Ok(Verdict::SoFarSound)
        }
    }))
}

fn members<'a>(record: &'a [u8], paths: &json::Paths, count: usize) -> Option<Fields<'a>> {
    let mut fields = Fields::from_elem("", count);
    paths.extract(str::from_utf8(record).ok()?, &mut fields).ok()?;
    Some(fields)
}
