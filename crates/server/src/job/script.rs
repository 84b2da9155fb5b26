//! A job that is a script. Its tables take adds, and no part of it can name a file.

use recant_connectors::Fed;
use recant_formats::input::{BatchReader, ReadOptions};
use recant_formats::output::Shape;
use recant_formats::output::export::protobuf::Protobuf;
use recant_plan::{Cell, Error, Field, Operator, Plan, Result, Rules, SortKey, Source, Type};
use recant_sql::{Catalog, Query};

use super::row::KeyedRow;
use crate::api::JobOptions;

pub struct ScriptView {
    pub name: String,
    pub shape: Shape,
    /// What it is sorted by, as far as those are its own columns.
    pub order: Vec<SortKey>,
    /// The logical time at which it was made. No feed has the rows that it began with.
    pub since: u64,
    pub protobuf: Protobuf,
}

pub struct Script {
    /// The names of its tables, in the order of their places in the store.
    pub tables: Vec<String>,
    /// They are the first of the plan's outputs.
    pub views: Vec<ScriptView>,
    /// The one for a call that names none. It stays the same when the job is extended.
    pub default_view: Option<usize>,
}

/// The plan, a reader for each of its sources, and the most windows that a row can be in.
pub fn plan(options: &JobOptions, rules: Rules, reading: ReadOptions) -> Result<(Plan, Vec<BatchReader>, Script, u64)> {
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
    let mut host = Fed { reading, shows_views: true, corrects: options.takes_retractions, ..Fed::default() };
    let (mut catalog, mut queries, mut made_at, mut default_view) =
        (Catalog::new(rules)?, Vec::new(), Vec::new(), None);
    for (index, sql) in [&options.sql].into_iter().chain(&options.more_sql).enumerate() {
        let script = catalog.plan("sql", sql, &mut host)?;
        if script.explains || (script.has_query && index > 0) {
            return Err(Error::usage(
                "a job has no EXPLAIN, and only its first script can end in a query; make a view",
            ));
        }
        queries.extend(script.outputs);
        made_at
            .resize(queries.len(), index.checked_sub(1).and_then(|it| options.extended_at.get(it)).map_or(0, |it| *it));
        default_view = default_view.or(queries.len().checked_sub(1));
        catalog.seal();
    }
    let plan = catalog.plan_all(&queries, &mut host)?;
    let reader = |source: &Source| BatchReader::new(&source.name, host.tables[&source.name].clone(), source.clone());
    let view = |((query, output), since): ((&Query, &Plan), u64)| {
        let shape = Shape { schema: output.schema().clone(), clock: output.clock(), is_change_log: false };
        let order = if let Operator::Output(output) = output.operator() { &output.order[..] } else { &[] };
        let order = order.iter().copied().take_while(|key| key.column < shape.schema.fields.len()).collect();
        ScriptView { name: query.name.clone(), order, since, protobuf: Protobuf::new(&shape), shape }
    };
    let readers = plan.sources().into_iter().map(reader).collect::<Result<_>>()?;
    let views = queries.iter().zip(plan.outputs()).zip(made_at).map(view).collect();
    let overlap = queries.iter().map(Query::overlap).max().unwrap_or(1);
    Ok((plan, readers, Script { tables: catalog.seal().to_vec(), views, default_view }, overlap))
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
    pub fn cells(&self, row: &KeyedRow) -> Vec<Cell> {
        let cells = row.row.cells().skip(1).zip(self.fields());
        cells.map(|(cell, field)| self.shape.clock.dated(cell, field.kind)).collect()
    }
}
