//! Days, weeks and months in a time zone.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use jiff::civil::{Date, DateTime, Time, date};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Timestamp, ToSpan};

use crate::Window;
use crate::base::error::{Result, require};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// Windows that follow the calendar of a time zone. Event times are milliseconds since 1970, or another
/// [`unit`](Self::unit).
///
/// A day starts when the zone's clocks first reach or pass its midnight, so windows follow each other with neither gap
/// nor overlap. Time that is repeated when clocks go back across midnight is in the new day, and a day that the zone
/// skipped has no window. A row is rejected if its window reaches outside the range of a [`Timestamp`] or an `i64`.
///
/// ```
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::{jiff::tz::TimeZone, prelude::*};
///
/// let days = Calendar::days(TimeZone::posix("CET-1")?).unit(std::time::Duration::from_secs(1))?;
/// recant_operators::timely::example(move |scope| {
///     let visits = scope.new_collection_from([('a', (-60, ())), ('a', (60, ())), ('a', (90, ()))]).1;
///     let wrong = scope.new_collection_from([('a', (90, ()))]).1;
///     let counts = visits.concat(wrong.negate()).window(days, Count).results;
///     counts.assert_eq(scope.new_collection_from([('a', (Window { start: -3600, end: 82_800 }, 2))]).1);
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calendar {
    zone: TimeZone,
    period: Period,
    ticks_per_second: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    fn first_day(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Week => day.saturating_sub(day.weekday().to_monday_zero_offset().days()),
            Self::Month => day.first_of_month(),
        }
    }

    fn next(self, first_day: Date) -> Option<Date> {
        match self {
            Self::Day => first_day.tomorrow().ok(),
            Self::Week => first_day.checked_add(7.days()).ok(),
            Self::Month => first_day.last_of_month().tomorrow().ok(),
        }
    }
}

impl Calendar {
    /// One window for each day.
    pub fn days(zone: TimeZone) -> Self {
        Self::new(zone, Period::Day)
    }

    /// One window for each week, from Monday.
    pub fn weeks(zone: TimeZone) -> Self {
        Self::new(zone, Period::Week)
    }

    /// One window for each month.
    pub fn months(zone: TimeZone) -> Self {
        Self::new(zone, Period::Month)
    }

    fn new(zone: TimeZone, period: Period) -> Self {
        Self { zone, period, ticks_per_second: 1000 }
    }

    /// Sets what event times count: a second, a millisecond, a microsecond or a nanosecond.
    pub fn unit(self, unit: Duration) -> Result<Self> {
        let known = matches!(unit.as_nanos(), 1 | 1000 | 1_000_000 | 1_000_000_000);
        require(known, "the unit of event time", format!("{unit:?}"), "1s, 1ms, 1µs or 1ns")?;
        Ok(Self { ticks_per_second: 1_000_000_000 / unit.as_nanos() as i64, ..self })
    }

    pub(super) fn times(&self) -> RangeInclusive<i64> {
        let least = Timestamp::MIN.as_second().max(i64::MIN / self.ticks_per_second);
        let greatest = Timestamp::MAX.as_second().min(i64::MAX / self.ticks_per_second);
        let earliest = self.seconds_around(least);
        let start = if earliest.start == least { least } else { earliest.end };
        start * self.ticks_per_second..=self.seconds_around(greatest).start * self.ticks_per_second - 1
    }

    /// The window that holds `time`, which must be one of [`Self::times`].
    #[inline(never)]
    pub(super) fn window(&self, time: i64) -> Window {
        let Range { start, end } = self.seconds_around(time.div_euclid(self.ticks_per_second));
        Window { start: start.saturating_mul(self.ticks_per_second), end: end.saturating_mul(self.ticks_per_second) }
    }

    fn seconds_around(&self, second: i64) -> Range<i64> {
        let mut day = self.period.first_day(self.zone.to_datetime(instant(second)).date());
        let mut start = self.start_of(day);
        // Clocks that were set back can show a date whose window is already over.
        while let Some(next) = self.period.next(day) {
            match self.start_of(next) {
                end if second < end => return start..end,
                end => (day, start) = (next, end),
            }
        }
        start..i64::MAX
    }

    /// The first second at which the clocks show `day` or a later one.
    fn start_of(&self, day: Date) -> i64 {
        let midnight = day.to_datetime(Time::midnight());
        let at = |offset: Offset| midnight.duration_since(EPOCH).as_secs() - i64::from(offset.seconds());
        match self.zone.to_ambiguous_timestamp(midnight).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => at(offset),
            // The jump need not start at midnight, so neither offset gives its time.
            AmbiguousOffset::Gap { before, after } => {
                let jump = self.zone.following(instant(at(after))).find(|change| change.offset() == after);
                jump.map_or(at(before), |jump| jump.timestamp().as_second())
            }
        }
    }
}

fn instant(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
}
