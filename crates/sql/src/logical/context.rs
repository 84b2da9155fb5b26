//! What DataFusion's planner is told of tables, functions, types and operators.

use std::sync::Arc;

use datafusion_common::arrow::datatypes::{DataType, Field, FieldRef, SchemaRef};
use datafusion_common::config::ConfigOptions;
use datafusion_common::{DFSchema, Result, TableReference};
use datafusion_expr::planner::{
    ContextProvider, ExprPlanner, PlannerResult, RawBinaryExpr, RawScalarExpr, RelationPlanner, TypePlanner,
};
use datafusion_expr::{AggregateUDF, ExprSchemable, HigherOrderUDF, ScalarUDF, TableSource, Volatility, WindowUDF};
use datafusion_functions::core::planner::CoreFunctionPlanner;
use datafusion_functions::datetime::planner::DatetimeFunctionPlanner;
use datafusion_functions::unicode::planner::UnicodeFunctionPlanner;
use datafusion_functions_nested::planner::{FieldAccessPlanner, NestedFunctionPlanner};
use datafusion_sql::planner::SqlToRel;
use datafusion_sql::sqlparser::ast::{self, BinaryOperator};
use recant_plan::Type;

use super::tables::Names;
use crate::error::refuse;
use crate::functions::Functions;
use crate::values::Settings;

pub struct Context<'a> {
    functions: &'a Functions,
    names: Arc<Names>,
    dialect: Arc<Dialect>,
    expressions: Vec<Arc<dyn ExprPlanner>>,
    relations: [Arc<dyn RelationPlanner>; 1],
}

/// Where this dialect is not DataFusion's.
#[derive(Debug)]
struct Dialect(Arc<Settings>);

/// A table. Unlike DataFusion's own stand-in, it takes no filter into its scan.
struct Stored(SchemaRef);

/// What a recursive query reads of itself.
pub struct LastRound(SchemaRef);

impl<'a> Context<'a> {
    pub fn new(functions: &'a Functions, names: &Arc<Names>) -> Self {
        let dialect = Arc::new(Dialect(names.settings.clone()));
        let expressions: Vec<Arc<dyn ExprPlanner>> = vec![
            dialect.clone(),
            Arc::new(CoreFunctionPlanner::default()),
            Arc::new(NestedFunctionPlanner),
            Arc::new(FieldAccessPlanner),
            Arc::new(DatetimeFunctionPlanner),
            Arc::new(UnicodeFunctionPlanner),
        ];
        Self { functions, names: names.clone(), dialect, expressions, relations: [names.clone()] }
    }

    pub fn planner(&self) -> SqlToRel<'_, Self> {
        SqlToRel::new(self)
    }
}

impl ContextProvider for Context<'_> {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        Ok(Arc::new(Stored(self.names.table(&name)?)))
    }

    fn create_cte_work_table(&self, _: &str, schema: SchemaRef) -> Result<Arc<dyn TableSource>> {
        Ok(Arc::new(LastRound(schema)))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        &self.expressions
    }

    fn get_relation_planners(&self) -> &[Arc<dyn RelationPlanner>] {
        &self.relations
    }

    fn get_type_planner(&self) -> Option<Arc<dyn TypePlanner>> {
        Some(self.dialect.clone())
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        self.functions.scalars.get(name).cloned()
    }

    fn get_higher_order_meta(&self, _: &str) -> Option<Arc<HigherOrderUDF>> {
        None
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.functions.aggregates.get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.functions.overs.get(name).cloned()
    }

    fn get_variable_type(&self, _: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        &self.names.settings.config
    }

    fn udf_names(&self) -> Vec<String> {
        self.functions.scalars.keys().filter(|name| !name.starts_with("__")).cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.functions.aggregates.keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.functions.overs.keys().cloned().collect()
    }
}

impl TableSource for Stored {
    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }
}

impl TableSource for LastRound {
    fn schema(&self) -> SchemaRef {
        self.0.clone()
    }
}

impl ExprPlanner for Dialect {
    /// A quotient of decimals is a double. DataFusion would cut it off after four more places.
    fn plan_binary_op(&self, mut binary: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        if binary.op == BinaryOperator::Divide
            && let (Ok(left), Ok(right)) = (binary.left.get_type(schema), binary.right.get_type(schema))
            && left.is_numeric()
            && (left.is_decimal() || right.is_decimal())
        {
            binary.left = binary.left.cast_to(&DataType::Float64, schema)?;
            binary.right = binary.right.cast_to(&DataType::Float64, schema)?;
        }
        Ok(PlannerResult::Original(binary))
    }

    fn plan_scalar(&self, call: RawScalarExpr, _: &DFSchema) -> Result<PlannerResult<RawScalarExpr>> {
        match (call.func.signature().volatility, call.func.name()) {
            (Volatility::Immutable, _) => Ok(PlannerResult::Original(call)),
            (_, name) => {
                refuse(name, format!("{name}() differs from run to run, so no result with it is exact; write a value"))
            }
        }
    }
}

impl TypePlanner for Dialect {
    /// There is one type for each kind of value.
    fn plan_type_field(&self, kind: &ast::DataType) -> Result<Option<FieldRef>> {
        use ast::DataType::*;
        let kind = match kind {
            TinyInt(_) | SmallInt(_) | Int2(_) | Int(_) | Integer(_) | Int4(_) => Type::Integer,
            Float(_) | Real | Float4 => Type::Float,
            Timestamp(..) | Datetime(_) => Type::Instant,
            JSON | Uuid | Character(_) => Type::Text,
            _ => return Ok(None),
        };
        Ok(Some(Field::new("", self.0.data_type(kind), true).into()))
    }
}
