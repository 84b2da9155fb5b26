//! A join of which only the result is seen. Both sides are kept packed until the input ends, then sorted and merged.
//!
//! The logical times do not matter then. An as-of join that followed them would match a left row again and again.

use std::mem;

use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_operators::{JoinKind, Numeric};
use recant_plan::operators::Matching;
use recant_plan::{RowRef, Rows};
use serde::{Deserialize, Serialize};

use super::Shape;
use crate::edge::{CHUNK_BYTES, Changes, Chunks, Level, worker_of_key};
use crate::findings::Notice;

/// What follows a row's key, and its count.
type Rest<'a> = (RowRef<'a>, isize);

pub(super) fn join<'s>(
    sides: [Chunks<'s>; 2],
    shape: Shape,
    end: &Level<'s>,
) -> (Chunks<'s>, Option<Changes<'s, Notice>>) {
    let (keys, workers) = (shape.keys, sides[0].scope().peers());
    let [left, right] =
        [0, 1].map(|side| sides[side].clone().flat_map(move |rows| Share::split(rows, side, keys, workers)));
    let kernel = Merge { shape, sides: Default::default() };
    let (chunks, ties) =
        Shell::new("MergeJoin", left.concat(right)).watermark(end).routed(|share| share.worker as u64, kernel);
    (chunks, Some(ties))
}

/// Some rows of one side, whose keys belong to one worker.
#[derive(Clone, Serialize, Deserialize)]
struct Share {
    side: usize,
    worker: usize,
    rows: Rows,
}

impl Share {
    fn split(rows: Rows, side: usize, keys: usize, workers: usize) -> impl Iterator<Item = Self> {
        let owners: Vec<_> = rows.iter().map(|(row, _)| worker_of_key(row.split_at(keys).0, workers)).collect();
        let mut sizes = vec![(0, 0); workers];
        for ((row, _), &owner) in rows.iter().zip(&owners) {
            sizes[owner] = (sizes[owner].0 + 1, sizes[owner].1 + row.as_bytes().len());
        }
        let mut shares: Vec<_> = sizes.into_iter().map(|(rows, bytes)| Rows::with_capacity(rows, bytes)).collect();
        rows.iter().zip(owners).for_each(|((row, weight), owner)| shares[owner].push(row, weight));
        let shares = shares.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        shares.map(move |(worker, rows)| Self { side, worker, rows })
    }
}

#[derive(Default)]
struct Side {
    chunks: Vec<Rows>,
    bytes: usize,
    /// How many there were when the chunks were last consolidated.
    consolidated_bytes: usize,
    has_retractions: bool,
}

impl Side {
    fn add(&mut self, rows: Rows) {
        self.has_retractions |= rows.iter().any(|(_, weight)| weight < 0);
        self.bytes += rows.bytes();
        self.chunks.push(rows);
        if self.has_retractions && self.bytes > 2 * self.consolidated_bytes + CHUNK_BYTES {
            let net = mem::take(self).into_sorted();
            *self =
                Self { bytes: net.bytes(), consolidated_bytes: net.bytes(), chunks: vec![net], has_retractions: false };
        }
    }

    fn into_sorted(self) -> Rows {
        Rows::consolidated(&self.chunks)
    }
}

struct Merge {
    shape: Shape,
    sides: [Side; 2],
}

impl Kernel for Merge {
    type In = Share;
    type Out = Rows;
    type Side = Notice;

    fn absorb(&mut self, shares: impl Iterator<Item = (Share, isize)>) {
        shares.for_each(|(share, _)| self.sides[share.side].add(share.rows));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, ties: &mut impl Sink<Notice>) {
        if watermark < i64::MAX {
            return;
        }
        let [left, right] = mem::take(&mut self.sides).map(Side::into_sorted);
        let mut sides = [&left, &right].map(|rows| {
            let live = rows.iter().filter(|(_, count)| *count > 0);
            live.map(|(row, count)| (row.split_at(self.shape.keys), count)).peekable()
        });
        let (mut output, mut groups) =
            (Output { shape: &self.shape, chunk: Rows::default(), out }, [Vec::new(), Vec::new()]);
        while let Some(key) = sides.iter_mut().filter_map(|side| Some(side.peek()?.0.0)).min() {
            for (side, group) in sides.iter_mut().zip(&mut groups) {
                group.clear();
                while let Some(((_, rest), count)) = side.next_if(|((own, _), _)| *own == key) {
                    group.push((rest, count));
                }
            }
            let [left, right] = &groups;
            match (&self.shape.matching, key.has_null()) {
                (Matching::Equal(kind), false) => output.equal(*kind, left, right),
                (Matching::Equal(kind), true) => [(&left[..], &[][..]), (&[], right)]
                    .into_iter()
                    .for_each(|(left, right)| output.equal(*kind, left, right)),
                (Matching::Asof(_), has_null) => output.asof(key, left, if has_null { &[] } else { right }, ties),
            }
        }
        output.out.emit(output.chunk, 1);
    }

    fn bytes(&self) -> usize {
        self.sides.iter().map(|side| side.bytes).sum()
    }
}

struct Output<'a, S> {
    shape: &'a Shape,
    chunk: Rows,
    out: &'a mut S,
}

impl<S: Sink<Rows>> Output<'_, S> {
    #[inline]
    fn push(&mut self, left: Option<RowRef>, right: Option<RowRef>, count: isize) {
        self.shape.assemble(left, right, &mut self.chunk);
        self.chunk.end_row(count);
        if self.chunk.bytes() >= CHUNK_BYTES {
            self.out.emit(self.chunk.take(), 1);
        }
    }

    /// The rows of one key.
    fn equal(&mut self, kind: JoinKind, lefts: &[Rest], rights: &[Rest]) {
        let left_is_single = match kind {
            JoinKind::Semi => !rights.is_empty(),
            JoinKind::Left | JoinKind::Full | JoinKind::Anti => rights.is_empty(),
            _ => false,
        };
        for &(left, count) in lefts {
            if left_is_single {
                self.push(Some(left), None, count);
            } else if kind != JoinKind::Anti {
                rights
                    .iter()
                    .for_each(|&(right, times)| self.push(Some(left), Some(right), count.saturating_mul(times)));
            }
        }
        if lefts.is_empty() && self.shape.keeps_right() {
            rights.iter().for_each(|&(right, count)| self.push(None, Some(right), count));
        }
    }

    /// The rows of one `key`, in order of their positions.
    fn asof(&mut self, key: RowRef, lefts: &[Rest], rights: &[Rest], ties: &mut impl Sink<Notice>) {
        let mut rights =
            rights.iter().map(|(row, _)| (row.split_at(1).0, row.split_at(1 + self.shape.ranks))).peekable();
        // The last right row so far, and whether the one before it has the same position and ranks.
        let (mut matched, mut is_tied) = (None, false);
        for &(left, count) in lefts {
            let (position, left) = left.split_at(1);
            while let Some((_, right)) = rights.next_if(|(own, _)| *own <= position) {
                is_tied = matched.replace(right).is_some_and(|(place, _)| place == right.0);
            }
            if let Some((remedy, (place, _))) = self.shape.tie_remedy().zip(matched).filter(|_| is_tied) {
                let position = place.cells().next().and_then(|cell| cell.number()).unwrap_or_default();
                ties.emit(Notice::Tie(key.to_row(), position, remedy.clone()), 1);
            }
            self.push(Some(left), matched.map(|(_, shown)| shown), count);
        }
    }
}
