//! Drift from each window to the next.

use std::hash::Hash;
use std::rc::Rc;

use differential_dataflow::{AsCollection, ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::vec::Broadcast;

use super::Drift;
use super::figures::Counts;
use super::succession::{News, Succession};
use super::tally::Counted;
use crate::dataflow::shell::Shell;
use crate::sealed::Sealed;
use crate::{FinalWindows, LogicalTime, Value, Watermark, Window, WindowRows, Windowed, Windows};

/// How a key's values in a window differ from those in the window before.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DriftSince {
    /// The window that is the old side.
    pub previous: Window,
    /// The figures.
    pub drift: Drift,
}

/// Compares successive windows of rows of the form (key, (event time, value)).
pub trait WindowDriftRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// One row (key, (window, drift)) for each window but the first, and each key that it or the one before it has.
    ///
    /// A window has a key while it has more inserts than retractions of it. A window that has no key at all is passed
    /// over: it has no rows, and the next is compared with the one before the gap. A late row or a retraction repairs
    /// the comparisons on both sides of its window. Values are counted as in [`drift`](super::DriftRows::drift).
    ///
    /// A count is kept for each key, window and distinct value. A change costs O(log n), and each key and window that
    /// a logical time touches O(d), for d distinct values in it and its neighbours. A window that gets its first row or
    /// loses its last costs that for all of their keys.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let spec = Tumbling::new(10)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let prices = scope.new_collection_from([('a', (1, 5)), ('a', (12, 999)), ('a', (25, 8))]).1;
    ///     let wrong = scope.new_collection_from([('a', (12, 999))]).1;
    ///     let steps = prices.concat(wrong.negate()).window_drift(spec).results;
    ///     let moves = steps.map(|(_, (window, since))| (since.previous.start, window.start, since.drift.wasserstein));
    ///     moves.assert_eq(scope.new_collection_from([(0, 20, Some(3.into()))]).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn window_drift(self, windows: impl Into<Windows>) -> Windowed<'s, T, K, V, DriftSince>;

    /// As [`window_drift`](Self::window_drift), but late changes are rejected, and windows close as `watermark` passes
    /// their ends. Of the closed windows, only the last that has rows is kept.
    fn window_drift_with(
        self,
        windows: impl Into<Windows>,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, DriftSince>;

    /// As [`window_drift_with`](Self::window_drift_with), but each window is compared only once, when it closes. Until
    /// then a change costs O(log n).
    fn window_drift_final(
        self,
        windows: impl Into<Windows>,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, DriftSince>;
}

impl<'s, T, K, V> WindowDriftRows<'s, T, K, V> for VecCollection<'s, T, (K, (i64, V))>
where
    T: LogicalTime,
    K: ExchangeData + Hash,
    V: Clone + Into<Value> + 'static,
{
    fn window_drift(self, windows: impl Into<Windows>) -> Windowed<'s, T, K, V, DriftSince> {
        compare_live(self.window(windows.into(), Counted { is_live: true }))
    }

    fn window_drift_with(
        self,
        windows: impl Into<Windows>,
        watermark: &Watermark<'s, T>,
    ) -> Windowed<'s, T, K, V, DriftSince> {
        compare_live(self.window_with(windows.into(), Counted { is_live: true }, watermark))
    }

    fn window_drift_final(
        self,
        windows: impl Into<Windows>,
        watermark: &Watermark<'s, T>,
    ) -> FinalWindows<'s, T, K, V, DriftSince> {
        let FinalWindows { closed, rejected, watermark } =
            self.window_final(windows.into(), Counted { is_live: false }, watermark);
        FinalWindows { closed: compare(closed, &watermark).1, rejected, watermark }
    }
}

fn compare_live<'s, T: LogicalTime, K: ExchangeData + Hash, V>(
    Windowed { results, rejected, watermark, .. }: Windowed<'s, T, K, V, Rc<Counts>>,
) -> Windowed<'s, T, K, V, DriftSince> {
    let (results, closed) = compare(results, &watermark);
    Windowed { results, closed, rejected, watermark }
}

type ByWindow<'s, T, K, O> = VecCollection<'s, T, (K, (Window, O))>;

/// All of a key's windows come from one worker, so the counts stay there. Only which windows have rows is broadcast.
fn compare<'s, T: LogicalTime, K: ExchangeData + Hash>(
    counts: ByWindow<'s, T, K, Rc<Counts>>,
    watermark: &Watermark<'s, T>,
) -> (ByWindow<'s, T, K, DriftSince>, ByWindow<'s, T, K, DriftSince>) {
    let occupants = counts.clone().map(|(_, (window, _))| window).inner.broadcast();
    let news = counts.map(|(key, (window, counts))| (window, News::Counts(key, counts)));
    let news = news.concat(occupants.as_collection().map(|window| (window, News::Occupant)));
    Shell::new("WindowDrift", news).watermark(watermark).in_place(Succession::new())
}
