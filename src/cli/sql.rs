//! `recant sql`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use recant_connectors::settings::read_text;
use recant_connectors::{Files, Job, KafkaOptions, RunOptions};
use recant_plan::names::same_name;
use recant_plan::{Error, Plan, Result, Rules};
use recant_sql::{Catalog, Script};

use super::args::{Emit, OnError, RunArgs};
use super::console::Terminal;
use super::flags::{Side, result_path};
use crate::report::Report;

pub const EXAMPLES: &str = "\
A table is a file's name in single quotes, or is made by CREATE TABLE. --diff, --epoch and --upsert apply to each file \
that has the columns.

Examples:
  recant sql \"SELECT host, median(latency_ms) FROM 'requests.csv' GROUP BY host\" --diff diff
  recant sql -f job.sql --state delays --path flights=fixes.csv --emit changes";

/// Types come from at least so many rows, if the run can start again with better ones.
const SAMPLE_ROWS: usize = 10_000;

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.value_name("SCRIPT").num_args(1).action(clap::ArgAction::Set).help("A query, or statements that end in one")))]
pub struct SqlArgs {
    /// Read the script from FILE
    #[arg(short, long, value_name = "FILE", conflicts_with = "files", required_unless_present = "files")]
    file: Option<PathBuf>,

    /// Read a table from FILE in this run, and not from its own path; may be repeated
    #[arg(long, value_name = "TABLE=FILE", value_parser = table_path)]
    path: Vec<(String, PathBuf)>,

    /// The brokers of the script's topics. Needs the feature `kafka`
    #[arg(long, value_name = "HOST:PORT,...")]
    kafka: Option<String>,

    /// More settings for librdkafka, each a line of NAME=VALUE
    #[arg(long, value_name = "FILE", requires = "kafka")]
    kafka_config: Option<PathBuf>,

    #[command(flatten)]
    run: RunArgs,
}

impl SqlArgs {
    pub fn run(&self) -> Result<()> {
        let (run, input) = (&self.run, &self.run.input);
        if input.snapshot.iter().chain(&input.append).any(|&side| side != Side::Both) {
            return Err(Error::usage(
                "a query has no sides; write WITH (snapshot = true) or (append = true) on a table",
            ));
        }
        run.check_flags(&run.options(&[&[]]))?;
        let (name, sql) = match &self.file {
            Some(file) => (file.display().to_string(), read_text(file)?),
            None => ("query".to_owned(), input.files[0].to_string_lossy().into_owned()),
        };
        let can_start_again =
            !run.is_live() && run.on_error == OnError::Fail && run.state.is_none() && !run.has_peers();
        let attempt = |files: &mut Files| self.plan(&name, &sql, files).and_then(|script| self.start(script, files));
        let mut files = self.files(if can_start_again { SAMPLE_ROWS } else { usize::MAX });
        match attempt(&mut files) {
            // A later row may have needed another type.
            Err(Error::Run(_) | Error::Usage(_)) if files.has_sampled => attempt(&mut self.files(usize::MAX)),
            outcome => outcome,
        }
    }

    fn files(&self, sample_rows: usize) -> Files {
        let (reading, shared) = (self.run.input.options(0, &[]), self.run.rules());
        Files {
            reading,
            shared,
            paths: self.path.clone(),
            sample_rows,
            state: self.run.state.clone(),
            ..Files::default()
        }
    }

    fn plan(&self, name: &str, sql: &str, files: &mut Files) -> Result<Script> {
        let rules = self.run.rules();
        let (diff, epoch, upsert, deleted, version, expire) = Default::default();
        let rules = Rules { diff, trust_diffs: false, epoch, upsert, deleted, version, expire, ..rules };
        let script = Catalog::new(rules)?.plan(name, sql, files)?;
        match self.path.iter().find(|(table, _)| !files.inputs.keys().any(|known| same_name(known, table))) {
            Some((table, _)) => Err(Error::Usage(format!(
                "--path: no table {table:?} has a path; those are {:?}",
                Vec::from_iter(files.inputs.keys())
            ))),
            None => Ok(script),
        }
    }

    fn start(&self, script: Script, files: &Files) -> Result<()> {
        let plan = script.plan.ok_or(Error::usage("the script has no query, and no view with an output"))?;
        if script.explains {
            return io::stdout().write_all(plan.explain().as_bytes()).map_err(|error| Error::io("<stdout>", error));
        }
        if self.run.emit == Emit::Closed && !plan.closes() {
            return Err(Error::usage(
                "--emit closed needs a column with a watermark in each output, such as the window_start of a table that \
                 has a lateness; EXPLAIN shows where a watermark ends",
            ));
        }
        files.check_types(&plan)?;
        let options = self.options(&plan, script.has_query, files)?;
        let job = Job::open(options, Arc::new(Terminal::new()), |_| Ok(plan.clone()))?;
        self.run.check_upsert(&job.plan().sources())?;
        files.save_types(&plan)?;
        let last = job.plan().outputs().last().map(Plan::id);
        job.run(|plan, options| {
            Report::open(plan, options, self.run.output.plot.as_deref().filter(|_| Some(plan.id()) == last))
        })
    }

    fn options(&self, plan: &Plan, has_query: bool, files: &Files) -> Result<RunOptions> {
        let mut options = self.run.options(&[]);
        options.inputs = plan.sources().iter().map(|source| files.inputs[&source.name].clone()).collect();
        let read = files.origins.iter().filter(|(name, _)| plan.sources().iter().any(|source| source.name == **name));
        options.origins = read.map(|(name, origin)| (name.clone(), origin.clone())).collect();
        options.kafka = KafkaOptions { brokers: self.kafka.clone(), config: self.kafka_config.clone() };
        for view in &files.views {
            view.file
                .iter()
                .try_for_each(|file| result_path(&file.to_string_lossy()).map(drop))
                .map_err(Error::Usage)?;
            options.views.push_mut(view.clone()).verbatim = options.output.verbatim;
        }
        let read = options.inputs.iter().flat_map(|input| &input.files).chain(&self.file);
        self.run.check_files(read, options.views.iter().filter_map(|view| view.file.as_ref()))?;
        match options.views.pop_if(|_| !has_query) {
            Some(_) if options.output.file.is_some() || options.output.format.is_some() => {
                Err(Error::usage("-o and --output are for the last query, and the script has none"))
            }
            last => Ok(RunOptions { output: last.unwrap_or(options.output), former_names: Vec::new(), ..options }),
        }
    }
}

fn table_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(table, path)| (table.to_owned(), path.into())).ok_or("expected TABLE=FILE")
}
