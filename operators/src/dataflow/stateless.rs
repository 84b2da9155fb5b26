//! `map` and `flat_map` a message at a time. Differential's pass rows on one by one, which costs several times as much.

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
        out.extend(updates.drain(..).map(|(row, time, diff)| (function(row), time, diff)))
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
