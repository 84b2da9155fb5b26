//! From the queries that a script shows to one plan. Its sources have what all of them need.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use datafusion_common::arrow::datatypes::{DataType, FieldRef};
use datafusion_common::{DataFusionError, Result};
use datafusion_expr::{Cast, Expr, ExprSchemable, LogicalPlan};
use recant_plan::operators::{Output, Windowing};
use recant_plan::{Barrier, Clock, Operator, Plan, RowList, Source, Timing};

use super::table::Table;
use super::{Catalog, Query};
use crate::error::{Near, refuse};
use crate::logical::{Kind, LastRound, Node};
use crate::lower::{Lowering, Scanned, carry_order};
use crate::relation::{Relation, column};
use crate::values::is_shown;

/// What a job asks of one table.
#[derive(Default)]
struct Demand<'a> {
    columns: BTreeSet<usize>,
    /// The first windows above it on any path, each with the type of its times.
    windows: Vec<(&'a Windowing, DataType)>,
}

impl Catalog {
    /// An error comes with the index of its query.
    pub(super) fn job(&self, queries: &[Query]) -> Result<Plan, (usize, DataFusionError)> {
        let (names, queries): (Vec<_>, Vec<_>) = queries.iter().map(|it| (it.name.clone(), &*it.plan)).unzip();
        let mut lowering = self.lowering(&queries).map_err(|error| (0, error))?;
        let output =
            |(index, query): (usize, &&LogicalPlan)| self.output(query, &mut lowering).map_err(|error| (index, error));
        let mut outputs = queries.iter().enumerate().map(output).collect::<Result<Vec<_>, _>>()?;
        match outputs.len() {
            1 => Ok(outputs.remove(0)),
            _ => Plan::new(Operator::Views(names), outputs).near("").map_err(|error| (0, error)),
        }
    }

    fn output(&self, query: &LogicalPlan, lowering: &mut Lowering) -> Result<Plan> {
        let ((rows, mut order), fields) = (lowering.ordered(query)?, query.schema().fields());
        if fields.is_empty() {
            return refuse("", "a query needs a column");
        }
        let shown = fields.iter().enumerate().map(|(index, field)| match is_shown(field.data_type()) {
            true => column(index),
            false => Expr::Cast(Cast::new(column(index).into(), DataType::Utf8)),
        });
        let mut exprs: Vec<_> = shown.collect();
        carry_order(&mut order, &mut exprs);
        let mut taken = HashSet::new();
        let name = |field: &FieldRef| {
            let name = self.spellings.of(field.name());
            let mut names = [name.to_owned()].into_iter().chain((1..).map(|number| format!("{name}_{number}")));
            names.find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        let output =
            Output { names: fields.iter().map(name).collect(), order, zone: self.names.settings.clock.zone().clone() };
        rows.project(&exprs, &[])?.plan.then(Operator::Output(output)).near("")
    }

    pub(super) fn lowering(&self, queries: &[&LogicalPlan]) -> Result<Lowering> {
        let mut demands = BTreeMap::new();
        queries.iter().for_each(|query| gather(query, None, &mut demands));
        let scanned = |(name, demand): (&str, Demand)| Ok((name.to_owned(), self.scanned(&self.tables[name], demand)?));
        Ok(Lowering::new(demands.into_iter().map(scanned).collect::<Result<HashMap<_, _>>>()?, &self.names.settings))
    }

    fn scanned(&self, table: &Table, demand: Demand) -> Result<Scanned> {
        let (all, settings, name) = (&table.source.columns, &self.names.settings, &table.source.name);
        if let Some(rows) = &table.rows {
            let mut list = RowList::default();
            rows.iter().for_each(|(row, count)| list.push(row.as_ref(), *count));
            let columns = all.iter().zip(&table.types).map(|(column, kind)| (column.name.clone(), kind.clone()));
            return Ok((Relation::values(columns.collect(), list, settings)?, (0..all.len()).map(Some).collect()));
        }
        let time = table.watermark.as_ref().map(|(time, _)| *time);
        let is_read = |column: &usize| {
            table.is_declared || demand.columns.contains(column) || table.key.contains(column) || time == Some(*column)
        };
        let read: Vec<_> = (0..all.len()).filter(is_read).collect();
        let places: Vec<_> = (0..all.len()).map(|column| read.binary_search(&column).ok()).collect();
        let mut source =
            Source { columns: read.iter().map(|&column| all[column].clone()).collect(), ..table.source.clone() };
        source.is_complete &= read.len() == all.len();
        if let Some((time, options)) = &table.watermark {
            let own =
                demand.windows.iter().filter(|(_, kind)| *kind == table.types[*time]).map(|(windowing, _)| windowing);
            let (length, windows) =
                (own.clone().map(|it| it.length).max().unwrap_or(1), own.filter_map(|it| it.fixed().cloned()));
            source.timing.barrier = places[*time].map(|time| Barrier { time, windows: windows.collect() });
            let has_unit = options.lateness.as_deref().is_some_and(Clock::has_unit);
            if has_unit && table.types[*time].is_integer() && source.rules.time_unit.is_none() {
                return refuse(
                    name,
                    format!("the times of {name} are integers; give it a time_unit, or a lateness with no unit"),
                );
            }
            let lateness = source.clock().and_then(|clock| options.lateness_for(length, &clock));
            let lateness =
                lateness.or_else(|error| refuse(name, format!("{name}: {}", error.to_string().replace("--", ""))))?;
            let length = lateness.as_ref().map(|lateness| length.max(lateness.allowed() / 8));
            source.timing = Timing { lateness, length, ..source.timing };
        }
        let types = read.iter().map(|&column| table.types[column].clone()).collect();
        Ok((Relation { plan: Plan::source(source).near(name)?, types, settings: settings.clone() }, places))
    }
}

/// The names of those that any of the `queries` reads.
pub(super) fn tables_in<'a>(queries: impl Iterator<Item = &'a LogicalPlan>) -> Vec<&'a str> {
    let mut demands = BTreeMap::new();
    queries.for_each(|query| gather(query, None, &mut demands));
    demands.into_keys().collect()
}

/// `windows` are those that this plan's rows go to next, if any.
fn gather<'a>(
    plan: &'a LogicalPlan,
    windows: Option<(&'a Windowing, DataType)>,
    demands: &mut BTreeMap<&'a str, Demand<'a>>,
) {
    let windows = match (plan, Node::of(plan)) {
        (LogicalPlan::TableScan(scan), _) if !(scan.source.as_ref() as &dyn Any).is::<LastRound>() => {
            let demand = demands.entry(scan.table_name.table()).or_default();
            demand
                .columns
                .extend(scan.projection.clone().unwrap_or_else(|| (0..scan.source.schema().fields().len()).collect()));
            return demand.windows.extend(windows);
        }
        (_, Some(Node { kind: Kind::Windows { windowing, .. }, exprs, inputs, .. })) => {
            exprs[0].get_type(inputs[0].schema()).ok().map(|kind| (windowing, kind))
        }
        (LogicalPlan::Aggregate(_), _) => None,
        _ => windows,
    };
    plan.inputs().into_iter().for_each(|input| gather(input, windows.clone(), demands));
}

/// Windows of windows multiply.
pub(super) fn overlap(plan: &LogicalPlan) -> u64 {
    let own = if let Some(Node { kind: Kind::Windows { windowing, .. }, .. }) = Node::of(plan) {
        windowing.overlap()
    } else {
        1
    };
    plan.inputs().into_iter().map(overlap).max().unwrap_or(1).saturating_mul(own)
}
