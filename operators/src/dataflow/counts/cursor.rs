//! A place among the live rows, which only moves forward.

use super::NetCounts;
use super::cut::range_from;

pub(crate) struct Cursor<'a, R> {
    counts: &'a NetCounts<R>,
    /// The rest of the chunk in which the last search ended. The next mostly ends a few rows on.
    ahead: &'a [(R, isize)],
}

impl<'a, R: Ord> Cursor<'a, R> {
    #[inline]
    pub(super) fn new(counts: &'a NetCounts<R>) -> Self {
        Self { counts, ahead: &[] }
    }

    /// Moves to the first row for which `is_below` does not hold, and shows `visit` the rows from there until it returns
    /// false.
    #[inline]
    pub(crate) fn visit_from(&mut self, is_below: impl Fn(&R) -> bool, mut visit: impl FnMut(&R, isize) -> bool) {
        self.ahead = match self.ahead.last().is_some_and(|last| !is_below(&last.0)) {
            true => &self.ahead[self.ahead.iter().take_while(|entry| is_below(&entry.0)).count()..],
            false => self.seek(is_below),
        };
        let mut rows = self.ahead;
        while let Some((last, _)) = rows.last().filter(|_| rows.iter().all(|(row, count)| visit(row, *count)))
            && self.counts.more.is_some()
        {
            rows = self.seek(|row| row <= last);
        }
    }

    /// The rest of a chunk, from the first row for which `is_below` does not hold.
    #[inline]
    fn seek(&self, is_below: impl Fn(&R) -> bool) -> &'a [(R, isize)] {
        let rest = |chunk: &'a [(R, isize)]| match chunk {
            [(first, _), ..] if !is_below(first) => chunk,
            [.., (last, _)] if is_below(last) => &[],
            _ => &chunk[chunk.partition_point(|entry| is_below(&entry.0))..],
        };
        let tail = &self.counts.tail;
        let more = self.counts.more.as_ref().filter(|_| !tail.first().is_some_and(|first| is_below(&first.0)));
        let in_body = more.and_then(|more| {
            range_from(&more.body, &is_below).map(|(_, chunk)| rest(chunk)).find(|rows| !rows.is_empty())
        });
        in_body.unwrap_or_else(|| rest(tail))
    }
}
