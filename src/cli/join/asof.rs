//! The as-of join, and the order of the right rows that share a time.

use std::cmp::Ordering;

use recant::differential_dataflow::Hashable;
use recant::prelude::*;
use recant_formats::input::numbers;
use recant_formats::row::{Cell, Key};
use serde::{Deserialize, Serialize};

use super::Cells;
use crate::cli::intake::Rows;
use crate::cli::ties::TieRule;

type Pair = (Option<Cells>, Option<Cells>);
type Ties<'s> = Option<Rows<'s, (Key, Number)>>;

#[derive(Clone, Copy)]
pub struct Asof {
    pub rule: TieRule,
    /// So many cells after a right row's time rank it.
    pub ranks: usize,
    pub has_decimal_comma: bool,
}

/// The greatest at a time is the match.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Candidate {
    Row(ByValue),
    /// It stands above different rows that nothing orders, so a left row meets it instead of one of them.
    Tie,
}

impl Asof {
    /// The first cell of each row is its time. Also returns the ties that left rows meet, if those stop the run.
    pub fn join<'s>(
        self,
        left: Rows<'s, (Key, Cells)>,
        right: Rows<'s, (Key, Cells)>,
    ) -> (Rows<'s, (Key, Pair)>, Ties<'s>) {
        let left = left.map(|(key, mut cells)| (key, (cells.remove(0), cells)));
        let placed = right.map(move |(key, mut cells)| {
            let (time, ranks) = (cells.remove(0), cells.drain(..self.ranks).collect::<Box<[_]>>());
            ((key, time, ranks), cells)
        });
        let tied = (self.rule == TieRule::Stop).then(|| {
            let distinct = placed.clone().map(|(place, cells)| (place, cells.hashed())).group(ExactDistinct).results;
            distinct.flat_map(|(place, rows)| (rows > 1).then_some((place, Candidate::Tie)))
        });
        let has_decimal_comma = self.has_decimal_comma;
        let rows = placed.map(move |(place, cells)| (place, Candidate::Row(ByValue { cells, has_decimal_comma })));
        let right = rows.concatenate(tied).map(|((key, time, ranks), row)| (key, (time, (ranks, row))));

        let joined = left.asof_join(right);
        let ties = (self.rule == TieRule::Stop).then(|| {
            joined.clone().flat_map(|(key, (_, (_, matched)))| match matched? {
                (Cell::Number(time), (_, Candidate::Tie)) => Some((key, time)),
                _ => None,
            })
        });
        let pairs = joined.map(|(key, (_, (left, matched)))| match matched {
            Some((_, (_, Candidate::Row(right)))) => (key, (Some(left), Some(right.cells))),
            _ => (key, (Some(left), None)),
        });
        (pairs, ties)
    }
}

/// Cells as they were typed, which sort by the numbers that they spell, and only then by their text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct ByValue {
    cells: Cells,
    has_decimal_comma: bool,
}

impl ByValue {
    fn meanings(&self) -> impl Iterator<Item = Cell> {
        self.cells.iter().map(|cell| {
            let number = match cell {
                Cell::Text(text) => numbers::parse(text.trim(), if self.has_decimal_comma { b',' } else { b'.' }),
                Cell::Json(json) => json.parse().ok(),
                _ => None,
            };
            number.map_or_else(|| cell.clone(), Cell::Number)
        })
    }
}

impl Ord for ByValue {
    fn cmp(&self, other: &Self) -> Ordering {
        self.meanings().cmp(other.meanings()).then_with(|| self.cells.cmp(&other.cells))
    }
}

impl PartialOrd for ByValue {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
