//! One query over files and batches, to its end.

use pyo3::prelude::*;
use recant_connectors::Files;
use recant_engine::{Emit, Session};
use recant_formats::input::{Event, ReadOptions, Reader, columns_of};
use recant_plan::names::same_name;
use recant_plan::{Host, Kind, Options, Plan, RowList, Rules, Source};
use recant_sql::Catalog;

use crate::batches::Batches;
use crate::change::Rows;
use crate::failure::{Failure, Result};
use crate::feed::{feed, read, turned_away};
use crate::patience::{Watch, patiently};

/// Types come from so many rows at first.
const SAMPLE_ROWS: usize = 10_000;

/// Returns the result, and the warnings. `frames` are tables, each with its name.
#[pyfunction]
pub fn query(
    py: Python,
    sql: String,
    frames: Vec<(String, Batches)>,
    workers: usize,
    timezone: Option<String>,
) -> PyResult<(Batches, Vec<String>)> {
    patiently(py, move |watch| {
        let rules = Rules { timezone, ..Rules::default() };
        let tables = |sample_rows| Tables { files: Files { sample_rows, ..Files::default() }, frames: &frames };
        let attempt = |tables: &mut Tables| tables.plan(&sql, &rules).and_then(|plan| tables.run(plan, workers, watch));
        let mut sampled = tables(SAMPLE_ROWS);
        match attempt(&mut sampled) {
            // A later row may have needed another type.
            Err(Failure::Data(..) | Failure::Usage(_)) if sampled.files.has_sampled => attempt(&mut tables(usize::MAX)),
            outcome => outcome,
        }
    })
}

struct Tables<'a> {
    files: Files,
    frames: &'a [(String, Batches)],
}

impl Tables<'_> {
    fn frame(&self, table: &str) -> Option<&Batches> {
        self.frames.iter().find(|(name, _)| same_name(name, table)).map(|(_, frame)| frame)
    }

    fn plan(&mut self, sql: &str, rules: &Rules) -> Result<Plan> {
        let mut catalog = Catalog::new(rules.clone())?;
        for (name, _) in self.frames {
            catalog.plan(
                "table",
                &format!("CREATE TABLE \"{}\" WITH (no_diff = true)", name.replace('"', "\"\"")),
                self,
            )?;
        }
        let script = catalog.plan("query", sql, self)?;
        if !self.files.views.is_empty() || !self.files.origins.is_empty() || script.explains {
            return Err(Failure::usage(
                "for EXPLAIN, a view's output, a database or a topic, run the command `recant sql`",
            ));
        }
        script.plan.ok_or_else(|| Failure::usage("the script has no query"))
    }

    fn run(&self, plan: Plan, workers: usize, watch: &Watch) -> Result<(Batches, Vec<String>)> {
        let mut session = Session::builder(plan.clone()).workers(workers).emit(Emit::Result).skip_bad_rows().build()?;
        let (mut warnings, mut rejected) = (Vec::new(), Vec::new());
        let mut keep = |rows: Vec<recant_engine::Rejected>| {
            rows.iter()
                .find(|row| row.is_bad())
                .map_or(Ok(()), |row| Err(Failure::from(row)))
                .map(|()| rejected.extend(rows))
        };
        for (index, source) in plan.sources().into_iter().enumerate() {
            if let Some(frame) = self.frame(&source.name) {
                let (rows, options) = (Rows::Arrow(frame.clone()), ReadOptions::default());
                read(rows, false, source, options, watch, &mut warnings, |block| feed(&mut session, index, block))?;
                continue;
            }
            let cuts = source.times_matter() || source.is_checked();
            let mut reader = Reader::open(&self.files.inputs[&source.name], 0, source, false, cuts)?;
            while let Some(event) = reader.next_event()? {
                match event {
                    Event::Block(block) => {
                        watch.count(block.records()).and_then(|()| feed(&mut session, index, block))?
                    }
                    Event::EndOfTime { .. } => keep(session.commit()?)?,
                    Event::Note(note) => warnings.push(note),
                    Event::Idle | Event::Interrupted => {}
                }
            }
        }
        keep(session.finish()?)?;
        let rows = session.changes()?;
        warnings.extend(session.notes().map(str::to_owned).chain(turned_away(&rejected)));
        Ok((Batches::of_result(&plan, &rows), warnings))
    }
}

impl Host for Tables<'_> {
    fn open(&mut self, table: &mut Source, options: Options) -> recant_plan::Result<bool> {
        let Some(frame) = self.frame(&table.name) else { return self.files.open(table, options) };
        for (name, kind) in columns_of(frame.schema.clone()) {
            table.add(&name, Kind::Typed { kind, is_required: false });
        }
        Ok(true)
    }

    fn show(&mut self, view: &str, options: Options) -> recant_plan::Result<bool> {
        self.files.show(view, options)
    }

    fn evaluate(&mut self, plan: Plan) -> recant_plan::Result<RowList> {
        self.files.evaluate(plan)
    }
}
