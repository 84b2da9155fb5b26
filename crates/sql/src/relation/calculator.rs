//! Filters and projections, by DataFusion's expressions over whole columns.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use datafusion_common::arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions};
use datafusion_common::arrow::buffer::BooleanBuffer;
use datafusion_common::arrow::compute::nullif;
use datafusion_common::arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use datafusion_common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion_common::{Column, DFSchema, Result, ScalarValue, exec_err};
use datafusion_expr::execution_props::ExecutionProps;
use datafusion_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion_expr::{BinaryExpr, Case, Expr, binary_expr};
use datafusion_physical_expr::{PhysicalExpr, create_physical_expr};
use recant_plan::operators::Calculation;
use recant_plan::{Batch, Cell, Field};

use super::{Relation, index_of, indexes_in};
use crate::error::{cause, refuse};
use crate::functions::arithmetic::{Arithmetic, Operation};
use crate::functions::call_to;
use crate::functions::cells::{MISPLACED_WATERMARK, SEVERAL_ROWS, UNEXPIRED};
use crate::values::{Settings, cast, type_name};

/// The stack that one level of an expression may need, in a build that is not optimised.
const LEVEL_BYTES: usize = 48 << 10;
/// A filter that drops at most one in so many rows copies no column, and gives those rows a weight of 0.
const MASKED_PART: usize = 8;
/// A message shows so much of an expression.
const MOST_CHARACTERS: usize = 120;

pub struct Calculator {
    /// The input's columns that the expressions read.
    reads: Vec<(usize, Field)>,
    schema: SchemaRef,
    step: Step,
    stack_bytes: usize,
    settings: Arc<Settings>,
}

enum Step {
    Filter(Formula),
    /// Each column with its name, and the conditions that some of them have.
    Project(Vec<(String, Made)>, Vec<Formula>),
}

enum Made {
    Copied(usize),
    /// It is null unless the condition with this index holds, if there is one. Aggregates often share a `FILTER`.
    By(Formula, Option<usize>),
}

struct Formula {
    physical: Arc<dyn PhysicalExpr>,
    text: String,
    reads: Vec<usize>,
}

impl Calculator {
    pub fn filter(input: &Relation, condition: &Expr) -> Result<Self> {
        Self::new(input, &[condition], |schema| Formula::new(condition, input, schema).map(Step::Filter))
    }

    pub fn projection(input: &Relation, exprs: &[Expr], names: &[&str]) -> Result<Self> {
        Self::new(input, &Vec::from_iter(exprs.iter().filter(|expr| index_of(expr).is_none())), |schema| {
            let mut conditions = Vec::new();
            let mut made = |expr| match (index_of(expr), filtered(expr)) {
                (Some(copied), _) => Ok(Made::Copied(copied)),
                (_, None) => Ok(Made::By(Formula::new(expr, input, schema)?, None)),
                (_, Some((value, condition))) => {
                    let index = conditions.iter().position(|known| *known == condition).unwrap_or(conditions.len());
                    conditions.extend((index == conditions.len()).then_some(condition));
                    Ok(Made::By(
                        Formula { text: text(expr, input)?, ..Formula::new(value, input, schema)? },
                        Some(index),
                    ))
                }
            };
            let columns = exprs.iter().zip(names).map(|(expr, name)| made(expr).map(|made| (name.to_string(), made)));
            let columns = columns.collect::<Result<_>>()?;
            let conditions = conditions.into_iter().map(|condition| Formula::new(condition, input, schema));
            Ok(Step::Project(columns, conditions.collect::<Result<_>>()?))
        })
    }

    fn new(input: &Relation, exprs: &[&Expr], step: impl FnOnce(&DFSchema) -> Result<Step>) -> Result<Self> {
        let reads = indexes_in(exprs.iter().copied());
        let (schema, levels) = (input.schema(&reads)?, exprs.iter().copied().map(depth).max().unwrap_or(0));
        Ok(Self {
            reads: reads.into_iter().map(|column| (column, input.field(column).clone())).collect(),
            step: step(&schema)?,
            schema: schema.inner().clone(),
            stack_bytes: levels * LEVEL_BYTES,
            settings: input.settings.clone(),
        })
    }

    /// An error comes with the formula that it is in, if it is in one.
    fn compute(&self, batch: &Batch) -> Result<Batch, (String, Option<&Formula>)> {
        let array = |((column, _), field): (&(usize, _), &FieldRef)| {
            self.settings.to_arrow(&batch.columns[*column], field.data_type())
        };
        let arrays = self.reads.iter().zip(self.schema.fields()).map(array).collect::<Result<_>>();
        let rows = arrays.and_then(|arrays| record_batch(self.schema.clone(), arrays, batch.len()));
        let rows = rows.map_err(|error| (cause(&error), None))?;
        let holds = |formula| Formula::holds(formula, &rows).map_err(|error| (cause(&error), Some(formula)));
        match &self.step {
            Step::Filter(formula) => {
                let passes = holds(formula)?;
                Ok(match batch.len() - passes.count_set_bits() {
                    0 => batch.clone(),
                    gone if gone <= batch.len() / MASKED_PART => batch.masked(|index, _| passes.value(index)),
                    _ => batch.take(&Vec::from_iter(passes.set_indices())),
                })
            }
            Step::Project(columns, conditions) => {
                let fails = conditions.iter().map(|it| holds(it).map(|holds| BooleanArray::from(!&holds)));
                let fails: Vec<_> = fails.collect::<Result<_, _>>()?;
                let columns = columns.iter().map(|(_, column)| match column {
                    Made::Copied(copied) => Ok(batch.columns[*copied].clone()),
                    Made::By(formula, condition) => {
                        let kept =
                            |all: ArrayRef| condition.map_or(Ok(all.clone()), |at| Ok(nullif(&all, &fails[at])?));
                        let cells = formula.evaluate(&rows).and_then(kept).and_then(|it| self.settings.to_cells(&it));
                        cells.map_err(|error| (cause(&error), Some(formula)))
                    }
                });
                Ok(Batch { columns: columns.collect::<Result<_, _>>()?, ..batch.clone() })
            }
        }
    }

    /// One bad row fails a whole batch, so that is halved until the row stands alone.
    fn sift(&self, batch: &Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>) {
        match self.compute(batch) {
            Ok(batch) => out.push(batch),
            Err((why, formula)) if batch.len() == 1 => {
                failures.push((self.explain(batch, &why, formula), batch.weights[0]))
            }
            Err(_) => [0..batch.len() / 2, batch.len() / 2..batch.len()]
                .into_iter()
                .for_each(|half| self.sift(&batch.take(&Vec::from_iter(half)), out, failures)),
        }
    }

    fn explain(&self, row: &Batch, why: &str, formula: Option<&Formula>) -> String {
        // Its formula is none that the user wrote.
        if why == SEVERAL_ROWS {
            return why.to_owned();
        }
        let reads = self.reads.iter().filter(|(column, _)| formula.is_none_or(|it| it.reads.contains(column)));
        let values = reads.enumerate().map(|(place, (column, Field { name, kind, .. }))| {
            let value = self.settings.clock.dated(row.cell(*column, 0), *kind).json().to_string();
            format!("{} {name} is {value:.MOST_CHARACTERS$}", if place == 0 { ", where" } else { " and" })
        });
        let formula = formula.map_or(String::new(), |formula| format!(" in {:.MOST_CHARACTERS$}", formula.text));
        format!("{why}{formula}{}", String::from_iter(values))
    }
}

impl Calculation for Calculator {
    fn apply(&self, batch: Batch, out: &mut Vec<Batch>, failures: &mut Vec<(String, isize)>) {
        let batch = batch.compacted();
        if !batch.is_empty() {
            stacker::maybe_grow(self.stack_bytes, 2 * self.stack_bytes, || self.sift(&batch, out, failures));
        }
    }
}

impl fmt::Display for Calculator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Filter(formula) => write!(f, "where {}", formula.text),
            Step::Project(columns, _) => {
                let column = |(name, column): &(String, Made)| match column {
                    Made::By(formula, _) if formula.text != *name => format!("{} as {name}", formula.text),
                    _ => name.clone(),
                };
                write!(f, "calculate {}", Vec::from_iter(columns.iter().map(column)).join(", "))
            }
        }
    }
}

impl Formula {
    fn new(expr: &Expr, input: &Relation, schema: &DFSchema) -> Result<Self> {
        Ok(Self {
            physical: physical(expr, schema, &input.settings)?,
            text: text(expr, input)?,
            reads: indexes_in([expr]),
        })
    }

    fn evaluate(&self, rows: &RecordBatch) -> Result<ArrayRef> {
        let values = catch_unwind(AssertUnwindSafe(|| self.physical.evaluate(rows)?.into_array(rows.num_rows())));
        values.unwrap_or_else(|_| exec_err!("a function cannot take its arguments"))
    }

    /// For each row, whether it is true, and neither false nor null.
    fn holds(&self, rows: &RecordBatch) -> Result<BooleanBuffer> {
        let truths = cast(&self.evaluate(rows)?, &DataType::Boolean)?;
        let values = truths.as_boolean().values();
        Ok(truths.nulls().map_or(values.clone(), |nulls| values & nulls.inner()))
    }
}

/// The value and the condition of a `CASE` with one branch, if that value cannot fail where the condition is false.
fn filtered(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let Expr::Case(Case { expr: None, when_then_expr, else_expr: None }) = expr else { return None };
    let [(condition, value)] = &when_then_expr[..] else { return None };
    matches!(**value, Expr::Column(_) | Expr::Literal(..)).then_some((value, condition))
}

/// The value of an expression that reads no column.
pub fn constant(expr: &Expr, settings: &Settings) -> Result<Cell> {
    let one_row = record_batch(Arc::new(Schema::empty()), Vec::new(), 1)?;
    let value = physical(expr, &DFSchema::empty(), settings)?.evaluate(&one_row)?.into_array(1)?;
    Ok(settings.to_cells(&value)?.cell(0))
}

fn physical(expr: &Expr, schema: &DFSchema, settings: &Settings) -> Result<Arc<dyn PhysicalExpr>> {
    expr.apply(|part| match part {
        Expr::ScalarFunction(call) if call.name() == UNEXPIRED => refuse("watermark", MISPLACED_WATERMARK),
        Expr::ScalarSubquery(_) | Expr::Exists(_) | Expr::InSubquery(_) | Expr::OuterReferenceColumn(..) => {
            refuse("", "a subquery here cannot be turned into a join; write it as one")
        }
        _ => Ok(TreeNodeRecursion::Continue),
    })?;
    let properties = ExecutionProps { config_options: Some(settings.config.clone()), ..ExecutionProps::new() };
    create_physical_expr(expr, schema, &properties, &PhysicalPlanningContext::default())
}

fn record_batch(schema: SchemaRef, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(schema, arrays, &RecordBatchOptions::new().with_row_count(Some(rows)))?)
}

fn depth(expr: &Expr) -> usize {
    let mut deepest = 0;
    let _ = expr.apply_children(|child| {
        deepest = deepest.max(depth(child));
        Ok(TreeNodeRecursion::Continue)
    });
    deepest + 1
}

/// With the names of its columns, and its literals and operators as SQL has them.
fn text(expr: &Expr, input: &Relation) -> Result<String> {
    let readable = expr.clone().transform_up(|part| {
        let part = match (&part, call_to::<Arithmetic>(&part)) {
            _ if let Some(column) = index_of(&part) => word(input.field(column).name.clone()),
            (Expr::Literal(ScalarValue::Utf8(Some(text)), _), _) => word(format!("'{}'", text.replace('\'', "''"))),
            (Expr::Literal(value, _), _) if value.data_type().is_numeric() => word(
                constant(&part, &input.settings).map_or_else(|_| value.to_string(), |cell| cell.json().to_string()),
            ),
            (Expr::Literal(value, _), _) => word(value.to_string()),
            (_, Some((&Arithmetic { operation: Operation::Binary(operator), .. }, [left, right]))) => {
                binary_expr(left.clone(), operator, right.clone())
            }
            (Expr::Cast(cast), _) => word(format!("CAST({} AS {})", cast.expr, type_name(cast.field.data_type()))),
            _ => part,
        };
        bracketed(part).map(Transformed::yes)
    });
    Ok(readable?.data.to_string())
}

fn word(text: String) -> Expr {
    Expr::Column(Column::new_unqualified(text))
}

/// DataFusion prints `a - (b - c)` and `NOT (a AND b)` without parentheses, and a checkpoint knows its plan by its text.
fn bracketed(expr: Expr) -> Result<Expr> {
    let is_closed =
        |it: &Expr| matches!(it, Expr::Column(_) | Expr::ScalarFunction(_) | Expr::Case(_) | Expr::TryCast(_));
    let enclose = |it: Expr| if is_closed(&it) { it } else { word(format!("({it})")) };
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let operand = |it: Expr, is_right: bool| match &it {
                Expr::BinaryExpr(own) if !is_right || own.op.precedence() != op.precedence() => it,
                Expr::BinaryExpr(_) => enclose(it),
                _ if op.is_logic_operator() => it,
                _ => enclose(it),
            };
            Ok(binary_expr(operand(*left, false), op, operand(*right, true)))
        }
        _ if is_closed(&expr) => Ok(expr),
        _ => Ok(expr.map_children(|it| Ok(Transformed::yes(enclose(it))))?.data),
    }
}
