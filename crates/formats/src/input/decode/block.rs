//! The unit of parallel decoding.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow_array::RecordBatch;
use recant_plan::{Decoded, Origin};

use super::delimited::DelimitedGrid;
use super::grid::{FieldGrid, Listed, Listing, Record};
use crate::input::debezium::{self, Event, Types};
use crate::input::decoding::MALFORMED;
use crate::input::layout::{Layout, Syntax};
use crate::input::value::{Fields, quoted};
use crate::input::{arrow, document};

/// Whole records of one file and one logical time.
pub struct Block {
    /// How many records came before, in all files.
    pub(in crate::input) first_row: u64,
    /// The index of its file among those of the input.
    pub(in crate::input) file_index: usize,
    /// Whether it takes back the rows of these records.
    pub(in crate::input) is_retraction: bool,
    pub(in crate::input) layout: Arc<Layout>,
    pub(in crate::input) body: Body,
}

pub enum Body {
    Text(Vec<u8>, Vec<Record>),
    /// With the number of its first row in its file, counted from 1.
    Arrow(RecordBatch, u64),
}

impl Block {
    pub fn records(&self) -> usize {
        match &self.body {
            Body::Text(_, records) => records.len(),
            Body::Arrow(batch, _) => batch.num_rows(),
        }
    }

    /// The index of its file among those of the input.
    pub fn file_index(&self) -> usize {
        self.file_index
    }

    /// The same for blocks with the same text, or with the same rows of a typed file.
    pub fn digest(&self) -> u64 {
        let text = if let Body::Text(text, _) = &self.body { &text[..] } else { &[] };
        foldhash::fast::FixedState::default().hash_one((self.file_index, self.records(), self.is_retraction, text))
    }

    /// For records whose place is no line of a file. `place` has that of each line.
    pub fn relocate(&mut self, place: impl Fn(u64) -> u64) {
        match &mut self.body {
            Body::Text(_, records) => records.iter_mut().for_each(|record| record.line = place(record.line)),
            Body::Arrow(_, first) => *first = place(*first),
        }
    }

    fn decode_text(&self, text: &[u8], records: &[Record], block: u32) -> Decoded {
        let (layout, valid_text) = (&*self.layout, simdutf8::basic::from_utf8(text).ok());
        let (width, delete_mark) = (layout.columns.names.len(), layout.deletes_by());
        let plain = valid_text.zip(layout.table()).filter(|_| delete_mark.is_none() && !layout.columns.has_document);
        if let Some(grid) = plain.and_then(|(text, table)| DelimitedGrid::new(text, records, table)) {
            return Listed::inserts(block, records.len()).decode(&grid, layout, self.first_row);
        }
        let (mut listing, mut grid, mut fields) = (<Listing>::default(), FieldGrid::default(), Fields::new());
        listing.origins.reserve(records.len());
        listing.weights.reserve(records.len());
        grid.fields.reserve(width * records.len());
        for (index, record) in (0..).zip(records) {
            let origin = Origin { block, record: index };
            let record = valid_text.map_or_else(|| utf8(&text[record.range()]), |text| Ok(&text[record.range()]));
            let record = match record.and_then(|record| layout.split(record, &mut fields).map(|()| record)) {
                Ok(record) => record,
                Err(reason) => {
                    listing.bad.push((origin, reason));
                    continue;
                }
            };
            listing.push(origin, delete_mark.is_some_and(|mark| mark.is_on(record.as_bytes(), layout)));
            match layout.table() {
                Some(table) => grid.fields.extend(table.positions.iter().map(|&position| fields[position])),
                None => grid.fields.extend_from_slice(&fields),
            }
            if layout.columns.has_document {
                let object = layout.table().map(|table| document::object(table, record, &fields, &layout.spelling));
                grid.documents.push(object.map_or(record.into(), Into::into));
            }
        }
        listing.close().decode(&grid, layout, self.first_row)
    }

    fn decode_events(&self, text: &[u8], records: &[Record], paths: &debezium::Paths, block: u32) -> Decoded {
        let mut types = Types::default();
        let read = |record: &Record| utf8(&text[record.range()]).and_then(|text| Event::read(text, paths, &mut types));
        let (events, mut listing, mut grid) =
            (Vec::from_iter(records.iter().map(read)), <Listing>::default(), FieldGrid::default());
        for (record, event) in (0..).zip(&events) {
            let origin = Origin { block, record };
            let listed = match event {
                Ok(Some(event)) => event.list(&self.layout, paths, origin, &mut listing, &mut grid),
                Ok(None) => Ok(()),
                Err(reason) => Err(reason.clone()),
            };
            listing.bad.extend(listed.err().map(|reason| (origin, reason)));
        }
        listing.close().decode(&grid, &self.layout, self.first_row)
    }

    fn decode_arrow(&self, batch: &RecordBatch, block: u32) -> Decoded {
        let mut listing = Listed::inserts(block, batch.num_rows());
        if self.is_retraction && !self.layout.columns.identity.is_empty() {
            Arc::make_mut(&mut listing.weights).fill(-1);
        } else if let Some(mark) = self.layout.deletes_by() {
            let is_delete = |&row: &usize| mark.is_on(arrow::object(batch, row).as_bytes(), &self.layout);
            (0..batch.num_rows()).filter(is_delete).for_each(|row| Arc::make_mut(&mut listing.weights)[row] = -1);
        }
        listing.decode(batch, &self.layout, self.first_row)
    }
}

impl recant_plan::Block for Block {
    fn decode(&self, number: u32) -> Decoded {
        let mut decoded = match (&self.body, &self.layout.syntax) {
            (Body::Arrow(batch, _), _) => self.decode_arrow(batch, number),
            (Body::Text(text, records), Syntax::Debezium(paths)) => self.decode_events(text, records, paths, number),
            (Body::Text(text, records), _) => self.decode_text(text, records, number),
        };
        let has_deletes = matches!(self.body, Body::Arrow(..)) && !self.layout.columns.identity.is_empty();
        if self.is_retraction && !has_deletes {
            decoded.batch = decoded.batch.negated();
        }
        decoded
    }

    fn file(&self) -> &str {
        &self.layout.file
    }

    fn line(&self, record: u32) -> u64 {
        match &self.body {
            Body::Text(_, records) => records[record as usize].line,
            Body::Arrow(_, first) => first + u64::from(record),
        }
    }

    fn to_json(&self, record: u32) -> String {
        let raw = match &self.body {
            Body::Text(text, records) => &text[records[record as usize].range()],
            Body::Arrow(batch, _) => return arrow::object(batch, record as usize),
        };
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
