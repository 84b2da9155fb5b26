//! Between the messages and the library's own types.

use recant_operators::sketch::{DdSketch, HdrHistogram, HyperLogLog, Sketch as _, TDigest};

use super::{Number, Sketch, SketchFormat, SketchKind, TimeUnit, Value, Window, number, value};
use crate::export::ExportError;

fn malformed(expected: &'static str, reason: impl ToString) -> ExportError {
    ExportError::Malformed { expected, reason: reason.to_string() }
}

impl From<recant_operators::Number> for Number {
    fn from(number: recant_operators::Number) -> Self {
        let kind = match (number.to_i64(), number.to_i128()) {
            (Some(integer), _) => number::Kind::Integer(integer),
            (None, Some(big)) if big.unsigned_abs() <= 1 << 126 => number::Kind::BigInteger(big.to_string()),
            _ => number::Kind::Real(number.to_f64()),
        };
        let is_rounded = matches!(kind, number::Kind::Real(real) if number != real.into());
        Self { kind: Some(kind), decimal: if is_rounded { number.to_string() } else { String::new() } }
    }
}

impl TryFrom<&Number> for recant_operators::Number {
    type Error = ExportError;

    fn try_from(number: &Number) -> Result<Self, ExportError> {
        match &number.kind {
            Some(number::Kind::Integer(integer)) => Ok((*integer).into()),
            Some(number::Kind::BigInteger(digits)) => {
                digits.parse::<i128>().map(Self::from).map_err(|error| malformed("a number", error))
            }
            Some(number::Kind::Real(real)) if number.decimal.is_empty() => Ok((*real).into()),
            Some(number::Kind::Real(_)) => number.decimal.parse().map_err(|error| malformed("a number", error)),
            None => Err(malformed("a number", "it has none of the known forms")),
        }
    }
}

impl From<value::Kind> for Value {
    fn from(kind: value::Kind) -> Self {
        Self { kind: Some(kind) }
    }
}

impl Window {
    /// The message for a window whose times count `unit`.
    pub fn new(window: recant_operators::Window, unit: TimeUnit) -> Self {
        Self { start: window.start, end: window.end, unit: unit.into() }
    }
}

/// The bounds as they are, in the message's unit.
impl From<Window> for recant_operators::Window {
    fn from(window: Window) -> Self {
        Self { start: window.start, end: window.end }
    }
}

impl Sketch {
    /// The message for bytes that a sketch's `to_bytes` gave.
    pub fn new(kind: SketchKind, data: Vec<u8>) -> Self {
        Self { kind: kind.into(), format: usual_format(kind).into(), data }
    }

    fn data_of(&self, kind: SketchKind) -> Result<&[u8], String> {
        if (self.kind(), self.format()) == (kind, usual_format(kind)) {
            Ok(&self.data)
        } else {
            Err(format!("it is a {} in {}", self.kind().as_str_name(), self.format().as_str_name()))
        }
    }
}

fn usual_format(kind: SketchKind) -> SketchFormat {
    match kind {
        SketchKind::Unspecified => SketchFormat::Unspecified,
        SketchKind::Ddsketch => SketchFormat::DdsketchProtobuf,
        SketchKind::Hyperloglog | SketchKind::Tdigest => SketchFormat::Datasketches,
        SketchKind::HdrHistogram => SketchFormat::HdrV2,
    }
}

macro_rules! sketches {
    ($($sketch:ident: $kind:ident),*) => {$(
        impl From<&$sketch> for Sketch {
            fn from(sketch: &$sketch) -> Self {
                Self::new(SketchKind::$kind, sketch.to_bytes())
            }
        }

        impl TryFrom<&Sketch> for $sketch {
            type Error = ExportError;

            fn try_from(sketch: &Sketch) -> Result<Self, ExportError> {
                let data = sketch.data_of(SketchKind::$kind).map_err(|why| malformed(stringify!($sketch), why))?;
                Self::from_bytes(data).map_err(|why| malformed(stringify!($sketch), why))
            }
        }
    )*};
}
sketches!(DdSketch: Ddsketch, HyperLogLog: Hyperloglog, HdrHistogram: HdrHistogram, TDigest: Tdigest);
