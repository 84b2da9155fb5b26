//! A block of CSV with no stray quote and no ragged row, whose delimiters are all found at once.

use std::borrow::Cow;

use memchr::memchr;
use recant_plan::Array;

use super::cells::{ColumnReader, Faults};
use super::grid::{Grid, Record};
use crate::input::csv::Table;
use crate::input::search;

pub struct DelimitedGrid<'a> {
    table: &'a Table,
    text: &'a str,
    records: &'a [Record],
    /// Each record has one fewer than the table has names.
    delimiters: Vec<u32>,
}

impl<'a> DelimitedGrid<'a> {
    pub fn new(text: &'a str, records: &'a [Record], table: &'a Table) -> Option<Self> {
        let each = table.names.len().saturating_sub(1);
        if each == 0 {
            return None;
        }
        let mut delimiters = search::positions(text.as_bytes(), table.delimiter);
        if table.has_quotes && memchr(b'"', text.as_bytes()).is_some() {
            drop_quoted(&mut delimiters, text.as_bytes(), table.delimiter)?;
        }
        let are_its_own = |(own, record): (&[u32], &Record)| record.start <= own[0] && own[each - 1] < record.end;
        (delimiters.len() == each * records.len() && delimiters.chunks_exact(each).zip(records).all(are_its_own))
            .then_some(Self { table, text, records, delimiters })
    }
}

/// Leaves the `delimiters` that are outside quotes, if every quote is at an end of its field or is doubled.
fn drop_quoted(delimiters: &mut Vec<u32>, text: &[u8], delimiter: u8) -> Option<()> {
    let quotes = search::positions(text, b'"');
    let (pairs, []) = quotes.as_chunks::<2>() else { return None };
    // A doubled quote is the same as a closing quote followed at once by an opening one.
    let is_edge = |at: u32| text.get(at as usize).is_none_or(|&byte| byte == delimiter || b"\"\r\n".contains(&byte));
    pairs.iter().all(|&[open, close]| is_edge(open.wrapping_sub(1)) && is_edge(close + 1)).then_some(())?;
    let mut pairs = pairs.iter().peekable();
    delimiters.retain(|&at| {
        while pairs.next_if(|[_, close]| *close < at).is_some() {}
        pairs.peek().is_none_or(|[open, _]| at < *open)
    });
    Some(())
}

impl Grid for DelimitedGrid<'_> {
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

#[test]
fn it_finds_the_fields_that_splitting_each_record_does() {
    use crate::input::scanner::{Scan, Scanner};

    let mut taken = 0;
    for number in 0..5_usize.pow(8) {
        let text = String::from_iter((0..8).map(|place| ['a', ',', '"', ' ', '\n'][number / 5_usize.pow(place) % 5]));
        let (mut found, mut expected) = (search::positions(text.as_bytes(), b','), Vec::new());
        if drop_quoted(&mut found, text.as_bytes(), b',').is_none() {
            continue;
        }
        let (mut scanner, mut fields) = (Scanner::lines().csv(b','), Default::default());
        while let Scan::Record { range, .. } = scanner.next(text.as_bytes(), true) {
            crate::input::csv::split(&text[range.clone()], b',', true, &mut fields).unwrap();
            let mut end = range.start;
            for field in &fields[..fields.len() - 1] {
                end += field.len() + 1;
                expected.push(end as u32 - 1);
            }
        }
        assert_eq!(found, expected, "{text:?}");
        taken += usize::from(text.contains('"'));
    }
    assert!(taken > 10_000);
}
