//! The columns that a job reads.

use std::ops::Range;

use recant_operators::Windows;

use super::names::same_name;
use super::{ReadOptions, path};
use crate::list;

/// The name under which a change log has its diffs.
pub(super) const DIFF: &str = "diff";

/// The columns that make a row, named as the user typed them.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub keys: Vec<String>,
    pub time: Option<String>,
    /// The windows, if the time matters only for which of them a row is in. A time in the hour that the clocks repeat
    /// is a bad row, unless both of its readings are in the same ones.
    pub windows: Option<Windows>,
    /// The length of a window or a gap in time units, if it was given with a unit of its own, as `1d`. The result then
    /// depends on what the times count.
    pub timed_length: Option<i64>,
    /// A place in a sequence, which becomes the first cell.
    pub order: Option<Order>,
    /// Whether the whole record is the next cell, as JSON text. JSON is passed on as it is, and is not even checked
    /// unless the job names a column. A CSV record becomes an object.
    pub document: bool,
    pub values: Vec<(String, Kind)>,
    /// Whether every column but those of `--diff` and `--epoch` is a cell too, after the values.
    pub keeps_all: bool,
    /// Whether `--diff`, `--epoch` and `--upsert` are for several inputs, and apply only to those that have the columns.
    pub shares_flags: bool,
    /// Whether rows that are turned away are saved, so that even the columns that the job does not name must be read.
    pub saves_rejects: bool,
}

impl Outline {
    /// That of a job's only input, to which every flag applies.
    pub fn of_flags(options: &ReadOptions) -> Self {
        Self { has_diff: options.diff.is_some(), identity: list::columns(&options.upsert), ..Self::default() }
    }
}

impl Schema {
    pub(super) fn needs_every_column(&self) -> bool {
        self.document || self.keeps_all || self.shares_flags || self.saves_rejects
    }
}

#[derive(Clone, Debug)]
pub enum Order {
    /// A number as it is, or a time that is text as nanoseconds since 1970.
    Column(String),
    /// As [`Self::Column`], but a null is a null cell and not a bad row.
    ColumnOrNull(String),
    /// Counted from 0 over all files.
    RowNumber,
}

/// What an input that `shares_flags` turned out to have.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The columns that `keeps_all` made cells of.
    pub kept: Vec<String>,
    pub has_diff: bool,
    pub has_epoch: bool,
    /// The columns of `--upsert`, if it has them.
    pub identity: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number or null.
    Number,
    /// An integer of 64 bits, never null.
    Integer,
    /// A number that an HDR histogram can hold, or null.
    Magnitude,
    /// Canonical text, or null.
    Key,
    /// To be passed on as it was written. JSON keeps its type.
    AsTyped,
    /// Something to count or tell apart: a key, except that `NA` is null if the job also reads the column as a number
    /// or a time.
    Item,
    /// The name of a row: a key, except that a JSON number stays a number.
    Id,
    /// Any JSON value. A CSV cell is a number or null in any of their spellings, or else JSON text.
    Nested,
    /// What orders the rows at one position: null, a number, a time as nanoseconds, or else canonical text.
    Rank,
    /// The row's number, counted from 0 over all files, whatever the column holds.
    RowNumber,
}

/// Every column that the job names. Elsewhere a column is an index into `names`.
pub(super) struct Columns {
    pub names: Vec<String>,
    pub keys: Range<usize>,
    /// The identity of `--upsert` comes last.
    pub values: Vec<(usize, Kind)>,
    pub identity: Vec<usize>,
    pub time: Option<usize>,
    pub windows: Option<Windows>,
    pub timed_length: Option<i64>,
    pub order: Option<usize>,
    pub order_may_be_null: bool,
    /// For each column, whether the job reads it as a number or a time, here or under another index.
    pub is_numeric: Vec<bool>,
    pub is_numbered: bool,
    pub has_document: bool,
    /// Whether the input must have no other column, because all are to be kept.
    pub is_complete: bool,
    /// The columns that are there only for that reason.
    pub kept: Range<usize>,
    pub shares_flags: bool,
    pub diff: Option<usize>,
    pub epoch: Option<usize>,
}

impl Columns {
    /// `found` are the input's own columns, which matter only to a schema that `shares_flags`.
    pub fn new(schema: &Schema, options: &ReadOptions, found: &[String]) -> (Self, Outline) {
        let applies = |column: &String| !schema.shares_flags || found.iter().any(|name| is_in(column, name));
        let (diff, epoch) = (options.diff.clone().filter(applies), options.epoch.clone().filter(applies));
        let identity = Some(list::columns(&options.upsert)).filter(|identity| identity.iter().all(applies));
        let is_flag = |name: &String| diff.iter().chain(&epoch).any(|flag| same_name(flag, name));
        let outline = Outline {
            kept: found.iter().filter(|name| schema.keeps_all && !is_flag(name)).cloned().collect(),
            has_diff: diff.is_some(),
            has_epoch: epoch.is_some(),
            identity: identity.clone().unwrap_or_default(),
        };

        let mut names = schema.keys.clone();
        let keys = 0..names.len();
        let mut add = |name| {
            names.push(name);
            names.len() - 1
        };
        let time = schema.time.clone().map(&mut add);
        let order = match &schema.order {
            Some(Order::Column(name) | Order::ColumnOrNull(name)) => Some(add(name.clone())),
            _ => None,
        };
        let kept = outline.kept.iter().map(|name| (name.clone(), Kind::AsTyped));
        let mut values: Vec<_> =
            schema.values.iter().cloned().chain(kept).map(|(name, kind)| (add(name), kind)).collect();
        let kept = values.get(schema.values.len()).map_or(0..0, |&(first, _)| first..first + outline.kept.len());
        let identity: Vec<_> = identity.into_iter().flatten().map(&mut add).collect();
        values.extend(identity.iter().map(|&column| (column, Kind::Key)));
        let (diff, epoch) = (diff.map(&mut add), epoch.map(&mut add));
        let is_number = |kind| matches!(kind, Kind::Number | Kind::Integer | Kind::Magnitude | Kind::Nested);
        let numbers = values.iter().filter(|&&(_, kind)| is_number(kind)).map(|&(column, _)| column);
        let numeric: Vec<_> = numbers.chain([time, order, diff, epoch].into_iter().flatten()).collect();
        let columns = Self {
            is_numeric: names.iter().map(|name| numeric.iter().any(|&other| same_name(name, &names[other]))).collect(),
            order_may_be_null: matches!(schema.order, Some(Order::ColumnOrNull(_))),
            windows: schema.windows.clone(),
            timed_length: schema.timed_length,
            is_numbered: matches!(schema.order, Some(Order::RowNumber)),
            has_document: schema.document,
            is_complete: schema.keeps_all,
            shares_flags: schema.shares_flags,
            kept,
            names,
            keys,
            values,
            identity,
            time,
            order,
            diff,
            epoch,
        };
        (columns, outline)
    }

    /// Whether the job itself names this column.
    pub fn reads(&self, name: &str) -> bool {
        self.names.iter().enumerate().any(|(column, own)| !self.kept.contains(&column) && same_name(own, name))
    }
}

/// Whether `column` is the column `name`, or a JSON path into it.
pub(super) fn is_in(column: &str, name: &str) -> bool {
    same_name(column, name) || path::parse(column).is_some_and(|keys| same_name(&keys[0], name))
}
