//! A `GROUP BY` of the bounds of windows. Its rows go to the aggregate once, and not once for each window.

use datafusion_common::tree_node::{Transformed, TreeNode};
use datafusion_common::{JoinType, Result};
use datafusion_expr::{Aggregate, Expr, LogicalPlan, Projection};
use recant_plan::SortKey;
use recant_plan::operators::{OverFunction, Windowing};

use super::aggregate::measurements;
use super::{Lowering, bind_all};
use crate::logical::{Kind, Node};
use crate::relation::{Measurement, Relation, column, index_of, indexes_in};

/// A plan whose windows have been left for later. In place of each bound, it has the row's time.
struct Deferred<'a> {
    plan: LogicalPlan,
    node: &'a Node,
    /// The columns that stand for bounds, each with 0 for the start or 1 for the end.
    bounds: Vec<(usize, usize)>,
    /// The columns with the keys of sessions.
    keys: Vec<usize>,
}

impl Lowering {
    /// `None` if the aggregate is not of that kind. `keys` are its own.
    pub(super) fn on_panes(&mut self, aggregate: &Aggregate, keys: &[Expr]) -> Result<Option<Relation>> {
        let Some(deferred) = defer(&aggregate.input) else { return Ok(None) };
        let Kind::Windows { windowing, fills } = &deferred.node.kind else { return Ok(None) };
        let bound = |key: &Expr| deferred.bounds.iter().find(|(column, _)| index_of(key) == Some(*column));
        let Some(&(time, _)) = keys.iter().find_map(bound) else { return Ok(None) };
        let own: Vec<_> = keys.iter().filter(|key| bound(key).is_none()).cloned().collect();
        let calls = bind_all(&aggregate.aggr_expr, aggregate.input.schema())?;
        let has_own_keys = windowing.fixed().is_some()
            || own.iter().all(|key| index_of(key).is_some())
                && indexes_in(&own) == indexes_in(&Vec::from_iter(deferred.keys.iter().copied().map(column)));
        if matches!(aggregate.group_expr[..], [Expr::GroupingSet(_)])
            || deferred.is_read_by(own.iter().chain(&calls))
            || !has_own_keys
        {
            return Ok(None);
        }
        let input = self.lower(&deferred.plan)?.require(time, "window")?;
        let measurements = measurements(aggregate, &input)?;
        if measurements.iter().any(|it| it.is_distinct) {
            return Ok(None);
        }
        let mut grouped = input.group(&own, Some((windowing, column(time))), &measurements)?;
        if *fills {
            grouped = filled(&grouped, own.len(), windowing, &measurements)?;
        }
        let mut others = 0..;
        let places =
            keys.iter().map(|key| bound(key).map_or_else(|| others.next().unwrap_or(0), |(_, side)| own.len() + side));
        grouped.select(&Vec::from_iter(places.chain(own.len() + 2..grouped.width()))).map(Some)
    }
}

/// With the empty windows between each key's first and last. The bounds come after so many `keys`.
fn filled(grouped: &Relation, keys: usize, windowing: &Windowing, measurements: &[Measurement]) -> Result<Relation> {
    let Some(windows) = windowing.fixed() else { return Ok(grouped.clone()) };
    let next = (
        "next".to_owned(),
        OverFunction::Shifted { column: keys, places: 1, default: None },
        grouped.types[keys].clone(),
    );
    let bounds = grouped.select(&Vec::from_iter(0..keys + 2))?;
    let gaps = bounds
        .over((0..keys).collect(), vec![SortKey::ascending(keys)], vec![next])?
        .gaps([keys, keys + 1, keys + 2], windows)?;
    let nothing = measurements.iter().zip(&grouped.types[keys + 2..]).map(|(it, kind)| it.of_nothing(kind));
    let exprs = (0..keys).chain([keys + 3, keys + 4]).map(|it| Ok(column(it))).chain(nothing);
    Relation::union(&[grouped.clone(), gaps.project(&exprs.collect::<Result<Vec<_>>>()?, &[])?])
}

impl Deferred<'_> {
    fn is_read_by<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> bool {
        indexes_in(exprs).iter().any(|read| self.bounds.iter().any(|(column, _)| column == read))
    }
}

/// Fixed windows can wait through whatever only passes their bounds on. Sessions depend on all the rows before any filter.
fn defer(plan: &LogicalPlan) -> Option<Deferred<'_>> {
    if let Some(node @ Node { kind: Kind::Windows { .. }, exprs, inputs, .. }) = Node::of(plan) {
        let (input, width) = (inputs[0].schema(), inputs[0].schema().fields().len());
        let times =
            plan.schema().fields().iter().skip(width).map(|bound| exprs[0].clone().unalias().alias(bound.name()));
        let copies = input.columns().into_iter().map(Expr::from).chain(times).collect();
        let keys = bind_all(&exprs[1..], input).ok()?.iter().map(index_of).collect::<Option<_>>()?;
        let plan = LogicalPlan::Projection(Projection::try_new(copies, inputs[0].clone().into()).ok()?);
        return Some(Deferred { plan, node, bounds: vec![(width, 0), (width + 1, 1)], keys });
    }
    let sides = match plan {
        LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Filter(_) => 0..1,
        LogicalPlan::Join(join) if join.join_type == JoinType::Inner => 0..2,
        LogicalPlan::Join(join)
            if matches!(join.join_type, JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti) =>
        {
            0..1
        }
        _ => return None,
    };
    let inputs = plan.inputs();
    let (side, mut deferred) = sides.into_iter().find_map(|side| Some((side, defer(inputs[side])?)))?;
    let schema = inputs[side].schema();
    if let LogicalPlan::Projection(projection) = plan {
        let exprs = bind_all(&projection.expr, schema).ok()?;
        if deferred.is_read_by(exprs.iter().filter(|expr| index_of(expr).is_none())) {
            return None;
        }
        let bound = |(place, expr)| Some((place, deferred.bounds.iter().find(|it| index_of(expr) == Some(it.0))?.1));
        deferred.bounds = exprs.iter().enumerate().filter_map(bound).collect();
        deferred.keys = deferred
            .keys
            .iter()
            .map(|&key| exprs.iter().position(|it| index_of(it) == Some(key)))
            .collect::<Option<_>>()?;
    } else if !matches!(plan, LogicalPlan::SubqueryAlias(_)) {
        let is_fixed = matches!(&deferred.node.kind, Kind::Windows { windowing, .. } if windowing.fixed().is_some());
        let exprs = plan.expressions();
        let mut read =
            exprs.iter().flat_map(Expr::column_refs).filter_map(|column| schema.maybe_index_of_column(column));
        if !is_fixed || read.any(|read| deferred.bounds.iter().any(|it| it.0 == read)) {
            return None;
        }
        deferred.bounds.iter_mut().for_each(|(column, _)| *column += side * inputs[0].schema().fields().len());
    }
    let mut places = 0..;
    let replace = |own| {
        Ok(if places.next() == Some(side) { Transformed::yes(deferred.plan.clone()) } else { Transformed::no(own) })
    };
    Some(Deferred { plan: plan.clone().map_children(replace).ok()?.data, ..deferred })
}
