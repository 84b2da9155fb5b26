//! Where records end. A scan resumes where it ran out of bytes, so a long record costs no more than short ones.

use std::ops::Range;

use memchr::{memchr2, memchr3};

pub const MOST_RECORD_BYTES: usize = 64 << 20;
pub const ROW_TOO_LONG: &str = "a row is longer than 64 MiB; leave out its largest column";
pub const UNCLOSED_QUOTE: &str = "a quote opens here and is never properly closed; close it, and double each quote inside, or pass \
    --quote none";
/// How far past a closing quote the end of its field is looked for.
const MOST_PADDING: usize = 256;

pub enum Scan {
    /// A record without its line break (LF, CRLF or CR), and the line on which it starts.
    Record { range: Range<usize>, line: u64 },
    /// No whole record is left.
    Exhausted,
    /// No boundary after this line can be trusted.
    Broken { line: u64, why: &'static str },
}

#[derive(Clone)]
pub struct Scanner {
    /// The delimiter after which a quote opens a field. Without one, quotes mean nothing.
    delimiter: Option<u8>,
    /// The start of the current record, and its line.
    start: usize,
    start_line: u64,
    /// The first byte not yet looked at, and its line.
    position: usize,
    line: u64,
    open_quote_line: Option<u64>,
    /// A CR ends a record at once, since the LF that may follow could be slow to come.
    follows_cr: bool,
}

impl Scanner {
    /// A scanner of lines from the start of a file.
    pub fn lines() -> Self {
        Self {
            delimiter: None,
            start: 0,
            start_line: 1,
            position: 0,
            line: 1,
            open_quote_line: None,
            follows_cr: false,
        }
    }

    /// As [`Self::lines`], where the first line has this number.
    pub fn lines_from(line: u64) -> Self {
        Self { line, start_line: line, ..Self::lines() }
    }

    /// A scanner of CSV records from where this one stands, which must be between records.
    pub fn csv(&self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self.clone() }
    }

    /// The reverse of [`Self::csv`].
    pub fn unquoted(&self) -> Self {
        Self { delimiter: None, ..self.clone() }
    }

    #[inline]
    pub fn start(&self) -> (usize, u64) {
        (self.start, self.start_line)
    }

    /// How much of the record that is not yet whole has been looked at.
    pub fn scanned(&self) -> usize {
        self.position - self.start
    }

    /// Goes on at the `start` of a later record, which is on this `line`.
    pub fn skip_to(&mut self, start: usize, line: u64) {
        *self = Self { delimiter: self.delimiter, start, position: start, ..Self::lines_from(line) };
    }

    /// The bytes before the start have been dropped.
    pub fn rebase(&mut self) {
        self.position -= self.start;
        self.start = 0;
    }

    /// The next record. Between calls, `bytes` may grow, or have its end hidden; `is_all` says that it is whole.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8], is_all: bool) -> Scan {
        if self.follows_cr && self.position < bytes.len() {
            self.follows_cr = false;
            self.position += usize::from(bytes[self.position] == b'\n');
            self.start = self.position;
        }
        loop {
            let Some(rest) = bytes.get(self.position..) else { return Scan::Exhausted };
            let found = match self.delimiter {
                Some(_) => memchr3(b'\n', b'\r', b'"', rest),
                None => memchr2(b'\n', b'\r', rest),
            };
            let Some(at) = found.map(|offset| self.position + offset) else { return self.run_out(bytes, is_all) };
            self.position = at + 1;
            match (bytes[at], self.open_quote_line) {
                (b'"', None) => self.open_quote_line = self.starts_field(bytes, at).then_some(self.line),
                (b'"', Some(line)) => match bytes.get(at + 1) {
                    Some(b'"') => self.position += 1,
                    Some(_) if line == self.line => self.open_quote_line = None,
                    _ => match self.ends_field(&bytes[at + 1..]) {
                        None if !is_all => {
                            self.position = at;
                            return Scan::Exhausted;
                        }
                        // This is more likely a quote of a later row, and the rows between would be lost.
                        Some(false) => return Scan::Broken { line, why: UNCLOSED_QUOTE },
                        _ => self.open_quote_line = None,
                    },
                },
                (byte, Some(_)) => self.line += u64::from(byte == b'\r' || bytes[at - 1] != b'\r'),
                (byte, None) => {
                    self.follows_cr = byte == b'\r';
                    self.line += 1;
                    return self.end_record(at);
                }
            }
        }
    }

    fn run_out(&mut self, bytes: &[u8], is_all: bool) -> Scan {
        self.position = bytes.len();
        match self.open_quote_line {
            Some(line) if is_all => Scan::Broken { line, why: UNCLOSED_QUOTE },
            None if is_all && self.start < bytes.len() => self.end_record(bytes.len()),
            _ => Scan::Exhausted,
        }
    }

    #[inline]
    fn end_record(&mut self, end: usize) -> Scan {
        let record = Scan::Record { range: self.start..end, line: self.start_line };
        (self.start, self.start_line) = (self.position, self.line);
        record
    }

    fn starts_field(&self, bytes: &[u8], at: usize) -> bool {
        let is_delimiter = |byte: u8| Some(byte) == self.delimiter;
        bytes[self.start..at].iter().copied().rfind(|&byte| byte != b' ' || is_delimiter(byte)).is_none_or(is_delimiter)
    }

    /// Whether `rest` has only spaces before a delimiter or a line break, if it is long enough to tell.
    fn ends_field(&self, rest: &[u8]) -> Option<bool> {
        let is_end = |byte: u8| Some(byte) == self.delimiter || matches!(byte, b'\n' | b'\r');
        let mut bytes = rest.iter().copied().enumerate();
        bytes.find(|&(index, byte)| byte != b' ' || is_end(byte) || index == MOST_PADDING).map(|(_, byte)| is_end(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_resumes_at_any_byte() {
        let text = b"a,\"x\"\"\r\ny\"  \r\n\"\"\rb\"c\nd";
        let (mut scanner, mut records) = (Scanner::lines().csv(b','), Vec::new());
        for end in 0..=text.len() {
            while let Scan::Record { range, line } = scanner.next(&text[..end], end == text.len()) {
                records.push((line, str::from_utf8(&text[range]).unwrap()));
            }
        }
        assert_eq!(records, [(1, "a,\"x\"\"\r\ny\"  "), (3, "\"\""), (4, "b\"c"), (5, "d")]);
    }
}
