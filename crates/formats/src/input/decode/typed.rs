//! Arrow batches as a grid. The common types become a source's arrays as they are; any other cell means what its text would.

use std::borrow::Cow;

use arrow_array::RecordBatch;
use recant_plan::Array;

use super::cells::{ColumnReader, Faults};
use super::grid::Grid;
use super::quick;
use crate::input::arrow::{self, Place, object};
use crate::input::layout::Syntax;
use crate::input::value::Fields;

impl Grid for RecordBatch {
    fn read(&self, reader: ColumnReader, faults: &mut Faults) -> Array {
        let Syntax::Arrow(projection) = &reader.layout.syntax else { unreachable!("batches have a projection") };
        let Place { root, inner, .. } = &projection.places[reader.column];
        let (field, array) = (self.schema_ref().field(*root), self.column(*root));
        if let Some(array) = inner.is_none().then(|| quick::read(field, array, reader)).flatten() {
            return array;
        }
        let texts: Vec<_> = (0..array.len()).map(|row| arrow::cell(field, array, row)).collect();
        let mut fields: Vec<_> = texts.iter().map(String::as_str).collect();
        for (row, field) in fields.iter_mut().enumerate() {
            let (Some(paths), mut found) = (inner, Fields::from_elem("", 1)) else { break };
            let outcome = if field.starts_with('{') { paths.extract(field, &mut found) } else { Ok(()) };
            faults.extend(outcome.err().map(|reason| (row, reason)));
            *field = found[0];
        }
        reader.read(fields.into_iter(), faults)
    }

    fn document(&self, row: usize) -> Cow<'_, str> {
        object(self, row).into()
    }
}
