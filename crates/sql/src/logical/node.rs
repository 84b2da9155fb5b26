//! The operators that DataFusion's plans lack.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion_common::arrow::datatypes::Field;
use datafusion_common::{DFSchema, DFSchemaRef, Result};
use datafusion_expr::expr::Sort;
use datafusion_expr::{Expr, ExprSchemable, Extension, LogicalPlan, Projection, UserDefinedLogicalNodeCore};
use recant_plan::RowList;
use recant_plan::operators::Windowing;

use crate::relation::Relation;
use crate::relation::analytics::Call;
use crate::values::Settings;

pub const BOUNDS: [&str; 2] = ["window_start", "window_end"];

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub exprs: Vec<Expr>,
    pub inputs: Vec<LogicalPlan>,
    schema: DFSchemaRef,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// It adds the [`BOUNDS`]. The expressions are the time, and the keys of sessions.
    Windows {
        windowing: Windowing,
        fills: bool,
    },
    /// The expressions are the keys, and then one for each of the `directions`: ascending, and with nulls first.
    Top {
        directions: Vec<(bool, bool)>,
        count: usize,
        has_ties: bool,
    },
    Analytic(Call, Arc<Settings>),
}

impl Node {
    pub fn plan(kind: Kind, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Self::new(kind, exprs, inputs)?) }))
    }

    pub fn top(input: LogicalPlan, keys: &[Expr], order: &[Sort], count: usize, has_ties: bool) -> Result<LogicalPlan> {
        let kind = Kind::Top { directions: order.iter().map(|it| (it.asc, it.nulls_first)).collect(), count, has_ties };
        // The optimiser narrows a projection to the columns that are read above it, but adds none below a node of ours.
        let input = LogicalPlan::Projection(Projection::new_from_schema(input.clone().into(), input.schema().clone()));
        Self::plan(kind, keys.iter().chain(order.iter().map(|it| &it.expr)).cloned().collect(), vec![input])
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        if let LogicalPlan::Extension(extension) = plan { extension.node.as_any().downcast_ref() } else { None }
    }

    fn new(kind: Kind, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs[0].schema();
        let unqualified = |fields: Vec<Field>| DFSchema::from_unqualified_fields(fields.into(), HashMap::new());
        let schema = match &kind {
            Kind::Windows { .. } => {
                let time = exprs[0].get_type(input)?;
                Arc::new(input.join(&unqualified(BOUNDS.map(|name| Field::new(name, time.clone(), false)).into())?)?)
            }
            Kind::Top { .. } => input.clone(),
            Kind::Analytic(call, settings) => {
                let empty = |input: &LogicalPlan| {
                    let columns = Vec::from_iter(
                        input.schema().fields().iter().map(|it| (it.name().clone(), it.data_type().clone())),
                    );
                    let names = columns.iter().map(|(name, _)| name.clone()).collect();
                    Ok((Relation::values(columns, RowList::default(), settings)?, names))
                };
                let (result, names) = call.apply(&inputs.iter().map(empty).collect::<Result<Vec<_>>>()?)?;
                Arc::new(unqualified(
                    names.iter().zip(result.types).map(|(name, kind)| Field::new(name, kind, true)).collect(),
                )?)
            }
        };
        Ok(Self { kind, exprs, inputs, schema })
    }

    /// All that tells it from another.
    fn identity(&self) -> (String, &[Expr], &[LogicalPlan]) {
        let kind = match &self.kind {
            Kind::Windows { windowing, fills } => format!("{windowing} {fills}"),
            Kind::Top { .. } => format!("{:?}", self.kind),
            Kind::Analytic(call, _) => format!("{call:?}"),
        };
        (kind, &self.exprs, &self.inputs)
    }
}

impl UserDefinedLogicalNodeCore for Node {
    fn name(&self) -> &str {
        match &self.kind {
            Kind::Windows { .. } => "windows",
            Kind::Top { .. } => "top",
            Kind::Analytic(call, _) => call.name,
        }
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        self.inputs.iter().collect()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        self.exprs.clone()
    }

    /// Only fixed windows do not depend on the other rows.
    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        match &self.kind {
            Kind::Windows { windowing, .. } if windowing.fixed().is_some() => BOUNDS.map(str::to_owned).into(),
            _ => self.schema.fields().iter().map(|field| field.name().clone()).collect(),
        }
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.identity().0)
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Self::new(self.kind.clone(), exprs, inputs)
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        let own = wanted.iter().copied().filter(|&column| column < self.inputs[0].schema().fields().len());
        (!matches!(self.kind, Kind::Analytic(..))).then(|| vec![own.collect()])
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.identity().partial_cmp(&other.identity())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
