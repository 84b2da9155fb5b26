//! A join whose changes are seen at each logical time, through the library's operators.

use differential_dataflow::Hashable;
use recant_operators::aggregate::ExactDistinct;
use recant_operators::{AsofJoinRows, GroupRows, JoinRows, Numeric};
use recant_plan::operators::Matching;
use recant_plan::{Cell, Row};
use serde::{Deserialize, Serialize};

use super::Shape;
use crate::edge::{Changes, Chunks, packed, unpacked};
use crate::findings::Notice;

type Keyed<'s> = Changes<'s, (Row, Row)>;
type Pairs<'s> = Changes<'s, (Option<Row>, Option<Row>)>;
type Notices<'s> = Option<Changes<'s, Notice>>;

/// The greatest at a position is the match.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Candidate {
    Row(Row),
    /// It stands above different rows that nothing orders, so a left row meets it instead of one of them.
    Tie,
}

pub(super) fn join<'s>([left, right]: [Chunks<'s>; 2], shape: Shape) -> (Chunks<'s>, Notices<'s>) {
    let (left, right) = (keyed(left, &shape, 0), keyed(right, &shape, 1));
    let (pairs, ties) = match &shape.matching {
        Matching::Equal(kind) => (left.join_as(*kind, right).map(|(_, pair)| pair), None),
        Matching::Asof(_) => asof(left, right, &shape),
    };
    (assembled(pairs, shape), ties)
}

fn assembled(pairs: Pairs<'_>, shape: Shape) -> Chunks<'_> {
    packed(pairs, move |out, (left, right)| {
        shape.assemble(left.as_ref().map(Row::as_ref), right.as_ref().map(Row::as_ref), out);
    })
}

/// A key that can match nothing gets one more column, in which the sides differ.
fn keyed<'s>(chunks: Chunks<'s>, shape: &Shape, side: i64) -> Keyed<'s> {
    let shape = shape.clone();
    unpacked(chunks, move |row| {
        let (key, rest) = row.split_at(shape.keys);
        let key = if shape.can_match(key) { key.to_row() } else { key.cells().chain([Cell::from(side)]).collect() };
        (key, rest.to_row())
    })
}

fn asof<'s>(left: Keyed<'s>, right: Keyed<'s>, shape: &Shape) -> (Pairs<'s>, Notices<'s>) {
    let split = |row: &Row, columns| {
        let (first, rest) = row.as_ref().split_at(columns);
        (first.to_row(), rest.to_row())
    };
    let (left, ranks) = (left.map(move |(key, row)| (key, split(&row, 1))), shape.ranks);
    let placed = right.map(move |(key, row)| {
        let (position, rest) = split(&row, 1);
        let (ranks, shown) = split(&rest, ranks);
        ((key, position, ranks), shown)
    });
    let tied = shape.tie_remedy().map(|_| {
        let distinct = placed.clone().map(|(place, row)| (place, row.hashed())).group(ExactDistinct).results;
        distinct.flat_map(|(place, rows)| (rows > 1).then_some((place, Candidate::Tie)))
    });
    let candidates = placed.map(|(place, row)| (place, Candidate::Row(row))).concatenate(tied);
    let joined = left.asof_join(candidates.map(|((key, position, ranks), row)| (key, (position, (ranks, row)))));

    let ties = shape.tie_remedy().cloned().map(|remedy| {
        joined.clone().flat_map(move |(key, (_, (_, matched)))| match matched? {
            (position, (_, Candidate::Tie)) => {
                Some(Notice::Tie(key, position.cells().next()?.number()?, remedy.clone()))
            }
            _ => None,
        })
    });
    let pairs = joined.map(|(_, (_, (left, matched)))| match matched {
        Some((_, (_, Candidate::Row(right)))) => (Some(left), Some(right)),
        _ => (Some(left), None),
    });
    (pairs, ties)
}
