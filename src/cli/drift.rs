//! `recant drift`.

use std::iter;

use recant::document::{Content, Document, Node};
use recant::drift::{Drift, DriftSince, Sample};
use recant::prelude::*;
use recant::timely::dataflow::operators::ToStream;
use recant_formats::input::Schema;
use recant_formats::list;
use recant_formats::output::{Column, Role};
use recant_formats::row::{Cell, Key, Origin, Record, Row, Values};

use super::args::{Emit, RunArgs};
use super::documents::{Documents, split};
use super::grid::{Grid, Period, lateness, timed_length};
use super::inputs::Inputs;
use super::intake::Rows;
use super::job::{Job, Report, ReportKind, remark};
use super::journals::Expiry;
use crate::failure::{Failure, Result};

pub const EXAMPLES: &str = "\
jsd is the Jensen-Shannon divergence: 0 for the same shares of values, 1 for no value in common. \
wasserstein is how far a number moved on average, in its own unit.

Examples:
  recant drift january.jsonl february.jsonl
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
    pub max_jump: Option<String>,

    /// Start windows this much after the multiples of the size, counted from 1970 in UTC [default: count from midnight
    /// in the standard time of --timezone, and whole weeks from Monday]
    #[arg(long, value_name = "DURATION", requires = "size", allow_hyphen_values = true, help_heading = "Windows")]
    pub offset: Option<String>,

    #[command(flatten)]
    pub run: RunArgs,
}

impl DriftArgs {
    pub fn job(&self) -> Result<Job> {
        self.time.as_deref().map_or_else(|| self.between_inputs(), |time| self.between_windows(time))
    }

    fn between_inputs(&self) -> Result<Job> {
        let [old, new] = &self.run.input.files[..] else {
            return Err(Failure::Usage("drift takes two files, OLD and NEW, or else --time and --size".into()));
        };
        let schema = Schema { document: true, ..Schema::default() };
        let (documents, paths, is_live) = (Documents::new(&self.run), Paths::new(&self.path), self.run.is_live());
        Ok(Job {
            inputs: Inputs::several(&self.run, vec![(vec![old], schema.clone()), (vec![new], schema)])?,
            report: report(ReportKind::Drift, None),
            dataflow: Box::new(move |flow, intake| {
                let [old, new] = [paths.clone(), paths.clone()]
                    .map(|paths| documents.next_input(intake).flat_map(move |(document, _)| paths.leaves(&document)));
                let drifts = if is_live { old.drift(new) } else { old.drift_final(new, &flow.end_of_input()).closed };
                let records = drifts.flat_map(|(key, drift)| records(key, drift, None));
                paths.note_missing(records, "neither file has it")
            }),
        })
    }

    fn between_windows(&self, time: &str) -> Result<Job> {
        let clock = self.run.input.clock()?;
        let Grid { windows, length } = match self.calendar {
            Some(period) => Grid::of_period(&clock, period)?,
            None => Grid::of_size(&clock, self.size.as_deref().unwrap_or_default(), None, self.offset.as_deref())?,
        };
        let lateness = self.lateness.as_ref().map(|text| lateness(&self.run, text, self.max_jump.as_deref(), length));
        let lateness = lateness.transpose()?.map(|lateness| lateness.within(windows.times()));
        let (emit, has_lateness) = (self.run.emit, lateness.is_some());
        let (documents, paths) = (Documents::new(&self.run).without(time), Paths::new(&self.path));
        let schema = Schema {
            time: Some(time.into()),
            windows: Some(windows.clone()),
            timed_length: timed_length(&self.run, self.size.as_ref(), length),
            document: true,
            ..Schema::default()
        };
        let kind = ReportKind::Windows { times: windows.times(), has_lateness, is_drift: true };
        Ok(Job {
            inputs: Inputs::with_lateness(&self.run, schema, has_lateness, lateness.as_ref())?,
            report: report(kind, Some(Column { name: "previous_start".into(), role: Role::Time })),
            dataflow: Box::new(move |flow, intake| {
                documents.parse(intake);
                let following = lateness.clone().map(|lateness| intake.watermark(lateness));
                let parts = parts(intake.next_input_to(&windows, following.as_ref()), paths.clone());
                let watermark = following.into_iter().fold(flow.end_of_input(), Watermark::max);
                let (standing, closed, rejected) = if emit == Emit::Changes {
                    let compared = parts.window_drift_with(windows.clone(), &watermark);
                    (Some(compared.results), compared.closed, compared.rejected)
                } else {
                    let compared = parts.window_drift_final(windows.clone(), &watermark);
                    (None, compared.closed, compared.rejected)
                };
                intake.reject(rejected.flat_map(|((key, (time, part)), why)| match part {
                    Part::Row(origin) => Some(((key, (time, Values { cells: Default::default(), origin })), why)),
                    Part::Leaf(_) => None,
                }));
                // The next window is compared with the latest that closed, whose rows are therefore still needed.
                let latest = || Watermark::from_levels(closed.clone().map(|(_, (window, _))| window.start));
                let expiry = has_lateness.then(|| Expiry::Before(latest()));
                let records = intake.window_records(standing.map(window_records), window_records(closed), expiry);
                paths.note_missing(records, "no row has it, or all the rows are in one window")
            }),
        })
    }
}

fn window_records(steps: Rows<(Key, (Window, DriftSince))>) -> Rows<Record> {
    steps
        .filter(|(key, _)| *key != Key::default())
        .flat_map(|(key, (window, since))| records(key, since.drift, Some([since.previous, window])))
}

/// What the windows count.
#[derive(Clone)]
enum Part {
    Leaf(Value),
    /// Each row has one, under the empty key. So a late row is reported once, and a window that has rows is compared
    /// whichever paths they have.
    Row(Origin),
}

impl From<Part> for Value {
    fn from(part: Part) -> Self {
        if let Part::Leaf(value) = part { value } else { Self::NULL }
    }
}

fn parts(rows: Rows<Row>, paths: Paths) -> Rows<(Key, (i64, Part))> {
    rows.flat_map(split).flat_map(move |(document, (_, (time, values)))| {
        let leaves = paths.leaves(&document).into_iter().map(|(key, value)| (key, Part::Leaf(value)));
        leaves.chain([(Key::default(), Part::Row(values.origin))]).map(move |(key, part)| (key, (time, part)))
    })
}

/// The paths to compare, with all that is inside them.
#[derive(Clone)]
struct Paths(Vec<String>);

impl Paths {
    fn new(flag: &[String]) -> Self {
        let in_full = |path: String| match path.as_bytes() {
            [b'$'] | [b'$', b'.' | b'[', ..] => path,
            [b'[', ..] => format!("${path}"),
            _ => format!("$.{path}"),
        };
        Self(list::columns(flag).into_iter().map(in_full).collect())
    }

    /// Those that `path` is, or is inside of.
    fn around(&self, path: &str) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|wanted| {
            path.split_at_checked(wanted.len()).is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with(['.', '[']))
            })
        })
    }

    /// Adds a remark for each path, which any of its records cancels.
    fn note_missing<'s>(&self, records: Rows<'s, Record>, cause: &'static str) -> Rows<'s, Record> {
        let missing = move |path: &String| remark(Key::default(), &format!("nothing to compare at {path}: {cause}"));
        let (scope, paths) = (records.scope(), self.clone());
        let once: Vec<_> = self.0.iter().filter(|_| scope.index() == 0).map(missing).collect();
        let found = records.clone().flat_map(move |record| match record.key.cells().next() {
            Some(Cell::Text(path)) => paths.around(&path).map(missing).collect(),
            _ => Vec::new(),
        });
        records.concat(once.to_stream(scope).to_collection()).concat(found.negate())
    }

    fn leaves(&self, document: &Document) -> Vec<(Key, Value)> {
        let mut leaves = Vec::new();
        document.root().for_each_leaf(|path, leaf| {
            if self.around(path).next().is_some() {
                let mut key = Key::default();
                key.push(Some(path));
                leaves.push((key, value(leaf)));
            }
        });
        leaves
    }
}

fn value(leaf: Node) -> Value {
    match leaf.content() {
        Content::Null => Value::NULL,
        Content::Bool(bool) => bool.into(),
        Content::Number(number) => number.into(),
        Content::Text(text) => text.into(),
        Content::Array(_) | Content::Object(_) => leaf.to_string().parse().unwrap_or_default(),
    }
}

fn report(kind: ReportKind, last: Option<Column>) -> Report {
    let of_sides = ["count", "nulls", "distinct", "median"]
        .into_iter()
        .flat_map(|figure| ["old", "new"].map(|side| Column::plain(&format!("{side}_{figure}"))));
    let columns = ["jsd", "wasserstein"].map(Column::plain).into_iter().chain(of_sides).chain(last);
    Report { kind, keys: vec!["path".into()], columns: columns.collect() }
}

/// A path's row, and a remark if its numbers have no distance because of other values among them.
fn records(key: Key, drift: Drift, windows: Option<[Window; 2]>) -> impl Iterator<Item = Record> {
    let is_mixed =
        drift.jsd.is_some() && drift.wasserstein.is_none() && drift.old.median.or(drift.new.median).is_some();
    let mixed = key.cells().next().filter(|_| is_mixed).map(|path| {
        let mend = "if they should be, see --null and --decimal-comma";
        remark(key.clone(), &format!("no wasserstein where only some values of {} are numbers; {mend}", path.json()))
    });
    let previous = windows.map(|[previous, _]| Cell::Number(previous.start.into()));
    let row = Record { key, window: windows.map(|[_, window]| window), cells: cells(drift).chain(previous).collect() };
    iter::once(row).chain(mixed)
}

fn cells(Drift { jsd, wasserstein, old, new, .. }: Drift) -> impl Iterator<Item = Cell> {
    let [old, new] = [old, new].map(|Sample { count, nulls, distinct, median, .. }| {
        [Some(count.into()), Some(nulls.into()), Some(distinct.into()), median]
    });
    [jsd, wasserstein].into_iter().chain(old.into_iter().zip(new).flat_map(<[_; 2]>::from)).map(Cell::from)
}
