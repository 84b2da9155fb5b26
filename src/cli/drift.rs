//! `recant drift`.

use std::slice;
use std::sync::{Arc, OnceLock};

use recant_plan::operators::{Drift, WindowOptions};
use recant_plan::{DocumentPart, Error, Kind, Operator, Plan, Result, list};

use super::args::RunArgs;
use super::window::Period;
use crate::report::Report;

pub const EXAMPLES: &str = "\
jsd is the Jensen-Shannon divergence: 0 for the same shares of values, 1 for no value in common. \
wasserstein is how far a number moved on average, in its own unit.

Examples:
  recant drift january.jsonl february.jsonl --fail-above 0.1
  recant drift requests.csv --epoch epoch --diff diff --time time --size 1m --path latency_ms --plot drift.svg";

const USAGE: &str = "\
recant drift [OPTIONS] <OLD> <NEW>
       recant drift [OPTIONS] --time <COL> <--size <DURATION>|--calendar <PERIOD>> [FILE]...";

#[derive(clap::Args)]
#[command(override_usage = USAGE, group = clap::ArgGroup::new("kind").requires("time").args(["size", "calendar"]))]
pub struct DriftArgs {
    /// Compare only these paths and what is inside them, separated by commas. The `$.` may be left off
    #[arg(long, value_name = "PATHS", default_value = "$", value_parser = list::not_empty)]
    path: Vec<String>,

    /// Exit with 3 if a path's jsd is above this, or it has lost all its values. Times and identifiers count only if --path names them
    #[arg(long, value_name = "JSD", value_parser = share, help_heading = "Output")]
    fail_above: Option<f64>,

    /// Compare each window with the one before it, by the event time in this column
    #[arg(long, value_name = "COL", requires = "kind", help_heading = "Windows")]
    time: Option<String>,

    /// The length of each window. 1d and 1w are the days and weeks of --timezone
    #[arg(long, value_name = "DURATION", help_heading = "Windows")]
    size: Option<String>,

    /// Instead of --size: days, weeks from Monday, or months, in --timezone
    #[arg(long, value_name = "PERIOD", help_heading = "Windows")]
    calendar: Option<Period>,

    /// Close and free each window once the latest event time is this far past its end. Rows that come later still are
    /// late for it [default: accept every row for ever]
    #[arg(long, value_name = "DURATION", requires = "time", help_heading = "Windows")]
    lateness: Option<String>,

    /// Do not let a stray row more than this far ahead make the others late; `none` trusts every row [default: ten
    /// times the larger of --lateness and the window's size]
    #[arg(long, value_name = "DURATION", requires = "lateness", help_heading = "Windows")]
    max_jump: Option<String>,

    /// Start windows this much after the multiples of the size, counted from 1970 in UTC [default: count from midnight
    /// in the standard time of --timezone, and whole weeks from Monday]
    #[arg(long, value_name = "DURATION", requires = "size", allow_hyphen_values = true, help_heading = "Windows")]
    offset: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

impl DriftArgs {
    pub fn run(&self) -> Result<()> {
        let job = match (&self.time, &self.run.input.files[..]) {
            (Some(time), files) => self.run.open(&[files], |is_old| self.between_windows(time, is_old)),
            (None, [old, new]) => self.run.open(&[old, new].map(slice::from_ref), |_| self.between_inputs()),
            _ => Err(Error::usage("drift takes two files, OLD and NEW, or else --time and --size")),
        }?;
        let (failure, plot) = (Arc::<OnceLock<Error>>::default(), self.run.output.plot.as_deref());
        job.run(|plan, options| Ok(Report::open(plan, options, plot)?.limited(self.fail_above, failure.clone())))?;
        failure.get().cloned().map_or(Ok(()), Err)
    }

    fn between_inputs(&self) -> Result<Plan> {
        let input = |name, side| {
            Plan::source(self.run.side(name, side).column("document", Kind::Document(DocumentPart::Whole)))
        };
        Plan::new(Operator::Drift(Drift::new(0, &list::columns(&self.path))), vec![input("old", 0)?, input("new", 1)?])
    }

    fn between_windows(&self, time: &str, began_in_version_1: bool) -> Result<Plan> {
        let windows = WindowOptions {
            time: time.to_owned(),
            size: self.size.clone(),
            offset: self.offset.clone(),
            calendar: self.calendar.map(Into::into),
            lateness: self.lateness.clone(),
            max_jump: self.max_jump.clone(),
            ..WindowOptions::default()
        };
        let windows = if began_in_version_1 { windows.of_version_1() } else { windows };
        let mut source = self.run.source().column(time, Kind::Time);
        let document = source.add("document", Kind::Document(DocumentPart::Without(time.to_owned())));
        Plan::source(source)?.window_drift(Drift::new(document, &list::columns(&self.path)), &windows)
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..1.0).contains(share)).ok_or("expected a number from 0 up to, and not at, 1")
}
