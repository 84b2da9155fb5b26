//! The columns that a source reads, as a reader needs them.

use std::ops::Range;

use recant_plan::names::same_name;
use recant_plan::{Kind, Outline, Rules, Source, Timing};

use super::path;

/// The name under which a change log has its diffs.
pub const DIFF: &str = "diff";

/// Every column that the source names. Elsewhere a column is an index into `names`.
pub struct Columns {
    pub names: Vec<String>,
    /// Those of a batch. A kind that reads no column has the index of none.
    pub cells: Vec<(usize, Kind)>,
    pub identity: Vec<usize>,
    /// The cells that have types, as an identity reads them. It has its own words for a null.
    typed_keys: Vec<(usize, Kind)>,
    pub time: Option<usize>,
    /// The position in a sequence.
    pub order: Option<usize>,
    pub diff: Option<usize>,
    pub deleted: Option<usize>,
    pub version: Option<usize>,
    pub epoch: Option<usize>,
    /// For each column, whether the source reads it as a number or a time, here or under another index.
    pub is_numeric: Vec<bool>,
    pub has_document: bool,
    /// Whether the input must have no other column, because all are to be kept.
    pub is_complete: bool,
    /// The columns that are there only for that reason.
    pub kept: Range<usize>,
    pub shares_rules: bool,
    pub rules: Rules,
    pub timing: Timing,
}

impl Columns {
    /// `found` are the input's own columns, which matter only if the source [depends on them](needs_header).
    pub fn new(source: &Source, found: &[String]) -> (Self, Outline) {
        let rules = &source.rules;
        let applies = |column: &String| !source.shares_rules || found.iter().any(|name| is_in(column, name));
        let (diff, epoch) =
            (rules.diff.as_ref().filter(|it| applies(it)), rules.epoch.as_ref().filter(|it| applies(it)));
        let is_rule = |name: &String| diff.iter().chain(&epoch).any(|column| same_name(column, name));
        let outline = Outline {
            kept: found.iter().filter(|name| source.keeps_all && !is_rule(name)).cloned().collect(),
            has_diff: diff.is_some(),
            has_epoch: epoch.is_some(),
            identity: if rules.upsert.iter().all(applies) { rules.upsert.clone() } else { Vec::new() },
            types: Vec::new(),
        };

        let mut names = Vec::new();
        let mut add = |name: &String| {
            names.push(name.clone());
            names.len() - 1
        };
        let named = source.columns.iter().map(|column| (&column.name, column.kind.clone()));
        let carried = source.carried.iter().map(|column| (&column.name, column.kind.clone()));
        let all = named.chain(outline.kept.iter().map(|name| (name, Kind::AsTyped))).chain(carried);
        let cells: Vec<_> =
            all.map(|(name, kind)| (if kind.reads_column() { add(name) } else { usize::MAX }, kind)).collect();
        let first_kept = cells.get(source.columns.len()).filter(|_| !outline.kept.is_empty());
        let kept = first_kept.map_or(0..0, |&(first, _)| first..first + outline.kept.len());
        source.required.iter().for_each(|name| _ = add(name));
        let identity = outline.identity.iter().map(&mut add).collect();
        let (diff, epoch) = (diff.map(&mut add), epoch.map(&mut add));
        let [deleted, version] = [&rules.deleted, &rules.version]
            .map(|name| name.as_ref().filter(|_| !outline.identity.is_empty()).map(&mut add));

        let first = |is_wanted: fn(&Kind) -> bool| cells.iter().find(|(_, kind)| is_wanted(kind)).map(|cell| cell.0);
        let numbers = cells.iter().filter(|(_, kind)| kind.is_numeric()).map(|cell| cell.0);
        let numeric: Vec<_> = numbers.chain(diff).chain(epoch).collect();
        let typed_key = |(column, kind): &(usize, Kind)| match *kind {
            Kind::Typed { kind, .. } => Some((*column, Kind::Typed { kind, is_required: false })),
            _ => None,
        };
        let columns = Self {
            typed_keys: cells.iter().filter(|_| !outline.identity.is_empty()).filter_map(typed_key).collect(),
            is_numeric: names.iter().map(|name| numeric.iter().any(|&other| same_name(name, &names[other]))).collect(),
            time: first(|kind| *kind == Kind::Time),
            order: first(|kind| matches!(kind, Kind::Position | Kind::PositionOrNull)),
            has_document: first(Kind::is_document).is_some(),
            is_complete: source.keeps_all || source.is_complete,
            shares_rules: source.shares_rules,
            rules: rules.clone(),
            timing: source.timing.clone(),
            names,
            cells,
            identity,
            diff,
            deleted,
            version,
            epoch,
            kept,
        };
        (columns, outline)
    }

    /// A part of an identity is a key, unless the source gives its column a type.
    pub fn identity_kind(&self, column: usize) -> &Kind {
        let is_own = |own: usize| same_name(&self.names[own], &self.names[column]);
        let typed = self.typed_keys.iter().find(|(own, _)| is_own(*own));
        typed.map_or(&Kind::Key, |(_, kind)| kind)
    }

    /// Whether a row can do with a null here.
    pub fn is_cell(&self, column: usize) -> bool {
        self.cells.iter().any(|(own, _)| *own == column) || self.deleted == Some(column)
    }

    /// Whether the source itself names this column.
    pub fn reads(&self, name: &str) -> bool {
        self.names.iter().enumerate().any(|(column, own)| !self.kept.contains(&column) && same_name(own, name))
    }
}

/// Whether the source's columns depend on those that the input has.
pub fn needs_header(source: &Source) -> bool {
    source.shares_rules || source.keeps_all
}

/// Whether `column` is the column `name`, or a JSON path into it.
pub fn is_in(column: &str, name: &str) -> bool {
    same_name(column, name) || path::parse(column).is_some_and(|keys| same_name(&keys[0], name))
}
