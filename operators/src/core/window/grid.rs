//! Windows whose bounds do not depend on the rows, behind one type.

use std::ops::{Range, RangeInclusive};

use super::{Calendar, Sliding, Tumbling};
use crate::base::event_time::END;
use crate::{LogicalTime, Rejection, Watermark, Window};

/// Any of the fixed kinds of window, for programs that choose one at run time.
///
/// It divides event time into panes: the longest stretches whose times are all in the same windows.
#[derive(Clone, Debug)]
pub struct Windows {
    kind: Kind,
    times: RangeInclusive<i64>,
}

#[derive(Clone, Debug)]
enum Kind {
    Sliding(Sliding),
    Calendar(Calendar),
}

impl From<Sliding> for Windows {
    fn from(sliding: Sliding) -> Self {
        Self { times: sliding.times(), kind: Kind::Sliding(sliding) }
    }
}

impl From<Calendar> for Windows {
    fn from(calendar: Calendar) -> Self {
        Self { times: calendar.times(), kind: Kind::Calendar(calendar) }
    }
}

impl From<Tumbling> for Windows {
    fn from(tumbling: Tumbling) -> Self {
        tumbling.0.into()
    }
}

impl Windows {
    /// The event times all of whose windows can be represented. Rows at other times are rejected.
    pub fn times(&self) -> RangeInclusive<i64> {
        self.times.clone()
    }

    /// The most windows that hold one event time.
    pub fn overlap(&self) -> u64 {
        match &self.kind {
            Kind::Sliding(sliding) => sliding.overlap().unsigned_abs(),
            Kind::Calendar(_) => 1,
        }
    }

    /// Whether any window holds `time`.
    pub fn contains(&self, time: i64) -> bool {
        self.pane(time).is_ok()
    }

    /// Whether two event times lie in the same pane, or are both in no window.
    pub fn same_windows(&self, a: i64, b: i64) -> bool {
        self.pane(a).ok() == self.pane(b).ok()
    }

    /// Whether a watermark at `level` has closed any of the windows that hold `time`.
    pub fn is_late(&self, time: i64, level: i64) -> bool {
        time < level && self.contains(time) && self.starting_at(*self.starts(time).start()).end <= level
    }

    /// `watermark`, moved to the start of the earliest window that it leaves open.
    ///
    /// A change is late for it only if no open window holds the change. So this is the watermark to give
    /// [`checked_with`](crate::CheckTimedRows::checked_with), [`on_time`](crate::CheckTimedRows::on_time) and
    /// [`upsert_with`](crate::UpsertTimedRows::upsert_with) ahead of these windows, which take `watermark` itself.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::{Windows, prelude::*};
    ///
    /// let (minutes, lateness) = (Windows::from(Tumbling::new(60)?), Lateness::new(10)?);
    /// recant_operators::timely::execute_directly(move |worker| {
    ///     let mut input = worker.dataflow::<u64, _, _>(|scope| {
    ///         let (input, rows) = scope.new_collection();
    ///         let watermark = rows.watermark(lateness);
    ///         let checked = rows.checked_with(&minutes.earliest_open(&watermark));
    ///         checked.rejected.assert_empty();
    ///         checked.rows.window_with(minutes, Count, &watermark).rejected.assert_empty();
    ///         input
    ///     });
    ///     input.insert(('a', (5, ())));
    ///     input.insert(('a', (50, ())));
    ///     input.advance_to(1);
    ///     input.remove(('a', (5, ()))); // below 50 - 10, but its minute is open
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    pub fn earliest_open<'s, T: LogicalTime>(&self, watermark: &Watermark<'s, T>) -> Watermark<'s, T> {
        let windows = self.clone();
        watermark.held_back(move |level| windows.first_open_start(level))
    }

    /// The event times around `time` that are all in the same windows, or why it is in none.
    #[inline]
    pub fn pane(&self, time: i64) -> Result<Range<i64>, Rejection> {
        if !self.times.contains(&time) {
            return Err(Rejection::Unrepresentable);
        }
        match &self.kind {
            Kind::Sliding(sliding) => sliding.pane(time).ok_or(Rejection::BetweenWindows),
            Kind::Calendar(calendar) => {
                let Window { start, end } = calendar.window(time);
                Ok(start..end)
            }
        }
    }

    /// The windows that hold `time`, in order, or why there are none.
    pub fn holding(&self, time: i64) -> Result<impl Iterator<Item = Window>, Rejection> {
        let (first, last) = self.pane(time).map(|_| self.starts(time).into_inner())?;
        let starts = std::iter::successors(Some(first), move |&start| (start < last).then(|| self.next_start(start)));
        Ok(starts.map(|start| self.starting_at(start)))
    }

    /// The window that follows one of these.
    pub fn after(&self, window: Window) -> Window {
        self.starting_at(self.next_start(window.start))
    }

    /// The starts of the first and the last window that hold `time`, which must have a pane.
    #[inline]
    pub(super) fn starts(&self, time: i64) -> RangeInclusive<i64> {
        match &self.kind {
            Kind::Sliding(sliding) => sliding.starts(time),
            Kind::Calendar(calendar) => {
                let start = calendar.window(time).start;
                start..=start
            }
        }
    }

    #[inline]
    pub(super) fn next_start(&self, start: i64) -> i64 {
        match &self.kind {
            Kind::Sliding(sliding) => sliding.next_start(start),
            Kind::Calendar(calendar) => calendar.window(start).end,
        }
    }

    #[inline]
    pub(super) fn starting_at(&self, start: i64) -> Window {
        match &self.kind {
            Kind::Sliding(sliding) => Window { start, end: sliding.end(start) },
            Kind::Calendar(calendar) => calendar.window(start),
        }
    }

    /// The end of the last window that `watermark` has closed.
    pub(crate) fn last_end(&self, watermark: i64) -> i64 {
        match &self.kind {
            Kind::Sliding(sliding) if watermark < END => sliding.last_end(watermark),
            _ => self.first_open_start(watermark),
        }
    }

    /// The start of the earliest window that `watermark` leaves open.
    pub fn first_open_start(&self, watermark: i64) -> i64 {
        match &self.kind {
            _ if watermark == END => END,
            Kind::Sliding(sliding) => sliding.first_open_start(watermark).min(END - 1),
            Kind::Calendar(calendar) if self.times.contains(&watermark) => calendar.window(watermark).start,
            Kind::Calendar(_) => watermark,
        }
    }
}
