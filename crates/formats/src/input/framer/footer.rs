//! The last rows of a CSV file, which may be a total or a note and no data.
//!
//! Rows that may turn out to be the footer are hidden from the scanner until more arrive. So a footer is in no logical
//! time, and is never among the bytes that a state has taken.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::{memchr_iter, memrchr2};

use crate::input::csv::Table;
use crate::input::layout::{Layout, Syntax};
use crate::input::pending::Pending;
use crate::input::scanner::Scan;

const JOINED: &str = "the header comes again, so these are several files, and a footer is only found at the end of one; \
                      name the files one by one";
const TOTALS: [&str; 6] = ["total", "totals", "subtotal", "subtotals", "sum", "sums"];
/// These bound the search back from the end, which is repeated as bytes arrive.
const LONGEST_LINE: usize = 64 << 10;
const MOST_NOTES: usize = 10;

/// Where the footer starts in the bytes that have arrived, if it could be there. `rows` is the value of `--footer`.
pub fn start(rows: Option<usize>, file: &Pending, layout: &Layout) -> Option<usize> {
    let Syntax::Csv(table) = &layout.syntax else { return None };
    match rows {
        None => undeclared(file, table, layout),
        Some(0) => None,
        Some(rows) => last_rows(rows, file, table, layout),
    }
}

/// The message for a total that [`start`] found without `--footer`. `footer` is the rest of the file.
pub fn refusal(footer: &[u8], layout: &Layout) -> String {
    let rows = footer.split(|byte| b"\r\n".contains(byte)).filter(|line| !layout.is_blank(line)).count();
    let last = if rows == 1 { "row".to_owned() } else { format!("{rows} rows") };
    format!(
        "this row looks like a total; pass --footer {rows} to drop the last {last} of each file, or --footer 0 if all \
         rows are data"
    )
}

/// Refuses files that were joined end to end, if they have footers. `above` ends where the header comes again.
pub fn check_joined(rows: Option<usize>, above: &[u8], layout: &Layout) -> Result<(), &'static str> {
    let has_total = || layout.table().and_then(|table| total_at_end(above, table, layout)).is_some();
    if rows.map_or_else(has_total, |rows| rows > 0) { Err(JOINED) } else { Ok(()) }
}

/// A total needs rows above it. One that a state has taken is data.
fn undeclared(file: &Pending, table: &Table, layout: &Layout) -> Option<usize> {
    let first = file.boundaries.start().0;
    let start = first + total_at_end(&file.bytes[first..], table, layout)?;
    let has_rows_above = file.taken > 0 || !file.bytes[first..start].trim_ascii().is_empty();
    (has_rows_above && file.offset(start) >= file.taken && !file.is_cut_short).then_some(start)
}

/// Where a total starts that has nothing below it but notes, which are lines of one cell.
fn total_at_end(mut bytes: &[u8], table: &Table, layout: &Layout) -> Option<usize> {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || [table.delimiter, b'"'].contains(byte);
    for _ in 0..=MOST_NOTES {
        let last = bytes.iter().rposition(|byte| !is_filler(byte))?;
        let searched = last.saturating_sub(LONGEST_LINE);
        let start = memrchr2(b'\n', b'\r', &bytes[searched..last]).map(|at| searched + at + 1);
        let start = start.or((searched == 0).then_some(0))?;
        let line = bytes[start..].split(|byte| b"\r\n".contains(byte)).next()?;
        // A lone quote ends a cell that began on an earlier line.
        if memchr_iter(b'"', line).count() % 2 == 1 && table.has_quotes {
            return None;
        }
        if is_total(line, table, layout) == Some(true) {
            return Some(start);
        }
        let has_second_cell = bytes[start..last].contains(&table.delimiter) && !is_one_quoted_cell(&bytes[start..last]);
        if has_second_cell || table.names.len() == 1 {
            return None;
        }
        bytes = &bytes[..start];
    }
    None
}

/// For a line without the quotes and delimiters at its end.
fn is_one_quoted_cell(line: &[u8]) -> bool {
    line.strip_prefix(b"\"").is_some_and(|rest| !rest.contains(&b'"'))
}

fn last_rows(rows: usize, file: &Pending, table: &Table, layout: &Layout) -> Option<usize> {
    let (mut boundaries, mut last) = (file.boundaries.clone(), VecDeque::new());
    loop {
        match boundaries.next(&file.bytes, file.is_all) {
            Scan::Record { range, .. } if layout.is_blank(&file.bytes[range.clone()]) => {}
            Scan::Record { range, .. } => last.push_back(range),
            Scan::Exhausted => break,
            // The scanner must get there too, to report it.
            Scan::Broken { .. } => return None,
        }
        last.drain(..last.len().saturating_sub(rows));
    }
    // The flag is for both sides of a join, and the side that has no footer must lose no row.
    let is_data = |range: &Range<usize>| is_total(&file.bytes[range.clone()], table, layout) == Some(false);
    if file.is_all && layout.columns.shares_rules && last.iter().all(is_data) {
        return None;
    }
    Some(last.front().map_or(boundaries.start().0, |range| range.start))
}

/// Whether a row's label ends in one of the words for a total. A record that is no row gives `None`.
fn is_total(record: &[u8], table: &Table, layout: &Layout) -> Option<bool> {
    layout.with_fields(record, |_, fields| {
        let mut cells = fields.iter().map(|field| table.unquote(field.trim()));
        // Numbers and dates may come before the label.
        let label = cells.find(|cell| ends_in_total(cell) || cell.starts_with(char::is_alphabetic));
        label.is_some_and(|label| ends_in_total(&label))
    })
}

fn ends_in_total(label: &str) -> bool {
    let last_word = label.split(|c: char| !c.is_alphanumeric() && c != '_').rfind(|word| !word.is_empty());
    last_word.is_some_and(|word| TOTALS.iter().any(|total| total.eq_ignore_ascii_case(word)))
}
