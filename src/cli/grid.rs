//! Where windows start, and how far their watermark trusts a clock. `window` and `drift` share these rules.

use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};
use recant::{Calendar, Lateness, Sliding, Windows};
use recant_formats::input::Clock;

use super::args::RunArgs;
use crate::failure::Result;

const DAY_SECONDS: i64 = 86_400;
/// From the start of 1970 to its first Monday.
const DAYS_TO_MONDAY: i64 = 4;
/// The guard's jump is so many times the larger of the lateness and the window.
const JUMP_FACTOR: i64 = 10;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Period {
    Day,
    Week,
    Month,
}

impl Period {
    /// The period that a size such as `1d` or `1w` names. One in hours, such as `24h`, is a fixed length.
    fn named_by(size: &str) -> Option<Self> {
        let span = size.trim().parse::<Span>().ok()?.fieldwise();
        let names = [(1.day(), Self::Day), (7.days(), Self::Week), (1.week(), Self::Week)];
        names.into_iter().find_map(|(name, period)| (span == name).then_some(period))
    }

    pub fn windows(self, clock: &Clock) -> Result<Windows> {
        let calendar = match self {
            Self::Day => Calendar::days,
            Self::Week => Calendar::weeks,
            Self::Month => Calendar::months,
        };
        Ok(calendar(clock.zone().clone()).unit(clock.unit())?.into())
    }

    fn most_days(self) -> i64 {
        match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
        }
    }
}

/// Windows whose bounds do not depend on the rows.
pub struct Grid {
    pub windows: Windows,
    /// The length of a window in time units, or about that for a period of the calendar.
    pub length: i64,
}

impl Grid {
    pub fn of_period(clock: &Clock, period: Period) -> Result<Self> {
        Ok(Self { windows: period.windows(clock)?, length: units(clock, period.most_days() * DAY_SECONDS) })
    }

    /// From the values of `--size`, `--slide` and `--offset`.
    pub fn of_size(clock: &Clock, size: &str, slide: Option<&str>, offset: Option<&str>) -> Result<Self> {
        // Where the clocks never change, a fixed length gives the calendar's windows, and faster.
        let follows_calendar = slide.is_none() && offset.is_none() && clock.zone().to_fixed_offset().is_err();
        if let Some(period) = Period::named_by(size).filter(|_| follows_calendar) {
            return Self::of_period(clock, period);
        }
        let size = clock.duration("--size", size)?;
        let slide = slide.map_or(Ok(size), |slide| clock.duration("--slide", slide))?;
        let offset = offset.map_or(Ok(local_origin(clock, [size, slide])), |text| clock.duration("--offset", text))?;
        Ok(Self { windows: Sliding::new(size, slide)?.offset(offset).into(), length: size })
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

/// The `length` of the windows, if what it means depends on the unit of the times. Without a `text`, it is a calendar's.
/// A job of version 1 has its rows, whatever they counted, and no flag can be added to it.
pub fn timed_length(run: &RunArgs, text: Option<&String>, length: i64) -> Option<i64> {
    (text.is_none_or(|text| Clock::has_unit(text)) && !run.began_in_version_1).then_some(length)
}

/// From the values of `--lateness` and `--max-jump`, for windows of this `length` or gap.
pub fn lateness(run: &RunArgs, allowed: &str, max_jump: Option<&str>, length: i64) -> Result<Lateness> {
    let clock = run.input.clock()?;
    let lateness = run.lateness(&clock, allowed)?;
    let jump = match max_jump {
        Some("none") => return Ok(lateness),
        Some(jump) => clock.duration("--max-jump", jump)?,
        None => clock.duration("--lateness", allowed)?.max(length).saturating_mul(JUMP_FACTOR),
    };
    Ok(lateness.max_jump(jump)?.start_by_majority())
}
