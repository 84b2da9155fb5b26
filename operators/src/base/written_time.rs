//! Text that is a date or a time beyond doubt, which means that its year comes first.

use std::fmt;

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// One that names no zone sorts as if it were in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WrittenTime {
    micros: i64,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Date,
    Local,
    Zoned,
}

impl WrittenTime {
    /// Whether text that starts so could be one.
    #[inline]
    pub(crate) fn may_start(start: &[u8]) -> bool {
        matches!(start, [b'0'..=b'9', _, _, _, b'-' | b'/' | b'.', ..])
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mark = char::from(*text.as_bytes().get(4).filter(|_| Self::may_start(text.as_bytes()))?);
        let text = text.replacen(mark, "-", 2).replace(" UTC", "Z");
        let pieces = Pieces::parse(&text).ok()?;
        let (time, offset) = (pieces.time(), pieces.to_numeric_offset());
        let instant = offset.unwrap_or(Offset::UTC).to_timestamp(pieces.date().to_datetime(time.unwrap_or_default()));
        let form = offset.map(|_| Form::Zoned).or(time.map(|_| Form::Local)).unwrap_or(Form::Date);
        Some(Self { micros: instant.ok()?.as_microsecond(), form })
    }

    pub(crate) fn date(self) -> Self {
        Self { micros: self.micros - self.micros.rem_euclid(MICROS_PER_DAY), form: Form::Date }
    }
}

/// As in RFC 3339, and in UTC if it has a zone.
impl fmt::Display for WrittenTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = Offset::UTC.to_datetime(Timestamp::from_microsecond(self.micros).expect("it came from a timestamp"));
        match self.form {
            Form::Date => time.date().fmt(f),
            Form::Local => time.fmt(f),
            Form::Zoned => write!(f, "{time}Z"),
        }
    }
}
