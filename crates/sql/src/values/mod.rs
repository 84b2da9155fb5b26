//! SQL's types are Arrow's. Between operators, their values are cells.

mod convert;
mod length;
mod lists;

pub use length::spelled_length;

use std::sync::Arc;

use datafusion_common::arrow::datatypes::{DataType, IntervalMonthDayNano, TimeUnit};
use datafusion_common::config::ConfigOptions;
use datafusion_common::{Result, ScalarValue};
use recant_plan::{Clock, Rules, Type};

pub use convert::{canonical, cast, text};
pub use lists::{items, parse_cell};

use crate::error::{Near, refusal, refuse};

pub const DIGITS: u8 = 38;
const NANOS_IN_A_DAY: i128 = 86_400_000_000_000;

/// What holds for all the values of a script.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Those of a table that sets none of its own.
    pub rules: Rules,
    /// Whether those give integer times a unit, and no table has another.
    pub knows_unit: bool,
    pub clock: Clock,
    pub config: Arc<ConfigOptions>,
    /// That of every timestamp, unless it is UTC.
    zone: Option<Arc<str>>,
}

impl Settings {
    pub fn new(rules: Rules) -> Result<Self> {
        let (clock, mut config) = (rules.clock_of(Type::Instant).near("")?, ConfigOptions::new());
        let name = clock.zone().iana_name().or(rules.timezone.as_deref());
        let zone: Option<Arc<str>> = name.filter(|name| *name != "UTC").map(Into::into);
        zone.iter().try_for_each(|zone| config.set("datafusion.execution.time_zone", zone))?;
        config.sql_parser.parse_float_as_decimal = true;
        config.sql_parser.map_string_types_to_utf8view = false;
        config.sql_parser.collect_spans = true;
        config.optimizer.enable_physical_uncorrelated_scalar_subquery = false;
        Ok(Self { knows_unit: rules.time_unit.is_some(), rules, clock, config: Arc::new(config), zone })
    }

    pub fn data_type(&self, kind: Type) -> DataType {
        match kind {
            Type::Integer => DataType::Int64,
            Type::Decimal(scale) => DataType::Decimal128(DIGITS, scale),
            Type::Float | Type::Number => DataType::Float64,
            Type::Boolean => DataType::Boolean,
            Type::Day => DataType::Date32,
            Type::Instant => DataType::Timestamp(TimeUnit::Microsecond, self.zone.clone()),
            _ => DataType::Utf8,
        }
    }

    /// An interval or an integer, in the units of times of this type. A day is 24 hours.
    pub fn units(&self, length: &ScalarValue, time: &DataType) -> Option<i64> {
        let unit = match type_of(time).ok()? {
            Type::Instant => Some(1000),
            Type::Day => Some(NANOS_IN_A_DAY),
            Type::Integer if time.is_integer() => {
                self.rules.clock().ok().filter(|_| self.knows_unit).map(|clock| clock.unit().as_nanos() as i128)
            }
            _ => return None,
        };
        match length {
            ScalarValue::IntervalMonthDayNano(Some(IntervalMonthDayNano { months: 0, days, nanoseconds })) => {
                let (nanos, unit) = (i128::from(*days) * NANOS_IN_A_DAY + i128::from(*nanoseconds), unit?);
                (nanos % unit == 0).then(|| (nanos / unit).try_into().ok())?
            }
            _ if matches!(time, DataType::Timestamp(..)) => None,
            other => integer(other),
        }
    }

    /// Whether every day has 24 hours.
    pub fn is_steady(&self) -> bool {
        self.clock.zone().to_fixed_offset().is_ok()
    }
}

/// The type of the cells that hold values of this one.
pub fn type_of(kind: &DataType) -> Result<Type> {
    use DataType::*;
    Ok(match kind {
        UInt64 => Type::Decimal(0),
        _ if kind.is_integer() => Type::Integer,
        _ if kind.is_floating() => Type::Float,
        &(Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale)) => {
            Type::Decimal(scale.clamp(0, DIGITS as i8))
        }
        Null | Duration(_) | Time32(_) | Time64(_) => Type::Integer,
        Boolean => Type::Boolean,
        Utf8 | Utf8View | LargeUtf8 => Type::Text,
        Date32 | Date64 => Type::Day,
        Timestamp(..) => Type::Instant,
        List(item) => type_of(item.data_type()).map(|_| Type::Json)?,
        _ => return Err(refusal("", format!("a column cannot have the type {kind}; cast it to TEXT"))),
    })
}

/// Whether its cells read as what they stand for. Any other type is shown as text.
pub fn is_shown(kind: &DataType) -> bool {
    match kind {
        DataType::Duration(_) | DataType::Time32(_) | DataType::Time64(_) => false,
        DataType::List(item) => !item.data_type().is_temporal() && is_shown(item.data_type()),
        other => type_of(other).is_ok(),
    }
}

/// As SQL spells it, where it can.
pub fn type_name(kind: &DataType) -> String {
    match type_of(kind) {
        Ok(known) if known != Type::Json && is_shown(kind) => known.to_string(),
        _ => kind.to_string(),
    }
}

pub fn check_sortable(kind: &DataType) -> Result<()> {
    if kind.is_nested() { refuse("order", "lists have no order here; sort by their items") } else { Ok(()) }
}

pub fn integer(value: &ScalarValue) -> Option<i64> {
    let wide = value.data_type().is_integer().then(|| value.cast_to(&DataType::Int64).ok())?;
    if let Some(ScalarValue::Int64(integer)) = wide { integer } else { None }
}
