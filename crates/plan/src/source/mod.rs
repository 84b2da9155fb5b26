//! Where a plan's rows come from: the columns that are read, and how the rows become changes.

mod column;
mod rules;

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use recant_operators::{Lateness, Windows};

pub use column::{Column, DocumentPart, Kind};
pub use rules::Rules;

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::names::{Names, word};
use crate::schema::{Field, Schema, Type};

/// The bounds of the default for how long a silent input is waited for. Below a second, a busy machine would pass for one.
const LEAST_IDLE: Duration = Duration::from_secs(1);
const MOST_IDLE: Duration = Duration::from_secs(60);

/// A table that a plan reads. It has one [`Kind`] for each column, its check on retractions or its key, and its watermark.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub columns: Vec<Column>,
    /// Columns that some row must have, although they give no cells.
    pub required: Vec<String>,
    /// Whether every column but those of the diff and the epoch follows too, as it was typed.
    pub keeps_all: bool,
    /// Whether its columns stand for all that the input has, so that a row with a further one is bad.
    pub is_complete: bool,
    /// Columns that are read and stored after all those, for other jobs on the same store. No operator sees them.
    pub carried: Vec<Column>,
    pub rules: Rules,
    /// Whether the diff, the epoch and the upsert key are meant for several sources, and apply only if it has them.
    pub shares_rules: bool,
    /// Whether every retraction is a bad row. Results may then depend on where logical times end.
    pub is_append_only: bool,
    /// Whether a program may retract rows, although no column has diffs.
    pub is_corrected: bool,
    pub timing: Timing,
    /// What the input itself has shown. See [`Plan::bind`](crate::Plan::bind).
    pub outline: Option<Outline>,
}

/// What the windows over a source ask of its event times.
#[derive(Clone, Debug)]
pub struct Timing {
    /// A change is late only once all of these that it is in have closed. Sessions have none.
    pub windows: Option<Windows>,
    /// Whether the time matters for more than which of them a row is in.
    pub is_exact: bool,
    /// The times that have windows. Any other makes a bad row.
    pub times: RangeInclusive<i64>,
    /// The length of a window or a gap, in time units.
    pub length: Option<i64>,
    /// The job's longest span that was given with a unit of its own, as `1d`. The result then depends on what the times count.
    pub timed_length: Option<i64>,
    pub lateness: Option<Lateness>,
    /// With it the source itself drops the late changes, so that no operator finds any.
    pub barrier: Option<Barrier>,
}

/// A change is late once the watermark has passed its time, and has closed all these windows that it is in.
#[derive(Clone, Debug)]
pub struct Barrier {
    /// The column with the event time.
    pub time: usize,
    pub windows: Vec<Windows>,
}

/// What an input turned out to have.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The columns that [`Source::keeps_all`] adds.
    pub kept: Vec<String>,
    pub has_diff: bool,
    pub has_epoch: bool,
    /// The columns of the upsert key, if it has them.
    pub identity: Vec<String>,
    /// The types of its columns, if its format has any.
    pub types: Vec<(String, Type)>,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            windows: None,
            is_exact: false,
            times: i64::MIN..=i64::MAX,
            length: None,
            timed_length: None,
            lateness: None,
            barrier: None,
        }
    }
}

impl Timing {
    /// How long a silent input holds the watermark back, unless the user says.
    pub fn default_idle(&self, clock: &Clock) -> Option<Duration> {
        let nanos = clock.unit().as_nanos() * u128::from(self.lateness.as_ref()?.allowed().unsigned_abs());
        Some(Duration::from_nanos_u128(nanos.clamp(LEAST_IDLE.as_nanos(), MOST_IDLE.as_nanos())))
    }
}

impl Source {
    /// A source with no columns yet, whose rows all count once.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// Reads one more column. In JSON, its name may be a path such as `client.id`.
    pub fn column(mut self, name: &str, kind: Kind) -> Self {
        self.add(name, kind);
        self
    }

    /// Takes each row's multiplicity from this column: 1 inserts it, and -1 retracts it.
    pub fn diff(mut self, column: &str) -> Self {
        self.rules.diff = Some(column.to_owned());
        self
    }

    /// A row replaces the live row that has the same values in these columns.
    pub fn upsert(mut self, columns: &[&str]) -> Self {
        self.rules.upsert = columns.iter().map(|&column| column.to_owned()).collect();
        self
    }

    /// As [`column`](Self::column), and returns its index.
    pub fn add(&mut self, name: &str, kind: Kind) -> usize {
        self.columns.push(Column { name: name.to_owned(), kind });
        self.columns.len() - 1
    }

    /// Adds key columns, and returns their indexes.
    pub fn add_keys(&mut self, names: &[String]) -> Vec<usize> {
        names.iter().map(|name| self.add(name, Kind::Key)).collect()
    }

    /// The index of the event time.
    pub fn time(&self) -> Option<usize> {
        let named = self.timing.barrier.as_ref().map(|barrier| barrier.time);
        named.or_else(|| self.columns.iter().position(|column| matches!(column.kind, Kind::Time)))
    }

    /// The columns by which rows replace each other. There are none unless it is an upsert.
    pub fn identity(&self) -> &[String] {
        self.outline.as_ref().map_or(&self.rules.upsert, |outline| &outline.identity)
    }

    pub fn has_diff(&self) -> bool {
        self.is_corrected || self.outline.as_ref().map_or(self.rules.diff.is_some(), |outline| outline.has_diff)
    }

    /// Whether a retraction that matches no live row is refused.
    pub fn is_checked(&self) -> bool {
        self.has_diff() && !self.rules.trust_diffs && !self.is_append_only
    }

    pub fn can_retract(&self) -> bool {
        !self.is_append_only && (self.has_diff() || !self.identity().is_empty())
    }

    /// Whether the result depends on where logical times end.
    pub fn times_matter(&self) -> bool {
        self.is_append_only || self.timing.lateness.is_some()
    }

    /// That of its event times.
    pub fn clock(&self) -> Result<Clock> {
        match self.time().map(|time| &self.columns[time].kind) {
            Some(Kind::Typed { kind, .. }) => self.rules.clock_of(*kind),
            _ => self.rules.clock(),
        }
    }

    /// How long after its row's time an upsert's key is forgotten, in the unit of that time.
    pub fn key_lifetime(&self) -> Result<Option<i64>> {
        let Some(text) = &self.rules.expire else { return Ok(None) };
        match self.clock()?.duration("--expire", text)? {
            ..0 => Err(Error::usage("keys cannot expire before their rows are late")),
            lifetime => Ok(Some(lifetime)),
        }
    }

    /// What has shaped the rows that it has admitted, other than its columns and its diffs.
    pub fn terms(&self) -> String {
        let rules = Rules { diff: None, epoch: None, batch: None, ..self.rules.clone() };
        let rules = fmt::from_fn(|f| rules.describe(false, f));
        let lateness = self.time().zip(self.timing.lateness.as_ref());
        let lateness =
            lateness.map(|(time, it)| format!(" time {} lateness {}", word(&self.columns[time].name), it.allowed()));
        let flags = [(self.keeps_all, " all columns"), (self.is_append_only, " append-only")];
        let flags = String::from_iter(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        format!("{rules}{}{flags}", lateness.unwrap_or_default()).trim_start().to_owned()
    }

    pub(crate) fn schema(&self) -> Schema {
        let (kept, types) = self.outline.as_ref().map_or((&[][..], &[][..]), |outline| (&outline.kept, &outline.types));
        let typed = Names::new(types.iter().map(|(name, _)| name));
        let field = |name: &str, kind: &Kind| kind.field(name, typed.position(name).map(|index| types[index].1));
        let named = self.columns.iter().map(|column| field(&column.name, &column.kind));
        let fields: Vec<Field> = named.chain(kept.iter().map(|name| field(name, &Kind::AsTyped))).collect();
        let keys = self.columns.iter().take_while(|column| matches!(column.kind, Kind::Key)).count();
        Schema { fields, keys, bounds: 0 }
    }
}

/// All that shapes its rows, and nothing that its input has shown.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.columns.iter().map(Column::to_string).chain(self.keeps_all.then(|| "*".to_owned()));
        write!(f, "{}({})", word(&self.name), columns.collect::<Vec<_>>().join(", "))?;
        self.rules.describe(self.times_matter(), f)?;
        if let Some(lateness) = &self.timing.lateness {
            self.timing.barrier.iter().try_for_each(|it| write!(f, " time {}", word(&self.columns[it.time].name)))?;
            write!(f, " lateness {}", lateness.allowed())?;
            lateness.jump().map_or(Ok(()), |jump| write!(f, " max-jump {jump}"))?;
        }
        f.write_str(if self.is_append_only { " append-only" } else { "" })
    }
}
