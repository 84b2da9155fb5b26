//! The chart of a query: its numbers over its first time, with a series for each value of its other columns.

use recant_plan::{Cell, Clock, Error, Result, Schema, Type};

use crate::chart::Chart;

fn is_time(kind: Type) -> bool {
    matches!(kind, Type::Day | Type::Instant)
}

fn columns(schema: &Schema, has: impl Fn(Type) -> bool) -> Vec<usize> {
    (0..schema.fields.len()).filter(|&column| has(schema.fields[column].kind)).collect()
}

fn measures(schema: &Schema) -> Vec<usize> {
    columns(schema, |kind| kind.is_number() && !is_time(kind))
}

pub fn check(schema: &Schema) -> Result<()> {
    if measures(schema).is_empty() { Err(Error::usage("--plot draws numbers, and the query has none")) } else { Ok(()) }
}

pub fn chart(schema: &Schema, clock: &Clock, rows: &[Vec<Cell>]) -> Chart {
    let (series, measures) = (columns(schema, |kind| !kind.is_number()), measures(schema));
    let (names, time) = (
        measures.iter().map(|&it| schema.fields[it].name.clone()).collect(),
        columns(schema, is_time).first().copied(),
    );
    let mut chart = match time.map(|time| (clock.clone(), schema.fields[time].kind)) {
        Some((clock, kind)) => Chart::over_time(
            names,
            Box::new(move |time| clock.dated(time.into(), kind).text().unwrap_or_default().into()),
        ),
        None => Chart::by_group(names),
    };
    for row in rows {
        let pick = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| row[column].clone()));
        if let Some(time) = time.map_or(Some(0), |time| row[time].integer()) {
            chart.add(&pick(&series), time, &pick(&measures));
        }
    }
    chart
}
