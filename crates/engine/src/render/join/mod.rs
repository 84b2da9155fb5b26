//! Joins, on rows that are packed as their keys, their positions, their ranks and then the columns that are shown.

mod live;
mod merge;
mod typed;

use recant_operators::{JoinKind, Number};
use recant_plan::operators::{Asof, Join, JoinLayout, Matching, Ties};
use recant_plan::{Batch, Cell, Operator, Plan, RowRef, Rows};

use super::Renderer;
use crate::edge::{Chunks, Edge};

/// How the two sides' rows are packed, and how two of them make a row of the output.
#[derive(Clone)]
struct Shape {
    matching: Matching,
    keys: usize,
    nulls_match: bool,
    /// How many cells order the right rows at one position.
    ranks: usize,
    /// How many of a right row's last cells are shown. Any after those fill in the keys where there is no left row.
    shown: usize,
    /// For each left column, whether the next of those fills it.
    is_filled: Vec<bool>,
}

impl<'s> Renderer<'_, 's> {
    /// Where a checkpoint stands in for one side's rows, the join has never had those that are retracted. So these
    /// pass through a join of their own, as inserts.
    pub(super) fn join(&mut self, join: &Join, plan: &Plan, sides: [Edge<'s>; 2]) -> Edge<'s> {
        let cache = self.cache.as_ref().filter(|cache| cache.is_read());
        let Some(&side) = cache.and_then(|cache| cache.checkpoint.cover.joins.get(&plan.id())) else {
            return self.join_rows(join, plan, sides);
        };
        let batches = sides[side].clone().batches();
        let [inserts, retractions] = [batches.clone(), batches.map(Batch::negated)].map(|batches| {
            let mut sides = sides.clone();
            sides[side] = Edge::of_batches(batches.map(|batch| batch.masked(|_, weight| weight > 0)));
            self.join_rows(join, plan, sides).batches()
        });
        Edge::of_batches(inserts.concat(retractions.map(Batch::negated)))
    }

    fn join_rows(&mut self, join: &Join, plan: &Plan, sides: [Edge<'s>; 2]) -> Edge<'s> {
        let plans = plan.inputs();
        match join.matching {
            Matching::Equal(kind) if join.shows_all && (self.is_live() || join.band.is_some()) => {
                let times = join.band.iter().flat_map(|band| band.times).zip(plans);
                let levels = Vec::from_iter(times.filter_map(|(time, plan)| self.level(plan, time)));
                Edge::of_batches(typed::join(join, kind, plans, sides, &levels))
            }
            _ => self.packed_join(join, plans, sides, &Vec::from_iter(0..plan.schema().fields.len())),
        }
    }

    /// Makes only some `columns` of a `plan`, if it is a packed join that nothing else reads and they keep their sides.
    pub(super) fn projected_join(&mut self, plan: &Plan, columns: &[usize]) -> Option<Edge<'s>> {
        let (Operator::Join(join), [left, right]) = (plan.operator(), plan.inputs()) else { return None };
        let are_in_place = columns.iter().is_sorted_by_key(|&column| column >= left.shown().len());
        if self.is_live() || !join.shows_all || join.band.is_some() || !are_in_place || self.readers[&plan.id()] > 1 {
            return None;
        }
        let sides = [left, right].map(|side| self.edge(side));
        Some(self.packed_join(join, plan.inputs(), sides, columns))
    }

    fn packed_join(
        &mut self,
        join: &Join,
        plans: &[Plan],
        [left, right]: [Edge<'s>; 2],
        columns: &[usize],
    ) -> Edge<'s> {
        let layout = join.layout([0, 1].map(|side| plans[side].schema()), [0, 1].map(|side| plans[side].shown()));
        let JoinLayout { left: all_left, right: all_right, fillers, .. } = layout.expect("the plan has checked it");
        let (of_left, of_right) = columns.split_at(columns.partition_point(|&column| column < all_left.len()));
        let (left_shown, fillers): (Vec<_>, Vec<_>) = of_left.iter().map(|&at| (all_left[at], fillers[at])).unzip();
        let right_shown: Vec<_> = of_right.iter().map(|&at| all_right[at - all_left.len()]).collect();
        let ([mut left_order, mut right_order], mut by_value) = (join.keys.clone(), Vec::new());
        if let Matching::Asof(Asof { positions, ranks, ties }) = &join.matching {
            left_order.push(positions[0]);
            right_order.extend([&positions[1..], ranks].concat());
            by_value.extend(plans[1].shown().into_iter().filter(|_| *ties == Ties::ByValue));
        }
        let shape = Shape {
            matching: join.matching.clone(),
            keys: join.keys[0].len(),
            nulls_match: join.nulls_match,
            ranks: (right_order.len() + by_value.len()).saturating_sub(join.keys[0].len() + 1),
            shown: right_shown.len(),
            is_filled: fillers.iter().map(Option::is_some).collect(),
        };
        let fillers = fillers.into_iter().flatten().filter(|_| shape.keeps_right());
        let has_decimal_comma = plans[1].as_source().is_some_and(|source| source.rules.decimal_comma);
        let left = pack(left, [left_order, Vec::new(), left_shown], has_decimal_comma);
        let right =
            pack(right, [right_order, by_value, right_shown.into_iter().chain(fillers).collect()], has_decimal_comma);
        let (chunks, ties) = match self.is_live() {
            true => live::join([left, right], shape),
            false => merge::join([left, right], shape, &self.flow.end_of_input()),
        };
        self.notices.extend(ties);
        Edge::of_chunks(chunks, columns.len())
    }
}

/// The columns in the middle are packed as the numbers that they spell.
fn pack(input: Edge<'_>, [first, by_value, last]: [Vec<usize>; 3], has_decimal_comma: bool) -> Chunks<'_> {
    input.batches().map(move |batch| {
        let mut rows = Rows::with_capacity(batch.len(), 12 * (first.len() + last.len()) * batch.len());
        for (index, weight) in batch.changes() {
            first.iter().for_each(|&column| rows.push_from(&batch.columns[column], index));
            by_value.iter().for_each(|&column| rows.push_cell(&meaning(batch.cell(column, index), has_decimal_comma)));
            last.iter().for_each(|&column| rows.push_from(&batch.columns[column], index));
            rows.end_row(weight);
        }
        rows
    })
}

fn meaning(cell: Cell, has_decimal_comma: bool) -> Cell {
    let number: Option<Number> = match &cell {
        Cell::Text(text) if has_decimal_comma => text.trim().replace('.', "").replace(',', ".").parse().ok(),
        Cell::Text(text) => text.trim().parse().ok(),
        Cell::Json(json) => json.parse().ok(),
        _ => None,
    };
    number.map_or(cell, Cell::Number)
}

impl Shape {
    /// Whether a right row that has no match comes out.
    fn keeps_right(&self) -> bool {
        matches!(self.matching, Matching::Equal(JoinKind::Right | JoinKind::Full))
    }

    #[inline]
    fn can_match(&self, key: RowRef) -> bool {
        self.nulls_match || !key.has_null()
    }

    /// The remedy for a tie, if one stops the job.
    fn tie_remedy(&self) -> Option<&String> {
        if let Matching::Asof(Asof { ties: Ties::Stop(remedy), .. }) = &self.matching { Some(remedy) } else { None }
    }

    /// Adds the cells of an output row, from what follows the keys, the position and the ranks of each side.
    #[inline]
    fn assemble(&self, left: Option<RowRef>, right: Option<RowRef>, out: &mut Rows) {
        let (shown, fillers) =
            right.map(|right| if self.keeps_right() { right.split_at(self.shown) } else { (right, right) }).unzip();
        match left {
            Some(left) => out.push_cells(left),
            None => {
                let mut fillers = fillers.into_iter().flat_map(RowRef::cells);
                for &is_filled in &self.is_filled {
                    out.push_cell(&is_filled.then(|| fillers.next()).flatten().unwrap_or(Cell::Null));
                }
            }
        }
        match shown {
            Some(shown) => out.push_cells(shown),
            None => (0..self.shown).for_each(|_| out.push_cell(&Cell::Null)),
        }
    }
}
