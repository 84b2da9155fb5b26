//! The paths that have drifted: ranked for a person, and against a limit for a script.

use recant_plan::operators::Drift;
use recant_plan::{Cell, Error, Schema};
use serde_json::value::RawValue;

use super::cells::{float, parse};
use super::table::table;
use super::words::{figure, percent};
use crate::chart::{shorten, shorten_to};

const WIDEST_VALUE: usize = 20;

/// It is read by the names of its columns.
pub struct DriftRow<'a> {
    schema: &'a Schema,
    cells: &'a [Cell],
}

impl<'a> DriftRow<'a> {
    pub fn new(schema: &'a Schema, cells: &'a [Cell]) -> Self {
        Self { schema, cells }
    }

    fn cell(&self, column: &str) -> &'a Cell {
        &self.cells[self.schema.fields.iter().position(|field| field.name == column).expect("a column of a drift")]
    }

    fn path(&self) -> &'a str {
        self.cell("path").text().unwrap_or_default()
    }

    fn jsd(&self) -> Option<f64> {
        float(self.cell("jsd"))
    }

    /// Such a path has no jsd, though no drift is worse.
    fn has_lost_its_values(&self) -> bool {
        let has_values = |distinct| float(self.cell(distinct)).is_some_and(|count| count > 0.0);
        has_values("old_distinct") && !has_values("new_distinct")
    }

    fn is_inside(&self, path: &str) -> bool {
        let parts = self.path().split_at_checked(path.len());
        parts.is_some_and(|(own, rest)| {
            own.eq_ignore_ascii_case(path) && (rest.is_empty() || rest.starts_with(['.', '[']))
        })
    }

    /// What its values are, if their jsd is high by nature.
    pub fn kind(&self) -> Option<&'a str> {
        self.cell("kind").text()
    }

    fn moved(&self) -> String {
        let lacks = |side| float(self.cell(side)) == Some(0.0);
        let moved: Vec<(&RawValue, f64, f64)> = parse(self.cell("moved")).unwrap_or_default();
        let told = |&(value, old, new): &(&RawValue, f64, f64)| {
            format!("{} {} to {}", shorten_to(value.get(), WIDEST_VALUE), percent(old), percent(new))
        };
        match self.kind() {
            _ if lacks("old_count") => "(only in the new)".to_owned(),
            _ if lacks("new_count") => "(only in the old)".to_owned(),
            Some(kind) => format!("({kind}s)"),
            None => Vec::from_iter(moved.iter().map(told)).join(", "),
        }
    }
}

/// The most drifted come first, and before those the paths that a side has no value at.
pub fn view(schema: &Schema, rows: &[Vec<Cell>]) -> String {
    let mut rows = Vec::from_iter(rows.iter().map(|cells| DriftRow::new(schema, cells)));
    let rank =
        |row: &DriftRow| if row.kind().is_some() && row.jsd().is_some() { -1.0 } else { row.jsd().unwrap_or(2.0) };
    rows.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let line = |row: &DriftRow| {
        let jsd = row.jsd().map(|jsd| format!("{jsd:.3}"));
        let wasserstein = float(row.cell("wasserstein")).map(figure);
        vec![shorten(row.path()), jsd.unwrap_or_default(), wasserstein.unwrap_or_default(), row.moved()]
    };
    table(&["path", ">jsd", ">wasserstein", "moved most"], rows.iter().map(line).collect())
}

/// Why the rows fail the `limit`, if they do, and a note of those that are excused. A path that is named never is.
pub fn judge(drift: &Drift, schema: &Schema, rows: &[Vec<Cell>], limit: f64) -> (Option<Error>, Option<String>) {
    let rows = || rows.iter().map(|cells| DriftRow::new(schema, cells));
    let is_named = |row: &DriftRow| drift.paths.iter().any(|path| path.eq_ignore_ascii_case(row.path()));
    let (failed, excused): (Vec<_>, Vec<_>) = rows()
        .filter(|row| row.jsd().is_some_and(|jsd| jsd > limit))
        .partition(|row| row.kind().is_none() || is_named(row));
    // A first window has no rows, whatever its paths.
    let is_absent = |path: &&str| drift.windowing.is_none() && !rows().any(|row| row.is_inside(path));
    let causes = [
        listed(failed.iter().map(DriftRow::path)).map(|paths| format!("the jsd is above {limit} at {paths}")),
        listed(rows().filter(DriftRow::has_lost_its_values).map(|row| row.path()))
            .map(|paths| format!("no value is left at {paths}")),
        listed(drift.paths.iter().map(String::as_str).filter(is_absent))
            .map(|paths| format!("neither file has anything at {paths}")),
    ];
    let causes = Vec::from_iter(causes.into_iter().flatten());
    (
        (!causes.is_empty()).then(|| Error::Exceeded(causes.join("; "))),
        listed(excused.iter().map(DriftRow::path))
            .map(|paths| format!("--fail-above passes over times and identifiers that --path does not name: {paths}")),
    )
}

fn listed<'a>(paths: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut paths = Vec::from_iter(paths.map(shorten));
    paths.dedup();
    let more = paths.split_off(paths.len().min(10)).len();
    (!paths.is_empty()).then(|| paths.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() })
}
