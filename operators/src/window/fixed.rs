//! The operator for windows whose bounds do not depend on the rows.

use std::hash::Hash;

use differential_dataflow::{AsCollection, ExchangeData, Hashable, VecCollection};
use timely::dataflow::operators::generic::operator::empty;

use super::kernel::{Emit, Panes};
use super::{Windowed, Windows};
use crate::aggregate::Aggregate;
use crate::event_time::is_late;
use crate::fold::Combine;
use crate::shell::Shell;
use crate::{LogicalTime, Rejection, Watermark};

pub(super) fn build<'s, T: LogicalTime, K: ExchangeData + Hash, V: 'static, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    windows: Windows,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
    live: bool,
) -> Windowed<'s, T, K, V, A::Output> {
    let (scope, levels) = (rows.inner.scope(), || watermark.map(Watermark::levels));
    let combine = Combine::new(aggregate.clone(), into_panes(windows.clone()));
    let (partials, rejected) = Shell::new("WindowCombine", rows).watermark(levels()).in_place(combine);
    let emit = match (watermark, live) {
        (None, _) => Emit::Results,
        (Some(_), true) => Emit::ResultsAndClosed,
        (Some(_), false) => Emit::Closed,
    };
    let kernel = Panes::new(windows.clone(), aggregate, emit);
    let (results, closed) =
        Shell::new("Window", partials).watermark(levels()).routed(|((key, _), _)| key.hashed(), kernel);
    let watermark = match watermark {
        Some(watermark) => watermark.held_back(move |level| windows.first_open_start(level)),
        None => Watermark::from_levels(empty(scope).as_collection()),
    };
    Windowed { results, closed, rejected, watermark }
}

type Placed<K, V> = Result<((K, i64), V), ((K, (i64, V)), Rejection)>;

/// Groups rows by key and the start of their pane.
pub(super) fn into_panes<K, V>(windows: Windows) -> impl FnMut((K, (i64, V)), i64) -> Placed<K, V> {
    // Most rows are in the pane of the row before, which saves the divisions.
    let mut pane = 0..0;
    move |(key, (time, value)), watermark| {
        let placed = match pane.contains(&time) {
            true => Ok(()),
            false => windows.pane(time).map(|found| pane = found),
        };
        match placed {
            Err(why @ Rejection::Unrepresentable) => Err(((key, (time, value)), why)),
            _ if is_late(time, watermark) => Err(((key, (time, value)), Rejection::Late)),
            Err(why) => Err(((key, (time, value)), why)),
            Ok(()) => Ok(((key, pane.start), value)),
        }
    }
}
