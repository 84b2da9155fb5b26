//! The functions that exist only with `OVER`. DataFusion knows their types, and the engine computes them.

use std::sync::Arc;

use datafusion_common::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion_common::{Result, internal_err};
use datafusion_expr::binary::comparison_coercion;
use datafusion_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion_expr::{PartitionEvaluator, Signature, Volatility, WindowUDF, WindowUDFImpl};

use crate::error::refuse;

pub const RANKINGS: [&str; 3] = ["row_number", "rank", "dense_rank"];

#[derive(Debug, PartialEq, Eq, Hash)]
struct OverFunction {
    name: &'static str,
    signature: Signature,
}

pub fn all() -> impl Iterator<Item = (String, Arc<WindowUDF>)> {
    RANKINGS.into_iter().chain(["lag", "lead", "first_value", "last_value"]).map(|name| {
        let signature = if RANKINGS.contains(&name) { Signature::nullary } else { Signature::user_defined };
        (name.to_owned(), Arc::new(OverFunction { name, signature: signature(Volatility::Immutable) }.into()))
    })
}

impl WindowUDFImpl for OverFunction {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        match (self.name, given) {
            (_, [value]) => Ok(vec![value.clone()]),
            ("lag" | "lead", [value, places]) if places.is_integer() => Ok(vec![value.clone(), DataType::Int64]),
            ("lag" | "lead", [value, places, default])
                if places.is_integer()
                    && let Some(both) = comparison_coercion(value, default) =>
            {
                Ok(vec![both.clone(), DataType::Int64, both])
            }
            ("lag" | "lead", _) => {
                refuse(self.name, format!("{} takes a value, a number of rows and a default", self.name))
            }
            _ => refuse(self.name, format!("{} takes one value", self.name)),
        }
    }

    fn field(&self, call: WindowUDFFieldArgs) -> Result<FieldRef> {
        let kind = call.get_input_field(0).map_or(DataType::Int64, |value| value.data_type().clone());
        Ok(Field::new(call.name(), kind, !RANKINGS.contains(&self.name)).into())
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        internal_err!("the engine computes {}", self.name)
    }
}
