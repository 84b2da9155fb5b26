//! From the records of a block to a batch, a column at a time.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use recant_plan::{Action, Array, Batch, Cell, Decoded, Kind, Origin, Rows, Stamp, Type};

use super::cells::{ColumnReader, Faults};
use crate::input::columns::Columns;
use crate::input::document::DocumentReader;
use crate::input::layout::Layout;

const NEEDS_VERSION: &str = "cannot say whether this row is the newest of its key; fill it in";

/// Where a record is in its block's text, without its line break, and the line of the file on which it starts.
#[derive(Clone, Copy)]
pub struct Record {
    pub start: u32,
    pub end: u32,
    pub line: u64,
}

impl Record {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The cells of some rows, in any format.
pub trait Grid {
    fn read(&self, reader: ColumnReader, faults: &mut Faults) -> Array;

    /// The whole row as JSON.
    fn document(&self, row: usize) -> Cow<'_, str>;
}

/// What is known of a block's rows before their cells are read.
#[derive(Default)]
pub struct Listing<Origins = Vec<Origin>, Weights = Vec<isize>> {
    pub origins: Origins,
    /// A delete has -1, and any other row 1.
    pub weights: Weights,
    pub stamps: Vec<Stamp>,
    /// The records that have no row.
    pub bad: Vec<(Origin, String)>,
}

/// One that takes no more rows, in the form that a batch has.
pub type Listed = Listing<Arc<[Origin]>, Arc<[isize]>>;

/// The raw fields of the source's columns, row after row.
#[derive(Default)]
pub struct FieldGrid<'a> {
    pub fields: Vec<&'a str>,
    /// Only if the source reads them.
    pub documents: Vec<Cow<'a, str>>,
}

impl Grid for FieldGrid<'_> {
    fn read(&self, reader: ColumnReader, faults: &mut Faults) -> Array {
        let rows = self.fields.chunks_exact(reader.layout.columns.names.len());
        reader.read(rows.map(|row| row[reader.column]), faults)
    }

    fn document(&self, row: usize) -> Cow<'_, str> {
        Cow::Borrowed(&self.documents[row])
    }
}

impl Listing {
    #[inline]
    pub fn push(&mut self, origin: Origin, is_delete: bool) {
        self.origins.push(origin);
        self.weights.push(if is_delete { -1 } else { 1 });
    }

    pub fn close(self) -> Listed {
        Listed { origins: self.origins.into(), weights: self.weights.into(), stamps: self.stamps, bad: self.bad }
    }
}

impl Listed {
    /// One for each of so many `records` of a block.
    pub fn inserts(block: u32, records: usize) -> Self {
        // A vector is filled with wide stores, which more than pays for its copy.
        let origins = Vec::from_iter((0..records as u32).map(|record| Origin { block, record })).into();
        Self { origins, weights: vec![1; records].into(), stamps: Vec::new(), bad: Vec::new() }
    }

    /// `first_row` is the number of the block's first record among all those of the input.
    pub fn decode(mut self, grid: &impl Grid, layout: &Layout, first_row: u64) -> Decoded {
        let (columns, mut faults) = (&layout.columns, Faults::new());
        let rows = self.origins.len();
        let read = |column, kind: &Kind, faults: &mut Faults| match layout.constant(column) {
            Some(field) => ColumnReader { layout, column, kind }.read(iter::repeat_n(field, rows), faults),
            None => grid.read(ColumnReader { layout, column, kind }, faults),
        };
        // Unlike the faults of cells, these count against a delete too.
        let mut own_faults = Faults::new();
        if let Some(column) = columns.deleted {
            let marks = read(column, &Kind::Typed { kind: Type::Boolean, is_required: false }, &mut own_faults);
            let is_delete = |&row: &usize| marks.cell(row) == true.into();
            (0..rows).filter(is_delete).for_each(|row| Arc::make_mut(&mut self.weights)[row] = -1);
        }
        let versions = columns.version.map(|column| {
            let versions = read(column, &Kind::Rank, &mut own_faults);
            // A database's own delete has only the key.
            let is_needed = |&row: &usize| self.weights[row] > 0 || self.stamps.is_empty();
            let nulls = (0..rows).filter(is_needed).filter(|&row| versions.cell(row) == Cell::Null);
            own_faults.extend(nulls.map(|row| (row, layout.reason(column, "an empty value", NEEDS_VERSION))));
            versions
        });
        let array = |(column, kind): &(usize, Kind)| match kind {
            Kind::RowNumber => {
                self.origins.iter().map(|it| Cell::Number((first_row + u64::from(it.record)).into())).collect()
            }
            _ if kind.is_document() => {
                let reader = DocumentReader::new(kind, &columns.rules);
                let cell = |row| reader.read(&grid.document(row)).map_err(|why| faults.push((row, why.to_string())));
                (0..self.origins.len()).map(cell).map(|cell| cell.unwrap_or(Cell::Null)).collect()
            }
            _ => read(*column, kind, &mut faults),
        };
        let mut arrays: Vec<_> = columns.cells.iter().map(array).collect();
        columns.epoch.iter().for_each(|&column| drop(read(column, &Kind::Integer, &mut faults)));
        // A delete needs nothing but its identity.
        faults.retain(|&(row, _)| self.weights[row] > 0);
        faults.append(&mut own_faults);
        for &column in &columns.identity {
            let part = arrays.push_mut(read(column, columns.identity_kind(column), &mut faults));
            let nulls = (0..part.len()).filter(|&row| part.text(row).is_none() && part.cell(row) == Cell::Null);
            faults.extend(
                nulls.filter_map(|row| Some((row, layout.reason(column, "an empty value", self.needs_identity(row)?)))),
            );
        }
        if let Some(column) = columns.diff {
            let (diffs, weights) = (read(column, &Kind::Integer, &mut faults), Arc::make_mut(&mut self.weights));
            match diffs.integers() {
                Some(diffs) => weights.iter_mut().zip(diffs).for_each(|(weight, &diff)| *weight = diff as isize),
                None => diffs.for_each(|row, diff| weights[row] = diff.integer().unwrap_or(0) as isize),
            }
        }
        arrays.extend(versions);
        self.finish(arrays, columns, faults)
    }

    /// What is wrong with a null in this row's identity, if anything is.
    fn needs_identity(&self, row: usize) -> Option<&'static str> {
        match self.weights[row] {
            _ if self.stamps.get(row).is_some_and(|stamp| stamp.action == Action::Truncate) => None,
            ..0 => Some("cannot say which row to delete; name the table's primary key in --upsert"),
            _ => Some("cannot say which row it replaces; fill it in, or name other columns in --upsert"),
        }
    }

    /// The identity and the version follow the cells. A record's first fault takes all its rows.
    fn finish(self, arrays: Vec<Array>, columns: &Columns, faults: Faults) -> Decoded {
        let Self { origins, weights, mut stamps, mut bad } = self;
        let mut batch = Batch { columns: arrays, weights, origins };
        if !faults.is_empty() {
            bad.extend(faults.into_iter().map(|(row, reason)| (batch.origins[row], reason)));
            bad.sort_by_key(|(origin, _)| *origin);
            bad.dedup_by_key(|(origin, _)| *origin);
            let is_sound = |origin| bad.binary_search_by_key(origin, |(origin, _)| *origin).is_err();
            let sound: Vec<_> = batch.origins.iter().map(is_sound).collect();
            stamps = stamps.into_iter().zip(&sound).filter(|(_, is_sound)| **is_sound).map(|it| it.0).collect();
            batch = batch.filter(|row| sound[row]);
        }
        let (mut identities, width) = (Rows::default(), columns.cells.len());
        let versions = batch.columns.pop_if(|_| columns.version.is_some());
        if batch.columns.len() > width {
            batch.pack(&Vec::from_iter(width..batch.columns.len()), &mut identities);
            batch.columns.truncate(width);
        }
        Decoded { batch, identities, versions, stamps, bad }
    }
}
