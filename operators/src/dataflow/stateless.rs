//! `map`, `filter` and `flat_map` a message at a time. Differential's pass rows on one by one, which costs several times as much.

use std::mem;

use differential_dataflow::{AsCollection, VecCollection};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::progress::Timestamp;

type Updates<D, T> = Vec<(D, T, isize)>;

pub(crate) fn mapped<T: Timestamp, D: 'static, E: 'static>(
    rows: VecCollection<'_, T, D>,
    function: impl Fn(D) -> E + 'static,
) -> VecCollection<'_, T, E> {
    by_message(rows, move |updates, out| {
        let convert = |(row, time, diff)| (function(row), time, diff);
        // Where the new rows fit, `collect` writes them over the old, which are in the cache.
        if out.is_empty() {
            *out = mem::take(updates).into_iter().map(convert).collect()
        } else {
            out.extend(updates.drain(..).map(convert))
        }
    })
}

pub(crate) fn filtered<T: Timestamp, D: 'static>(
    rows: VecCollection<'_, T, D>,
    keeps: impl Fn(&D) -> bool + 'static,
) -> VecCollection<'_, T, D> {
    by_message(rows, move |updates, out| {
        // With no branch on the answer, which is hard to predict.
        let mut kept = 0;
        for next in 0..updates.len() {
            let is_kept = keeps(&updates[next].0);
            updates.swap(kept, next);
            kept += usize::from(is_kept);
        }
        updates.truncate(kept);
        if out.is_empty() { mem::swap(out, updates) } else { out.append(updates) }
    })
}

pub(crate) fn flat_mapped<T: Timestamp, D: 'static, I: IntoIterator<Item: 'static>>(
    rows: VecCollection<'_, T, D>,
    function: impl Fn(D) -> I + 'static,
) -> VecCollection<'_, T, I::Item> {
    by_message(rows, move |updates, out| {
        out.reserve(updates.len());
        for (row, time, diff) in updates.drain(..) {
            function(row).into_iter().for_each(|row| out.push((row, time.clone(), diff)));
        }
    })
}

fn by_message<T: Timestamp, D: 'static, E: 'static>(
    rows: VecCollection<'_, T, D>,
    convert: impl Fn(&mut Updates<D, T>, &mut Updates<E, T>) + 'static,
) -> VecCollection<'_, T, E> {
    let enough = timely::container::buffer::default_capacity::<(E, T, isize)>() / 2;
    let converted = rows.inner.unary::<CapacityContainerBuilder<_>, _, _, _>(Pipeline, "Map", |_, _| {
        move |input, output| {
            input.for_each_stamp(|capability, messages| {
                let (mut session, mut out) = (output.session(&capability), Vec::new());
                for updates in messages {
                    convert(updates, &mut out);
                    if out.len() >= enough {
                        session.give_container(&mut out);
                        out.clear();
                    }
                }
                session.give_container(&mut out);
            });
        }
    });
    converted.as_collection()
}
