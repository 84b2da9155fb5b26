//! The part of a file that has arrived and has not been passed on.

use std::fmt::Display;
use std::io::{self, Read};

use super::elements::Elements;
use super::file::{CHUNK_BYTES, Chunk, InputFile};
use super::scanner::{Scan, Scanner};
use recant_plan::Error;

/// Offsets of 64 bits count from the start of the file, and others from the start of `bytes`.
pub struct Pending {
    pub source: InputFile,
    /// That of a [plain](InputFile::is_plain) file. Any other comes in chunks from another thread.
    pub reader: Option<Box<dyn Read>>,
    pub bytes: Vec<u8>,
    /// Whether `bytes` will grow no more.
    pub is_all: bool,
    /// Whether that is because of a signal, or only for now, so that the last record may be only a part of one.
    pub is_cut_short: bool,
    pub boundaries: Boundaries,
    /// Where the last row that was taken ends, in this run or an earlier one.
    pub taken: u64,
    /// The rows passed over because they were taken before, until that has been reported.
    pub skipped: u64,
    /// Typed columns that have arrived.
    pub typed: Option<Chunk>,
    /// What follows the last line break of a file that is still being written.
    pub half_line: Vec<u8>,
    discarded: u64,
}

#[derive(Clone)]
pub enum Boundaries {
    Lines(Scanner),
    Json(Elements),
}

impl Boundaries {
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8], is_all: bool) -> Scan {
        match self {
            Self::Lines(scanner) => scanner.next(bytes, is_all),
            Self::Json(elements) => elements.next(bytes, is_all),
        }
    }

    /// The offset and the line of the record that is not yet whole.
    #[inline]
    pub fn start(&self) -> (usize, u64) {
        match self {
            Self::Lines(scanner) => scanner.start(),
            Self::Json(elements) => elements.start(),
        }
    }
}

impl Pending {
    pub fn new(source: InputFile, reader: Option<Box<dyn Read>>, taken: u64) -> Self {
        Self {
            source,
            reader,
            bytes: Vec::new(),
            is_all: false,
            is_cut_short: false,
            boundaries: Boundaries::Lines(Scanner::lines()),
            taken,
            skipped: 0,
            typed: None,
            half_line: Vec::new(),
            discarded: 0,
        }
    }

    /// Adds the next chunk of its own reader, if it has one, and says whether that had any bytes.
    pub fn read_chunk(&mut self) -> Option<io::Result<bool>> {
        let (reader, start) = (self.reader.as_mut()?, self.bytes.len());
        self.bytes.resize(start + CHUNK_BYTES, 0);
        let length = reader.read(&mut self.bytes[start..]);
        self.bytes.truncate(start + length.as_ref().unwrap_or(&0));
        match length {
            // A file that is followed has no more for now.
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                self.is_cut_short = true;
                if self.scanned() == 0 {
                    // The search for its header must see only whole lines.
                    self.half_line = self.bytes.split_off(memchr::memrchr(b'\n', &self.bytes).map_or(0, |at| at + 1));
                }
                Some(Ok(false))
            }
            length => Some(length.map(|length| length > 0)),
        }
    }

    /// Lets a file that is followed go on.
    pub fn reopen(&mut self) {
        (self.is_all, self.is_cut_short) = (false, false);
        self.bytes.append(&mut self.half_line);
    }

    #[inline]
    pub fn offset(&self, index: usize) -> u64 {
        self.discarded + index as u64
    }

    #[inline]
    pub fn scanned(&self) -> u64 {
        self.offset(self.boundaries.start().0)
    }

    pub fn arrived(&self) -> u64 {
        self.offset(self.bytes.len())
    }

    pub fn between(&self, start: u64, end: u64) -> &[u8] {
        &self.bytes[(start - self.discarded) as usize..(end - self.discarded) as usize]
    }

    pub fn discard_scanned(&mut self) {
        self.discarded = self.scanned();
        self.bytes.drain(..self.boundaries.start().0);
        match &mut self.boundaries {
            Boundaries::Lines(scanner) => scanner.rebase(),
            Boundaries::Json(elements) => elements.rebase(),
        }
    }

    pub fn failure(&self, line: u64, message: impl Display) -> Error {
        Error::Run(format!("{}:{line}: {message}", self.source.name))
    }
}
