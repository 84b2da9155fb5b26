//! A job's results as they stand, by key and window.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Range;
use std::sync::Arc;

use recant_formats::export::v1;
use recant_formats::input::canonical_text;
use recant_plan::names::same_name;
use recant_plan::{Cell, Row};
use tonic::Status;

use super::{Definition, KeyedRow};

/// A key's windows have different ends, in the order of their starts. A group never ends.
fn end_of(row: &KeyedRow) -> i64 {
    row.window.map_or(i64::MAX, |window| window.end)
}

#[derive(Default)]
pub struct Table {
    rows: BTreeMap<(Row, i64), Arc<KeyedRow>>,
    closed: BTreeSet<(i64, Row)>,
    pub bytes: usize,
}

impl Table {
    /// A result is retracted before the one that replaces it comes.
    pub(super) fn apply(&mut self, row: &Arc<KeyedRow>, diff: isize) {
        let place = (row.key.clone(), end_of(row));
        if diff > 0 {
            self.bytes += row.bytes();
            self.rows.insert(place, row.clone());
        } else {
            self.remove(&place);
        }
    }

    pub(super) fn close(&mut self, row: &KeyedRow) {
        self.closed.insert((end_of(row), row.key.clone()));
    }

    /// Drops the closed windows that end at or before `time`.
    pub(super) fn expire(&mut self, time: i64) {
        while self.closed.first().is_some_and(|&(end, _)| end <= time)
            && let Some((end, key)) = self.closed.pop_first()
        {
            self.remove(&(key, end));
        }
    }

    fn remove(&mut self, place: &(Row, i64)) {
        self.bytes -= self.rows.remove(place).map_or(0, |row| row.bytes());
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &Arc<KeyedRow>> {
        self.rows.values()
    }

    /// The closed windows, from the latest end back.
    pub fn latest_closed(&self) -> impl Iterator<Item = &Arc<KeyedRow>> {
        self.closed.iter().rev().filter_map(|(end, key)| self.rows.get(&(key.clone(), *end)))
    }

    /// It costs O(log n) for each key that starts as the selection does, and O(1) for each row that is found.
    pub fn select(&self, selection: &Selection) -> Vec<Arc<KeyedRow>> {
        let (mut found, Range { start, end }) = (Vec::new(), selection.times.clone());
        let mut next = self.rows.range((selection.prefix.clone(), i64::MIN)..).next();
        while let Some(((key, _), _)) = next
            && key.as_ref().as_bytes().starts_with(selection.prefix.as_ref().as_bytes())
        {
            let last = (key.clone(), i64::MAX);
            if selection.has(key) {
                let rows = self.rows.range((key.clone(), start.saturating_add(1))..=last.clone()).map(|(_, row)| row);
                found.extend(rows.take_while(|row| row.window.is_none_or(|window| window.start < end)).cloned());
            }
            next = self.rows.range((Excluded(last), Unbounded)).next();
        }
        found
    }
}

/// Which results a call asks for.
pub struct Selection {
    /// For each key column, the value that it must have, if any.
    columns: Vec<Option<Cell>>,
    /// Those of the first columns, as far as they all have one.
    prefix: Row,
    times: Range<i64>,
}

impl Selection {
    pub fn new(
        definition: &Definition,
        keys: &[v1::Key],
        start: Option<i64>,
        end: Option<i64>,
    ) -> Result<Self, Status> {
        let names = definition.shape.key_names();
        let mut texts = vec![None; names.len()];
        for v1::Key { name, text, .. } in keys {
            let column = names.iter().position(|known| same_name(known, name));
            let column = column.ok_or_else(|| {
                Status::invalid_argument(format!(
                    "{name:.60?} is not one of the job's key columns, which are {names:?}"
                ))
            })?;
            if texts[column].replace(text.as_deref().map(canonical_text)).is_some() {
                return Err(Status::invalid_argument(format!("the key column {:?} is given twice", names[column])));
            }
        }
        if !definition.has_windows() && start.or(end).is_some() {
            return Err(Status::invalid_argument("this job has no windows; leave out start and end"));
        }
        let times = start.unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX);
        if times.start > times.end {
            return Err(Status::invalid_argument("start is after end"));
        }
        let cell = |text: Option<Cow<str>>| text.map_or(Cell::Null, |text| Cell::Text(text.into()));
        let columns: Vec<_> = texts.into_iter().map(|text| text.map(cell)).collect();
        Ok(Self { prefix: columns.iter().map_while(Option::as_ref).collect(), columns, times })
    }

    pub fn has(&self, key: &Row) -> bool {
        self.columns.iter().all(Option::is_none)
            || key.cells().zip(&self.columns).all(|(cell, wanted)| wanted.as_ref().is_none_or(|wanted| *wanted == cell))
    }
}
