//! A join of which only the result is seen. Both sides are kept packed until the input ends. Then the left
//! rows look the right ones up, or for an as-of join, both are sorted and merged.
//!
//! The logical times do not matter then. An as-of join that followed them would match a left row again and again.

use std::cell::Cell as Flag;
use std::mem;

use foldhash::HashMap;
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_operators::{JoinKind, Numeric};
use recant_plan::operators::Matching;
use recant_plan::{RowList, RowRef, Rows};
use serde::{Deserialize, Serialize};

use super::Shape;
use crate::edge::{Changes, Chunks, Level, worker_of_key};
use crate::findings::Notice;
use crate::render::pile::Pile;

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

/// The rows that are there, each as its key, the rest and its count.
fn keyed<'a>(
    rows: impl Iterator<Item = (RowRef<'a>, isize)>,
    keys: usize,
) -> impl Iterator<Item = (RowRef<'a>, RowRef<'a>, isize)> {
    rows.filter(|(_, count)| *count > 0).map(move |(row, count)| {
        let (key, rest) = row.split_at(keys);
        (key, rest, count)
    })
}

struct Merge {
    shape: Shape,
    sides: [Pile; 2],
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
        let [left, right] = mem::take(&mut self.sides);
        let mut output = Output { shape: &self.shape, rows: RowList::default() };
        match self.shape.matching {
            Matching::Equal(kind) => output.equal(kind, left, &right.sorted()),
            Matching::Asof(_) => output.asof(left.sorted(), &right.sorted(), ties),
        }
        out.emit_all(output.rows.into_chunks().map(|chunk| (chunk, 1)));
    }

    fn bytes(&self) -> usize {
        self.sides.iter().map(Pile::bytes).sum()
    }
}

struct Output<'a> {
    shape: &'a Shape,
    rows: RowList,
}

impl Output<'_> {
    #[inline]
    fn push(&mut self, left: Option<RowRef>, right: Option<RowRef>, count: isize) {
        self.rows.push_with(count, |row| self.shape.assemble(left, right, row));
    }

    fn equal(&mut self, kind: JoinKind, left: Pile, right: &RowList) {
        let rights: Vec<_> = keyed(right.iter(), self.shape.keys).collect();
        // The rows of each key, and whether a left row has met them.
        let mut groups: HashMap<_, _> =
            rights.chunk_by(|a, b| a.0 == b.0).map(|rows| (rows[0].0.as_bytes(), (rows, Flag::new(false)))).collect();
        for chunk in left.into_chunks() {
            for (key, row, count) in keyed(chunk.iter(), self.shape.keys) {
                let group = groups.get(key.as_bytes()).filter(|_| self.shape.can_match(key));
                group.iter().for_each(|(_, is_met)| is_met.set(true));
                match (kind, group) {
                    (JoinKind::Semi, Some(_)) | (JoinKind::Left | JoinKind::Full | JoinKind::Anti, None) => {
                        self.push(Some(row), None, count)
                    }
                    (JoinKind::Anti, _) | (_, None) => {}
                    (_, Some((rights, _))) => {
                        for &(_, right, times) in *rights {
                            self.push(Some(row), Some(right), count.saturating_mul(times));
                        }
                    }
                }
            }
        }
        groups.retain(|_, (_, is_met)| self.shape.keeps_right() && !is_met.get());
        for &(_, right, count) in groups.into_values().flat_map(|(rows, _)| rows) {
            self.push(None, Some(right), count);
        }
    }

    fn asof(&mut self, left: RowList, right: &RowList, ties: &mut impl Sink<Notice>) {
        let shape = self.shape;
        let mut rights =
            keyed(right.iter(), shape.keys).map(|(key, row, _)| ((key, row.split_at(1).0), row)).peekable();
        // The last right row so far, as its key, its position with its ranks, and the rest. The one before may tie with it.
        let (mut last, mut is_tied) = (None, false);
        for chunk in left.into_chunks() {
            for (key, row, count) in keyed(chunk.iter(), shape.keys) {
                let (position, row) = row.split_at(1);
                while let Some(((own, _), right)) = rights.next_if(|&(place, _)| place <= (key, position)) {
                    let (place, shown) = right.split_at(1 + shape.ranks);
                    is_tied = last.replace((own, place, shown)).is_some_and(|it| (it.1, it.0) == (place, own));
                }
                let matched = last.filter(|(own, ..)| *own == key && shape.can_match(key));
                if let Some((remedy, (_, place, _))) = shape.tie_remedy().zip(matched).filter(|_| is_tied) {
                    let position = place.cells().next().and_then(|cell| cell.number()).unwrap_or_default();
                    ties.emit(Notice::Tie(key.to_row(), position, remedy.clone()), 1);
                }
                self.push(Some(row), matched.map(|(.., shown)| shown), count);
            }
        }
    }
}
