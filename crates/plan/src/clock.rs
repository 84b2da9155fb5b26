//! The unit and the zone that give an integer time its meaning.

use std::time::Duration;

use compact_str::{CompactString, ToCompactString, format_compact};
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use recant_operators::Number;
use serde::{Deserialize, Serialize};

use crate::data::cell::Cell;
use crate::error::{Error, Result};
use crate::schema::Type;

pub const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const NANOS_PER_SECOND: i64 = 1_000_000_000;
const SECONDS_PER_DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeUnit {
    D,
    S,
    #[default]
    Ms,
    Us,
    Ns,
}

impl TimeUnit {
    /// Each with its name.
    pub const ALL: [(&str, Self); 5] =
        [("d", Self::D), ("s", Self::S), ("ms", Self::Ms), ("us", Self::Us), ("ns", Self::Ns)];
}

/// How the input wrote its times, which is how the output writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeStyle {
    #[default]
    Number,
    Text,
}

#[derive(Clone, Debug)]
pub struct Clock {
    unit_name: &'static str,
    nanos_per_unit: i64,
    /// Days have none.
    units_per_second: Option<i64>,
    zone: TimeZone,
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(TimeUnit::default(), TimeZone::UTC)
    }
}

impl Clock {
    pub fn new(unit: TimeUnit, zone: TimeZone) -> Self {
        let (unit_name, nanos_per_unit) = match unit {
            TimeUnit::D => ("days", SECONDS_PER_DAY * NANOS_PER_SECOND),
            TimeUnit::S => ("seconds", NANOS_PER_SECOND),
            TimeUnit::Ms => ("milliseconds", 1_000_000),
            TimeUnit::Us => ("microseconds", 1_000),
            TimeUnit::Ns => ("nanoseconds", 1),
        };
        let units_per_second = (unit != TimeUnit::D).then_some(NANOS_PER_SECOND / nanos_per_unit);
        Self { unit_name, nanos_per_unit, units_per_second, zone }
    }

    /// The zone in which times are cut into windows. A count of days is a date already, so no zone moves it.
    pub fn zone(&self) -> &TimeZone {
        static UTC: TimeZone = TimeZone::UTC;
        if self.units_per_second.is_some() { &self.zone } else { &UTC }
    }

    /// The zone of times that name none.
    pub fn local_zone(&self) -> &TimeZone {
        &self.zone
    }

    pub fn unit_name(&self) -> &'static str {
        self.unit_name
    }

    pub fn unit(&self) -> Duration {
        Duration::from_nanos(self.nanos_per_unit.unsigned_abs())
    }

    /// The value of `flag` (written with its dashes) in time units. A day is 24 hours.
    pub fn duration(&self, flag: &str, text: &str) -> Result<i64> {
        let nanos = self.duration_in_nanos(flag, text)?;
        let (per_unit, unit) = (i128::from(self.nanos_per_unit), self.unit_name);
        if nanos % per_unit != 0 {
            return Err(Error::Usage(format!(
                "{flag} {text} is not a whole number of {unit}; round it, or choose a finer --time-unit"
            )));
        }
        i64::try_from(nanos / per_unit)
            .map_err(|_| Error::Usage(format!("{flag} {text} is too long: it passes 2^63 {unit}")))
    }

    /// Whether a duration names its unit, and so means the same whatever the times count.
    pub fn has_unit(duration: &str) -> bool {
        duration.trim().parse::<Number>().is_err()
    }

    /// The longest of some durations that names its unit.
    pub fn longest_timed<'a>(&self, durations: impl Iterator<Item = &'a String>) -> Option<i64> {
        durations.filter(|text| Self::has_unit(text)).filter_map(|text| self.duration("", text).ok()).max()
    }

    /// The value of `flag` as a time to wait.
    pub fn wait(&self, flag: &str, text: &str) -> Result<Duration> {
        let nanos = u64::try_from(self.duration_in_nanos(flag, text)?);
        nanos.map(Duration::from_nanos).map_err(|_| Error::Usage(format!("{flag} {text} is negative or too long")))
    }

    fn duration_in_nanos(&self, flag: &str, text: &str) -> Result<i128> {
        let text = text.trim();
        let bare = || text.parse::<Number>().ok()?.to_i128()?.checked_mul(self.nanos_per_unit.into());
        let with_units = || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
        // Elsewhere `1M` is a month, so it must not pass for a minute.
        let could_be_months = text.contains('M') && !text.contains('T');
        bare().or_else(|| Some(with_units().filter(|_| !could_be_months)?.as_nanos())).ok_or_else(|| {
            Error::Usage(format!(
                "{flag} {text:?} is not a duration, or is too long; write it as 500ms, 5m, 1h30m, 7d or a whole \
                 number of {}",
                self.unit_name
            ))
        })
    }

    /// A time as the output shows it. One beyond the years that RFC 3339 can write stays a number.
    pub fn cell(&self, time: i64, style: TimeStyle) -> Cell {
        let text = match (style, self.units_per_second) {
            (TimeStyle::Number, _) => None,
            (TimeStyle::Text, None) => date(time),
            (TimeStyle::Text, Some(per_second)) => {
                let nanos = time.rem_euclid(per_second) * self.nanos_per_unit;
                self.text(SignedDuration::new(time.div_euclid(per_second), nanos as i32))
            }
        };
        text.map_or(Cell::Number(time.into()), Cell::Text)
    }

    /// As [`cell`](Self::cell), for a time that may be just past the last that fits in 64 bits.
    pub fn time_cell(&self, time: Number, style: TimeStyle) -> Cell {
        time.to_i64().map_or(Cell::Number(time), |time| self.cell(time, style))
    }

    /// A cell of SQL's as text, if its `kind` is a date or a timestamp.
    pub fn dated(&self, cell: Cell, kind: Type) -> Cell {
        let text = match kind {
            Type::Day => cell.integer().and_then(date),
            Type::Instant => cell.integer().and_then(|micros| self.text(SignedDuration::from_micros(micros))),
            _ => None,
        };
        text.map_or(cell, Cell::Text)
    }

    /// A position as the output shows it. If the input had text, it is nanoseconds.
    pub fn position_cell(&self, position: Number, style: TimeStyle) -> Cell {
        let nanos = position.to_i128().filter(|_| style == TimeStyle::Text);
        let text = nanos.and_then(|nanos| self.text(SignedDuration::try_from_nanos_i128(nanos)?));
        text.map_or(Cell::Number(position), Cell::Text)
    }

    fn text(&self, since_epoch: SignedDuration) -> Option<CompactString> {
        let Ok(instant) = Timestamp::from_duration(since_epoch) else {
            return EPOCH.checked_add(since_epoch).ok().map(|civil| format_compact!("{civil}Z"));
        };
        let offset = self.zone.to_offset(instant);
        // RFC 3339 cannot write the offsets with seconds that zones had before standard time.
        Some(if self.zone == TimeZone::UTC || offset.seconds() % 60 != 0 {
            instant.to_compact_string()
        } else {
            instant.display_with_offset(offset).to_compact_string()
        })
    }

    /// What the clocks of its zone show at a `time`, as if they were in UTC.
    pub fn wall(&self, time: i64) -> i64 {
        let Some(per_second) = self.units_per_second else { return time };
        let offset =
            Timestamp::from_second(time.div_euclid(per_second)).map_or(0, |at| self.zone.to_offset(at).seconds());
        time.saturating_add(i64::from(offset) * per_second)
    }

    /// An instant in time units, rounded down, if 64 bits hold it.
    #[inline]
    pub fn units(&self, since_epoch: SignedDuration) -> Option<i64> {
        let Some(per_second) = self.units_per_second else { return Some(self.local_day(since_epoch)) };
        let fraction = since_epoch.subsec_nanos().div_euclid(self.nanos_per_unit as i32);
        since_epoch.as_secs().checked_mul(per_second)?.checked_add(fraction.into())
    }

    fn local_day(&self, since_epoch: SignedDuration) -> i64 {
        let offset = self.zone.to_offset(Timestamp::from_duration(since_epoch).unwrap_or(Timestamp::MAX));
        let second = since_epoch.as_secs() - i64::from(since_epoch.subsec_nanos() < 0);
        (second + i64::from(offset.seconds())).div_euclid(SECONDS_PER_DAY)
    }
}

fn date(days: i64) -> Option<CompactString> {
    let midnight = EPOCH.checked_add(SignedDuration::from_secs(days.checked_mul(SECONDS_PER_DAY)?)).ok()?;
    Some(midnight.date().to_compact_string())
}

/// A zone by its name or its offset. UTC needs no database of zones.
pub fn zone(name: &str) -> Result<TimeZone, jiff::Error> {
    let is_utc = ["UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z"].iter().any(|utc| utc.eq_ignore_ascii_case(name));
    if is_utc { Ok(TimeZone::UTC) } else { DateTimeParser::new().parse_time_zone(name) }
}
