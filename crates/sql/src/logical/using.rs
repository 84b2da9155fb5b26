//! Plans a join that has a [merged key](crate::syntax::merged_key).

use datafusion_common::{Column, JoinType, Result};
use datafusion_expr::planner::RelationPlannerContext;
use datafusion_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion_functions::core::expr_fn::coalesce;
use datafusion_sql::sqlparser::ast::{JoinConstraint, TableFactor, TableWithJoins};

use crate::error::unknown;
use crate::syntax::merged_key;

/// If the last join is one. The merged columns belong to neither table.
pub fn plan(from: &TableWithJoins, context: &mut dyn RelationPlannerContext) -> Result<Option<LogicalPlan>> {
    let Some((join, earlier)) = from.joins.split_last() else { return Ok(None) };
    let Some((constraint, is_full)) = merged_key(join) else { return Ok(None) };
    let earlier = TableWithJoins { relation: from.relation.clone(), joins: earlier.to_vec() };
    let left = context.plan(TableFactor::NestedJoin { table_with_joins: earlier.into(), alias: None })?;
    let right = context.plan(join.relation.clone())?;
    let (ours, theirs) = (left.schema().columns(), right.schema().columns());
    let find = |columns: &[Column], name: &String| {
        let found = columns.iter().find(|column| column.name == *name).cloned();
        found.ok_or_else(|| unknown("column", name, columns.iter().map(|column| column.name.as_str())))
    };
    let names: Vec<_> = match constraint {
        JoinConstraint::Using(names) => {
            names.iter().filter_map(|name| Some(name.0.last()?.as_ident()?.value.clone())).collect()
        }
        _ => ours.iter().map(|column| column.name.clone()).filter(|name| find(&theirs, name).is_ok()).collect(),
    };
    let pairs = names.iter().map(|name| Ok((find(&ours, name)?, find(&theirs, name)?))).collect::<Result<Vec<_>>>()?;
    let shown = ours.iter().chain(&theirs).filter_map(|column| match pairs.iter().find(|pair| pair.0 == *column) {
        Some((own, other)) => {
            Some(coalesce(vec![own.clone().into(), other.clone().into()]).alias_qualified(Some("__using"), &own.name))
        }
        None => (!names.contains(&column.name)).then(|| column.clone().into()),
    });
    let on = pairs.iter().map(|(own, other)| Expr::from(own.clone()).eq(other.clone().into()));
    let joined =
        LogicalPlanBuilder::from(left).join_on(right, if is_full { JoinType::Full } else { JoinType::Right }, on)?;
    joined.project(shown)?.build().map(Some)
}
