//! The unit of parallel parsing.

use std::ops::Range;
use std::sync::Arc;

use super::debezium::{self, Event, Types};
use super::decoding::MALFORMED;
use super::layout::{Fields, Layout, Syntax};
use super::value::quoted;
use crate::row::{Origin, Row};

/// Whole raw records of one file and one logical time.
pub struct Block {
    /// How many records came before, in all files.
    pub(super) first_row: u64,
    /// The index of its file among those of the input.
    pub(super) source: usize,
    /// Whether it takes back the rows of these records.
    pub(super) is_retraction: bool,
    pub(super) layout: Arc<Layout>,
    pub(super) text: Vec<u8>,
    pub(super) records: Vec<Record>,
}

/// Where a record is in its block's text, without its line break, and the line of the file on which it starts.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub start: u32,
    pub end: u32,
    pub line: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRow {
    pub origin: Origin,
    /// The column, the value, the cause and the mend, but not the file or the line.
    pub reason: String,
}

impl Record {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Block {
    pub fn records(&self) -> usize {
        self.records.len()
    }

    pub fn file(&self) -> &str {
        &self.layout.file
    }

    pub fn source(&self) -> usize {
        self.source
    }

    pub fn line(&self, record: u32) -> u64 {
        self.records[record as usize].line
    }

    /// Calls `each` with each record's row and diff, in order. A change event may have none, or two. `block` goes into
    /// the origins.
    pub fn parse(&self, block: u32, mut each: impl FnMut(Result<(Row, isize), BadRow>)) {
        if let Syntax::Debezium(paths) = &self.layout.syntax {
            return self.parse_events(paths, block, &mut each);
        }
        let sign = if self.is_retraction { -1 } else { 1 };
        let valid_text = str::from_utf8(&self.text).ok();
        let delete_mark = self.layout.delete_mark.as_ref().filter(|_| !self.layout.columns.identity.is_empty());
        let mut fields = Fields::new();
        for (index, record) in (0..).zip(&self.records) {
            let origin = Origin { block, record: index };
            let text = valid_text.map_or_else(|| utf8(&self.text[record.range()]), |text| Ok(&text[record.range()]));
            match text.and_then(|text| self.layout.split(text, &mut fields).map(|()| text)) {
                Ok(text) if delete_mark.is_some_and(|mark| mark.is_on(text.as_bytes(), &self.layout)) => {
                    each(self.layout.delete(&fields, origin));
                }
                Ok(text) => {
                    let row = self.layout.row::<false>(text, &fields, origin, self.first_row + u64::from(index));
                    each(row.map(|(row, diff)| (row, diff * sign)));
                }
                Err(reason) => each(Err(BadRow { origin, reason })),
            }
        }
    }

    fn parse_events(&self, paths: &debezium::Paths, block: u32, each: &mut dyn FnMut(Result<(Row, isize), BadRow>)) {
        let mut types = Types::default();
        for (index, record) in (0..).zip(&self.records) {
            let origin = Origin { block, record: index };
            let event = utf8(&self.text[record.range()]).and_then(|text| Event::read(text, paths, &mut types));
            let Some(event) = event.map_err(|reason| BadRow { origin, reason }).transpose() else { continue };
            match event.and_then(|event| event.rows(&self.layout, paths, origin, self.first_row + u64::from(index))) {
                Ok(rows) => rows.for_each(|row| each(Ok(row))),
                Err(bad) => each(Err(bad)),
            }
        }
    }

    /// The record as one line of JSON: an object, or a string of the raw text if it cannot be parsed.
    pub fn row_json(&self, record: u32) -> String {
        let raw = &self.text[self.records[record as usize].range()];
        self.layout.to_json(raw).unwrap_or_else(|| serde_json::Value::from(String::from_utf8_lossy(raw)).to_string())
    }
}

fn utf8(record: &[u8]) -> Result<&str, String> {
    str::from_utf8(record).map_err(|error| {
        let text = quoted(&String::from_utf8_lossy(record));
        match record[error.valid_up_to()] {
            MALFORMED => {
                format!("{text} has bytes that mean nothing in the file's encoding; name the right --encoding")
            }
            byte => format!(
                "the byte 0x{byte:02X} in {text} is not UTF-8; name the file's encoding, as in --encoding windows-1252"
            ),
        }
    })
}
