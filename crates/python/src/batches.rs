//! Arrow batches between Python and Rust. Their buffers are shared, and not copied.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use pyo3::prelude::*;
use pyo3_arrow::PyTable;
use pyo3_arrow::input::AnyRecordBatch;
use recant_formats::output::arrow::Table;
use recant_plan::{Plan, RowList, TimeStyle};

use crate::failure::Result;
use crate::patience::patiently;

#[pyclass(frozen, from_py_object, module = "recant._native")]
#[derive(Clone)]
pub struct Batches {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

impl Batches {
    /// There must be at least one, and all must have one schema.
    pub fn new(batches: Vec<RecordBatch>) -> Self {
        Self { schema: batches[0].schema(), batches }
    }

    /// As [`new`](Self::new), for batches that were made apart. A sum that has passed 64 bits is a decimal in its own.
    pub fn widened(batches: Vec<RecordBatch>) -> Result<Self> {
        let widest = |column| {
            let fields = batches.iter().map(|batch| batch.schema_ref().field(column));
            fields.max_by_key(|field| field.data_type().primitive_width()).cloned()
        };
        let schema = Arc::new(Schema::new(Vec::from_iter((0..batches[0].num_columns()).filter_map(widest))));
        let widen = |batch: &RecordBatch| {
            let columns = batch.columns().iter().zip(schema.fields());
            let columns = columns.map(|(own, field)| arrow_cast::cast(own, field.data_type()));
            RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)
        };
        Ok(Self::new(batches.iter().map(widen).collect::<Result<_, _>>()?))
    }

    pub fn of_result(plan: &Plan, rows: &RowList) -> Self {
        Self::new(Table::new(&plan.schema().fields, rows, &plan.clock(), TimeStyle::Number).batches().collect())
    }

    /// Each batch has the changes of one epoch, with their diffs last. They come out after the epoch and the diff, and
    /// a column of one of those names gets a number.
    pub fn of_changes(changes: Vec<(u64, RecordBatch)>) -> Result<Self> {
        let stamped = |(epoch, batch): (u64, RecordBatch)| {
            let (mut fields, mut columns) = (batch.schema().fields().to_vec(), batch.columns().to_vec());
            fields.rotate_right(1);
            fields.insert(0, Field::new("epoch", DataType::Int64, true).into());
            for own in 2..fields.len() {
                if fields[..2].iter().any(|lead| lead.name() == fields[own].name()) {
                    let mut numbered = (2..).map(|number| format!("{}_{number}", fields[own].name()));
                    let free = numbered.find(|name| fields.iter().all(|field| field.name() != name));
                    fields[own] = Field::clone(&fields[own]).with_name(free.unwrap_or_default()).into();
                }
            }
            columns.rotate_right(1);
            columns.insert(0, Arc::new(Int64Array::from_value(epoch.cast_signed(), batch.num_rows())));
            RecordBatch::try_new(Schema::new(fields).into(), columns)
        };
        Self::widened(changes.into_iter().map(stamped).collect::<Result<_, _>>()?)
    }
}

#[pymethods]
impl Batches {
    /// Reading a stream may run a query, which may need the interpreter.
    #[staticmethod]
    fn of_arrow(py: Python, rows: AnyRecordBatch) -> PyResult<Self> {
        let reader = rows.into_reader()?;
        patiently(py, move |watch| {
            let (schema, mut batches) = (reader.schema(), Vec::new());
            for batch in reader {
                watch.count(batches.push_mut(batch?).num_rows())?;
            }
            Ok(Self { schema, batches })
        })
    }

    #[staticmethod]
    pub fn of_texts(columns: Vec<(String, Vec<Option<String>>)>) -> Result<Self> {
        let arrays =
            columns.into_iter().map(|(name, texts)| (name, Arc::new(StringArray::from(texts)) as ArrayRef, true));
        Ok(match arrays.len() {
            0 => Self { schema: Schema::empty().into(), batches: Vec::new() },
            _ => Self::new(vec![RecordBatch::try_from_iter_with_nullable(arrays)?]),
        })
    }

    fn stream<'py>(&self, py: Python<'py>, requested_schema: Option<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        let table = Bound::new(py, PyTable::try_new(self.batches.clone(), self.schema.clone())?)?;
        table.call_method1("__arrow_c_stream__", (requested_schema,))
    }

    /// The name and the type of each.
    fn columns(&self) -> Vec<(String, String)> {
        self.schema.fields().iter().map(|field| (field.name().clone(), field.data_type().to_string())).collect()
    }

    /// The cells of the first so many `rows`.
    fn texts(&self, rows: usize) -> Result<Vec<Vec<Option<String>>>> {
        let (mut texts, options) = (Vec::new(), FormatOptions::new());
        for batch in &self.batches {
            let columns = batch.columns().iter().map(|column| Ok((column, ArrayFormatter::try_new(column, &options)?)));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            for row in 0..batch.num_rows().min(rows - texts.len()) {
                let cells =
                    columns.iter().map(|(own, shown)| own.is_valid(row).then(|| shown.value(row).try_to_string()));
                texts.push(cells.map(Option::transpose).collect::<Result<_, _>>()?);
            }
        }
        Ok(texts)
    }

    fn __len__(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }
}
