//! The first rows of each key, and the rows that have not expired.

use recant_operators::Timed;
use recant_plan::operators::Top;
use recant_plan::{Key, Layout, Plan, SortKey, Tuple};

use super::Renderer;
use super::tuples::{Parts, filled};
use crate::edge::{Batches, Changes, Edge};

impl<'s> Renderer<'_, 's> {
    pub(super) fn top(&mut self, top: &Top, plan: &Plan, input: Edge<'s>) -> Batches<'s> {
        let (schema, time) = (plan.schema(), plan.bounds().first().map(|(column, _)| *column));
        let level = self.or_never(time.and_then(|time| self.level(plan, time)));
        let is_placed = |column: &usize| top.keys.contains(column) || top.order.iter().any(|key| key.column == *column);
        let others = (0..schema.fields.len()).filter(|column| !is_placed(column)).map(SortKey::ascending);
        let key = Layout::ascending(schema, top.keys.iter().copied().filter(|&column| Some(column) != time));
        let value = Layout::new(schema, top.order.iter().copied().chain(others));
        let (parts, ordered) = (Parts { key, time, value: value.clone(), null_mark: None }, top.order.len());
        let rows = Timed::new(parts.split(input.batches(), |key: Key, time, row| (key, (time, row))), level);
        let first = match top.has_ties {
            true => rows.top_with_ties_by(top.count, move |row| value.prefix(row, ordered)),
            false => rows.top_by(top.count, |_| ()),
        };
        joined(first.rows(), plan, parts)
    }

    pub(super) fn expire(&mut self, plan: &Plan, input: Edge<'s>, time: usize, lifetime: u64) -> Batches<'s> {
        let (level, schema) = (self.or_never(self.level(plan, time)), plan.schema());
        // Any key spreads the rows over the workers.
        let value = Layout::ascending(schema, (0..schema.fields.len()).filter(|&column| column != time));
        let parts = Parts { key: Layout::ascending(schema, [time]), time: Some(time), value, null_mark: None };
        let rows = parts.split(input.batches(), |key: Key, time, row| (key, (time, row)));
        joined(Timed::new(rows, level).expire(lifetime).rows(), plan, parts)
    }
}

fn joined<'s>(rows: Changes<'s, (Key, (i64, Tuple))>, plan: &Plan, parts: Parts) -> Batches<'s> {
    filled(rows, plan.schema().fields.len(), move |rows, columns| {
        parts.join(rows.iter().map(|((key, (time, value)), ..)| Some((key, *time, value))), columns);
    })
}
