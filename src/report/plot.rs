//! From a job's final rows to the chart of `--plot`.

use std::path::Path;

use crate::Number;
use recant_formats::output::{Destination, Purpose};
use recant_plan::operators::{CompareView, Outliers};
use recant_plan::{Cell, Clock, Error, Operator, Plan, Result, TimeStyle, Type};

use super::cells::float;
use super::drift::DriftRow;
use super::{compare, profile, query};
use crate::chart::Chart;

pub fn open(path: &Path, plan: &Plan) -> Result<Destination> {
    let has_chart = match plan.operator() {
        Operator::Compare(compare) => matches!(compare.view, CompareView::Comparisons),
        Operator::Output(_) => query::check(plan.schema()).map(|()| true)?,
        Operator::Aggregate(_)
        | Operator::Drift(_)
        | Operator::FieldPairs(_)
        | Operator::Outliers(_)
        | Operator::Profile(_) => true,
        _ => false,
    };
    if !has_chart {
        return Err(Error::usage("this command has no chart; leave out --plot"));
    }
    Destination::open(Some(path), Purpose::Result)
}

pub fn draw(plan: &Plan, rows: &[Vec<Cell>], style: TimeStyle, destination: Destination) -> Result<()> {
    let (schema, clock, has_windows) = (plan.schema(), plan.clock(), plan.windowing().is_some());
    let label_time = || {
        let clock = clock.clone();
        Box::new(move |time| label(clock.cell(time, style)))
    };
    let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>();
    let measures = match plan.operator() {
        Operator::Drift(_) => names(&["jsd", "wasserstein"]),
        Operator::Outliers(outliers) if outliers.alerts.is_some() => names(&["value", "low", "high", "value"]),
        Operator::Outliers(outliers) if outliers.time.is_some() => names(&["value", "z"]),
        Operator::Outliers(_) => names(&["value", "median", "mad"]),
        _ => schema.value_fields().iter().map(|field| field.name.clone()).collect(),
    };
    let position = |name: &String| schema.value_fields().iter().position(|field| field.name == *name);
    let drawn: Vec<_> = measures.iter().filter_map(position).collect();
    let (mut chart, has_times) = match plan.operator() {
        Operator::Compare(_) => {
            let cell =
                if schema.value_fields()[0].kind == Type::Time { Clock::time_cell } else { Clock::position_cell };
            let label = |position: Number| label(cell(&clock, position, style));
            return compare::chart(schema, rows).write(&label, destination);
        }
        Operator::Output(_) => return query::chart(schema, &clock, rows).write(destination),
        Operator::Profile(_) | Operator::FieldPairs(_) => return profile::draw(plan, rows, destination),
        // The jsd of a fine measurement is always large, and only its swings tell anything.
        Operator::Drift(_) if has_windows => (Chart::swings(measures, label_time()), true),
        Operator::Outliers(outliers) if outliers.alerts.is_some() => (Chart::bands(measures, label_time()), true),
        Operator::Outliers(outliers) if outliers.time.is_some() => (Chart::scatter(measures, label_time()), true),
        Operator::Outliers(_) => (Chart::outliers(measures), false),
        _ if has_windows => (Chart::over_time(measures, label_time()), true),
        _ => (Chart::by_group(measures), false),
    };
    for row in rows {
        let (series, _, values) = schema.split(row);
        // A window's start and an outlier's time both follow the keys.
        let time = row[schema.keys].integer().filter(|_| has_times);
        let mut values = Vec::from_iter(drawn.iter().map(|&index| values[index].clone()));
        match plan.operator() {
            Operator::Outliers(own) if own.alerts.is_some() && !is_alert(own, |column| row[column].clone()) => {
                drop(values.pop())
            }
            Operator::Drift(_) if DriftRow::new(schema, row).kind().is_some() => chart.rank_last(series),
            _ => {}
        }
        chart.add(series, time.unwrap_or(0), &values);
    }
    chart.write(destination)
}

/// Whether a row that was judged by its baseline is an outlier. Its z follows its time and its value.
pub fn is_alert(outliers: &Outliers, cell: impl Fn(usize) -> Cell) -> bool {
    float(&cell(outliers.keys.len() + 2)).is_some_and(|z| z.abs() > outliers.threshold)
}

fn label(time: Cell) -> String {
    match time {
        Cell::Text(text) => text.into(),
        number => number.json().to_string(),
    }
}
