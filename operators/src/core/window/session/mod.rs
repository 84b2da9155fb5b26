//! Windows that last as long as a key's rows keep coming.

mod chunks;
mod counted;
mod kernel;
mod run;
mod timeline;

use std::hash::Hash;
use std::ops::RangeInclusive;

use differential_dataflow::{ExchangeData, VecCollection};
use timely::dataflow::operators::core::OkErr;

use super::Windowed;
use crate::aggregate::Aggregate;
use crate::base::error::{Result, require};
use crate::dataflow::shell::{Shell, by_key, type_name, watched};
use crate::{LogicalTime, Watermark};
use counted::Counted;
use kernel::{Note, Sessions};

/// Windows in which each of a key's rows is less than a gap after the one before. A session starts at its first row,
/// and ends the gap after its last.
///
/// An insert can merge two sessions, and a retraction can split one. Rows are matched by their event time and the
/// value's `Ord`. As in any window, one whose net count is negative counts as negative weight, and a session has a
/// result while it has more inserts than retractions.
///
/// An open session keeps its rows, its total, and a state for each chunk of up to 256 rows but the last. Under an
/// append-only aggregate it keeps only the total. All of a key's rows go to one worker. With n rows in the session:
///
/// | Change | Costs |
/// |---|---|
/// | An insert or a retraction | O(log n) and two updates, and a few hundred more when chunks are cut or joined |
/// | A merge | that, and one merge of the smaller total into the larger |
/// | A split | that, and O(n / 256) merges of chunks' states, or fewer if one side is small |
///
/// Where a state holds every value, as a median's does, a merge or a split costs O(m log n) for m rows on the smaller
/// side.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::prelude::*;
///
/// let spec = Session::new(5)?;
/// recant_operators::timely::example(move |scope| {
///     let clicks = scope.new_collection_from([0, 1, 4, 8].map(|time| ('a', (time, ())))).1;
///     let wrong = scope.new_collection_from([('a', (4, ()))]).1;
///     let counts = clicks.concat(wrong.negate()).window(spec, Count).results;
///     let expected = [(Window { start: 0, end: 6 }, 2), (Window { start: 8, end: 13 }, 1)];
///     counts.assert_eq(scope.new_collection_from(expected.map(|session| ('a', session))).1);
/// });
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Session {
    gap: i64,
}

impl Session {
    /// The gap must be positive. Rows that are exactly so far apart are in different sessions.
    pub fn new(gap: i64) -> Result<Self> {
        require(gap > 0, "the session gap", gap, "positive")?;
        Ok(Self { gap })
    }

    /// The event times at which a session's end can be represented. Rows at other times are rejected.
    pub fn times(&self) -> RangeInclusive<i64> {
        i64::MIN..=i64::MAX - self.gap
    }
}

pub(super) fn build<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    spec: Session,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
    live: bool,
) -> Windowed<'s, T, K, V, A::Output> {
    let kernel = Sessions::new(spec, Counted(aggregate), watermark.is_some(), live);
    let shell = Shell::new("Session", rows).watermark(watermark).parameters((spec, type_name::<A>(), live));
    let ((results, notes), watermark) = shell.holding(by_key, kernel);
    let (closed, rejected) = notes.inner.ok_err(|(note, time, diff)| match note {
        Note::Closed(result) => Ok((result, time, diff)),
        Note::Rejected(row, why) => Err(((row, why), time, diff)),
    });
    let (gate, rejected) = watched("Session", VecCollection::new(rejected));
    let [results, closed] = [results, VecCollection::new(closed)]
        .map(|sessions| gate.guard(sessions.flat_map(|(key, (window, result))| Some((key, (window, result?))))));
    Windowed { results, closed, rejected, watermark }
}
