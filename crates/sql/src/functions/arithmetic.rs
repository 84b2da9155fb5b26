//! Arithmetic that fails where DataFusion's would wrap around, give an infinity or cut a fraction off.

use std::sync::Arc;

use datafusion_common::arrow::array::{ArrayRef, AsArray, Datum, Scalar};
use datafusion_common::arrow::compute::kernels::numeric;
use datafusion_common::arrow::datatypes::{DataType, Float64Type};
use datafusion_common::arrow::error::ArrowError;
use datafusion_common::tree_node::Transformed;
use datafusion_common::{DFSchema, Result, ScalarValue};
use datafusion_expr::{
    BinaryExpr, Cast, ColumnarValue, Expr, ExprSchemable, Operator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, TryCast, Volatility,
};

use crate::values::{DIGITS, canonical, cast};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Binary(Operator),
    Negate,
    /// To the nearest whole float, or to the even one.
    Round,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Arithmetic {
    pub operation: Operation,
    name: String,
    result: DataType,
    signature: Signature,
}

/// Rewrites one node of an expression whose operands have been coerced.
pub fn checked(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    use Operator::{Divide, Minus, Modulo, Multiply, Plus};
    let is_number = |expr: &Expr| expr.get_type(schema).is_ok_and(|kind| kind.is_numeric());
    let is_rounded = |from: &Expr, to: &DataType| {
        to.is_integer() && from.get_type(schema).is_ok_and(|kind| kind.is_numeric() && !kind.is_integer())
    };
    let rounded = |expr: Expr| match expr.get_type(schema)? {
        kind if kind.is_floating() => Ok(call(Operation::Round, kind, vec![expr])),
        _ => expr.cast_to(&DataType::Decimal128(DIGITS, 0), schema),
    };
    let result = expr.get_type(schema);
    Ok(Transformed::yes(match expr {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Plus | Minus | Multiply | Divide | Modulo), right })
            if is_number(&left) && is_number(&right) =>
        {
            call(Operation::Binary(op), result?, vec![*left, *right])
        }
        Expr::Negative(operand) if is_number(&operand) => call(Operation::Negate, result?, vec![*operand]),
        Expr::Cast(Cast { expr, field }) if is_rounded(&expr, field.data_type()) => {
            Expr::Cast(Cast { expr: rounded(*expr)?.into(), field })
        }
        Expr::TryCast(TryCast { expr, field }) if is_rounded(&expr, field.data_type()) => {
            Expr::TryCast(TryCast { expr: rounded(*expr)?.into(), field })
        }
        other => return Ok(Transformed::no(other)),
    }))
}

fn call(operation: Operation, result: DataType, operands: Vec<Expr>) -> Expr {
    let name = match operation {
        Operation::Binary(operator) => operator.to_string(),
        Operation::Negate => "-".to_owned(),
        Operation::Round => "round".to_owned(),
    };
    let signature = Signature::variadic_any(Volatility::Immutable);
    ScalarUDF::from(Arithmetic { operation, name, result, signature }).call(operands)
}

impl Arithmetic {
    fn compute(&self, operands: &[Box<dyn Datum>]) -> Result<ArrayRef, ArrowError> {
        let (left, right) = (&*operands[0], &*operands[operands.len() - 1]);
        match self.operation {
            Operation::Negate => numeric::neg(left.get().0),
            Operation::Round => {
                let floats = datafusion_common::arrow::compute::cast(left.get().0, &DataType::Float64)?;
                Ok(Arc::new(floats.as_primitive::<Float64Type>().unary::<_, Float64Type>(f64::round_ties_even)))
            }
            Operation::Binary(Operator::Plus) => numeric::add(left, right),
            Operation::Binary(Operator::Minus) => numeric::sub(left, right),
            Operation::Binary(Operator::Multiply) => numeric::mul(left, right),
            Operation::Binary(operator) => {
                let result = if operator == Operator::Divide { numeric::div } else { numeric::rem }(left, right)?;
                let (divisors, is_scalar) = right.get();
                let is_by_zero = divisors.as_primitive_opt::<Float64Type>().is_some_and(|divisors| {
                    (0..result.len())
                        .any(|row| result.is_valid(row) && divisors.value(if is_scalar { 0 } else { row }) == 0.0)
                });
                if is_by_zero { Err(ArrowError::DivideByZero) } else { Ok(result) }
            }
        }
    }
}

impl ScalarUDFImpl for Arithmetic {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.result.clone())
    }

    fn is_strict(&self) -> bool {
        true
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let datum = |operand: &ColumnarValue| -> Result<Box<dyn Datum>> {
            Ok(match operand {
                ColumnarValue::Array(array) => Box::new(array.clone()),
                ColumnarValue::Scalar(value) => Box::new(Scalar::new(value.to_array()?)),
            })
        };
        let operands: Vec<_> = call.args.iter().map(datum).collect::<Result<_>>()?;
        let mut result = cast(&self.compute(&operands)?, &self.result)?;
        if let Some(floats) = result.as_primitive_opt::<Float64Type>() {
            result = Arc::new(floats.unary::<_, Float64Type>(canonical));
        }
        Ok(match operands.iter().all(|operand| operand.get().1) {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?),
            false => ColumnarValue::Array(result),
        })
    }
}
