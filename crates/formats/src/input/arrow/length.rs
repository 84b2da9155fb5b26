//! The limit on a record, for rows that are never written out.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field};

use super::text::cell;
use crate::input::scanner::MOST_RECORD_BYTES;

/// The index of the first row that is past it.
pub fn first_too_long(batch: &RecordBatch) -> Option<usize> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    let of_any_length = columns.filter(|(field, _)| !field.data_type().is_primitive());
    if of_any_length.clone().map(|(_, array)| array.get_buffer_memory_size()).sum::<usize>() <= MOST_RECORD_BYTES {
        return None;
    }
    let bytes = |row| of_any_length.clone().map(|(field, array)| length(field, array, row)).sum::<usize>();
    (0..batch.num_rows()).find(|&row| bytes(row) > MOST_RECORD_BYTES)
}

fn length(field: &Field, array: &dyn Array, row: usize) -> usize {
    match array.data_type() {
        _ if array.is_null(row) => 0,
        DataType::Utf8 => array.as_string::<i32>().value(row).len(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(row).len(),
        DataType::Utf8View => array.as_string_view().value(row).len(),
        _ => cell(field, array, row).len(),
    }
}
