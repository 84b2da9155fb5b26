//! How a source's values are spelled, and which of its columns say what a row does.

use std::collections::BTreeSet;
use std::fmt;

use jiff::tz::TimeZone;

use crate::clock::{Clock, TimeUnit, zone};
use crate::error::{Error, Result};
use crate::names::word;
use crate::schema::Type;

const DEFAULT_BATCH: u64 = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// The column with each row's multiplicity.
    pub diff: Option<String>,
    /// Whether retractions are taken without a check that they match a live row.
    pub trust_diffs: bool,
    /// Whether every row counts once, even if it looks like a change.
    pub no_diff: bool,
    /// The columns by which a row replaces another.
    pub upsert: Vec<String>,
    /// With an upsert key, the column in which a true value deletes the key.
    pub deleted: Option<String>,
    /// With an upsert key, the column by which an older row never replaces a newer.
    pub version: Option<String>,
    /// With an upsert key and a lateness, the duration after which a key whose row is late is forgotten.
    pub expire: Option<String>,
    /// Whether the rows may be change events, which can truncate a table and leave out values.
    pub has_events: bool,
    /// The one table whose change events are taken.
    pub table: Option<String>,
    /// The column with the logical time.
    pub epoch: Option<String>,
    /// The rows in a logical time, if no column gives it.
    pub batch: Option<u64>,
    pub time_unit: Option<TimeUnit>,
    pub timezone: Option<String>,
    /// In strftime notation.
    pub time_format: Option<String>,
    pub decimal_comma: bool,
    pub decimal_point: bool,
    /// Further texts that mean null.
    pub null: Vec<String>,
    /// Whether the types come from only some of the rows. A cell that would have led to another type is then bad.
    pub has_sampled_types: bool,
}

impl Rules {
    /// Whether nothing has said if the rows are changes.
    pub fn looks_for_changes(&self) -> bool {
        self.diff.is_none() && !self.no_diff
    }

    /// How many rows make a logical time, unless a column says where they end.
    pub fn rows_in_a_time(&self) -> Option<u64> {
        self.epoch.is_none().then(|| self.batch.unwrap_or(DEFAULT_BATCH))
    }

    pub fn clock(&self) -> Result<Clock> {
        let zone = match &self.timezone {
            None => TimeZone::UTC,
            Some(name) => zone(name).map_err(|_| {
                Error::Usage(format!("--timezone {name:?} is not a known zone; try Europe/Paris, UTC or +05:30"))
            })?,
        };
        Ok(Clock::new(self.time_unit.unwrap_or_default(), zone))
    }

    /// That of times of this type, once they are read.
    pub fn clock_of(&self, kind: Type) -> Result<Clock> {
        let unit = match kind {
            Type::Day => TimeUnit::D,
            Type::Instant => TimeUnit::Us,
            _ => return self.clock(),
        };
        Ok(Clock::new(unit, self.clock()?.local_zone().clone()))
    }

    pub(crate) fn check(&self) -> Result<()> {
        let conflicts = [
            (self.diff.is_some() && !self.upsert.is_empty(), "a source has a diff or an upsert key, not both"),
            (self.diff.is_some() && self.no_diff, "a source with a diff cannot count every row once"),
            (self.diff.is_none() && self.trust_diffs, "only a source with a diff has diffs to trust"),
            (
                self.upsert.is_empty() && [&self.deleted, &self.version, &self.expire].iter().any(|it| it.is_some()),
                "only a source with an upsert key has deletes, versions, or keys that expire",
            ),
            (self.decimal_comma && self.decimal_point, "the decimal mark is a comma or a point, not both"),
            (self.batch == Some(0), "a batch has at least one row"),
        ];
        conflicts.into_iter().find(|conflict| conflict.0).map_or(Ok(()), |(_, why)| Err(Error::usage(why)))?;
        self.clock().map(drop)
    }

    /// Those that shape a result and are not the defaults, so that a release can add one without changing every job.
    pub(super) fn describe(&self, times_matter: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = self.clock().unwrap_or_default();
        let zone = Some(clock.local_zone()).filter(|zone| **zone != TimeZone::UTC);
        let list = |items: Vec<&String>| {
            (!items.is_empty()).then(|| items.into_iter().map(|item| word(item)).collect::<Vec<_>>().join(","))
        };
        let batch = self.rows_in_a_time().filter(|&rows| times_matter && rows != DEFAULT_BATCH);
        let settings = [
            (if self.trust_diffs { "trusted diff" } else { "diff" }, self.diff.as_deref().map(word)),
            ("upsert", list(self.upsert.iter().collect())),
            ("deleted", self.deleted.as_deref().map(word)),
            ("version", self.version.as_deref().map(word)),
            ("expire", self.expire.as_deref().map(word)),
            ("table", self.table.as_deref().map(word)),
            ("epoch", self.epoch.as_deref().map(word)),
            ("batch", batch.map(|rows| rows.to_string())),
            ("in", self.time_unit.filter(|&unit| unit != TimeUnit::Ms).map(|_| clock.unit_name().to_owned())),
            ("zone", zone.and_then(|zone| zone.iana_name().or(self.timezone.as_deref())).map(word)),
            ("time format", self.time_format.as_deref().map(word)),
            ("decimal", self.decimal_comma.then(|| "comma".to_owned())),
            ("null", list(BTreeSet::from_iter(&self.null).into_iter().collect())),
        ];
        settings.into_iter().try_for_each(|(name, value)| value.map_or(Ok(()), |value| write!(f, " {name} {value}")))
    }
}
