//! Where windows start, and how far their watermark trusts a clock.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};
use recant_operators::{Calendar, Lateness, Session, Sliding, Windows};

use super::listed;
use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::schema::{Schema, Type};
use crate::source::Timing;

const DAY_SECONDS: i64 = 86_400;
/// From the start of 1970 to its first Monday.
const DAYS_TO_MONDAY: i64 = 4;
/// The guard's jump is so many times the larger of the lateness and the window.
const JUMP_FACTOR: i64 = 10;

/// Windows as users write them. A duration is `500ms`, `5m`, `1h`, `7d`, or a bare number in the unit of the times.
#[derive(Clone, Debug, Default)]
pub struct WindowOptions {
    /// The column with the event time.
    pub time: String,
    /// The length of each window. Exactly one of `size`, `calendar` and `session` is given.
    pub size: Option<String>,
    /// The step from one window's start to the next, if that is not the size.
    pub slide: Option<String>,
    /// How long after the multiples of the slide, counted from 1970 in UTC, the windows start.
    pub offset: Option<String>,
    pub calendar: Option<Period>,
    /// Rows that are less than this apart share a window.
    pub session: Option<String>,
    /// A window closes once the latest event time is this far past its end. Without it, none does before the end.
    pub lateness: Option<String>,
    /// A stray row more than this far ahead moves no watermark. `none` trusts every row.
    pub max_jump: Option<String>,
    /// For `ewma`: the age at which a row counts half.
    pub half_life: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    Month,
}

/// The windows of an operator, in time units.
#[derive(Clone, Debug)]
pub struct Windowing {
    /// The column with the event time.
    pub time: usize,
    pub shape: WindowShape,
    /// The length of a window or a gap, or about that for a period of the calendar.
    pub length: i64,
    text: String,
}

#[derive(Clone, Debug)]
pub enum WindowShape {
    /// Their bounds do not depend on the rows.
    Fixed(Windows),
    Sessions(Session),
}

impl WindowOptions {
    /// Windows of this `size`, one after the other, over the column `time`.
    pub fn tumbling(time: &str, size: &str) -> Self {
        Self { time: time.to_owned(), size: Some(size.to_owned()), ..Self::default() }
    }

    /// With the defaults of version 1, which counted every window from 1970 in UTC and believed any event time. A job
    /// that began in such a store keeps them, since its closed windows and its watermark were made with them.
    pub fn of_version_1(mut self) -> Self {
        self.offset = self.offset.or(self.size.is_some().then(|| "0".into()));
        self.max_jump = self.max_jump.or(self.lateness.is_some().then(|| "none".into()));
        self
    }

    pub(crate) fn resolve(&self, input: &Schema, clock: &Clock) -> Result<Windowing> {
        let positions = input.positions(&self.time)?;
        let time = positions.iter().copied().find(|&at| input.fields[at].kind == Type::Time).unwrap_or(positions[0]);
        self.over(time, clock)
    }

    /// The windows over the column with this index, whatever its name.
    pub fn over(&self, time: usize, clock: &Clock) -> Result<Windowing> {
        let is_plain = self.slide.is_none() && self.offset.is_none();
        // Where the clocks never change, a fixed length gives the calendar's windows, and faster.
        let follows_calendar = is_plain && clock.zone().to_fixed_offset().is_err();
        let (shape, length, text) = match (self.size.as_deref(), self.calendar, &self.session) {
            (Some(size), None, None) => match Period::named_by(size).filter(|_| follows_calendar) {
                Some(period) => period.windows(clock)?,
                None => self.sliding(size, clock)?,
            },
            (None, Some(period), None) if is_plain => period.windows(clock)?,
            (None, None, Some(gap)) if is_plain => {
                let gap = clock.duration("--session", gap)?;
                (WindowShape::Sessions(Session::new(gap)?), gap, format!("sessions with a gap of {gap}"))
            }
            _ => {
                return Err(Error::usage(
                    "windows have one of --size, --calendar and --session, and only a size can have --slide or --offset",
                ));
            }
        };
        Ok(Windowing { time, shape, length, text })
    }

    fn sliding(&self, size: &str, clock: &Clock) -> Result<(WindowShape, i64, String)> {
        let size = clock.duration("--size", size)?;
        let slide = self.slide.as_ref().map_or(Ok(size), |slide| clock.duration("--slide", slide))?;
        let offset = self.offset.as_ref().map(|offset| clock.duration("--offset", offset)).transpose()?;
        let offset = offset.unwrap_or_else(|| local_origin(clock, [size, slide]));
        let windows = Sliding::new(size, slide)?.offset(offset).into();
        let text = format!("windows of {size} every {slide} from {}", offset.rem_euclid(slide));
        Ok((WindowShape::Fixed(windows), size, text))
    }

    pub(crate) fn timing(&self, windowing: &Windowing, clock: &Clock, is_exact: bool) -> Result<Timing> {
        let lateness = self.lateness_for(windowing.length, clock)?.map(|lateness| lateness.within(windowing.times()));
        let has_unit = self.size.as_ref().or(self.session.as_ref()).is_none_or(|text| Clock::has_unit(text));
        Ok(Timing {
            windows: windowing.fixed().cloned(),
            is_exact,
            times: windowing.times(),
            length: Some(windowing.length),
            timed_length: has_unit.then_some(windowing.length),
            lateness,
            barrier: None,
        })
    }

    /// Ahead of windows of this `length` or gap.
    pub fn lateness_for(&self, length: i64, clock: &Clock) -> Result<Option<Lateness>> {
        match (self.lateness.as_deref(), self.max_jump.as_deref()) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(Error::usage("--max-jump needs --lateness")),
            (Some(allowed), jump) => lateness(clock, allowed, jump, length).map(Some),
        }
    }
}

impl Windowing {
    /// The same windows, over another column.
    pub fn over(&self, time: usize) -> Self {
        Self { time, ..self.clone() }
    }

    pub fn fixed(&self) -> Option<&Windows> {
        if let WindowShape::Fixed(windows) = &self.shape { Some(windows) } else { None }
    }

    /// The most windows that a row can be in.
    pub fn overlap(&self) -> u64 {
        self.fixed().map_or(1, Windows::overlap)
    }

    /// The event times that have windows.
    pub fn times(&self) -> RangeInclusive<i64> {
        match &self.shape {
            WindowShape::Fixed(windows) => windows.times(),
            WindowShape::Sessions(sessions) => sessions.times(),
        }
    }

    pub(super) fn describe(&self, input: &Schema) -> String {
        format!("{self} over {}", listed(input, &[self.time]))
    }
}

impl fmt::Display for Windowing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Period {
    /// The period that a size such as `1d` or `1w` names. One in hours, such as `24h`, is a fixed length.
    fn named_by(size: &str) -> Option<Self> {
        let span = size.trim().parse::<Span>().ok()?.fieldwise();
        let names = [(1.day(), Self::Day), (7.days(), Self::Week), (1.week(), Self::Week)];
        names.into_iter().find_map(|(name, period)| (span == name).then_some(period))
    }

    fn windows(self, clock: &Clock) -> Result<(WindowShape, i64, String)> {
        let zone = clock.zone().clone();
        let (calendar, most_days, text) = match self {
            Self::Day => (Calendar::days(zone), 1, "days"),
            Self::Week => (Calendar::weeks(zone), 7, "weeks"),
            Self::Month => (Calendar::months(zone), 31, "months"),
        };
        let windows = calendar.unit(clock.unit())?.into();
        Ok((WindowShape::Fixed(windows), units(clock, most_days * DAY_SECONDS), text.to_owned()))
    }
}

/// The time from which windows are counted: the start of 1970 in the zone's standard time, or its first Monday if one
/// of the `lengths` is whole weeks.
fn local_origin(clock: &Clock, lengths: [i64; 2]) -> i64 {
    let has_weeks = lengths.iter().any(|length| length % units(clock, 7 * DAY_SECONDS) == 0);
    let days = if has_weeks { DAYS_TO_MONDAY } else { 0 };
    units(clock, days * DAY_SECONDS) - units(clock, standard_offset(clock.zone()))
}

/// In seconds, by the zone's latest rules, so that it depends on neither the rows nor the day of the run.
///
/// It is the lesser of winter's and summer's, because the database calls Ireland's summer time its standard.
fn standard_offset(zone: &TimeZone) -> i64 {
    const JANUARY_2200: Timestamp = Timestamp::constant(7_259_328_000, 0);
    const JULY_2200: Timestamp = Timestamp::constant(7_274_966_400, 0);
    zone.to_offset(JANUARY_2200).min(zone.to_offset(JULY_2200)).seconds().into()
}

/// So many seconds in whole time units. They must be less than a century.
fn units(clock: &Clock, seconds: i64) -> i64 {
    (Duration::from_secs(seconds.unsigned_abs()).as_nanos() / clock.unit().as_nanos()) as i64 * seconds.signum()
}

/// For windows of this `length` or gap.
fn lateness(clock: &Clock, allowed: &str, max_jump: Option<&str>, length: i64) -> Result<Lateness> {
    let lateness = Lateness::new(clock.duration("--lateness", allowed)?)?;
    let jump = match max_jump {
        Some("none") => return Ok(lateness),
        Some(jump) => clock.duration("--max-jump", jump)?,
        None => lateness.allowed().max(length).saturating_mul(JUMP_FACTOR),
    };
    Ok(lateness.max_jump(jump)?.start_by_majority())
}
