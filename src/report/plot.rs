//! From a job's final rows to the chart of `--plot`.

use std::path::Path;

use crate::Number;
use recant_formats::output::{Destination, Purpose};
use recant_plan::{Cell, Error, Operator, Plan, Result, TimeStyle};

use super::{compare, profile, query};
use crate::chart::Chart;

pub fn open(path: &Path, plan: &Plan) -> Result<Destination> {
    let has_chart = match plan.operator() {
        Operator::Compare(compare) => !compare.is_trend,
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
        Operator::Outliers(outliers) if outliers.time.is_some() => names(&["value", "z"]),
        Operator::Outliers(_) => names(&["value", "median", "mad"]),
        _ => schema.value_fields().iter().map(|field| field.name.clone()).collect(),
    };
    let position = |name: &String| schema.value_fields().iter().position(|field| field.name == *name);
    let drawn: Vec<_> = measures.iter().filter_map(position).collect();
    let (mut chart, has_times) = match plan.operator() {
        Operator::Compare(_) => {
            let label = |position: Number| label(clock.position_cell(position, style));
            return compare::chart(schema, rows).write(&label, destination);
        }
        Operator::Output(_) => return query::chart(schema, &clock, rows).write(destination),
        Operator::Profile(_) | Operator::FieldPairs(_) => return profile::draw(plan, rows, destination),
        // The jsd of an identifier is always the largest, and tells nothing.
        Operator::Drift(_) if has_windows => (Chart::swings(measures, label_time()), true),
        Operator::Outliers(outliers) if outliers.time.is_some() => (Chart::scatter(measures, label_time()), true),
        Operator::Outliers(_) => (Chart::outliers(measures), false),
        _ if has_windows => (Chart::over_time(measures, label_time()), true),
        _ => (Chart::by_group(measures), false),
    };
    for row in rows {
        let (series, _, values) = schema.split(row);
        // A window's start and an outlier's time both follow the keys.
        let time = row[schema.keys].integer().filter(|_| has_times);
        chart.add(series, time.unwrap_or(0), &drawn.iter().map(|&index| values[index].clone()).collect::<Vec<_>>());
    }
    chart.write(destination)
}

fn label(time: Cell) -> String {
    match time {
        Cell::Text(text) => text.into(),
        number => number.json().to_string(),
    }
}
