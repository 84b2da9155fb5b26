//! A job that is a script. Its tables take adds, and no part of it can name a file.

use recant_connectors::Fed;
use recant_formats::export::v1::ResultRow;
use recant_formats::input::{BatchReader, ReadOptions};
use recant_formats::output::Shape;
use recant_formats::output::export::protobuf::Protobuf;
use recant_plan::{Cell, Error, Field, Plan, Result, Rules, Source, Type};
use recant_sql::Catalog;

use super::row::KeyedRow;
use crate::api::JobOptions;

pub struct ScriptView {
    pub name: String,
    shape: Shape,
    protobuf: Protobuf,
}

/// The plan, a reader for each of its sources, its views, and the most windows that a row can be in.
pub fn plan(
    options: &JobOptions,
    rules: Rules,
    reading: ReadOptions,
) -> Result<(Plan, Vec<BatchReader>, Vec<ScriptView>, u64)> {
    let JobOptions { key, agg, window, diff, upsert, append_only, accuracy, kafka_source, kafka_sinks, .. } = options;
    if [key, agg, upsert].iter().any(|list| !list.is_empty())
        || window.is_some()
        || accuracy.is_some()
        || !diff.is_empty()
        || *append_only
    {
        return Err(Error::usage("a script says its own keys, aggregates, windows and diffs; leave those options out"));
    }
    if kafka_source.is_some() || !kafka_sinks.is_empty() {
        return Err(Error::usage("a script has no Kafka source and no Kafka sink"));
    }
    let mut host = Fed { reading, shows_views: true, ..Fed::default() };
    let script = Catalog::new(rules)?.plan("sql", &options.sql, &mut host)?;
    let plan = script
        .plan
        .filter(|_| !script.explains)
        .ok_or(Error::usage("a script needs a view or a query, and no EXPLAIN"))?;
    let reader = |source: &Source| BatchReader::new(&source.name, host.tables[&source.name].clone(), source.clone());
    let view = |(name, output): (String, &Plan)| {
        let shape = Shape { schema: output.schema().clone(), clock: output.clock(), is_change_log: false };
        Ok(ScriptView { name, protobuf: Protobuf::new(&shape)?, shape })
    };
    let readers = plan.sources().into_iter().map(reader).collect::<Result<_>>()?;
    let views = script.outputs.into_iter().zip(plan.outputs()).map(view).collect::<Result<_>>()?;
    Ok((plan, readers, views, script.overlap))
}

impl ScriptView {
    pub fn fields(&self) -> &[Field] {
        &self.shape.schema.fields
    }

    /// The cell that a column has if it is shown as this `text`.
    pub fn cell(field: &Field, text: &str) -> Option<Cell> {
        match field.kind {
            Type::Text => Some(text.into()),
            Type::Integer | Type::Decimal(_) => text.parse().ok().map(Cell::Number),
            Type::Float => text.parse::<f64>().ok().map(Cell::from),
            Type::Boolean => text.parse::<bool>().ok().map(Cell::from),
            _ => None,
        }
    }

    /// A row's first cell is the index of its view.
    pub fn message(&self, row: &KeyedRow, epoch: Option<i64>, diff: i64) -> Result<ResultRow> {
        let cells =
            row.row.cells().skip(1).zip(self.fields()).map(|(cell, field)| self.shape.clock.dated(cell, field.kind));
        let mut message = self.protobuf.clone().row(&self.shape, &Vec::from_iter(cells), None)?.clone();
        (message.epoch, message.diff) = (epoch, diff);
        Ok(message)
    }
}
