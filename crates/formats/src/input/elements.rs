//! Where the rows of a JSON array end. Values that stand outside any array are rows too, however they are indented.

use super::decoding::BYTE_ORDER_MARK;
use super::json::{MOST_LEVELS, TOO_DEEP};
use super::scanner::Scan;

const UNCLOSED_STRING: &str = "a string opens here and is not closed on its line; close it, and write \\n for a break";
const UNCLOSED_ROW: &str = "the file ends inside the value that starts here; close its brackets, or get a whole copy";
const UNCLOSED_ARRAY: &str = "the file ends before its array does; add the closing ], or get a whole copy";
const STRAY_MARK: &str = "a comma or a bracket is missing or out of place; write one JSON array, as [{...}, {...}]";

/// Like [`Scanner`](super::scanner::Scanner), it resumes where it ran out of bytes.
#[derive(Clone)]
pub struct Elements {
    /// The start of the current row, and its line. Between rows, they keep up with `position`.
    start: usize,
    start_line: u64,
    position: usize,
    line: u64,
    follows_cr: bool,
    place: Place,
    row: Option<Row>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    BeforeElement,
    AfterElement,
}

#[derive(Clone, Copy, Default)]
struct Row {
    depth: usize,
    is_in_string: bool,
}

impl Elements {
    pub fn new() -> Self {
        Self { start: 0, start_line: 1, position: 0, line: 1, follows_cr: false, place: Place::Outside, row: None }
    }

    pub fn start(&self) -> (usize, u64) {
        (self.start, self.start_line)
    }

    /// The bytes before the start have been dropped.
    pub fn rebase(&mut self) {
        self.position -= self.start;
        self.start = 0;
    }

    pub fn next(&mut self, bytes: &[u8], is_all: bool) -> Scan {
        while self.row.is_none() {
            let Some(&byte) = bytes.get(self.position) else {
                return if is_all && self.place != Place::Outside {
                    self.broken(UNCLOSED_ARRAY)
                } else {
                    Scan::Exhausted
                };
            };
            match (byte, self.place) {
                (b' ' | b'\t' | b'\r' | b'\n', _) => {}
                // Files that were joined end to end may each have had a byte-order mark.
                (_, Place::Outside) if bytes[self.position..].starts_with(BYTE_ORDER_MARK) => {
                    self.position += BYTE_ORDER_MARK.len() - 1;
                }
                (_, Place::Outside) if !is_all && BYTE_ORDER_MARK.starts_with(&bytes[self.position..]) => {
                    return Scan::Exhausted;
                }
                (b'[', Place::Outside) | (b',', Place::AfterElement) => self.place = Place::BeforeElement,
                (b']', Place::BeforeElement | Place::AfterElement) => self.place = Place::Outside,
                (b',' | b']' | b'}', _) | (_, Place::AfterElement) => return self.broken(STRAY_MARK),
                _ => {
                    self.row = Some(Row::default());
                    break;
                }
            }
            self.step(byte);
            (self.start, self.start_line) = (self.position, self.line);
        }
        self.rest_of_row(bytes, is_all)
    }

    fn rest_of_row(&mut self, bytes: &[u8], is_all: bool) -> Scan {
        let mut row = self.row.unwrap_or_default();
        while let Some(&byte) = bytes.get(self.position) {
            match (byte, row.is_in_string) {
                (b'\\', true) if self.position + 1 == bytes.len() => break,
                (b'\\', true) => self.position += 1,
                (b'\r' | b'\n', true) => return self.broken(UNCLOSED_STRING),
                (b'"', _) => row.is_in_string = !row.is_in_string,
                (_, true) => {}
                (b' ' | b'\t' | b'\r' | b'\n' | b',' | b']' | b'}', _) if row.depth == 0 => return self.end_row(),
                (b'[' | b'{', _) if row.depth == MOST_LEVELS => return self.broken(TOO_DEEP),
                (b'[' | b'{', _) => row.depth += 1,
                (b']' | b'}', _) => row.depth -= 1,
                _ => {}
            }
            self.step(byte);
            if row.depth == 0 && !row.is_in_string && matches!(byte, b']' | b'}' | b'"') {
                return self.end_row();
            }
        }
        self.row = Some(row);
        match row {
            _ if !is_all => Scan::Exhausted,
            Row { depth: 0, is_in_string: false } => self.end_row(),
            _ => Scan::Broken { line: self.start_line, why: UNCLOSED_ROW },
        }
    }

    #[inline]
    fn step(&mut self, byte: u8) {
        self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.follows_cr));
        self.follows_cr = byte == b'\r';
        self.position += 1;
    }

    fn end_row(&mut self) -> Scan {
        let record = Scan::Record { range: self.start..self.position, line: self.start_line };
        (self.start, self.start_line, self.row) = (self.position, self.line, None);
        if self.place == Place::BeforeElement {
            self.place = Place::AfterElement;
        }
        record
    }

    fn broken(&self, why: &'static str) -> Scan {
        Scan::Broken { line: self.line, why }
    }
}
