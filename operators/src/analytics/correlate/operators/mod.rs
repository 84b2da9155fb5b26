//! The correlator as a dataflow.

mod judge;
mod slide;

use std::hash::Hash;

use differential_dataflow::{AsCollection, ExchangeData, VecCollection};
use timely::dataflow::operators::vec::Broadcast;

use super::register::{Register, first_window};
use super::table::settle;
use super::{Correlation, Marked};
use crate::dataflow::shell::{Shell, by_key};
use crate::sealed::Sealed;
use crate::{AsofJoinRows, LogicalTime};
use judge::{Evidence, Judge};
use slide::Slide;

type Rows<'s, T, K, P, V> = VecCollection<'s, T, (K, (P, V))>;

/// Repairs rows of the form (key, (position, symbol)), where a gap is `None`.
///
/// Each key's rows, in order of position, are one sequence. Only the order matters: an absent position is not a gap.
pub trait CorrelateRows<'s, T: LogicalTime, K: 'static, P: 'static, S: 'static>: Sealed {
    /// One row (key, (position, marked symbol)) for each position: what a [`Correlator`](super::Correlator) gives after
    /// learning every sequence of `training`, which may be a clone of this collection. All keys share the patterns.
    ///
    /// Both sides take retractions and late rows, and the changes of a logical time are consolidated. Repeats of a row
    /// make no difference. Of the rows at one position the greatest symbol counts, and any is greater than a gap. A row
    /// whose net count is negative is ignored until inserts cancel it.
    ///
    /// Each distinct row of both sides is kept on its key's worker, and the patterns' counts on every worker. An edit
    /// judges O(width) entries again. An edit of `training` also changes O(width) counts, and judges once each distinct
    /// neighbourhood that reads one of them. It visits the places that have that neighbourhood only if the judgement
    /// changes.
    ///
    /// ```
    /// use recant_operators::correlate::{CorrelateRows, Correlation, Marked};
    /// use recant_operators::differential_dataflow::input::Input;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let rows = "abcabcabcabcabcabc".chars().enumerate().map(|(at, symbol)| ((), (at, Some(symbol))));
    ///     let lost = scope.new_collection_from([((), (16, Some('b')))]).1;
    ///     let gap = scope.new_collection_from([((), (16, None))]).1;
    ///     let stream = scope.new_collection_from(rows).1.concat(lost.negate()).concat(gap);
    ///     let expected = scope.new_collection_from([((), (16, Marked::Completed('b')))]).1;
    ///     let marked = stream.clone().repair(Correlation::default(), stream);
    ///     marked.filter(|(_, (_, marked))| !matches!(marked, Marked::Observed(_))).assert_eq(expected);
    /// });
    /// ```
    fn repair<L: ExchangeData + Hash, Q: ExchangeData>(
        self,
        rule: Correlation,
        training: Rows<'s, T, L, Q, Option<S>>,
    ) -> Rows<'s, T, K, P, Marked<S>>;
}

impl<'s, T, K, P, S> CorrelateRows<'s, T, K, P, S> for Rows<'s, T, K, P, Option<S>>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
    S: ExchangeData,
{
    fn repair<L: ExchangeData + Hash, Q: ExchangeData>(
        self,
        rule: Correlation,
        training: Rows<'s, T, L, Q, Option<S>>,
    ) -> Rows<'s, T, K, P, Marked<S>> {
        if !rule.on_change {
            return mark(self, training, rule);
        }
        let rows = flag_changes(self);
        let runs = mark(run_starts(rows.clone()), run_starts(flag_changes(training)), rule);
        let marked = rows.asof_join(runs).flat_map(|(key, (position, (_, run)))| Some((key, (position, run?.1))));
        // A run whose start moves can keep its mark, and then its rows' changes cancel.
        slide(marked, 0, |marks, centre| marks[centre].clone())
    }
}

/// Marks each position as an entry of its own.
fn mark<'s, T, K, P, L, Q, S>(
    entries: Rows<'s, T, K, P, Option<S>>,
    training: Rows<'s, T, L, Q, Option<S>>,
    rule: Correlation,
) -> Rows<'s, T, K, P, Marked<S>>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    P: ExchangeData,
    L: ExchangeData + Hash,
    Q: ExchangeData,
    S: ExchangeData,
{
    let windows = slide(training, rule.reach(), move |entries, centre| first_window(&entries[centre..], rule.width));
    let patterns = windows.flat_map(|(_, (_, window))| window).inner.broadcast().as_collection();
    let registers = slide(entries, rule.reach(), Register::new);
    let places = registers.map(|(key, (position, register))| Evidence::Place(register, (key, position)));
    let opinions = Shell::new("Judge", places.concat(patterns.map(Evidence::Pattern))).in_place(Judge::new(rule)).0;
    slide(opinions, rule.reach(), settle)
}

/// Each position's symbol, with whether it differs from the one before.
fn flag_changes<'s, T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData, V: ExchangeData>(
    rows: Rows<'s, T, K, P, V>,
) -> Rows<'s, T, K, P, (V, bool)> {
    slide(rows, 1, |near, centre| (near[centre].clone(), centre == 0 || near[0] != near[centre]))
}

fn run_starts<'s, T: LogicalTime, K: ExchangeData, P: ExchangeData, V: ExchangeData>(
    rows: Rows<'s, T, K, P, (V, bool)>,
) -> Rows<'s, T, K, P, V> {
    rows.flat_map(|(key, (position, (symbol, changed)))| changed.then_some((key, (position, symbol))))
}

/// For each position, what `view` makes of the values up to `reach` places away and the index of its own among them.
fn slide<'s, T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData, V: ExchangeData, O: ExchangeData>(
    rows: Rows<'s, T, K, P, V>,
    reach: usize,
    view: impl Fn(&[V], usize) -> O + 'static,
) -> Rows<'s, T, K, P, O> {
    Shell::new("Slide", rows).routed(by_key, Slide::new(reach, view)).0
}
