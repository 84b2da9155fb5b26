//! What a cell means as a key, a number, a time or an integer, whichever format it came from.

use std::borrow::Cow;
use std::sync::OnceLock;

use compact_str::ToCompactString;
use jiff::civil::Time;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use recant_operators::sketch::HdrHistogram;
use recant_operators::{Number, Windows};
use smallvec::SmallVec;

use super::dates::Instant;
use super::{canonical, dates, json_text, numbers};
use recant_plan::{Cell, Clock, EPOCH, Rules, TimeStyle, Type};

/// Null in a number or time column, in any case. In a key they are text.
const NULL_WORDS: [&str; 5] = ["", "NA", "N/A", "#N/A", "null"];
/// A number with more places than this, which a float holds, is taken to be one.
const MOST_PLACES: i8 = 9;
const REPEATED_HOUR: &str = "is in an hour that the clocks showed twice; write the times with their offsets, or leave out \
                             --timezone to go by the wall clock";

/// The raw fields of a record. Only the syntax that filled it knows which column is where.
pub type Fields<'a> = SmallVec<[&'a str; 16]>;

pub enum Value<'a> {
    Null,
    /// A CSV cell or a JSON string, without its quotes and escapes.
    Text(Cow<'a, str>),
    JsonNumber(&'a str),
    /// A binary float, as the shortest JSON number that reads back as it.
    Double(&'a str),
    /// A boolean, array or object, as compact JSON.
    JsonOther(String),
}

/// What is wrong with a value and how to mend it, as the rest of a sentence that starts with the value.
pub type Complaint = Cow<'static, str>;

/// The rules that say how values are spelled.
pub struct Spelling {
    clock: Clock,
    time_format: Option<String>,
    has_time_unit: bool,
    has_sampled_types: bool,
    decimal_mark: u8,
    /// Whether a flag has named the decimal mark, so that amounts of money can be read.
    pub is_mark_named: bool,
    nulls: Vec<String>,
    /// Of the first time or position in the input.
    pub time_style: OnceLock<TimeStyle>,
}

impl Spelling {
    pub fn new(rules: &Rules, time_style: Option<TimeStyle>) -> recant_plan::Result<Self> {
        let (clock, decimal_mark) = (rules.clock()?, if rules.decimal_comma { b',' } else { b'.' });
        let mut spelling = Self {
            clock,
            time_format: rules.time_format.clone(),
            has_time_unit: rules.time_unit.is_some(),
            has_sampled_types: rules.has_sampled_types,
            decimal_mark,
            is_mark_named: rules.decimal_comma || rules.decimal_point,
            nulls: Vec::new(),
            time_style: time_style.map_or_else(OnceLock::new, OnceLock::from),
        };
        spelling.nulls = rules.null.iter().map(|null| spelling.canonical(null.trim()).into_owned()).collect();
        Ok(spelling)
    }

    pub fn names_nulls(&self) -> bool {
        !self.nulls.is_empty()
    }

    /// The clock, unless times are read by a format of their own.
    pub fn plain_clock(&self) -> Option<&Clock> {
        self.time_format.is_none().then_some(&self.clock)
    }

    /// The canonical text, or `None` for a null.
    #[inline(always)]
    pub fn key<'v>(&self, value: &'v Value) -> Option<Cow<'v, str>> {
        let text = self.written(value)?;
        Some(match value {
            Value::JsonNumber(_) | Value::Double(_) => canonical::of_number(text),
            Value::JsonOther(_) => canonical::of_json(text),
            _ => self.canonical(text),
        })
    }

    /// The text as it was written, or `None` for a null.
    #[inline(always)]
    pub fn written<'v>(&self, value: &'v Value) -> Option<&'v str> {
        let text: &str = match value {
            Value::Null => return None,
            Value::Text(text) => text,
            Value::JsonNumber(text) | Value::Double(text) => text,
            Value::JsonOther(text) => text,
        };
        (!self.is_null(text)).then_some(text)
    }

    /// Whether `--null` names this text.
    #[inline(always)]
    pub fn is_null(&self, text: &str) -> bool {
        !self.nulls.is_empty() && self.is_named_null(text)
    }

    /// `--null -999` also names `-999.0`, which is the same key.
    fn is_named_null(&self, text: &str) -> bool {
        let text = self.canonical(text.trim());
        self.nulls.iter().any(|null| *null == text)
    }

    #[inline(always)]
    pub fn canonical<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.has_decimal_point() { canonical::of_text(text) } else { canonical::with_decimal_comma(text) }
    }

    /// Whether this is null in a column of numbers or times.
    pub fn is_missing(&self, value: &Value) -> bool {
        self.written(value).is_none_or(|text| is_null_word(text.trim()))
    }

    #[inline(always)]
    pub fn has_decimal_point(&self) -> bool {
        self.decimal_mark == b'.'
    }

    /// Whether this starts as only an amount of money does, and those are read.
    #[inline]
    pub fn could_be_amount(&self, text: &str) -> bool {
        self.is_mark_named && text.trim_start_matches('-').starts_with(|c| c == '(' || numbers::is_currency_sign(c))
    }

    pub fn reads_times_as_numbers(&self) -> bool {
        self.time_format.is_none() && (self.has_time_unit || self.time_style.get() != Some(&TimeStyle::Text))
    }

    pub fn reads_positions_as_numbers(&self) -> bool {
        self.time_format.is_none() && self.time_style.get() != Some(&TimeStyle::Text)
    }

    pub fn id(&self, value: &Value) -> Result<Cell, Complaint> {
        match value {
            Value::JsonNumber(_) | Value::Double(_) => self.number(value).map(Cell::from),
            Value::JsonOther(json) => Ok(Cell::Json(json_text::quote_non_finite(json).into())),
            _ => Ok(self.text(value)),
        }
    }

    #[inline(always)]
    pub fn text(&self, value: &Value) -> Cell {
        self.key(value).map_or(Cell::Null, |text| Cell::Text((&*text).into()))
    }

    pub fn as_typed(&self, value: &Value) -> Cell {
        match (value, self.written(value)) {
            (_, None) => Cell::Null,
            (Value::Text(_), Some(text)) => Cell::Text(text.into()),
            (_, Some(json)) => match json.parse::<Number>() {
                Ok(number) if number.to_compact_string() == json => Cell::Number(number),
                _ => Cell::Json(json_text::quote_non_finite(json).into()),
            },
        }
    }

    #[inline(always)]
    pub fn number(&self, value: &Value) -> Result<Option<Number>, Complaint> {
        let Some(text) = self.written(value) else { return Ok(None) };
        if let Value::Double(_) = value {
            return Ok(text.parse::<f64>().ok().map(Number::from));
        }
        let mark = self.decimal_mark(value);
        numbers::plain(text, mark).map_or_else(|| self.unusual_number(text.trim(), mark), |number| Ok(Some(number)))
    }

    fn unusual_number(&self, text: &str, mark: u8) -> Result<Option<Number>, Complaint> {
        if is_null_word(text) {
            return Ok(None);
        }
        self.any_number(text, mark).map(Some).ok_or_else(|| numbers::complaint(text, mark).into())
    }

    fn any_number(&self, text: &str, mark: u8) -> Option<Number> {
        numbers::parse(text, mark).or_else(|| numbers::amount(Some(text).filter(|_| self.is_mark_named)?, mark))
    }

    /// JSON is written out afresh, so that a retraction matches whatever its spaces and the order of its keys.
    #[inline]
    pub fn nested(&self, value: &Value, is_csv: bool) -> Result<Cell, Complaint> {
        match value {
            Value::JsonOther(json) => json_cell(json),
            Value::Text(_) if !is_csv => Ok(self.number(value).map_or_else(|_| self.text(value), Cell::from)),
            Value::Text(text) => self.number(value).map(Cell::from).or_else(|complaint| match text.trim() {
                json if json.starts_with(['[', '{', '"']) || matches!(json, "true" | "false") => json_cell(json),
                word if word.starts_with(char::is_alphabetic) => {
                    Err("is neither a number nor JSON; correct it, or name it with --null if it marks a missing value"
                        .into())
                }
                _ => Err(complaint),
            }),
            Value::Null | Value::JsonNumber(_) | Value::Double(_) => self.number(value).map(Cell::from),
        }
    }

    pub fn magnitude(&self, value: &Value) -> Result<Option<Number>, Complaint> {
        match self.number(value)? {
            Some(number) if !HdrHistogram::holds(number) => {
                Err("is no integer from 0 to 2^64, as an HDR histogram needs; use p99 or ddsketch instead".into())
            }
            number => Ok(number),
        }
    }

    #[inline]
    pub fn integer(&self, value: &Value) -> Result<i64, Complaint> {
        let integer = self.number(value).ok().flatten().and_then(Number::to_i64);
        integer.ok_or("is not an integer; this column needs one in every row, of at most 64 bits".into())
    }

    /// The time in units, rounded down, and the way it was written.
    pub fn time(&self, value: &Value, windows: Option<&Windows>) -> Result<(i64, TimeStyle), Complaint> {
        Ok(match self.moment(value)? {
            Moment::Number(_) if !self.reads_times_as_numbers() => {
                return Err(
                    "is a number among dates; write it as a date, or pass --time-unit if it counts from 1970".into()
                );
            }
            Moment::Number(number) => {
                let time = number.to_i64().or_else(|| Number::from(number.to_f64().floor()).to_i64());
                (time.ok_or("is not a time that fits in 64 bits; use a coarser unit")?, TimeStyle::Number)
            }
            Moment::Instant(instant) => {
                let units =
                    |at| self.clock.units(at).ok_or("is too far from 1970 for its unit; pass a coarser --time-unit");
                let time = units(instant.first)?;
                if let Some(again) = instant.again.map(units).transpose()?
                    && again != time
                    && !windows.is_some_and(|windows| windows.same_windows(time, again))
                {
                    return Err(REPEATED_HOUR.into());
                }
                (time, TimeStyle::Text)
            }
        })
    }

    /// A number as it is, or a time as nanoseconds. The two cannot be ordered together, so an input has only one.
    pub fn position(&self, value: &Value) -> Result<(Number, TimeStyle), Complaint> {
        let (position, style) = match self.moment(value)? {
            Moment::Number(number) if !number.is_finite() => return Err("is no position; correct it".into()),
            Moment::Number(number) => (number, TimeStyle::Number),
            Moment::Instant(Instant { again: Some(_), .. }) => return Err(REPEATED_HOUR.into()),
            Moment::Instant(instant) => (instant.first.as_nanos().into(), TimeStyle::Text),
        };
        match self.time_style.get() {
            Some(&first) if first != style => {
                Err("is not written as the first is; use only numbers or only dates".into())
            }
            _ => Ok((position, style)),
        }
    }

    /// A value of one of SQL's types, or null.
    pub fn typed(&self, value: &Value, kind: Type) -> Result<Cell, Complaint> {
        let mend = |why| Complaint::from(format!("{why}; if the column is text, declare it so in CREATE TABLE"));
        let number = || self.number(value).map_err(mend);
        let misfit =
            || format!("does not fit its type, {kind}; correct it, or declare the column in CREATE TABLE").into();
        let cell = match kind {
            Type::Text => return Ok(self.written(value).map_or(Cell::Null, Cell::from)),
            _ if self.is_missing(value) => return Ok(Cell::Null),
            _ if self.has_sampled_types && self.is_coerced(value, kind) => None,
            Type::Integer => number()?.and_then(Number::to_i64).map(Cell::from),
            Type::Float => number()?.map(|number| Cell::Number(number.to_f64().into())),
            Type::Decimal(scale) => {
                let number = number()?.map(Number::shortest_decimal);
                number.filter(|&it| numbers::places(it).is_some_and(|places| places <= scale)).map(Cell::Number)
            }
            Type::Boolean => boolean(self.written(value).unwrap_or_default()).map(Cell::from),
            Type::Day | Type::Instant => self.dated(value, kind).map_err(mend)?.map(Cell::from),
            _ => Some(self.nested(value, true)?),
        };
        cell.ok_or_else(misfit)
    }

    /// Days or microseconds. A number counts in the unit of times.
    fn dated(&self, value: &Value, kind: Type) -> Result<Option<i64>, Complaint> {
        let since_1970 = match self.moment(value)? {
            Moment::Instant(Instant { again: Some(_), .. }) => return Err(REPEATED_HOUR.into()),
            Moment::Instant(instant) => instant.first,
            Moment::Number(_) if !self.has_time_unit => {
                return Err("is a number; write it as a date, or pass --time-unit if it counts from 1970".into());
            }
            Moment::Number(days) if kind == Type::Day && self.clock.unit_name() == "days" => return Ok(days.to_i64()),
            Moment::Number(number) => {
                let nanos = number.to_decimal().and_then(|(digits, exponent)| {
                    Number::decimal(digits.checked_mul(self.clock.unit().as_nanos() as i128)?, exponent)
                        .floor()
                        .to_i128()
                });
                let Some(since_1970) = nanos.and_then(SignedDuration::try_from_nanos_i128) else { return Ok(None) };
                since_1970
            }
        };
        // A `Timestamp` ends before 9999-12-31, which many tables have for "no end".
        let offset = self.clock.local_zone().to_offset(Timestamp::from_duration(since_1970).unwrap_or(Timestamp::MAX));
        let on_the_wall = since_1970.saturating_add(offset.duration_since(Offset::UTC));
        let Ok(local) = EPOCH.checked_add(on_the_wall) else { return Ok(None) };
        if kind == Type::Instant {
            return Ok(Some(since_1970.as_nanos().div_euclid(1000) as i64));
        }
        Ok((local.time() == Time::midnight()).then(|| local.date().duration_since(EPOCH.date()).as_hours() / 24))
    }

    /// The narrowest of SQL's types that holds this value, unless it is null in all but text.
    pub fn narrowest(&self, value: &Value) -> Option<Type> {
        let text = self.written(value).filter(|_| !self.is_missing(value))?.trim();
        Some(match self.number(value) {
            _ if is_true_or_false(text) => Type::Boolean,
            Ok(Some(number)) if !value.is_code() => match numbers::places(number) {
                Some(0) if number.to_i64().is_some() && !text.contains(self.decimal_mark(value) as char) => {
                    Type::Integer
                }
                Some(places @ ..=MOST_PLACES) => Type::Decimal(places),
                _ if Number::from(number.to_f64()).shortest_decimal() == number || !number.is_finite() => Type::Float,
                places => places.map_or(Type::Float, Type::Decimal),
            },
            // Reading it then says which flag settles it.
            Err(_) if numbers::needs_decimal_comma(text) => Type::Decimal(0),
            _ => match self.moment(value) {
                Ok(Moment::Instant(_))
                    if !text.contains(':') && matches!(self.dated(value, Type::Day), Ok(Some(_))) =>
                {
                    Type::Day
                }
                Ok(Moment::Instant(_)) => Type::Instant,
                Err(why) if why == dates::AMBIGUOUS && text.contains(':') => Type::Instant,
                Err(why) if why == dates::AMBIGUOUS => Type::Day,
                _ => Type::Text,
            },
        })
    }

    /// For a value that can be read as this type, whether the type does not hold its [narrowest](Self::narrowest).
    fn is_coerced(&self, value: &Value, kind: Type) -> bool {
        let text = self.written(value).unwrap_or_default().trim();
        match kind {
            Type::Boolean => !is_true_or_false(text),
            Type::Day if text.contains(':') => true,
            Type::Day | Type::Instant => self.has_time_unit && self.number(value).is_ok(),
            Type::Integer if text.contains(self.decimal_mark(value) as char) => true,
            Type::Decimal(scale) if scale > MOST_PLACES && self.narrowest(value) == Some(Type::Float) => true,
            _ => value.is_code(),
        }
    }

    pub fn rank(&self, value: &Value) -> Cell {
        self.number(value).map(Cell::from).unwrap_or_else(|_| match self.moment(value) {
            Ok(Moment::Instant(instant)) => Cell::Number(instant.first.as_nanos().into()),
            _ => self.text(value),
        })
    }

    /// The rank that a cell of one of SQL's types would have as text.
    pub fn rank_of(&self, cell: Cell, kind: Type) -> Cell {
        match self.clock.dated(cell, kind) {
            Cell::Text(text) if kind == Type::Text => self.rank(&Value::Text(text.as_str().into())),
            Cell::Text(text) => dates::parse(&text, self.clock.local_zone())
                .map_or(Cell::Text(text), |instant| Cell::Number(instant.first.as_nanos().into())),
            cell => cell,
        }
    }

    fn moment(&self, value: &Value) -> Result<Moment, Complaint> {
        let text = self.written(value).unwrap_or_default().trim();
        if is_null_word(text) {
            return Err("is no time, and every row needs one; fill it in, or pass --on-error skip".into());
        }
        // Only a date has a dash here, and it should not pay for a failed attempt at a number.
        let is_date = text.as_bytes().get(7) == Some(&b'-') && text.as_bytes()[4] == b'-';
        Ok(if let Some(format) = &self.time_format {
            let instant = dates::parse_as(format, text, self.clock.local_zone());
            Moment::Instant(instant.map_err(|error| format!("does not fit --time-format {format:?}: {error}"))?)
        } else if let Value::Double(_) = value {
            Moment::Number(self.number(value)?.unwrap_or(Number::NAN))
        } else if !is_date && let Some(number) = self.any_number(text, self.decimal_mark(value)) {
            Moment::Number(number)
        } else {
            Moment::Instant(dates::parse(text, self.clock.local_zone())?)
        })
    }

    #[inline]
    fn decimal_mark(&self, value: &Value) -> u8 {
        if matches!(value, Value::JsonNumber(_) | Value::Double(_)) { b'.' } else { self.decimal_mark }
    }
}

enum Moment {
    Number(Number),
    Instant(Instant),
}

fn json_cell(json: &str) -> Result<Cell, Complaint> {
    let spelled = json_text::replace_non_finite(json, |_, name| format!("{{\"$number\":\"{name}\"}}"));
    match spelled.parse::<recant_operators::Value>() {
        Ok(value) => Ok((&value).into()),
        Err(recant_operators::Error::Malformed { reason, .. }) => {
            Err(format!("cannot be read as JSON: {reason}").into())
        }
        Err(error) => Err(format!("cannot be read as JSON: {error}").into()),
    }
}

fn boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    is_among(["true", "t", "yes", "1"]).then_some(true).or(is_among(["false", "f", "no", "0"]).then_some(false))
}

fn is_true_or_false(text: &str) -> bool {
    ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn is_null_word(text: &str) -> bool {
    NULL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

impl Value<'_> {
    /// Whether it is text that would lose something as a number, as `007` and `3E2` would.
    fn is_code(&self) -> bool {
        matches!(self, Self::Text(text) if numbers::is_padded(text.trim()) || numbers::could_be_code(text.trim()))
    }

    /// The value as a message shows it.
    pub fn shown(&self) -> String {
        match self {
            Self::Null => "an empty value".to_owned(),
            Self::Text(text) => quoted(text),
            Self::JsonNumber(text) | Self::Double(text) => quoted(text),
            Self::JsonOther(text) => quoted(text),
        }
    }
}

/// Text from the input, made short and safe for a terminal.
pub fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The names of columns, for a message.
pub fn listed(names: &[String]) -> String {
    const MOST_NAMES: usize = 40;
    let list = names.iter().take(MOST_NAMES).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    match names.len() {
        0 => "none".to_owned(),
        1..=MOST_NAMES => list,
        count => format!("{list} and {} more", count - MOST_NAMES),
    }
}
