//! Whether the first time of an input, a number that no flag has given a unit, can be taken for milliseconds.

use std::ops::Range;

use jiff::civil::DateTime;
use recant_operators::Number;

use super::value::Complaint;

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
/// From 1982 to 2064, counted from 1900.
const SPREADSHEET_DAYS: Range<i64> = 30_000..60_000;
/// Years, and days counted from 1970. As milliseconds they are all in the first two minutes of 1970.
const YEARS_AND_DAYS: Range<i64> = 1900..100_000;
const DATE_FORMATS: [(usize, &str); 4] = [(6, "%Y%m"), (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")];

/// `timed_length` is that of a window which was given with a unit. Without one, times are plain numbers, and it does no harm that they spell dates.
pub fn check_is_milliseconds(time: Number, column: &str, timed_length: Option<i64>) -> Result<(), Complaint> {
    let whole = time.to_i64().unwrap_or(time.to_f64() as i64);
    let is_named_as_date = ["date", "day"].iter().any(|word| column.to_lowercase().contains(word));
    let could_be_days = |length| length >= HOUR || is_named_as_date || time.to_i64().is_none();
    let doubt = match (whole, timed_length) {
        (1_000_000_000..=10_000_000_000, _) => "seconds; pass --time-unit s".to_owned(),
        (100_000_000_000_001..=100_000_000_000_000_000, _) => "microseconds; pass --time-unit us".to_owned(),
        (100_000_000_000_000_001.., _) => "nanoseconds; pass --time-unit ns".to_owned(),
        (_, Some(length)) if let Some(format) = date_format(whole, length) => {
            format!("a date; pass --time-format {format}")
        }
        (_, Some(length)) if SPREADSHEET_DAYS.contains(&whole) && could_be_days(length) => {
            "a count of days; export a spreadsheet's as dates, or pass --time-unit d if they count from 1970".to_owned()
        }
        (_, Some(DAY..)) if YEARS_AND_DAYS.contains(&whole) => {
            "a count of days or a year; pass --time-unit d for days since 1970, --time-format for a date".to_owned()
        }
        _ => return Ok(()),
    };
    Err(format!("looks like {doubt}, or --time-unit ms if it is milliseconds").into())
}

/// The format in which the digits are a recent date. A month is one only for windows too long for 200 seconds.
fn date_format(time: i64, length: i64) -> Option<&'static str> {
    const FILLER: &str = "00000101000000";
    let digits = time.to_string();
    let (_, format) = DATE_FORMATS.into_iter().find(|&(count, _)| count == digits.len())?;
    let is_recent = (digits.starts_with("19") || digits.starts_with("20")) && (digits.len() > 6 || length >= DAY);
    let is_date = DateTime::strptime("%Y%m%d%H%M%S", digits.clone() + &FILLER[digits.len()..]).is_ok();
    (is_recent && is_date).then_some(format)
}
