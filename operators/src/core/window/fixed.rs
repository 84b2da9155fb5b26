//! The operator for windows whose bounds do not depend on the rows.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, Hashable, VecCollection};

use super::kernel::{Emit, Panes};
use super::sweep::Sweep;
use super::{Windowed, Windows};
use crate::aggregate::Aggregate;
use crate::dataflow::fold::{Combine, Partial, Placed, netted_for};
use crate::dataflow::shell::{Shell, type_name};
use crate::{LogicalTime, Rejection, Watermark, Window};

pub(super) fn build<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    windows: Windows,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
    live: bool,
) -> Windowed<'s, T, K, V, A::Output> {
    let scope = rows.inner.scope();
    let rows = netted_for(rows, &aggregate, |(key, (time, value)), hasher| {
        (key, time).hash(hasher);
        value
    });
    let combine = Combine::new(aggregate.clone(), into_panes(windows.clone()));
    let (partials, rejected) = Shell::new("Window", rows).watermark(watermark).in_place(combine);
    let (results, closed) = merge_panes(partials, &windows, aggregate, watermark, live);
    let watermark = watermark.map_or_else(|| Watermark::never(scope), |watermark| windows.earliest_open(watermark));
    Windowed { results, closed, rejected, watermark }
}

type Results<'s, T, K, O> = VecCollection<'s, T, (K, (Window, O))>;
type Partials<'s, T, K, S> = VecCollection<'s, T, ((K, i64), Partial<S>)>;

/// The second half of a window, for an operator that combines rows in a way of its own.
///
/// Each of `partials` has a key, the start of a [pane](Windows::pane) that is in an open window, and the state of some
/// changes to it. Returns the results as they stand, which are empty under a watermark unless they are `live`, and the
/// closed ones.
pub fn merge_panes<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static, A: Aggregate<V>>(
    partials: Partials<'s, T, K, A::State>,
    windows: &Windows,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
    live: bool,
) -> StandingAndClosed<'s, T, K, A::Output> {
    let shell = Shell::new("WindowMerge", partials).watermark(watermark).parameters((windows, type_name::<A>(), live));
    let route = |((key, _), _): &((K, i64), _)| key.hashed();
    let emit = match (watermark, live) {
        (None, _) => Emit::Results,
        (Some(_), true) => Emit::ResultsAndClosed,
        (Some(_), false) => Emit::Closed,
    };
    if emit == Emit::Closed && windows.overlap() > 1 && !aggregate.order_matters() {
        shell.routed(route, Sweep::new(windows.clone(), aggregate))
    } else {
        shell.routed(route, Panes::new(windows.clone(), aggregate, emit))
    }
}

type StandingAndClosed<'s, T, K, O> = (Results<'s, T, K, O>, Results<'s, T, K, O>);
type Row<K, V> = (K, (i64, V));
type InPane<K, V> = Placed<Row<K, V>, (K, i64), V>;

/// Groups rows by key and the start of their pane.
pub(super) fn into_panes<K: Clone, V>(windows: Windows) -> impl FnMut(Row<K, V>, i64) -> InPane<K, V> {
    // Most rows are in the pane of the row before, which saves the divisions.
    let mut pane = 0..0;
    move |row @ (_, (time, _)), watermark| {
        if !pane.contains(&time) {
            match windows.pane(time) {
                Ok(found) => pane = found,
                Err(why) => return Placed::Rejected(row, why),
            }
        }
        // No window ends before its panes do.
        if watermark < pane.end || !windows.is_late(time, watermark) {
            Placed::In((row.0, pane.start), row.1.1)
        } else if time >= windows.first_open_start(watermark) {
            Placed::PartlyLate((row.0.clone(), pane.start), row, |(_, (_, value))| value)
        } else {
            Placed::Rejected(row, Rejection::Late)
        }
    }
}
