//! `recant outliers`.

use recant::Numeric;
use recant::outliers::{Outlier, Unscored};
use recant::prelude::*;
use recant_formats::input::{Kind, Schema};
use recant_formats::list;
use recant_formats::output::{Column, Role};
use recant_formats::row::{Cell, Key, Record};

use super::args::RunArgs;
use super::inputs::Inputs;
use super::intake::Rows;
use super::job::{Job, Report, ReportKind, remark};
use crate::failure::Result;

pub const EXAMPLES: &str = "\
z is 0.6745 (value - median) / MAD, by the median and the median absolute deviation of the value's key. Where the
MAD is 0, z is (value - median) / (1.253314 x the mean distance from the median).

Examples:
  recant outliers requests.csv --value latency_ms --key host --diff diff
  recant outliers requests.csv --value latency_ms --key host --diff diff --time time --plot outliers.svg";

#[derive(clap::Args)]
pub struct OutliersArgs {
    /// The column with the numbers
    #[arg(long, value_name = "COL")]
    value: String,

    /// The columns whose groups are judged apart, separated by commas [default: one group]
    #[arg(long, value_name = "COLS", value_parser = list::not_empty)]
    key: Vec<String>,

    /// A value is an outlier if its z is farther than this from 0
    #[arg(long, value_name = "Z", default_value_t = 3.5, allow_negative_numbers = true)]
    threshold: f64,

    /// Print each outlying row with its time from this column, in place of each outlying value once
    #[arg(long, value_name = "COL")]
    time: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

impl OutliersArgs {
    pub fn job(&self) -> Result<Job> {
        let rule = ModifiedZ::new(self.threshold)?;
        let (keys, time) = (list::columns(&self.key), self.time.as_deref().map(list::column));
        let (is_live, has_time) = (self.run.is_live(), time.is_some());
        let time_column = has_time.then(|| Column { name: "time".into(), role: Role::Time });
        let columns = time_column.into_iter().chain(["value", "count", "z", "median", "mad"].map(Column::plain));
        let values = vec![(list::column(&self.value), Kind::Number)];
        Ok(Job {
            report: Report { kind: ReportKind::Outliers { has_time }, keys: keys.clone(), columns: columns.collect() },
            inputs: Inputs::single(&self.run, Schema { keys, time, values, ..Schema::default() }, false)?,
            dataflow: Box::new(move |flow, intake| {
                let rows = intake.next_input(None);
                let rows = rows.flat_map(|(key, (time, values))| Some(((key, values.cells[0].number()?), time)));
                let numbers = rows.clone().map(|(number, _)| number);
                let (outliers, unscored) = if is_live {
                    let found = numbers.outliers(rule);
                    (found.results, found.unscored)
                } else {
                    let scores = numbers.group_final(rule, &flow.end_of_input()).closed;
                    (
                        scores.clone().flat_map(|(key, scores)| each_with(key, scores.outliers)),
                        scores.flat_map(|(key, scores)| each_with(key, scores.unscored)),
                    )
                };
                let records = match has_time {
                    true => with_times(outliers, rows),
                    false => outliers.map(|(key, outlier)| record(key, None, outlier)),
                };
                records.concat(unscored.map(|(key, unscored)| explain(key, unscored)))
            }),
        })
    }
}

fn each_with<D>(key: Key, items: Vec<D>) -> impl Iterator<Item = (Key, D)> {
    items.into_iter().map(move |item| (key.clone(), item))
}

fn with_times<'s>(outliers: Rows<'s, (Key, Outlier)>, times: Rows<'s, ((Key, Number), i64)>) -> Rows<'s, Record> {
    let by_value = outliers.map(|(key, outlier)| ((key, outlier.value), outlier));
    times.inner_join(by_value).map(|((key, _), (time, outlier))| record(key, Some(time), outlier))
}

fn record(key: Key, time: Option<i64>, Outlier { value, count, z, median, mad, .. }: Outlier) -> Record {
    let numbers = time.map(Number::from).into_iter().chain([value, count.into(), z, median, mad]);
    Record { key, window: None, cells: numbers.map(Cell::Number).collect() }
}

fn explain(key: Key, unscored: Unscored) -> Record {
    let values_are = |count| if count == 1 { "1 value is".into() } else { format!("{count} values are") };
    let cells: Vec<_> = key.cells().map(|cell| cell.json().to_string()).collect();
    let place = if cells.is_empty() { String::new() } else { format!(" for the key {}", cells.join(", ")) };
    let text = match unscored {
        Unscored::Nan { count, .. } => format!("{} NaN{place}, and left out", values_are(count)),
        _ => format!("z is undefined{place}, because the MAD is not finite"),
    };
    remark(key, &text)
}
