//! For each result of an aggregate that has changed, the changes of its input that moved it.

use std::collections::{BTreeMap, BTreeSet};

use recant_engine::Session;
use recant_formats::output::jsonl::Jsonl;
use recant_formats::output::{Format, Times, WriteOptions, Writer};
use recant_operators::Window;
use recant_plan::{Cell, Field, Plan, Result, Type};

use crate::options::RunOptions;

pub struct Causes {
    writer: Writer,
    aggregate: Plan,
    /// The columns of the aggregate's input that have its keys, and the one with its event time.
    keys: Vec<usize>,
    time: Option<usize>,
}

impl Causes {
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Option<Self>> {
        let Some((file, (aggregate, operator))) = options.why.clone().zip(plan.last_aggregate()) else {
            return Ok(None);
        };
        let fields = [("epoch", Type::Integer), ("key", Type::Json), ("diff", Type::Integer), ("row", Type::Json)];
        let output = WriteOptions { format: Some(Format::Jsonl), file: Some(file), ..WriteOptions::default() };
        let writer =
            Writer::open(&output, fields.map(|(name, kind)| Field::new(name, kind)).into(), options.side_purpose())?;
        let (keys, time) = (operator.keys.clone(), operator.windowing.as_ref().map(|windowing| windowing.time));
        Ok(Some(Self { writer, aggregate: aggregate.clone(), keys, time }))
    }

    pub fn write(&mut self, epoch: i64, session: &Session) -> Result<()> {
        let ([input, output], schema) = (session.causes(), self.aggregate.schema());
        // By their keys, the input's changes in order of event time.
        let mut changes = BTreeMap::<Vec<Cell>, Vec<_>>::new();
        for (row, diff) in input.retractions_first() {
            let cells = Vec::from_iter(row.cells());
            let time = self.time.and_then(|time| cells[time].integer()).unwrap_or(0);
            changes
                .entry(self.keys.iter().map(|&key| cells[key].clone()).collect())
                .or_default()
                .push((time, diff, cells));
        }
        changes.values_mut().for_each(|changes| changes.sort_by_key(|change| change.0));
        let times = Times { clock: self.aggregate.clock(), style: session.time_style() };
        let (named, mut seen) = (schema.keys + schema.bounds, BTreeSet::new());
        let [key_object, row_object] =
            [&schema.fields[..named], &self.aggregate.inputs()[0].schema().fields].map(Object::new);
        for (result, _) in output.iter() {
            let cells = Vec::from_iter(result.cells());
            let (key, window, _) = schema.split(&cells);
            let Some(all) = changes.get(key).filter(|_| seen.insert(cells[..named].to_vec())) else { continue };
            let from = |time: i64| all.partition_point(|change| change.0 < time);
            for (_, diff, row) in window.map_or(&all[..], |Window { start, end }| &all[from(start)..from(end)]) {
                let [key, row] = [key_object.of(&cells, &times), row_object.of(row, &times)];
                self.writer.row([epoch.into(), key, (*diff as i64).into(), row])?;
            }
        }
        self.writer.flush()
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish().map(drop)
    }
}

/// Rows as JSON objects. A column that is read in two ways shows once.
struct Object(Vec<(usize, Type)>, Jsonl);

impl Object {
    fn new(fields: &[Field]) -> Self {
        let mut names = BTreeSet::new();
        let shown = fields.iter().enumerate().filter(|(_, field)| names.insert(&field.name));
        let (columns, fields): (_, Vec<_>) = shown.map(|(column, field)| ((column, field.kind), field.clone())).unzip();
        Self(columns, Jsonl::new(&fields))
    }

    fn of(&self, cells: &[Cell], times: &Times) -> Cell {
        let (cells, mut line) =
            (self.0.iter().map(|&(column, kind)| times.shown(cells[column].clone(), kind)), Vec::new());
        self.1.row(cells, &mut line).expect("a list takes any bytes");
        Cell::Json(String::from_utf8_lossy(&line).trim_end().into())
    }
}
