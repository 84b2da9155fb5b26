//! Lengths of time, as a query gives them.

use datafusion_common::arrow::datatypes::{DataType, IntervalMonthDayNano};
use datafusion_common::{Result, ScalarValue};
use datafusion_expr::Expr;

use super::{Settings, integer};
use crate::error::refuse;

/// As [`WindowOptions`](recant_plan::operators::WindowOptions) spells it, unless it is a month.
pub fn spelled_length(settings: &Settings, function: &str, length: &Expr, time: &DataType) -> Result<Option<String>> {
    let interval = |value: &ScalarValue| if let ScalarValue::IntervalMonthDayNano(it) = value { *it } else { None };
    match length.as_literal().map(|value| (integer(value), interval(value))) {
        Some((Some(units), _)) if !matches!(time, DataType::Timestamp(..)) => Ok(Some(units.to_string())),
        Some((_, Some(_))) if time.is_integer() && !settings.knows_unit => refuse(
            function,
            "these times are integers of no known unit; give the length as an integer too, or declare them as \
                 TIMESTAMP with a time_unit",
        ),
        Some((_, Some(IntervalMonthDayNano { months: 1, days: 0, nanoseconds: 0 }))) => Ok(None),
        Some((_, Some(IntervalMonthDayNano { months: 0, days, nanoseconds: 0 }))) => Ok(Some(format!("{days}d"))),
        Some((_, Some(IntervalMonthDayNano { months: 0, days: days @ 0.., nanoseconds: nanos @ 0.. }))) => {
            Ok(Some(format!("{days}d{nanos}ns")))
        }
        _ => refuse(function, "a length is a constant such as INTERVAL '5 minutes', or one month"),
    }
}
