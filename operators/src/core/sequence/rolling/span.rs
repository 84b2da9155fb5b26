//! Frames of a span of event time.

use std::ops::RangeInclusive;

use super::{Row, read, read_afresh, slides};
use crate::NetCounts;
use crate::aggregate::Aggregate;
use crate::base::event_time::{BEGINNING, END};
use crate::core::sequence::kernel::{Scan, Sequence};
use crate::dataflow::changes::{Changes, SCRATCH};

pub(super) struct Span<V, A: Aggregate<V>> {
    frames: Frames<A>,
    /// The event times whose results the changes may alter.
    affected: Vec<RangeInclusive<i64>>,
    /// The rows at those times, with their results and counts before the changes.
    old: Vec<(Row<V>, A::Output, isize)>,
}

struct Frames<A> {
    aggregate: A,
    /// `None` reaches back to the first row.
    span: Option<u64>,
    /// Whether a frame has the rows at its own event time.
    has_peers: bool,
}

/// The state of a key's rows at some event times. It stays where it was last read, which is mostly where rows come next.
pub(super) struct Cursor<S> {
    from: i64,
    /// The first time after those, which may be past the last `i64`.
    until: i128,
    state: S,
}

impl<V, A: Aggregate<V>> Span<V, A> {
    pub(super) fn new(aggregate: A, span: Option<u64>, has_peers: bool) -> Self {
        Self { frames: Frames { aggregate, span, has_peers }, affected: Vec::new(), old: Vec::new() }
    }
}

impl<A> Frames<A> {
    /// The first event time in the frame of a row at `time`.
    #[inline]
    fn start(&self, time: i64) -> i64 {
        self.span.map_or(BEGINNING, |span| time.saturating_sub_unsigned(span))
    }

    /// The last event time whose frame holds a row at `time`.
    fn reach(&self, time: i64) -> i64 {
        self.span.map_or(END, |span| time.saturating_add_unsigned(span))
    }

    /// Moves the cursor to the times from `from` and before `until`.
    fn seek<V: Ord + Clone>(&self, cursor: &mut Cursor<A::State>, rows: &NetCounts<Row<V>>, from: i64, until: i128)
    where
        A: Aggregate<V>,
    {
        let shared = cursor.until.min(until) - i128::from(cursor.from.max(from));
        if self.span.is_some() && 2 * shared < until - i128::from(from) {
            *cursor = Cursor { from, until: from.into(), state: self.aggregate.make() };
        }
        // Each edge takes in the rows that it moves out over, and gives up those that it moves in over.
        for (old, new, outwards) in [(cursor.until, until, 1), (cursor.from.into(), from.into(), -1)] {
            let (low, high, sign) = (old.min(new), old.max(new), outwards * (new - old).signum() as isize);
            if low < high {
                let passed =
                    rows.iter_from(|row| i128::from(row.0) < low).take_while(|(row, _)| i128::from(row.0) < high);
                passed.for_each(|((_, value), count)| {
                    self.aggregate.update(&mut cursor.state, value, count.wrapping_mul(sign))
                });
            }
        }
        (cursor.from, cursor.until) = (from, until);
    }

    /// Shows `visit` each live row at these `times`, with its result and its count.
    #[inline]
    fn slide<V: Ord + Clone>(
        &self,
        Sequence { rows, memo, .. }: &mut Sequence<Row<V>, Cursor<A::State>>,
        times: &RangeInclusive<i64>,
        mut visit: impl FnMut(&Row<V>, A::Output, isize),
    ) where
        A: Aggregate<V>,
    {
        let (aggregate, from) = (&self.aggregate, |time: i64| rows.iter_from(move |row| row.0 < time));
        let mut ahead = from(*times.start()).take_while(|(row, _)| row.0 <= *times.end()).peekable();
        let Some(&(&(first, _), _)) = ahead.peek() else { return };
        let Some(cursor) = memo else {
            for (row, count) in ahead.filter(|(_, count)| *count > 0) {
                let frame = from(self.start(row.0))
                    .take_while(|(other, _)| other.0 < row.0 || self.has_peers && other.0 == row.0);
                visit(row, read_afresh(aggregate, frame.map(|((_, value), count)| (value, count))), count);
            }
            return;
        };
        self.seek(cursor, rows, self.start(first), first.into());
        let (mut behind, mut peers) = (from(cursor.from).peekable(), Vec::new());
        while let Some((row @ &(time, ref value), count)) = ahead.next() {
            if self.has_peers {
                aggregate.update(&mut cursor.state, value, count);
            }
            if ahead.peek().is_some_and(|(next, _)| next.0 == time) {
                peers.push((row, count));
                continue;
            }
            (cursor.from, cursor.until) = (self.start(time), i128::from(time) + 1);
            while let Some(((_, value), count)) = behind.next_if(|(row, _)| row.0 < cursor.from) {
                aggregate.update(&mut cursor.state, value, count.wrapping_neg());
            }
            let result = read(aggregate, &mut cursor.state);
            if !self.has_peers {
                let all = peers.iter().copied().chain([(row, count)]);
                all.for_each(|((_, value), count)| aggregate.update(&mut cursor.state, value, count));
            }
            peers.drain(..).filter(|(_, count)| *count > 0).for_each(|(row, count)| visit(row, result.clone(), count));
            if count > 0 {
                visit(row, result, count);
            }
        }
    }
}

impl<V: Ord + Clone + 'static, A: Aggregate<V>> Scan<Row<V>> for Span<V, A> {
    type Out = A::Output;
    type Memo = Cursor<A::State>;

    fn apply(
        &mut self,
        sequence: &mut Sequence<Row<V>, Self::Memo>,
        changes: &mut Changes<Row<V>>,
        mut emit: impl FnMut(&Row<V>, A::Output, isize),
    ) {
        let (frames, aggregate) = (&self.frames, &self.frames.aggregate);
        if sequence.memo.is_none() && slides(aggregate) {
            sequence.memo = Some(Cursor { from: BEGINNING, until: BEGINNING.into(), state: aggregate.make() });
        }
        for &((time, _), _) in changes.iter() {
            let joined = self.affected.pop_if(|last| time <= *last.end());
            self.affected.push(joined.map_or(time, |last| *last.start())..=frames.reach(time));
        }
        // No frame holds changes of two of these stretches, so each is done with before the next.
        let mut changes = changes.drain(..).peekable();
        for times in self.affected.drain(..) {
            frames.slide(sequence, &times, |row, result, count| self.old.push((row.clone(), result, count)));
            while let Some((row, diff)) = changes.next_if(|(row, _)| times.contains(&row.0)) {
                let cursor =
                    sequence.memo.as_mut().filter(|cursor| cursor.from <= row.0 && i128::from(row.0) < cursor.until);
                cursor.into_iter().for_each(|cursor| aggregate.update(&mut cursor.state, &row.1, diff));
                sequence.rows.update(row, diff);
            }
            let (most, mut old) = (self.old.len(), self.old.drain(..).peekable());
            frames.slide(sequence, &times, |row, result, mut count| {
                while let Some((gone, old_result, old_count)) = old.next_if(|(old, ..)| old <= row) {
                    match gone == *row && old_result == result {
                        true => count -= old_count,
                        false => emit(&gone, old_result, -old_count),
                    }
                }
                if count != 0 {
                    emit(row, result, count);
                }
            });
            old.for_each(|(gone, result, count)| emit(&gone, result, -count));
            self.old.shrink_to(4 * most + 4 * SCRATCH);
        }
        sequence.memo.take_if(|cursor| sequence.rows.is_empty() && aggregate.is_zero(&cursor.state));
    }

    fn evict(&self, sequence: &mut Sequence<Row<V>, Self::Memo>, _: fn(&Row<V>) -> i64, watermark: i64) -> Option<i64> {
        let (Sequence { rows, memo, .. }, frames) = (sequence, &self.frames);
        // A running total's cursor is past its last row, and so holds all that is settled.
        let needed = if frames.span.is_none() && memo.is_some() { watermark } else { frames.start(watermark) };
        if let Some(cursor) = memo.as_mut().filter(|cursor| frames.span.is_some() && cursor.from < needed) {
            frames.seek(cursor, rows, needed, cursor.until.max(needed.into()));
        }
        rows.drain_while(|row| row.0 < needed, |_, _| ());
        memo.take_if(|cursor| rows.is_empty() && frames.aggregate.is_zero(&cursor.state));
        let first = rows.iter().next()?.0.0;
        Some(if frames.span.is_none() && memo.is_some() { first } else { frames.reach(first) })
    }

    fn heap_bytes(&self, cursor: &Self::Memo) -> usize {
        self.frames.aggregate.heap_bytes(&cursor.state)
    }
}
