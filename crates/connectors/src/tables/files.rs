//! Tables and views that are files, topics or the tables of a database.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use recant_formats::input::{InputFormat, ReadOptions, infer, listing};
use recant_formats::output::{Destination, Purpose, WriteOptions};
use recant_plan::names::same_name;
use recant_plan::{Error, Host, Kind, Options, Plan, Result, RowList, Rules, Source, Type};

use super::read_options;
use crate::session::evaluate;
use crate::stream::{Origin, PostgresTable};

/// In a state's folder, the types that its first run found. Later files may be too few rows to tell, and the stored
/// rows keep theirs. This is part of the stored format.
const TYPES: &str = "types.json";

/// A column has no type until it has had a value, and is read as text until then.
type Columns = Vec<(String, Option<Type>)>;

#[derive(Clone, Default)]
pub struct Files {
    /// For a table that says nothing else.
    pub reading: ReadOptions,
    /// The diff, the epoch and the upsert key for each table that has their columns, and none of its own.
    pub shared: Rules,
    /// By the names of their tables, the files to read in place of those in the script.
    pub paths: Vec<(String, PathBuf)>,
    /// The types come from at least so many rows.
    pub sample_rows: usize,
    pub state: Option<PathBuf>,

    /// Those of each table that has files.
    pub inputs: BTreeMap<String, ReadOptions>,
    pub origins: BTreeMap<String, Origin>,
    pub views: Vec<WriteOptions>,
    /// The types that were found, and whether any came from only a part of their table.
    pub found: BTreeMap<String, Columns>,
    pub has_sampled: bool,
}

impl Files {
    /// Refuses a `plan` that reads a column with no type from an input whose rows cannot be looked at first.
    pub fn check_types(&self, plan: &Plan) -> Result<()> {
        let is_unseen = |reading: &ReadOptions| reading.follows || pipe_in(reading).is_some();
        for (table, columns) in self.found.iter().filter(|(table, _)| self.inputs.get(*table).is_some_and(is_unseen)) {
            if let Some((column, _)) = columns.iter().find(|(name, kind)| kind.is_none() && reads(plan, table, name)) {
                return Err(Error::Usage(format!(
                    "{table}: column {column:?} has no value yet to show its type; declare the columns in CREATE TABLE"
                )));
            }
        }
        Ok(())
    }

    /// Keeps the types for later runs of the `plan`. The state's store must be open.
    pub fn save_types(&self, plan: &Plan) -> Result<()> {
        let saved = self.saved_types()?;
        let mut all = saved.clone();
        for (table, columns) in &self.found {
            // What is not read is not stored, so no later run need look for its type.
            let settled = |(name, kind): &(String, Option<Type>)| {
                (name.clone(), kind.or((!reads(plan, table, name)).then_some(Type::Text)))
            };
            let columns =
                if saved.contains_key(table) { columns.clone() } else { columns.iter().map(settled).collect() };
            all.insert(table.clone(), columns);
        }
        let Some(path) = self.state.as_ref().filter(|_| all != saved).map(|folder| folder.join(TYPES)) else {
            return Ok(());
        };
        let (mut file, json) =
            (Destination::open(Some(&path), Purpose::Result)?, serde_json::to_vec(&all).map_err(Error::run)?);
        file.write_all(&json).map_err(|error| Error::io(path.display(), error))?;
        file.finish()
    }

    fn saved_types(&self) -> Result<BTreeMap<String, Columns>> {
        let Some(path) = self.state.as_ref().map(|folder| folder.join(TYPES)) else { return Ok(BTreeMap::new()) };
        match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(BTreeMap::new()),
            read => read
                .and_then(|json| Ok(serde_json::from_slice(&json)?))
                .map_err(|error| Error::io(path.display(), error)),
        }
    }

    fn add_columns(&mut self, table: &mut Source, columns: Columns) {
        for (name, kind) in &columns {
            table.add(name, Kind::Typed { kind: kind.unwrap_or(Type::Text), is_required: false });
        }
        self.found.insert(table.name.clone(), columns);
    }

    fn open_stream(&mut self, table: &mut Source, origin: Origin, reading: ReadOptions) -> Result<()> {
        if !reading.files.is_empty() || reading.known.is_snapshot {
            return Err(Error::usage("a table of a database or a topic has no path, and is no snapshot"));
        }
        match &origin {
            Origin::Topic(_) if table.columns.is_empty() => {
                return Err(Error::usage("declare the columns of a topic's table"));
            }
            Origin::Topic(_) if !matches!(reading.input, None | Some(InputFormat::Jsonl | InputFormat::Debezium)) => {
                return Err(Error::usage("each message of a topic is one JSON row, so its input is jsonl or debezium"));
            }
            Origin::Topic(_) => {}
            #[cfg(feature = "postgres")]
            Origin::Postgres(database) => {
                let columns = crate::postgres::describe(database, table)?;
                if table.columns.is_empty() {
                    let columns = columns.into_iter().map(|(name, kind)| (name, Some(kind))).collect();
                    self.add_columns(table, self.saved_types()?.remove(&table.name).unwrap_or(columns));
                }
            }
            #[cfg(not(feature = "postgres"))]
            Origin::Postgres(_) => {
                return Err(Error::usage("this build has no PostgreSQL; build it with --features postgres"));
            }
        }
        self.origins.insert(table.name.clone(), origin);
        self.inputs.insert(table.name.clone(), reading);
        Ok(())
    }

    fn columns(&mut self, table: &mut Source, reading: &ReadOptions) -> Result<Columns> {
        let Some(mut saved) = self.saved_types()?.remove(&table.name) else { return self.infer(table, reading) };
        // If these files show that such a column is not text, the store refuses the job.
        if saved.iter().any(|(_, kind)| kind.is_none()) && pipe_in(reading).is_none() {
            let seen = self.infer(table, reading)?;
            for (name, kind) in saved.iter_mut().filter(|(_, kind)| kind.is_none()) {
                *kind = seen.iter().find(|(other, _)| same_name(name, other)).and_then(|&(_, kind)| kind);
            }
        }
        table.rules.has_sampled_types = true;
        Ok(saved)
    }

    fn infer(&mut self, table: &mut Source, reading: &ReadOptions) -> Result<Columns> {
        if let Some(pipe) = pipe_in(reading) {
            return Err(Error::Usage(format!(
                "{} can be read only once, so declare its columns, as in CREATE TABLE t (a BIGINT, b TEXT) WITH (path = '-')",
                pipe.display()
            )));
        }
        let inferred = infer(reading, &table.rules, self.sample_rows)?;
        self.has_sampled |= inferred.is_sample;
        table.rules.has_sampled_types = inferred.is_sample || reading.follows;
        Ok(inferred.columns)
    }

    fn share_rules(&self, table: &mut Source) {
        let (own, shared) = (&mut table.rules, &self.shared);
        if own.diff.is_none()
            && own.upsert.is_empty()
            && (!own.no_diff || shared.no_diff)
            && (shared.diff.is_some() || !shared.upsert.is_empty())
        {
            (own.diff, own.trust_diffs, own.upsert) = (shared.diff.clone(), shared.trust_diffs, shared.upsert.clone());
            (own.deleted, own.version, own.expire) =
                (shared.deleted.clone(), shared.version.clone(), shared.expire.clone());
            table.shares_rules = true;
        }
        if own.epoch.is_none() && shared.epoch.is_some() {
            (own.epoch, table.shares_rules) = (shared.epoch.clone(), true);
        }
    }
}

fn pipe_in(reading: &ReadOptions) -> Option<&PathBuf> {
    reading.files.iter().find(|file| listing::is_pipe(file))
}

fn reads(plan: &Plan, table: &str, column: &str) -> bool {
    plan.sources().iter().any(|source| source.name == table && source.columns.iter().any(|it| it.name == column))
}

/// Takes the options that name one.
fn origin(options: &mut Options) -> Result<Option<Origin>> {
    let mut take = |wanted: &str| options.extract_if(.., |(name, _)| name == wanted).last().map(|(_, value)| value);
    match ["postgres", "password_file", "publication", "kafka"].map(&mut take) {
        [Some(url), file, publication, None] => {
            Ok(Some(Origin::Postgres(PostgresTable { url, password_file: file.map(Into::into), publication })))
        }
        [None, None, None, topic] => Ok(topic.map(Origin::Topic)),
        _ => Err(Error::usage(
            "a table is in postgres or in kafka, and only the first has a password_file or a publication",
        )),
    }
}

impl Host for Files {
    fn open(&mut self, table: &mut Source, mut options: Options) -> Result<bool> {
        let origin = origin(&mut options)?;
        let mut reading = read_options(options, self.reading.clone())?;
        if let Some(origin) = origin {
            return self.open_stream(table, origin, reading).map(|()| true);
        }
        if reading.files.is_empty() {
            return Ok(false);
        }
        self.share_rules(table);
        let others = self.paths.iter().filter(|(name, _)| same_name(name, &table.name)).map(|(_, path)| path.clone());
        reading.files = Some(Vec::from_iter(others)).filter(|others| !others.is_empty()).unwrap_or(reading.files);
        if reading.known.is_snapshot && reading.known.is_appended {
            return Err(Error::usage("a table is either a snapshot or appended to"));
        }
        // With no rows from earlier runs, a file is both.
        reading.known.is_snapshot &= self.state.is_some();
        reading.known.is_appended &= self.state.is_some() || reading.follows;
        if table.columns.is_empty() {
            let columns = self.columns(table, &reading)?;
            self.add_columns(table, columns);
            table.is_complete = true;
        }
        self.inputs.insert(table.name.clone(), reading);
        Ok(true)
    }

    fn show(&mut self, _: &str, options: Options) -> Result<bool> {
        match &options[..] {
            [] => Ok(false),
            [(name, path)] if name == "output" => {
                self.views.push(WriteOptions { file: Some(path.into()), ..WriteOptions::default() });
                Ok(true)
            }
            [(name, topic)] if name == "kafka" => {
                self.views.push(WriteOptions { topic: Some(topic.clone()), ..WriteOptions::default() });
                Ok(true)
            }
            _ => {
                Err(Error::usage("a view has one option, as in WITH (output = 'hourly.parquet') or (kafka = 'hourly')"))
            }
        }
    }

    fn evaluate(&mut self, plan: Plan) -> Result<RowList> {
        evaluate(plan)
    }
}
