//! The first rows of each key, and the rows that have not expired.

use differential_dataflow::ExchangeData;
use recant_operators::Timed;
use recant_plan::operators::Top;
use recant_plan::{Key, Layout, Plan, SortKey, Tuple, TupleOf};

use super::Renderer;
use super::tuples::{Parts, filled};
use crate::edge::{Batches, Changes, Edge, Level};

impl<'s> Renderer<'_, 's> {
    pub(super) fn top(&mut self, top: &Top, plan: &Plan, input: Edge<'s>) -> Batches<'s> {
        let (schema, time) = (plan.schema(), plan.bounds().first().map(|(column, _)| *column));
        let level = self.or_never(time.and_then(|time| self.level(plan, time)));
        let is_placed = |column: &usize| top.keys.contains(column) || top.order.iter().any(|key| key.column == *column);
        let others = (0..schema.fields.len()).filter(|column| !is_placed(column)).map(SortKey::ascending);
        let key = Layout::ascending(schema, top.keys.iter().copied().filter(|&column| Some(column) != time));
        let value = Layout::new(schema, top.order.iter().copied().chain(others));
        let first = if value.is_narrow(schema) { first::<1, 0> } else { first::<3, 2> };
        first(top, plan, input, level, Parts { key, time, value, null_mark: None })
    }

    pub(super) fn expire(&mut self, plan: &Plan, input: Edge<'s>, time: usize, lifetime: u64) -> Batches<'s> {
        let (level, schema) = (self.or_never(self.level(plan, time)), plan.schema());
        // Any key spreads the rows over the workers.
        let value = Layout::ascending(schema, (0..schema.fields.len()).filter(|&column| column != time));
        let parts = Parts { key: Layout::ascending(schema, [time]), time: Some(time), value, null_mark: None };
        let rows = parts.split(input, |key, time, row: Tuple| (key, (time, row)));
        joined(Timed::new(rows, level).expire(lifetime).rows(), plan, parts)
    }
}

fn first<'s, const N: usize, const H: usize>(
    top: &Top,
    plan: &Plan,
    input: Edge<'s>,
    level: Level<'s>,
    parts: Parts,
) -> Batches<'s>
where
    TupleOf<N, H>: ExchangeData,
{
    let (value, ordered) = (parts.value.clone(), top.order.len());
    let rows = Timed::new(parts.split(input, |key, time, row: TupleOf<N, H>| (key, (time, row))), level);
    let first = match top.has_ties {
        true => rows.top_with_ties(top.count, move |a, b| value.are_tied([a, b], ordered)),
        false => rows.top_by(top.count, |_| ()),
    };
    joined(first.rows(), plan, parts)
}

fn joined<'s, const N: usize, const H: usize>(
    rows: Changes<'s, (Key, (i64, TupleOf<N, H>))>,
    plan: &Plan,
    parts: Parts,
) -> Batches<'s> {
    filled(rows, plan.schema().fields.len(), move |rows, columns| {
        parts.join(rows.iter().map(|((key, (time, value)), ..)| Some((key, *time, value))), columns);
    })
}
