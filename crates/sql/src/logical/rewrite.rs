//! Our own rules.

use std::sync::Arc;

use datafusion_common::tree_node::{Transformed, TreeNode};
use datafusion_common::{Column, DFSchema, JoinType, NullEquality, Result, ScalarValue};
use datafusion_expr::expr::WindowFunction;
use datafusion_expr::expr_rewriter::NamePreserver;
use datafusion_expr::utils::{conjunction, merge_schema, split_conjunction};
use datafusion_expr::{
    BinaryExpr, Distinct, DistinctOn, Expr, Filter, Join, LogicalPlan, LogicalPlanBuilder, Operator, Subquery, Window,
    lit,
};

use super::node::Node;
use crate::error::refuse;
use crate::functions::over::RANKINGS;
use crate::functions::{Functions, arithmetic, cells};
use crate::values::Settings;

/// Rewrites or refuses what DataFusion's rules would answer wrongly.
pub fn faithful(plan: LogicalPlan, functions: &Functions, settings: &Arc<Settings>) -> Result<LogicalPlan> {
    let rewrite = |plan: LogicalPlan| {
        let plan = rewrite_expressions(plan, |expr, _| match expr {
            Expr::ScalarSubquery(query) if !has_one_row(&query.subquery) => {
                only_row(query, functions, settings).map(Transformed::yes)
            }
            other => Ok(Transformed::no(other)),
        })?;
        plan.transform_data(|plan| match plan {
            LogicalPlan::Window(window) if !window.input.all_out_ref_exprs().is_empty() => {
                refuse("over", "a subquery with OVER cannot read the query around it; join its result instead")
            }
            LogicalPlan::Distinct(Distinct::On(distinct)) => first_of_each(distinct).map(Transformed::yes),
            LogicalPlan::Join(join) if counts_copies(&join) => copy_by_copy(join, functions).map(Transformed::yes),
            other => Ok(Transformed::no(other)),
        })
    };
    Ok(plan.transform_up_with_subqueries(rewrite)?.data)
}

pub fn checked_arithmetic(plan: LogicalPlan) -> Result<LogicalPlan> {
    Ok(plan.transform_up_with_subqueries(|plan| rewrite_expressions(plan, arithmetic::checked))?.data)
}

/// A limit on a ranking becomes a top-n below it. If nothing else reads the ranking, that is then dropped.
pub fn tops(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |plan: LogicalPlan| {
        let LogicalPlan::Filter(Filter { predicate, input, .. }) = &plan else { return Ok(Transformed::no(plan)) };
        let LogicalPlan::Window(window) = &**input else { return Ok(Transformed::no(plan)) };
        let mut conditions = split_conjunction(predicate);
        let found =
            conditions.iter().enumerate().find_map(|(place, condition)| Some((place, limit(condition, window)?)));
        let Some((place, (call, count, is_all))) = found else { return Ok(Transformed::no(plan)) };
        let (keys, order) = (&call.params.partition_by, &call.params.order_by);
        let top = Node::top((*window.input).clone(), keys, order, count, call.fun.name() == "rank")?;
        let ranked = LogicalPlan::Window(Window { input: top.into(), ..window.clone() });
        if is_all {
            conditions.remove(place);
        }
        Ok(Transformed::yes(match conjunction(conditions.into_iter().cloned()) {
            Some(rest) => LogicalPlan::Filter(Filter::try_new(rest, ranked.into())?),
            None => ranked,
        }))
    };
    Ok(plan.transform_up(rewrite)?.data)
}

/// The ranking that a condition limits, how many rows can pass, and whether all of those do.
fn limit<'a>(condition: &Expr, window: &'a Window) -> Option<(&'a WindowFunction, usize, bool)> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
    let &ScalarValue::Int64(Some(limit)) = right.as_literal()? else { return None };
    let calls: Vec<_> = window.window_expr.iter().map(window_call).collect::<Option<_>>()?;
    let place =
        window.schema.maybe_index_of_column(left.try_as_col()?)?.checked_sub(window.input.schema().fields().len())?;
    let own = Some(calls[place]).filter(|call| call.fun.name() != "dense_rank")?;
    let is_alike = |call: &&WindowFunction| {
        RANKINGS.contains(&call.fun.name())
            && (&call.params.partition_by, &call.params.order_by) == (&own.params.partition_by, &own.params.order_by)
    };
    let (most, is_all) = match op {
        Operator::LtEq => (limit, true),
        Operator::Lt => (limit.saturating_sub(1), true),
        Operator::Eq => (limit, limit == 1),
        _ => return None,
    };
    (calls.iter().all(is_alike) && most > 0).then_some((own, most as usize, is_all))
}

pub fn window_call(expr: &Expr) -> Option<&WindowFunction> {
    match expr {
        Expr::Alias(alias) => window_call(&alias.expr),
        Expr::WindowFunction(call) => Some(call),
        _ => None,
    }
}

/// Rewrites each part of each of one operator's expressions, which keep their names.
fn rewrite_expressions(
    plan: LogicalPlan,
    rewrite: impl Fn(Expr, &DFSchema) -> Result<Transformed<Expr>>,
) -> Result<Transformed<LogicalPlan>> {
    let (schema, names) = (merge_schema(&plan.inputs()), NamePreserver::new(&plan));
    let whole = |expr: Expr| {
        let name = names.save(&expr);
        Ok(expr.transform_up(|part| rewrite(part, &schema))?.update_data(|expr| name.restore(expr)))
    };
    plan.map_expressions(|expr| if let Expr::GroupingSet(_) = expr { expr.map_children(whole) } else { whole(expr) })
}

fn has_one_row(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::SubqueryAlias(_) => {
            has_one_row(plan.inputs()[0])
        }
        _ => false,
    }
}

/// A subquery with a second row fails, where a join to it would double rows.
fn only_row(query: Subquery, functions: &Functions, settings: &Arc<Settings>) -> Result<Expr> {
    let (schema, call) =
        (query.subquery.schema().clone(), |name: &str, value| functions.aggregates[name].call(vec![value]));
    let calls = [call("count", lit(1_i64)), call("min", Expr::from(Column::from(schema.qualified_field(0))))];
    let counted = LogicalPlanBuilder::from(query.subquery).aggregate(Vec::<Expr>::new(), calls)?;
    let only = cells::only(schema.field(0).data_type().clone(), settings);
    let only =
        only.call(counted.schema().columns().into_iter().map(Expr::from).collect()).alias(schema.field(0).name());
    Ok(Expr::ScalarSubquery(Subquery { subquery: counted.project([only])?.build()?.into(), ..query }))
}

fn first_of_each(DistinctOn { on_expr, select_expr, sort_expr, input, schema }: DistinctOn) -> Result<LogicalPlan> {
    let order = sort_expr.unwrap_or_default();
    let mut plan = LogicalPlanBuilder::from(Node::top(Arc::unwrap_or_clone(input), &on_expr, &order, 1, false)?);
    if !order.is_empty() {
        plan = plan.sort(order)?;
    }
    let named = |(expr, column): (Expr, Column)| expr.unalias().alias_qualified(column.relation, column.name);
    plan.project(select_expr.into_iter().zip(schema.columns()).map(named))?.build()
}

/// Whether this is how DataFusion writes `INTERSECT ALL` or `EXCEPT ALL`.
fn counts_copies(join: &Join) -> bool {
    matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti)
        && join.null_equality == NullEquality::NullEqualsNull
        && !matches!(*join.left, LogicalPlan::Distinct(Distinct::All(_)))
}

/// The nth copy of a row matches only the nth on the other side.
fn copy_by_copy(join: Join, functions: &Functions) -> Result<LogicalPlan> {
    let numbered = |side: &Arc<LogicalPlan>, name: &str| {
        let mut call = WindowFunction::new(functions.overs["row_number"].clone(), Vec::new());
        call.params.partition_by = side.schema().columns().into_iter().map(Expr::from).collect();
        LogicalPlanBuilder::from(side.clone()).window([Expr::from(call).alias(name)])?.build()
    };
    let (left, right) = (numbered(&join.left, "__left_copy")?, numbered(&join.right, "__right_copy")?);
    let keys = (left.schema().columns(), right.schema().columns());
    let joined = LogicalPlanBuilder::from(left).join_detailed(right, join.join_type, keys, None, join.null_equality)?;
    joined.project(join.schema.columns().into_iter().map(Expr::from))?.build()
}
