//! Times written as text. A spelling is accepted only if it has one meaning.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use recant_plan::{EPOCH, zone};

const PLAIN_DATES: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
];
const DAY_FIRST_DATES: [&str; 3] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"];
const MONTH_FIRST_DATES: [&str; 3] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"];
/// Each comes before those that would match a prefix of it.
const TIMES_OF_DAY: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
/// RFC 2822's names of zones, and UTC. Its parser takes any other for UTC.
const ZONE_NAMES: [&str; 12] = ["UT", "UTC", "GMT", "Z", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];
/// No spelling has fewer than `1 May 2024`.
const LEAST_DIGITS: usize = 5;

const UNKNOWN_ZONE: &str = "has a zone whose name is not one of RFC 2822's; write its offset, as +0900, or spell the \
                            name out in --time-format and pass --timezone";
const UNKNOWN: &str = "is not a time; write it as 2024-03-31 14:30:00, or describe it with --time-format";
pub const AMBIGUOUS: &str = "could have the day or the month first; say which with --time-format, as '%d/%m/%Y' or \
                         '%m/%d/%Y' (add ' %H:%M:%S' for a time of day)";

/// A time as the distance from 1970 in UTC. A `Timestamp` would not do, since it ends before 9999-12-31.
#[derive(Clone, Copy, PartialEq)]
pub struct Instant {
    pub first: SignedDuration,
    /// When the clocks showed this time again, if they were put back and the text has no offset to tell which is meant.
    pub again: Option<SignedDuration>,
}

impl Instant {
    #[inline]
    fn at(civil: DateTime, offset: Offset) -> Self {
        Self { first: civil.duration_since(EPOCH) - SignedDuration::from_secs(offset.seconds().into()), again: None }
    }

    /// A time that the clocks skipped moves forward by the gap. A date alone is the start of its day.
    #[inline]
    fn in_zone(date: Date, time: Option<Time>, zone: &TimeZone) -> Self {
        let civil = date.to_datetime(time.unwrap_or_default());
        match zone.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                Self::at(civil, offset)
            }
            AmbiguousOffset::Fold { before, after } => {
                Self { again: time.map(|_| Self::at(civil, after).first), ..Self::at(civil, before) }
            }
        }
    }
}

impl From<jiff::Timestamp> for Instant {
    fn from(timestamp: jiff::Timestamp) -> Self {
        Self { first: timestamp.as_duration(), again: None }
    }
}

/// Reads any known spelling. `zone` is for times that name none.
#[inline]
pub fn parse(text: &str, zone: &TimeZone) -> Result<Instant, &'static str> {
    iso_8601(text, zone).map_or_else(|| other_spelling(text, zone), Ok)
}

/// Reads the one spelling that `--time-format` describes.
pub fn parse_as(format: &str, text: &str, zone: &TimeZone) -> Result<Instant, jiff::Error> {
    let mut fields = BrokenDownTime::parse(format, text)?;
    if let Some(timestamp) = fields.timestamp() {
        return Ok(timestamp.into());
    }
    // A year or a month alone stands for its first day.
    if fields.day().is_none() && !format.contains(['j', 'U', 'V', 'W', 'H']) {
        fields.set_month(fields.month().or(Some(1)))?;
        fields.set_day(Some(1))?;
    }
    let civil = fields.to_datetime()?;
    let time = fields.hour().map(|_| civil.time());
    Ok(match (fields.offset(), fields.iana_time_zone()) {
        (Some(offset), _) => Instant::at(civil, offset),
        (None, Some(name)) => Instant::in_zone(civil.date(), time, &self::zone(name)?),
        (None, None) => Instant::in_zone(civil.date(), time, zone),
    })
}

/// Whether a date that ends in its year has the day first, if only one order makes it a date.
pub fn has_day_first(text: &str) -> Option<bool> {
    let mut parts = text.splitn(3, ['/', '.', '-']);
    let mut number = || parts.next().filter(|part| part.len() <= 2)?.parse::<u8>().ok();
    let (first, second) = (number()?, number()?);
    let has_year = parts.next()?.bytes().take_while(u8::is_ascii_digit).count() == 4;
    (has_year && (first > 12) != (second > 12)).then_some(first > 12)
}

#[inline]
fn iso_8601(text: &str, zone: &TimeZone) -> Option<Instant> {
    let pieces = Pieces::parse(text).ok()?;
    Some(match pieces.to_numeric_offset() {
        Some(offset) => Instant::at(pieces.date().to_datetime(pieces.time().unwrap_or_default()), offset),
        None => Instant::in_zone(pieces.date(), pieces.time(), pieces.to_time_zone().ok()?.as_ref().unwrap_or(zone)),
    })
}

fn other_spelling(text: &str, zone: &TimeZone) -> Result<Instant, &'static str> {
    // A format that fails is slow to say so, and most words would try them all.
    if text.bytes().filter(u8::is_ascii_digit).count() < LEAST_DIGITS {
        return Err(UNKNOWN);
    }
    let read = |formats: &[&str]| formats.iter().find_map(|format| date_then_time(format, text, zone));
    if let Some(instant) = read(&PLAIN_DATES) {
        return Ok(instant);
    }
    match (read(&DAY_FIRST_DATES), read(&MONTH_FIRST_DATES)) {
        (Some(day_first), Some(month_first)) if day_first != month_first => Err(AMBIGUOUS),
        (Some(instant), _) | (_, Some(instant)) => Ok(instant),
        (None, None) => rfc_2822(text),
    }
}

fn rfc_2822(text: &str) -> Result<Instant, &'static str> {
    let timestamp = rfc2822::DateTimeParser::new().parse_timestamp(text).map_err(|_| UNKNOWN)?;
    let before_comment = text.split('(').next().unwrap_or(text);
    let zone = before_comment.split_whitespace().next_back().unwrap_or_default();
    let is_known = zone.starts_with(['+', '-']) || ZONE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(zone));
    if is_known { Ok(timestamp.into()) } else { Err(UNKNOWN_ZONE) }
}

fn date_then_time(format: &str, text: &str, zone: &TimeZone) -> Option<Instant> {
    let (fields, rest) = prefix(format, text)?;
    // `%Y` also takes fewer digits, which would put 03/04/24 in the year 3 or 24.
    let date: Date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
    // XML Schema and Debezium put a `Z` after a date. It is that day all the same, in any zone.
    if rest.is_empty() || rest == "Z" {
        return Some(Instant::in_zone(date, None, zone));
    }
    let rest = rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start();
    let (fields, rest) = TIMES_OF_DAY.iter().find_map(|format| prefix(format, rest))?;
    let time = fields.to_time().ok()?;
    Some(match rest.trim_start() {
        "" => Instant::in_zone(date, Some(time), zone),
        suffix => Instant::at(date.to_datetime(time), offset(suffix)?),
    })
}

fn offset(text: &str) -> Option<Offset> {
    if matches!(text, "Z" | "UTC" | "GMT") {
        return Some(Offset::UTC);
    }
    ["%:z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, text).ok()?.offset())
}

fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((fields, text.get(length..)?))
}

/// The days since 1970 of a date such as `2026-01-31`.
#[inline]
pub(super) fn plain_day(text: &str) -> Option<i64> {
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *text.as_bytes() else { return None };
    let pair = |high: u8, low: u8| Some((char::from(high).to_digit(10)? * 10 + char::from(low).to_digit(10)?) as i8);
    let year = i16::from(pair(y1, y2)?) * 100 + i16::from(pair(y3, y4)?);
    let date = jiff::civil::Date::new(year, pair(m1, m2)?, pair(d1, d2)?).ok()?;
    Some(date.duration_since(recant_plan::EPOCH.date()).as_hours() / 24)
}
