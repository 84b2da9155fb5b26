//! Columns of cells as Arrow's arrays, and back. Nothing is rounded, but for digits below a microsecond.

use std::sync::Arc;

use datafusion_common::arrow::array::{
    Array as _, ArrayRef, AsArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringArray, new_null_array,
};
use datafusion_common::arrow::compute::{CastOptions, cast_with_options};
use datafusion_common::arrow::datatypes::{DataType, Decimal64Type, Float64Type, TimeUnit};
use datafusion_common::{Result, exec_datafusion_err};
use recant_operators::{Number, Numeric};
use recant_plan::{Array, Cell, Type};

use super::{DIGITS, Settings, type_of};

impl Settings {
    pub fn to_arrow(&self, array: &Array, kind: &DataType) -> Result<ArrayRef> {
        let misfit = |cell: &Cell| exec_datafusion_err!("{:.40} does not fit its type", cell.json().to_string());
        let each = |index| Some(array.cell(index)).filter(|cell| *cell != Cell::Null);
        macro_rules! collect {
            ($target:ty, $read:expr) => {
                (0..array.len())
                    .map(|index| each(index).map(|cell| $read(&cell).ok_or_else(|| misfit(&cell))).transpose())
                    .collect::<Result<$target>>()?
            };
        }
        let plain: ArrayRef = match (type_of(kind)?, array) {
            _ if *kind == DataType::Null => return Ok(new_null_array(kind, array.len())),
            (Type::Json, _) => return self.to_lists(array, kind),
            (Type::Text, Array::Texts(texts)) => Arc::new(texts.clone()),
            (Type::Text, Array::Views(texts)) => Arc::new(texts.clone()),
            (Type::Text, _) => Arc::new(collect!(StringArray, |cell| Some(text(cell)))),
            (Type::Boolean, _) => Arc::new(collect!(BooleanArray, boolean)),
            (Type::Float, Array::Floats(floats)) => Arc::new(floats.clone()),
            (Type::Float, _) => Arc::new(collect!(Float64Array, float)),
            (Type::Decimal(scale), _) => {
                let digits = match quick_digits(array, scale) {
                    Some(digits) => digits,
                    None => collect!(Decimal128Array, |cell| digits(cell, scale)),
                };
                Arc::new(digits.with_precision_and_scale(DIGITS, scale)?)
            }
            (_, Array::Integers(integers)) => Arc::new(integers.clone()),
            _ => Arc::new(collect!(Int64Array, Cell::integer)),
        };
        cast(&cast(&plain, &self.held_as(kind)?)?, kind)
    }

    pub fn to_cells(&self, array: &ArrayRef) -> Result<Array> {
        let kind = type_of(array.data_type())?;
        if kind == Type::Json {
            return self.of_lists(array.as_list());
        }
        let array = cast(array, &self.held_as(array.data_type())?)?;
        Ok(match kind {
            Type::Text => Array::Texts(array.as_string().clone()),
            Type::Boolean => array.as_boolean().iter().map(|it| it.map_or(Cell::Null, Cell::from)).collect(),
            Type::Float => Array::Floats(array.as_primitive::<Float64Type>().unary(canonical)),
            Type::Decimal(scale) => decimals(array.as_primitive(), scale)?,
            _ => Array::Integers(cast(&array, &DataType::Int64)?.as_primitive().clone()),
        })
    }

    /// The type whose values are those of the cells.
    fn held_as(&self, kind: &DataType) -> Result<DataType> {
        Ok(match kind {
            DataType::Duration(_) => DataType::Duration(TimeUnit::Microsecond),
            DataType::Time32(_) | DataType::Time64(_) => DataType::Time64(TimeUnit::Microsecond),
            _ => self.data_type(type_of(kind)?),
        })
    }
}

/// A value that the type does not hold is an error, and not a null.
pub fn cast(array: &ArrayRef, kind: &DataType) -> Result<ArrayRef> {
    if array.data_type() == kind {
        return Ok(array.clone());
    }
    Ok(cast_with_options(array, kind, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// As cells have it: one zero and one NaN. Arrow would tell the others apart.
pub fn canonical(float: f64) -> f64 {
    if float.is_nan() { f64::NAN } else { float + 0.0 }
}

pub fn text(cell: &Cell) -> String {
    cell.text().map_or_else(|| cell.json().to_string(), str::to_owned)
}

fn boolean(cell: &Cell) -> Option<bool> {
    if let Cell::Json(json) = cell { json.parse().ok() } else { None }
}

/// In a list, NaN and the infinities are text.
fn float(cell: &Cell) -> Option<f64> {
    cell.number().map(Number::to_f64).or_else(|| cell.text()?.parse().ok())
}

fn digits(cell: &Cell, scale: i8) -> Option<i128> {
    let (digits, exponent) = cell.number()?.to_decimal()?;
    let shift = exponent + i32::from(scale);
    let factor = 10_i128.checked_pow(shift.unsigned_abs())?;
    if shift < 0 { (digits % factor == 0).then(|| digits / factor) } else { digits.checked_mul(factor) }
}

fn quick_digits(array: &Array, scale: i8) -> Option<Decimal128Array> {
    let power = |places: i8| 10_i64.checked_pow(places.try_into().ok()?);
    match array {
        Array::Integers(integers) => {
            power(scale).map(|factor| integers.unary(|integer| i128::from(integer) * i128::from(factor)))
        }
        Array::Decimals(millionths) if let Some(divisor) = power(Array::SCALE - scale) => {
            millionths.try_unary(|it| if it % divisor == 0 { Ok((it / divisor).into()) } else { Err(()) }).ok()
        }
        _ => None,
    }
}

fn decimals(array: &Decimal128Array, scale: i8) -> Result<Array> {
    let factor = u32::try_from(Array::SCALE - scale).ok().map(|places| 10_i64.pow(places));
    let scaled = |digits: i128| i64::try_from(digits).ok().and_then(|digits| digits.checked_mul(factor?)).ok_or(());
    if let Ok(millionths) = array.try_unary::<_, Decimal64Type, _>(scaled) {
        return Ok(Array::Decimals(millionths));
    }
    array.validate_decimal_precision(DIGITS)?;
    Ok(array.iter().map(|digits| digits.map(|digits| Number::decimal(digits, -i32::from(scale))).into()).collect())
}
