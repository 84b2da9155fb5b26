//! Scalar functions of cells: those of users, and some that queries are rewritten to.

use std::fmt::Write;
use std::sync::Arc;

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{DataFusionError, Result, ScalarValue};
use datafusion_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use recant_plan::{Array, Cell, SortKey};

use super::known_by_name;
use crate::values::{Settings, parse_cell};

pub const UNEXPIRED: &str = "__unexpired";
pub const MISPLACED_WATERMARK: &str = "watermark() is only for a condition of its own in WHERE, as in \
                                       time > watermark() - INTERVAL '10 minutes'";

type Body = Box<dyn Fn(&[Cell]) -> Result<Cell, String> + Send + Sync>;

struct OfCells {
    name: String,
    signature: Signature,
    result: DataType,
    body: Body,
    settings: Arc<Settings>,
}

known_by_name!(OfCells);

impl ScalarUDFImpl for OfCells {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.result.clone())
    }

    fn should_evaluate_const(&self, _: &[&ScalarValue]) -> bool {
        self.name != UNEXPIRED
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let column = |argument: &ColumnarValue| self.settings.to_cells(&argument.to_array(call.number_rows)?);
        let columns: Vec<_> = call.args.iter().map(column).collect::<Result<_>>()?;
        let result = |row| (self.body)(&Vec::from_iter(columns.iter().map(|column| column.cell(row))));
        let results: Array =
            (0..call.number_rows).map(result).collect::<Result<_, _>>().map_err(DataFusionError::Execution)?;
        self.settings.to_arrow(&results, &self.result).map(ColumnarValue::Array)
    }
}

/// Without `arguments`, it takes any.
pub fn function(
    name: &str,
    arguments: Option<Vec<DataType>>,
    result: DataType,
    settings: &Arc<Settings>,
    body: impl Fn(&[Cell]) -> Result<Cell, String> + Send + Sync + 'static,
) -> Arc<ScalarUDF> {
    let signature = match arguments {
        None => Signature::variadic_any(Volatility::Immutable),
        Some(arguments) if arguments.is_empty() => Signature::nullary(Volatility::Immutable),
        Some(arguments) => Signature::exact(arguments, Volatility::Immutable),
    };
    let (name, body, settings) = (name.to_owned(), Box::new(body), settings.clone());
    Arc::new(OfCells { name, signature, result, body, settings }.into())
}

/// Of a time, a lifetime and whether that is inclusive. It becomes an operator, and is never evaluated.
pub fn unexpired(settings: &Arc<Settings>) -> Arc<ScalarUDF> {
    function(UNEXPIRED, None, DataType::Boolean, settings, |_| Err(MISPLACED_WATERMARK.to_owned()))
}

pub const SEVERAL_ROWS: &str = "a subquery that stands for one value has several rows";

/// Of the number of a subquery's rows, and the value of one of them.
pub fn only(result: DataType, settings: &Arc<Settings>) -> Arc<ScalarUDF> {
    function(&format!("only {result}"), None, result, settings, |cells| match cells[0].integer() {
        Some(2..) => Err(SEVERAL_ROWS.to_owned()),
        _ => Ok(cells[1].clone()),
    })
}

/// Text that sorts as its two arguments do, and ends in the second. It is null if either is.
pub fn pair(settings: &Arc<Settings>) -> Arc<ScalarUDF> {
    function("pair", None, DataType::Utf8, settings, |cells| {
        let (mut bytes, mut text) = (Vec::new(), String::new());
        cells.iter().for_each(|cell| SortKey::ascending(0).write(cell, &mut bytes));
        bytes.iter().try_for_each(|byte| write!(text, "{byte:02x}")).map_err(|error| error.to_string())?;
        Ok(if cells.contains(&Cell::Null) { Cell::Null } else { format!("{text} {}", cells[1].json()).as_str().into() })
    })
}

/// The second value of a [`pair`].
pub fn second(result: DataType, settings: &Arc<Settings>) -> Arc<ScalarUDF> {
    function("second", None, result, settings, |cells| {
        Ok(cells[0].text().and_then(|pair| pair.split_once(' ')).map_or(Cell::Null, |(_, json)| parse_cell(json)))
    })
}
