//! A Parquet file as Arrow batches.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, FieldRef, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::arrow::{EXTENSION, Header, JSON, TEXT, UUID};
use super::columns::is_in;
use super::json::{MOST_LEVELS, TOO_DEEP};
use super::scanner::{MOST_RECORD_BYTES, ROW_TOO_LONG};

/// A batch is about this large, or has so many rows. Smaller ones would wake the next thread too often.
const BATCH_BYTES: usize = 2 << 20;
const MOST_ROWS: usize = 1 << 15;

pub struct Batches {
    pub header: Header,
    reader: ParquetRecordBatchReader,
    /// What is left of a batch whose text is too long to go on at once.
    rest: Option<RecordBatch>,
    bytes_per_row: f64,
    bytes_read: Arc<AtomicU64>,
}

impl Batches {
    /// Batches have only the `wanted` columns, if any are named.
    pub fn open(file: File, wanted: Option<&[String]>, bytes_read: Arc<AtomicU64>) -> io::Result<Self> {
        let size = file.metadata()?.len();
        guarded(|| {
            // What the writer had in memory does not matter, and may be anything.
            let plain = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new().with_skip_arrow_metadata(true))?;
            let (schema, fields) = (plain.parquet_schema(), plain.schema().fields());
            let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.iter().any(|column| is_in(column, name)));
            let roots: Vec<_> = schema.root_schema().get_fields().iter().map(|root| is_wanted(root.name())).collect();
            let leaves: Vec<_> =
                (0..schema.num_columns()).filter(|&leaf| roots[schema.get_column_root_idx(leaf)]).collect();
            if leaves.iter().any(|&leaf| schema.column(leaf).path().parts().len() > MOST_LEVELS) {
                return Err(ParquetError::NYI(TOO_DEEP.into()));
            }
            let columns = &mut schema.columns().iter();
            let hinted = Schema::new(fields.iter().map(|field| hinted(field, columns)).collect::<Vec<_>>());
            let options = ArrowReaderOptions::new().with_schema(hinted.into());
            let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
                file,
                ArrowReaderMetadata::try_new(plain.metadata().clone(), options)?,
            )
            .with_batch_size(batch_rows(plain.metadata(), &leaves)?)
            .with_projection(ProjectionMask::leaves(schema, leaves))
            .build()?;
            let header =
                Header { names: fields.iter().map(|field| field.name().clone()).collect(), schema: reader.schema() };
            let bytes_per_row = size as f64 / plain.metadata().file_metadata().num_rows() as f64;
            Ok(Self { header, reader, rest: None, bytes_per_row, bytes_read })
        })
    }

    fn next_batch(&mut self) -> io::Result<Option<RecordBatch>> {
        let next =
            self.rest.take().map_or_else(|| guarded(|| Ok(self.reader.next().transpose()?)), |rest| Ok(Some(rest)));
        let Some(batch) = next? else { return Ok(None) };
        // A dictionary can repeat a long text in every row.
        let texts = batch.columns().iter().filter_map(|column| column.as_string_view_opt());
        let parts = texts.map(|texts| texts.total_bytes_len()).sum::<usize>() / MOST_RECORD_BYTES + 1;
        let rows = batch.num_rows().div_ceil(parts);
        self.rest = (rows < batch.num_rows()).then(|| batch.slice(rows, batch.num_rows() - rows));
        self.bytes_read.fetch_add((self.bytes_per_row * rows as f64) as u64, Ordering::Relaxed);
        Ok(Some(batch.slice(0, rows)))
    }
}

impl Iterator for Batches {
    type Item = io::Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

/// By the row group that has the longest rows.
fn batch_rows(metadata: &ParquetMetaData, leaves: &[usize]) -> Result<usize> {
    let mut longest = 1;
    for group in metadata.row_groups() {
        let (rows, mut bytes) = (usize::try_from(group.num_rows())?.max(1), 0_usize);
        for chunk in leaves.iter().map(|&leaf| group.column(leaf)) {
            let values = usize::try_from(chunk.num_values())?;
            if values / rows > MOST_RECORD_BYTES {
                return Err(ParquetError::NYI(ROW_TOO_LONG.into()));
            }
            bytes = bytes.saturating_add(usize::try_from(chunk.uncompressed_size())?.max(values.saturating_mul(8)));
        }
        longest = longest.max(bytes / rows);
    }
    Ok(BATCH_BYTES.div_ceil(longest).min(MOST_ROWS))
}

/// The field with what Arrow's types would lose of its leaf `columns`, and in the types that are quickest to read.
fn hinted<'a>(field: &FieldRef, columns: &mut impl Iterator<Item = &'a ColumnDescPtr>) -> FieldRef {
    let with = |kind| Field::clone(field).with_data_type(kind);
    let named = |extension: &str, field: Field| field.with_metadata([(EXTENSION.to_owned(), extension.to_owned())]);
    Arc::new(match field.data_type() {
        DataType::Struct(fields) => with(DataType::Struct(fields.iter().map(|field| hinted(field, columns)).collect())),
        DataType::List(item) => with(DataType::List(hinted(item, columns))),
        DataType::Map(entry, is_sorted) => with(DataType::Map(hinted(entry, columns), *is_sorted)),
        kind => match (columns.next().map(|it| (it.physical_type(), it.logical_type_ref(), it.converted_type())), kind)
        {
            // Nanoseconds would wrap outside the years 1677 to 2262.
            (Some((Type::INT96, ..)), _) => with(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))),
            (Some((_, Some(LogicalType::Uuid), _)), _) => named(UUID, with(kind.clone())),
            (Some((.., ConvertedType::JSON)), _) => named(JSON, with(DataType::Utf8View)),
            (_, DataType::Utf8) => with(DataType::Utf8View),
            (Some((.., ConvertedType::ENUM)), _) => named(TEXT, with(kind.clone())),
            (Some((Type::INT32 | Type::INT64, ..)), &DataType::Decimal128(digits @ ..=18, scale)) => {
                with(DataType::Decimal64(digits, scale))
            }
            _ => with(kind.clone()),
        },
    })
}

/// The `parquet` crate panics on some damaged files. That becomes an error, and is not printed.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> io::Result<T> {
    thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                earlier(panic)
            }
        }));
    });
    IS_READING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(false);
    outcome.unwrap_or_else(|_| Err(ParquetError::General("its parts do not fit together".into()))).map_err(unreadable)
}

fn unreadable(error: ParquetError) -> io::Error {
    io::Error::other(match error {
        ParquetError::NYI(what) => format!("this Parquet file cannot be read: {what}"),
        error => {
            let cause = error.to_string().replace("Parquet error: ", "");
            format!("the Parquet data is cut short or damaged ({cause}); get a whole copy")
        }
    })
}
