//! From a logical plan to a [`Relation`] with the same columns.

mod aggregate;
mod join;
mod over;
mod panes;

use std::any::Any;
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use datafusion_common::arrow::datatypes::DataType;
use datafusion_common::{DFSchema, NullHandling, Result, ScalarValue};
use datafusion_expr::expr::Sort;
use datafusion_expr::utils::{conjunction, split_conjunction};
use datafusion_expr::{ColumnUnnestList, Expr, FetchType, LogicalPlan, RecursiveQuery, SkipType, TableScan, Unnest};
use recant_plan::{Bound, Operator, Row, RowList, SortKey};

use crate::error::{refusal, refuse};
use crate::functions::cells::UNEXPIRED;
use crate::logical::{Kind, LastRound, Node};
use crate::relation::join::Pairing;
use crate::relation::{Relation, column, constant, index_of, positioned};
use crate::values::Settings;

const MOST_ROUNDS: u64 = 10_000;

/// A table's relation, and for each of its columns where that has it, if it is read at all.
pub type Scanned = (Relation, Vec<Option<usize>>);

pub struct Lowering {
    tables: HashMap<String, Scanned>,
    settings: Arc<Settings>,
    /// Parts that are alike become one.
    done: HashMap<LogicalPlan, Relation>,
}

/// An expression over the columns of this `schema`, by their positions.
fn bind(expr: &Expr, schema: &DFSchema) -> Result<Expr> {
    positioned(expr, |column| schema.index_of_column(column))
}

fn bind_all<'a>(exprs: impl IntoIterator<Item = &'a Expr>, schema: &DFSchema) -> Result<Vec<Expr>> {
    exprs.into_iter().map(|expr| bind(expr, schema)).collect()
}

fn bind_order(order: &[Sort], schema: &DFSchema) -> Result<Vec<Sort>> {
    order.iter().map(|sort| Ok(sort.with_expr(bind(&sort.expr, schema)?))).collect()
}

fn columns(schema: &DFSchema) -> Vec<(String, DataType)> {
    schema.fields().iter().map(|field| (field.name().clone(), field.data_type().clone())).collect()
}

fn types(schema: &DFSchema) -> Vec<DataType> {
    schema.fields().iter().map(|field| field.data_type().clone()).collect()
}

impl Lowering {
    pub fn new(tables: HashMap<String, Scanned>, settings: &Arc<Settings>) -> Self {
        Self { tables, settings: settings.clone(), done: HashMap::new() }
    }

    /// The plan's columns, then any that only sort it, and its order.
    pub fn ordered(&mut self, plan: &LogicalPlan) -> Result<(Relation, Vec<SortKey>)> {
        match plan {
            LogicalPlan::Sort(sort) => {
                let (input, order) =
                    self.lower(&sort.input)?.sort_keys(&bind_order(&sort.expr, sort.input.schema())?)?;
                Ok((sort.fetch.map_or(Ok(input.clone()), |fetch| input.limit(&order, 0, Some(fetch)))?, order))
            }
            LogicalPlan::Limit(limit) => {
                let (SkipType::Literal(skip), FetchType::Literal(fetch)) =
                    (limit.get_skip_type()?, limit.get_fetch_type()?)
                else {
                    return refuse("limit", "LIMIT and OFFSET take constants");
                };
                let (input, order) = self.ordered(&limit.input)?;
                Ok((input.limit(&order, skip, fetch)?, order))
            }
            LogicalPlan::SubqueryAlias(alias) if is_sorted(plan) => self.ordered(&alias.input),
            LogicalPlan::Projection(projection) if is_sorted(plan) => {
                let (input, mut order) = self.ordered(&projection.input)?;
                let mut exprs = bind_all(&projection.expr, projection.input.schema())?;
                carry_order(&mut order, &mut exprs);
                Ok((input.project(&exprs, &names(plan))?, order))
            }
            _ => Ok((self.lower(plan)?, Vec::new())),
        }
    }

    pub fn lower(&mut self, plan: &LogicalPlan) -> Result<Relation> {
        if let Some(relation) = self.done.get(plan) {
            return Ok(relation.clone());
        }
        let relation = self.operator(plan)?.cast(&types(plan.schema()))?;
        Ok(self.done.entry(plan.clone()).or_insert(relation).clone())
    }

    fn operator(&mut self, plan: &LogicalPlan) -> Result<Relation> {
        match plan {
            LogicalPlan::TableScan(scan) => self.scan(scan),
            LogicalPlan::EmptyRelation(empty) => self.values(plan, &vec![Vec::new(); empty.produce_one_row.into()]),
            LogicalPlan::Values(values) => self.values(plan, &values.values),
            LogicalPlan::SubqueryAlias(alias) => self.lower(&alias.input),
            LogicalPlan::Sort(sort) if sort.fetch.is_none() => self.lower(&sort.input),
            LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
                self.ordered(plan)?.0.select(&Vec::from_iter(0..plan.schema().fields().len()))
            }
            LogicalPlan::Projection(it) => {
                self.lower(&it.input)?.project(&bind_all(&it.expr, it.input.schema())?, &names(plan))
            }
            LogicalPlan::Filter(filter) => {
                filtered(self.lower(&filter.input)?, &bind(&filter.predicate, filter.input.schema())?)
            }
            LogicalPlan::Union(union) => {
                let parts = union.inputs.iter().map(|input| self.lower(input)?.cast(&types(&union.schema)));
                Relation::union(&parts.collect::<Result<Vec<_>>>()?)
            }
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate),
            LogicalPlan::Window(window) => self.over(window),
            LogicalPlan::Join(join) => self.join(join),
            LogicalPlan::AsOfJoin(join) => self.asof_join(join),
            LogicalPlan::Unnest(unnest) => self.unnest(unnest),
            LogicalPlan::RecursiveQuery(query) => self.recursion(query),
            _ if let Some(node) = Node::of(plan) => self.node(node),
            LogicalPlan::Subquery(_) => {
                refuse("lateral", "this lateral subquery cannot be turned into a join; write it as one")
            }
            other => refuse("", format!("this is not supported: {}", other.display())),
        }
    }

    fn scan(&self, scan: &TableScan) -> Result<Relation> {
        let schema = scan.source.schema();
        let wanted = scan.projection.clone().unwrap_or_else(|| (0..schema.fields().len()).collect());
        if (scan.source.as_ref() as &dyn Any).is::<LastRound>() {
            let all = columns(&schema.as_ref().clone().try_into()?);
            return Relation::leaf(all, &self.settings, Operator::LastRound)?.select(&wanted);
        }
        let (table, places) = &self.tables[scan.table_name.table()];
        table.select(&Vec::from_iter(wanted.iter().filter_map(|&column| places[column])))
    }

    fn values(&self, plan: &LogicalPlan, exprs: &[Vec<Expr>]) -> Result<Relation> {
        let mut rows = RowList::default();
        for row in exprs {
            rows.push(row.iter().map(|expr| constant(expr, &self.settings)).collect::<Result<Row>>()?.as_ref(), 1);
        }
        Relation::values(columns(plan.schema()), rows, &self.settings)
    }

    fn node(&mut self, Node { kind, exprs, inputs, .. }: &Node) -> Result<Relation> {
        let (input, exprs) = (self.lower(&inputs[0])?, bind_all(exprs, inputs[0].schema())?);
        match kind {
            Kind::Top { directions, count, has_ties } => {
                let (keys, sorts) = exprs.split_at(exprs.len() - directions.len());
                let order = sorts
                    .iter()
                    .zip(directions)
                    .map(|(expr, &(asc, nulls_first))| Sort::new(expr.clone(), asc, nulls_first));
                input.top(keys, &Vec::from_iter(order), *count, *has_ties)
            }
            Kind::Windows { fills: true, .. } => {
                refuse("fill", "fill needs a GROUP BY of window_start, and no other use of it below that")
            }
            Kind::Windows { windowing, .. } => {
                let (wide, places) = input.extend(&exprs)?;
                let (time, keys, timed) = (places[0], &places[1..], wide.require(places[0], "window")?);
                let bounded = match windowing.fixed() {
                    Some(windows) => timed.in_windows(time, windows, windowing.to_string())?,
                    None => {
                        let sessions = timed.group(
                            &Vec::from_iter(keys.iter().copied().map(column)),
                            Some((windowing, column(time))),
                            &[],
                        )?;
                        Pairing::on([timed, sessions], [keys.to_vec(), (0..keys.len()).collect()])
                            .asof([time, keys.len()])?
                    }
                };
                bounded.select(&Vec::from_iter((0..input.width()).chain(bounded.width() - 2..bounded.width())))
            }
            Kind::Analytic(call, _) => {
                let named = |input| Ok((self.lower(input)?, names(input).into_iter().map(str::to_owned).collect()));
                Ok(call.apply(&inputs.iter().map(named).collect::<Result<Vec<_>>>()?)?.0)
            }
        }
    }

    fn unnest(&mut self, unnest: &Unnest) -> Result<Relation> {
        let (input, lists) = (self.lower(&unnest.input)?, &unnest.list_type_columns);
        let item = |(list, own): &(usize, ColumnUnnestList)| match &input.types[*list] {
            DataType::List(item) if own.depth == 1 && unnest.struct_type_columns.is_empty() => {
                Ok(item.data_type().clone())
            }
            _ => refuse("unnest", "unnest takes a list, one level at a time"),
        };
        let least_rows = match unnest.options.null_handling {
            NullHandling::Drop => [0, 0],
            NullHandling::Preserve => [1, 0],
            NullHandling::PreserveAndExpandEmpty => [1, 1],
        };
        let items = lists.iter().map(item).collect::<Result<_>>()?;
        let place =
            |&from: &usize| lists.iter().position(|(list, _)| *list == from).map_or(from, |at| input.width() + at);
        input
            .unnest(lists.iter().map(|it| it.0).collect(), items, least_rows)?
            .select(&Vec::from_iter(unnest.dependency_indices.iter().map(place)))
    }

    fn recursion(&mut self, query: &RecursiveQuery) -> Result<Relation> {
        let first = self.lower(&query.static_term)?;
        // A scan is known by its name, which within the recursion means something else.
        let outer = mem::take(&mut self.done);
        let round = self.lower(&query.recursive_term).and_then(|round| round.cast(&first.types));
        self.done = outer;
        let recursion = Operator::Recursion { is_distinct: query.is_distinct, rounds: MOST_ROUNDS };
        match round? {
            round if round.plan.recurs() => first.then("recursive", recursion, &[&round], first.types.clone()),
            round if query.is_distinct => Relation::union(&[first, round])?.distinct(),
            round => Relation::union(&[first, round]),
        }
    }
}

/// Points each key at its column among a projection's `exprs`, and adds those that the projection would drop.
pub fn carry_order(order: &mut [SortKey], exprs: &mut Vec<Expr>) {
    for key in order {
        let sorts = column(key.column);
        key.column = exprs.iter().position(|expr| *expr == sorts).unwrap_or(exprs.len());
        exprs.extend((key.column == exprs.len()).then_some(sorts));
    }
}

fn names(plan: &LogicalPlan) -> Vec<&str> {
    plan.schema().fields().iter().map(|field| field.name().as_str()).collect()
}

fn is_sorted(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Limit(_) => {
            is_sorted(plan.inputs()[0])
        }
        other => matches!(other, LogicalPlan::Sort(_)),
    }
}

/// A condition on the watermark becomes an operator of its own.
fn filtered(input: Relation, condition: &Expr) -> Result<Relation> {
    let is_expiry = |part: &&Expr| matches!(part, Expr::ScalarFunction(call) if call.name() == UNEXPIRED);
    let (expiries, others): (Vec<_>, Vec<_>) = split_conjunction(condition).into_iter().partition(is_expiry);
    expiries.into_iter().try_fold(input.filter(conjunction(others.into_iter().cloned()))?, |rows, expiry| {
        let Expr::ScalarFunction(call) = expiry else { return Ok(rows) };
        let time = index_of(&call.args[0]).filter(|&time| matches!(rows.plan.bound(time), Some(Bound::Source(_))));
        let time = time.ok_or_else(|| {
            refusal("watermark", "watermark() is compared with the time of a table that has a lateness")
        })?;
        let lifetime = call.args[1].as_literal().and_then(|length| rows.settings.units(length, &rows.types[time]));
        let lifetime = lifetime.and_then(|it| u64::try_from(it).ok());
        let lifetime = lifetime
            .ok_or_else(|| refusal("watermark", "a row's lifetime is a constant such as INTERVAL '10 minutes'"))?;
        let is_inclusive = call.args[2].as_literal() == Some(&ScalarValue::from(true));
        rows.then(
            "watermark",
            Operator::Expire { time, lifetime: lifetime + u64::from(is_inclusive) },
            &[],
            rows.types.clone(),
        )
    })
}
