//! The first rows of each key, and the rows that have not expired.

use recant_operators::Timed;
use recant_plan::operators::Top;
use recant_plan::{Cell, Layout, Origin, Plan, SortKey, Tuple};

use super::Renderer;
use crate::edge::{Batches, Changes, Edge, batched, timed_items};

impl<'s> Renderer<'_, 's> {
    pub(super) fn top(&mut self, top: &Top, plan: &Plan, input: Edge<'s>) -> Batches<'s> {
        let (schema, time) = (plan.schema(), plan.bounds().first().map(|(column, _)| *column));
        let level = self.or_never(time.and_then(|time| self.level(plan, time)));
        let is_placed = |column: &usize| top.keys.contains(column) || top.order.iter().any(|key| key.column == *column);
        let others = (0..schema.fields.len()).filter(|column| !is_placed(column)).map(SortKey::ascending);
        let (key, mut scratch) = (Layout::ascending(schema, top.keys.iter().copied()), Vec::new());
        if top.has_ties {
            let layouts = [key, Layout::new(schema, top.order.iter().copied()), Layout::new(schema, others)];
            let own = layouts.clone();
            let rows = timed_items(input.batches(), time, move |batch, index| {
                let [key, order, rest] = own.each_ref().map(|layout| layout.tuple(batch, index, &mut scratch));
                (key, (order, rest))
            });
            let first = Timed::new(rows, level).top_with_ties_by(top.count, |(order, _)| order.clone());
            return untupled(first.rows(), plan, layouts, |(key, (_, (order, rest)))| [key, order, rest]);
        }
        let layouts = [key, Layout::new(schema, top.order.iter().copied().chain(others))];
        let own = layouts.clone();
        let rows = timed_items(input.batches(), time, move |batch, index| {
            (own[0].tuple(batch, index, &mut scratch), own[1].tuple(batch, index, &mut scratch))
        });
        untupled(Timed::new(rows, level).top_by(top.count, |_| ()).rows(), plan, layouts, |(key, (_, row))| [key, row])
    }

    pub(super) fn expire(&mut self, plan: &Plan, input: Edge<'s>, time: usize, lifetime: u64) -> Batches<'s> {
        let (level, mut scratch) = (self.or_never(self.level(plan, time)), Vec::new());
        let layout = Layout::ascending(plan.schema(), 0..plan.schema().fields.len());
        let own = layout.clone();
        let rows =
            timed_items(input.batches(), Some(time), move |batch, index| (own.tuple(batch, index, &mut scratch), ()));
        untupled(Timed::new(rows, level).expire(lifetime).rows(), plan, [layout], |(row, _)| [row])
    }
}

/// The `parts` of an item have all the plan's columns between them.
fn untupled<'s, D: 'static, const N: usize>(
    items: Changes<'s, D>,
    plan: &Plan,
    layouts: [Layout; N],
    parts: fn(&D) -> [&Tuple; N],
) -> Batches<'s> {
    let (mut cells, mut scratch) = (vec![Cell::Null; plan.schema().fields.len()], Vec::new());
    batched(items, cells.len(), move |batch, item, diff| {
        layouts.iter().zip(parts(item)).for_each(|(layout, part)| layout.read(part, &mut cells, &mut scratch));
        batch.push(cells.iter_mut().map(|cell| std::mem::replace(cell, Cell::Null)), diff, Origin::NONE);
    })
}
