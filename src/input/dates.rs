//! Times written as text. A spelling is accepted only if it has one meaning.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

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

const UNKNOWN: &str = "is not a time; write it as 2024-03-31 14:30:00, or describe it with --time-format";
const AMBIGUOUS: &str = "could have the day or the month first; say which with --time-format, as '%d/%m/%Y' or \
                         '%m/%d/%Y' (add ' %H:%M:%S' for a time of day)";

/// Reads any known spelling. `zone` is for times that name none.
#[inline]
pub fn parse(text: &str, zone: &TimeZone) -> Result<Timestamp, &'static str> {
    iso_8601(text, zone).map_or_else(|| other_spelling(text, zone), Ok)
}

/// Reads the one spelling that `--time-format` describes.
pub fn parse_as(format: &str, text: &str, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
    let fields = BrokenDownTime::parse(format, text)?;
    if fields.timestamp().is_some() || fields.offset().is_some() {
        fields.to_timestamp()
    } else if fields.iana_time_zone().is_some() {
        Ok(fields.to_zoned_datetime()?.timestamp())
    } else {
        zone.to_timestamp(fields.to_datetime()?)
    }
}

#[inline]
fn iso_8601(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let pieces = Pieces::parse(text).ok()?;
    let civil = DateTime::from_parts(pieces.date(), pieces.time().unwrap_or_default());
    match pieces.to_numeric_offset() {
        Some(offset) => offset.to_timestamp(civil).ok(),
        None => pieces.to_time_zone().ok()?.as_ref().unwrap_or(zone).to_timestamp(civil).ok(),
    }
}

fn other_spelling(text: &str, zone: &TimeZone) -> Result<Timestamp, &'static str> {
    let read = |formats: &[&str]| formats.iter().find_map(|format| date_then_time(format, text, zone));
    if let Some(instant) = read(&PLAIN_DATES) {
        return Ok(instant);
    }
    match (read(&DAY_FIRST_DATES), read(&MONTH_FIRST_DATES)) {
        (Some(day_first), Some(month_first)) if day_first != month_first => Err(AMBIGUOUS),
        (Some(instant), _) | (_, Some(instant)) => Ok(instant),
        (None, None) => rfc2822::DateTimeParser::new().parse_timestamp(text).map_err(|_| UNKNOWN),
    }
}

fn date_then_time(format: &str, text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let (fields, rest) = prefix(format, text)?;
    // `%Y` also takes fewer digits, which would put 03/04/24 in the year 3 or 24.
    let date: Date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
    if rest.is_empty() {
        return zone.to_timestamp(date.to_datetime(Time::midnight())).ok();
    }
    let rest = rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start();
    let (fields, rest) = TIMES_OF_DAY.iter().find_map(|format| prefix(format, rest))?;
    let civil = date.to_datetime(fields.to_time().ok()?);
    match rest.trim_start() {
        "" => zone.to_timestamp(civil).ok(),
        suffix => offset(suffix)?.to_timestamp(civil).ok(),
    }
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
