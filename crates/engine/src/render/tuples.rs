//! From batches to the keys and the values that the library's operators keep, and back.

use recant_plan::{Array, BLOCK_ROWS, Batch, Key, Layout, TupleOf};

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
                let (batch, at) = (&finish(batch.clone()), *at);
                let (mut keys, mut values) = (key.writer(batch, null_mark), value.writer(batch, None));
                let times = time.map_or_else(|| vec![0; batch.len()].into(), |column| batch.times(column));
                out.reserve(batch.len());
                for (block, (times, weights)) in
                    times.chunks(BLOCK_ROWS).zip(batch.weights.chunks(BLOCK_ROWS)).enumerate()
                {
                    let rows = times.iter().zip(weights);
                    if let Some(tuples) = keys.short_tuples(block).zip(values.short_tuples(block)) {
                        let rows = tuples.0.zip(tuples.1).zip(rows);
                        out.extend(rows.map(|((key, value), (&time, &weight))| (item(key, time, value), at, weight)));
                        continue;
                    }
                    out.extend(rows.zip(block * BLOCK_ROWS..).map(|((&time, &weight), index)| {
                        (item(keys.tuple(index), time, values.tuple(index)), at, weight)
                    }));
                }
            }
            // Making a tuple too many costs less than copying all the columns without it.
            if batches.iter().any(|(batch, ..)| batch.weights.contains(&0)) {
                out.retain(|update| update.2 != 0);
            }
        })
    }

    /// Fills the `columns` that are still missing in from the key, the event time and the value of each row. A missing
    /// row has nulls.
    pub fn join<'a, const N: usize, const H: usize>(
        &self,
        rows: impl ExactSizeIterator<Item = Option<(&'a Key, i64, &'a TupleOf<N, H>)>> + Clone,
        columns: &mut [Option<Array>],
    ) {
        self.key.read(rows.clone().map(|row| Some(row?.0)), columns);
        self.value.read(rows.clone().map(|row| Some(row?.2)), columns);
        if let Some(column) = self.time.map(|time| &mut columns[time]) {
            column.get_or_insert_with(|| {
                let times = rows.map(|row| Some(row?.1));
                Array::Integers(match times.clone().all(|time| time.is_some()) {
                    true => Vec::from_iter(times.map(Option::unwrap_or_default)).into(),
                    false => times.collect(),
                })
            });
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
