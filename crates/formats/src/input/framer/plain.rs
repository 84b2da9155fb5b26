//! The quick way through CSV lines that no check needs to look into.

use std::sync::Arc;

use memchr::memchr2;
use recant_plan::Result;

use super::Framer;
use crate::input::layout::Layout;
use crate::input::pending::{Boundaries, Pending};
use crate::input::scanner::MOST_RECORD_BYTES;
use crate::input::search;

/// A record that is longer than this so far is not searched again each time that more of it arrives.
const LONGEST_START: usize = 4096;

/// The line breaks in a stretch of bytes where each ends a record.
pub struct Lines {
    /// Where the stretch starts. The `ends` count from there.
    start: usize,
    ends: Vec<u32>,
    next: usize,
}

impl Lines {
    /// From the record that the file is at, up to `end`.
    pub fn of(file: &Pending, end: usize, layout: &Layout) -> Option<Self> {
        let Boundaries::Lines(scanner) = &file.boundaries else { return None };
        let (start, _) = scanner.start();
        let bytes = file.bytes.get(start..end).filter(|bytes| bytes.len() <= MOST_RECORD_BYTES)?;
        let is_wanted =
            layout.table().is_some() && layout.columns.epoch.is_none() && scanner.scanned() <= LONGEST_START;
        (is_wanted && memchr2(b'"', b'\r', bytes).is_none()).then(|| Self {
            start,
            ends: search::positions(bytes, b'\n'),
            next: 0,
        })
    }
}

impl Framer {
    /// Gathers rows up to the next line that needs a closer look. Says whether a signal has ended the input.
    #[inline]
    pub(super) fn frame_plain(&mut self, lines: &mut Lines, file: &mut Pending, layout: &Arc<Layout>) -> Result<bool> {
        while self.survey.is_settled() && self.doubts.are_settled() && file.taken <= file.scanned() {
            let (Some(repeats), Boundaries::Lines(scanner)) = (&self.repeats, &mut file.boundaries) else { break };
            let (mut start, first_line) = scanner.start();
            lines.next +=
                lines.ends[lines.next..].iter().take_while(|&&end| lines.start + (end as usize) < start).count();
            let mut rows = 0;
            for end in lines.ends[lines.next..].iter().take(self.epochs.room()).map(|&end| lines.start + end as usize) {
                if !repeats.is_surely_row(&file.bytes[start..end]) {
                    break;
                }
                self.outbox.gather(&file.bytes, start..end, first_line + rows as u64, layout)?;
                (start, rows) = (end + 1, rows + 1);
            }
            if rows == 0 {
                break;
            }
            scanner.skip_to(start, first_line + rows as u64);
            (lines.next, file.taken) = (lines.next + rows, file.scanned());
            let ended = self.epochs.after_rows(rows);
            if ended.is_some() && self.cut(ended, file, layout)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
