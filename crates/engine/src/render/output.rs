//! What a session shows of a query: its changes, its rows once they are final, or its result in its own order.

use differential_dataflow::Hashable;
use recant_operators::NetCounts;
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::{Operator, Plan, Row, RowList, RowRef, Rows, SortKey};

use super::pile::Pile;
use super::{Emit, Renderer};
use crate::edge::{Changes, Chunks, packed, unpacked};

impl<'s> Renderer<'_, 's> {
    pub(super) fn shown(&mut self, plan: &Plan) -> Chunks<'s> {
        let chunks = match (plan.bounds().first(), order(plan, self.shown)) {
            (_, Some(order)) => self.in_order(plan, order.to_vec()),
            (Some((time, bound)), _) if self.shown == Emit::Closed => {
                let (time, level) = (*time, self.level_of(bound).max(self.flow.end_of_input()));
                let timed = move |row: RowRef| (row.cell(time).integer().unwrap_or(0), row.to_row());
                let rows: Changes<(i64, Row)> = unpacked(self.edge(plan).chunks(), timed);
                let route = |(_, row): &(i64, Row)| row.hashed();
                let (settled, _) = Shell::new("Hold", rows).watermark(&level).routed(route, Hold::default());
                packed(settled, |rows, row| rows.push_cells(row.as_ref()))
            }
            _ => self.edge(plan).chunks(),
        };
        // Ordered rows must make one sorted list, and a checkpoint may yet be given up.
        match self.shown == Emit::Result && (is_ordered(plan, self.shown) || self.emit != self.shown) {
            true => Shell::new("Wait", chunks).watermark(&self.flow.end_of_input()).in_place(Wait::default()).0,
            false => chunks,
        }
    }

    /// Each row begins with a column that sorts it.
    fn in_order(&mut self, plan: &Plan, order: Vec<SortKey>) -> Chunks<'s> {
        let (shown, mut scratch) = (plan.schema().fields.len(), Vec::new());
        self.edge(&plan.inputs()[0]).batches().map(move |batch| {
            let mut rows = Rows::default();
            for (index, weight) in batch.changes() {
                rows.push_order(&order, |column| batch.cell(column, index), &mut scratch);
                batch.columns[..shown].iter().for_each(|column| rows.push_from(column, index));
                rows.end_row(weight);
            }
            rows
        })
    }
}

fn order(plan: &Plan, emit: Emit) -> Option<&[SortKey]> {
    let Operator::Output(output) = plan.operator() else { return None };
    Some(&output.order[..]).filter(|order| matches!(emit, Emit::Result | Emit::Standing) && !order.is_empty())
}

/// Whether the rows that are shown of this output begin with a column that sorts them.
pub fn is_ordered(plan: &Plan, emit: Emit) -> bool {
    order(plan, emit).is_some()
}

/// The same rows in the same order, without that column.
pub fn unordered(rows: RowList) -> RowList {
    let mut shown = RowList::default();
    for chunk in rows.into_chunks() {
        chunk.iter().for_each(|(row, count)| shown.push(row.split_at(1).1, count));
    }
    shown
}

/// Keeps each row until the watermark has passed its time.
#[derive(Default)]
struct Hold(NetCounts<(i64, Row)>);

impl Kernel for Hold {
    type In = (i64, Row);
    type Out = Row;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.0.extend(changes);
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Row>, _: &mut impl Sink<()>) {
        let is_final = |(time, _): &(i64, Row)| *time < watermark || watermark == i64::MAX;
        self.0.drain_while(is_final, |(_, row), count| out.emit(row, count));
    }

    fn bytes(&self) -> usize {
        self.0.len() * size_of::<(Self::In, isize)>()
    }
}

#[derive(Default)]
struct Wait(Pile);

impl Kernel for Wait {
    type In = Rows;
    type Out = Rows;
    type Side = ();

    fn absorb(&mut self, chunks: impl Iterator<Item = (Rows, isize)>) {
        chunks.for_each(|(rows, _)| self.0.add(rows));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Rows>, _: &mut impl Sink<()>) {
        if watermark == i64::MAX {
            out.emit_all(std::mem::take(&mut self.0).into_chunks().into_iter().map(|rows| (rows, 1)));
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}
