//! The header again, further down, as in files that were joined end to end.

use super::columns::Columns;
use super::csv::Table;
use super::decoding::BYTE_ORDER_MARK;
use super::value::Fields;
use recant_plan::names::folded;

const REORDERED: &str = "this is the header again, with its columns in another order; name the files one by one";
const LONE_WORD: &str = "this is the name of the file's one column, and may be a value or the header again; pass --footer 0 \
                         if every row is data, or name the files one by one";

pub struct Repeats {
    /// Whether the header could pass for a row, as in a file of one column of text. The first row shows that.
    is_like_a_row: Option<bool>,
    /// Whether the user has said that every row is data.
    has_only_data: bool,
    /// The header's cells, without their case and outer spaces, in their order and sorted.
    names: Vec<String>,
    sorted: Vec<String>,
    /// Whether a name starts with this byte, and whether one ends with it. That rules out nearly every row.
    starts: [bool; 256],
    ends: [bool; 256],
    /// The bytes that may stand around the names.
    fillers: [bool; 256],
}

impl Repeats {
    pub fn new(table: &Table, columns: &Columns, footer: Option<usize>) -> Self {
        let [mut starts, mut ends, mut fillers] = [[false; 256]; 3];
        [table.delimiter, b'"', b' '].into_iter().for_each(|byte| fillers[usize::from(byte)] = true);
        for name in table.headings.iter().flat_map(|name| [name.clone(), name.to_lowercase(), name.to_uppercase()]) {
            let bytes = || name.bytes().map(usize::from).filter(|&byte| !fillers[byte]);
            bytes().take(1).for_each(|first| starts[first] = true);
            bytes().rev().take(1).for_each(|last| ends[last] = true);
        }
        starts[usize::from(BYTE_ORDER_MARK[0])] = true;
        let names: Vec<String> = table.headings.iter().map(|name| folded(name).collect()).collect();
        let mut sorted = names.clone();
        sorted.sort();
        let is_like_a_row = (names.len() > 1 || columns.is_numeric.contains(&true)).then_some(false);
        Self { is_like_a_row, has_only_data: footer == Some(0), names, sorted, starts, ends, fillers }
    }

    /// Whether its ends show that this is neither the header nor a blank line.
    #[inline(always)]
    pub fn is_surely_row(&self, record: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (record.first(), record.last()) else { return false };
        let rules_out = |byte: u8, names: &[bool; 256]| {
            !(self.fillers[usize::from(byte)] | names[usize::from(byte)] | (byte == b'\t'))
        };
        self.is_like_a_row.is_some() && (rules_out(last, &self.ends) || rules_out(first, &self.starts))
    }

    #[inline]
    pub fn is_header(&mut self, record: &[u8], table: &Table) -> Result<bool, &'static str> {
        self.is_like_a_row.get_or_insert_with(|| !record.first().is_some_and(u8::is_ascii_digit));
        let bytes = || record.iter().map(|&byte| usize::from(byte)).filter(|&byte| !self.fillers[byte]);
        let could_be = bytes().next_back().is_some_and(|last| self.ends[last])
            && bytes().next().is_some_and(|first| self.starts[first]);
        let unmarked = record.strip_prefix(BYTE_ORDER_MARK);
        if !could_be || !self.has_names(unmarked.unwrap_or(record), table)? {
            return Ok(false);
        }
        match (unmarked, self.is_like_a_row) {
            (None, Some(true)) if self.has_only_data => Ok(false),
            (None, Some(true)) => Err(LONE_WORD),
            _ => Ok(true),
        }
    }

    fn has_names(&self, record: &[u8], table: &Table) -> Result<bool, &'static str> {
        let first = record.split(|&byte| byte == table.delimiter).next().unwrap_or_default().trim_ascii();
        let first = first.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(first).trim_ascii();
        let is_simple = first.is_ascii() && !first.contains(&b'"');
        if is_simple && !self.names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(first)) {
            return Ok(false);
        }
        let mut fields = Fields::new();
        if str::from_utf8(record).ok().is_none_or(|record| table.split(record, &mut fields).is_err()) {
            return Ok(false);
        }
        // A lone word in another case is more likely a value than the header.
        if let [only] = fields[..] {
            return Ok(table.unquote(only).trim() == table.headings[0]);
        }
        let is_name = |cell: &String| self.sorted.binary_search(cell).is_ok();
        let cells = fields.iter().map(|field| Some(folded(&table.unquote(field)).collect()).filter(is_name));
        let Some(mut cells) = cells.collect::<Option<Vec<String>>>() else { return Ok(false) };
        if cells == self.names {
            return Ok(true);
        }
        cells.sort();
        if cells == self.sorted { Err(REORDERED) } else { Ok(false) }
    }
}
