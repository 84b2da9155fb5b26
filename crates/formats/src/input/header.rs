//! The header of a CSV file: the first line that has the job's columns and is as wide as the row after it.

use std::cmp::Reverse;
use std::mem;

use foldhash::{HashMap, HashSet};

use super::csv::{self, Table};
use super::document;
use super::numbers;
use super::scanner::{Scan, Scanner, UNCLOSED_QUOTE};
use super::value::{Fields, listed, quoted};
use recant_plan::names::Names;

const LINES_SEARCHED: usize = 20;

pub struct Header {
    pub table: Table,
    /// Stands just after the header.
    pub scanner: Scanner,
    pub line: u64,
    /// The number of lines above it that are not blank.
    pub titles: usize,
}

impl Header {
    pub fn is_followed_by_row(&self, bytes: &[u8]) -> bool {
        matches!(next_row(self.scanner.clone(), self.table.delimiter, bytes, false), Ok(Some(_)))
    }
}

/// The line at fault, and the message.
type Refusal = (u64, String);

pub enum Search {
    Settled(Result<Header, Refusal>),
    /// More bytes are needed. If a line has all the columns, it is the header unless a better one follows.
    Unsettled(Option<Header>),
    Empty,
}

pub struct Rule<'a> {
    pub columns: &'a [String],
    /// The first one wins ties, and so is the delimiter of a file with one column.
    pub delimiters: &'a [u8],
    pub has_quotes: bool,
    /// Whether the file may lack some of the columns.
    pub may_lack: bool,
}

/// One line, split by one delimiter.
struct Candidate {
    delimiter: u8,
    names: Vec<String>,
    text: Vec<u8>,
    line: u64,
    titles: usize,
    after: Scanner,
}

/// Why a search could not go on.
enum Stop {
    NeedMore,
    UnclosedQuote { line: u64 },
}

impl Rule<'_> {
    pub fn search(&self, bytes: &[u8], is_all: bool) -> Search {
        let mut closest = None;
        match (self.first_fit(bytes, is_all, &mut closest), closest) {
            // With no exact fit, the closest line either heads a ragged row or shows which column is missing.
            (Ok(Some(candidate)), _) | (Ok(None), Some(candidate)) => Search::Settled(self.header(candidate)),
            (Ok(None), None) => Search::Empty,
            (Err(Stop::NeedMore), closest) => {
                Search::Unsettled(closest.and_then(|candidate| self.header(candidate).ok()))
            }
            // The rows between this header and the quote may hold an earlier fault.
            (Err(_), Some(candidate)) if !self.columns.is_empty() && self.could_head(&candidate) => {
                Search::Settled(self.header(candidate))
            }
            (Err(Stop::UnclosedQuote { line }), _) => Search::Settled(Err((line, UNCLOSED_QUOTE.into()))),
        }
    }

    fn first_fit(
        &self,
        bytes: &[u8],
        is_all: bool,
        closest: &mut Option<Candidate>,
    ) -> Result<Option<Candidate>, Stop> {
        let (mut lines, mut titles, mut has_lone_name) = (Scanner::lines(), 0, false);
        while titles < LINES_SEARCHED {
            let start = lines.clone();
            let Some((text, _)) = next_record(&mut lines, bytes, is_all)? else { break };
            if self.delimiters.iter().any(|&delimiter| csv::is_blank(text, delimiter)) {
                continue;
            }
            let candidates = self.candidates(&start, titles, bytes, is_all)?;
            // A quoted cell may have held line breaks.
            lines = candidates.first().map_or(lines, |widest| widest.after.unquoted());
            for candidate in candidates {
                let fits = self.could_head(&candidate) && self.fits_next_row(&candidate, bytes, is_all)?;
                // With no column named, two lines of title look like a table of one column, until a wider one follows.
                if fits && self.columns.is_empty() && candidate.names.len() == 1 {
                    if !mem::replace(&mut has_lone_name, true) {
                        *closest = Some(candidate);
                    }
                } else if fits && self.is_row_below(&candidate, closest.as_ref()) {
                    return Ok(None);
                } else if fits && (!has_lone_name || are_words(&candidate.names)) {
                    return Ok(Some(candidate));
                } else if closest.as_ref().is_none_or(|best| self.closeness(&candidate) > self.closeness(best)) {
                    *closest = Some(candidate);
                }
            }
            titles += 1;
        }
        Ok(None)
    }

    /// The ways to split the record at `start`, widest first.
    fn candidates(&self, start: &Scanner, titles: usize, bytes: &[u8], is_all: bool) -> Result<Vec<Candidate>, Stop> {
        let (mut candidates, mut unclosed) = (Vec::new(), None);
        for &delimiter in self.delimiters {
            let mut after = if self.has_quotes { start.csv(delimiter) } else { start.clone() };
            match after.next(bytes, is_all) {
                Scan::Record { range, line } => {
                    let names = self.cells(&bytes[range.clone()], delimiter).unwrap_or_default();
                    candidates.push(Candidate { delimiter, names, text: bytes[range].to_vec(), line, titles, after });
                }
                Scan::Exhausted => return Err(Stop::NeedMore),
                Scan::Broken { line, .. } => unclosed = Some(line),
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.names.len()));
        // A delimiter that the line lacks says nothing about it.
        match (candidates.iter().filter(|candidate| candidate.names.len() > 1).count(), unclosed) {
            (0, Some(line)) => return Err(Stop::UnclosedQuote { line }),
            (rivals, _) => candidates.truncate(rivals.max(1)),
        }
        Ok(candidates)
    }

    /// With no column named, a line with a number is a ragged row of the words above it, and no header under a title.
    fn is_row_below(&self, candidate: &Candidate, above: Option<&Candidate>) -> bool {
        let is_header = |above: &Candidate| {
            above.line < candidate.line
                && above.delimiter == candidate.delimiter
                && above.names.len() > 1
                && are_words(&above.names)
        };
        self.columns.is_empty()
            && above.is_some_and(is_header)
            && candidate.names.iter().any(|cell| numbers::parse(cell, b'.').is_some())
    }

    fn columns_found(&self, candidate: &Candidate) -> usize {
        let names = Names::new(unique(&candidate.names));
        self.columns.iter().filter(|column| names.contains(column)).count()
    }

    /// Among lines with none of the columns, one that looks like a table is the better one to show.
    fn closeness(&self, candidate: &Candidate) -> (usize, bool) {
        let found = self.columns_found(candidate);
        (found, found == 0 && !self.columns.is_empty() && candidate.names.iter().skip(1).any(|name| !name.is_empty()))
    }

    fn could_head(&self, candidate: &Candidate) -> bool {
        // A spreadsheet pads its title to the table's width, and with no column named nothing else rules it out.
        let is_padded_title = candidate.names.len() > 1 && candidate.names[1..].iter().all(String::is_empty);
        if self.columns.is_empty() { !is_padded_title } else { self.columns_found(candidate) == self.columns.len() }
    }

    fn fits_next_row(&self, candidate: &Candidate, bytes: &[u8], is_all: bool) -> Result<bool, Stop> {
        let Some(row) = next_row(candidate.after.clone(), candidate.delimiter, bytes, is_all)? else {
            // A last line heads an empty table only if no earlier line has as good a claim.
            return Ok(false);
        };
        if self.columns.is_empty()
            && self.cells(row, candidate.delimiter).is_some_and(|row| groups(&candidate.names, &row))
        {
            return Ok(false);
        }
        // Empty fields at the end of either line stand for no column.
        let fits = |cells: Vec<String>| {
            let (names, shared) = (&candidate.names, cells.len().min(candidate.names.len()));
            cells[shared..].iter().chain(&names[shared..]).all(String::is_empty)
        };
        Ok(match candidate.names.len() {
            1 => {
                let splits = self.delimiters.iter().filter_map(|&delimiter| self.cells(row, delimiter));
                splits.max_by_key(Vec::len).is_some_and(fits)
            }
            _ => self.cells(row, candidate.delimiter).is_some_and(fits),
        })
    }

    fn header(&self, candidate: Candidate) -> Result<Header, Refusal> {
        let Candidate { delimiter, names, text, line, titles, after } = candidate;
        if names.is_empty() {
            return Err((line, "the header has a bad quote; quote whole names, and double each quote inside".into()));
        }
        let (names, headings) = (unique(&names), names);
        let positions = positions(self.columns, &names, |_| self.may_lack).map_err(|message| (line, message))?;
        let is_spaced = names.len() > 1 && text.split(|&byte| byte == delimiter).skip(1).all(|n| n.starts_with(b" "));
        let (keys, has_quotes) = (document::keys(&names), self.has_quotes);
        let table = Table {
            delimiter,
            has_quotes,
            headings,
            names,
            keys,
            positions,
            is_spaced,
            samples: Vec::new(),
            is_sampled_whole: false,
        };
        Ok(Header { table, scanner: after, line, titles })
    }

    fn cells(&self, record: &[u8], delimiter: u8) -> Option<Vec<String>> {
        let record = String::from_utf8_lossy(record);
        let mut fields = Fields::new();
        csv::split(&record, delimiter, self.has_quotes, &mut fields).ok()?;
        let cells = fields.iter().map(|&field| if self.has_quotes { csv::unquote(field) } else { field.into() });
        Some(cells.map(|cell| cell.trim().to_owned()).collect())
    }
}

/// A heading that repeats gets `_2`, `_3` and so on, past any that the header has itself.
fn unique(headings: &[String]) -> Vec<String> {
    let in_header: HashSet<&str> = headings.iter().map(String::as_str).collect();
    let mut uses = HashMap::<&str, usize>::default();
    let names = headings.iter().map(|heading| {
        let count = uses.entry(heading).or_default();
        loop {
            *count += 1;
            match format!("{heading}_{count}") {
                _ if *count == 1 => return heading.clone(),
                numbered if !in_header.contains(numbered.as_str()) => return numbered,
                _ => {}
            }
        }
    });
    names.collect()
}

/// Whether `names` are those of groups of columns: merged cells, above a row that is all words.
fn groups(names: &[String], row: &[String]) -> bool {
    2 * names.iter().filter(|name| name.is_empty()).count() >= names.len().max(3) && are_words(row)
}

fn are_words(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.starts_with(char::is_alphabetic))
}

/// A column that `is_constant` need not be there, and is given any position.
pub fn positions(
    columns: &[String],
    names: &[String],
    is_constant: impl Fn(usize) -> bool,
) -> Result<Vec<usize>, String> {
    let index = Names::new(names);
    let position = |(at, column): (usize, &String)| match index.positions(column) {
        [] if is_constant(at) => Ok(0),
        matches => position(column, matches.to_vec(), names),
    };
    columns.iter().enumerate().map(position).collect()
}

/// A name spelled exactly as `column` beats those that differ in case.
fn position(column: &str, mut matches: Vec<usize>, names: &[String]) -> Result<usize, String> {
    if matches.iter().any(|&index| names[index] == column.trim()) {
        matches.retain(|&index| names[index] == column.trim());
    }
    let column = quoted(column);
    match matches[..] {
        [index] => Ok(index),
        [a, b, ..] => {
            Err(format!("column {column} could be field {} or {} of the header; match its case", a + 1, b + 1))
        }
        [] => {
            let is_garbled = names.iter().any(|name| name.contains(['\0', '\u{fffd}']));
            let mend = match names.len() {
                _ if is_garbled => "the header is not UTF-8 text, so pass --encoding, or unpack the file",
                1 => "check the name, or pass --delimiter",
                _ => "check the name",
            };
            Err(format!("no column {column} among {}; {mend}", listed(names)))
        }
    }
}

/// The next record and its line, or `None` if there is no sound one.
fn next_record<'a>(scanner: &mut Scanner, bytes: &'a [u8], is_all: bool) -> Result<Option<(&'a [u8], u64)>, Stop> {
    match scanner.next(bytes, is_all) {
        Scan::Record { range, line } => Ok(Some((&bytes[range], line))),
        Scan::Exhausted if !is_all => Err(Stop::NeedMore),
        Scan::Exhausted | Scan::Broken { .. } => Ok(None),
    }
}

/// The next record that is not blank.
fn next_row(mut scanner: Scanner, delimiter: u8, bytes: &[u8], is_all: bool) -> Result<Option<&[u8]>, Stop> {
    while let Some((record, _)) = next_record(&mut scanner, bytes, is_all)? {
        if !csv::is_blank(record, delimiter) {
            return Ok(Some(record));
        }
    }
    Ok(None)
}
