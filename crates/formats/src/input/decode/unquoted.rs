//! A block of CSV with no quotes and no ragged row, whose delimiters are all found at once.

use std::borrow::Cow;

use memchr::memchr;
use recant_plan::Array;

use super::cells::{ColumnReader, Faults};
use super::grid::{Grid, Record};
use crate::input::csv::Table;
use crate::input::search;

pub struct UnquotedGrid<'a> {
    table: &'a Table,
    text: &'a str,
    records: &'a [Record],
    /// Each record has one fewer than the table has names.
    delimiters: Vec<u32>,
}

impl<'a> UnquotedGrid<'a> {
    pub fn new(text: &'a str, records: &'a [Record], table: &'a Table) -> Option<Self> {
        let each = table.names.len().saturating_sub(1);
        if each == 0 || memchr(b'"', text.as_bytes()).is_some() {
            return None;
        }
        let delimiters = search::positions(text.as_bytes(), table.delimiter);
        let are_its_own = |(own, record): (&[u32], &Record)| record.start <= own[0] && own[each - 1] < record.end;
        (delimiters.len() == each * records.len() && delimiters.chunks_exact(each).zip(records).all(are_its_own))
            .then_some(Self { table, text, records, delimiters })
    }
}

impl Grid for UnquotedGrid<'_> {
    fn read(&self, reader: ColumnReader, faults: &mut Faults) -> Array {
        let (position, text) = (self.table.positions[reader.column], self.text);
        let fields = self.delimiters.chunks_exact(self.table.names.len() - 1).zip(self.records).map(
            #[inline(always)]
            move |(own, record)| {
                let start = own.get(position.wrapping_sub(1)).map_or(record.start, |before| before + 1);
                &text[start as usize..own.get(position).copied().unwrap_or(record.end) as usize]
            },
        );
        reader.read(fields, faults)
    }

    fn document(&self, _: usize) -> Cow<'_, str> {
        unreachable!("a source that reads documents has its records split one by one")
    }
}
