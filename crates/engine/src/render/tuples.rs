//! From batches to the keys and the values that the library's operators keep, and back.

use recant_plan::{Array, Batch, Key, Layout, TupleOf};

use crate::edge::{Batches, Changes, Edge, Update, by_message, gathered};

/// How a row becomes a key, an event time and a value.
#[derive(Clone)]
pub struct Parts {
    pub key: Layout,
    /// The column with the event time. Without one, that is 0.
    pub time: Option<usize>,
    pub value: Layout,
    /// A key that has a null gets this as one more byte, so that it equals none that has another.
    pub null_mark: Option<u8>,
}

impl Parts {
    /// What `item` makes of each row's parts.
    pub fn split<'s, const N: usize, const H: usize, D: 'static>(
        &self,
        rows: Edge<'s>,
        item: impl Fn(Key, i64, TupleOf<N, H>) -> D + 'static,
    ) -> Changes<'s, D> {
        let (Self { key, time, value, null_mark }, (batches, finish)) = (self.clone(), rows.unfinished());
        by_message("Split", batches, move |batches, out| {
            for (batch, at, _) in batches {
                let batch = &finish(batch.clone());
                let (mut keys, mut values) = (key.writer(batch, null_mark), value.writer(batch, None));
                let times = time.map(|column| batch.times(column)).unwrap_or_default();
                out.reserve(batch.len());
                for (index, weight) in batch.changes() {
                    let (key, time, value) =
                        (keys.row(index), times.get(index).copied().unwrap_or(0), values.row(index));
                    match (key.short(), value.short()) {
                        (Some(key), Some(value)) => out.push((item(key, time, value), *at, weight)),
                        _ => out.push((item(key.tuple(), time, value.tuple()), *at, weight)),
                    }
                }
            }
        })
    }

    /// Fills the `columns` in from the key, the event time and the value of each row. A missing row has nulls.
    pub fn join<'a, const N: usize, const H: usize>(
        &self,
        rows: impl ExactSizeIterator<Item = Option<(&'a Key, i64, &'a TupleOf<N, H>)>> + Clone,
        columns: &mut [Option<Array>],
    ) {
        self.key.read(rows.clone().map(|row| Some(row?.0)), columns);
        self.value.read(rows.clone().map(|row| Some(row?.2)), columns);
        if let Some(column) = self.time.map(|time| &mut columns[time]) {
            column.get_or_insert_with(|| Array::Integers(rows.map(|row| Some(row?.1)).collect()));
        }
    }
}

/// Batches of this `width`, all of whose columns `fill` makes.
pub fn filled<'s, D: 'static>(
    items: Changes<'s, D>,
    width: usize,
    fill: impl Fn(&[Update<D>], &mut [Option<Array>]) + 'static,
) -> Batches<'s> {
    gathered(items, move |items| {
        let mut columns = vec![None; width];
        fill(items, &mut columns);
        let columns = columns.into_iter().map(|column| column.expect("each column is in some part"));
        Batch::new(columns.collect(), items.iter().map(|item| item.2).collect())
    })
}
