//! Typed columns. The common types become a source's arrays as they are; any other cell means what its text would.

mod quick;
mod text;

use std::borrow::Cow;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, SchemaRef};
use recant_plan::names::{Names, same_name};
use recant_plan::{Array, Error, Result, Type};

pub use text::{EXTENSION, JSON, Lines, TEXT, UUID, object, write_lines};

use super::cells::{ColumnReader, Faults};
use super::columns::Columns;
use super::decode::Grid;
use super::layout::{Fields, Syntax};
use super::value::{listed, quoted};
use super::{json, path};

#[derive(Clone)]
pub struct Header {
    /// Those of all the columns, even if they are not read.
    pub names: Vec<String>,
    /// That of the batches.
    pub schema: SchemaRef,
}

/// Where batches have a source's columns.
pub struct Projection {
    /// The same in a row that is written out as an object.
    pub paths: json::Paths,
    pub names: Names,
    places: Vec<Place>,
}

struct Place {
    root: usize,
    /// The way on from there, for a column that is inside another.
    inner: Option<json::Paths>,
    is_double: bool,
}

impl Header {
    pub fn of(schema: SchemaRef) -> Self {
        Self { names: schema.fields().iter().map(|field| field.name().clone()).collect(), schema }
    }

    pub fn types(&self) -> Vec<(String, Type)> {
        self.schema.fields().iter().map(|field| (field.name().clone(), type_of(field.data_type()))).collect()
    }
}

fn type_of(kind: &DataType) -> Type {
    use DataType::*;
    match kind {
        _ if kind.is_integer() => Type::Integer,
        _ if kind.is_floating() => Type::Float,
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            Type::Decimal(*scale)
        }
        Boolean => Type::Boolean,
        Date32 | Date64 => Type::Date,
        Timestamp(..) => Type::Timestamp,
        Dictionary(_, values) => type_of(values),
        _ if kind.is_nested() => Type::Json,
        _ => Type::Text,
    }
}

impl Projection {
    /// Unless it `reads_doubles` as they are, a double is its shortest decimal.
    pub fn new(header: &Header, columns: &Columns, reads_doubles: bool, file: &str) -> Result<Self> {
        let fields = header.schema.fields();
        if let Some(field) = fields.iter().find(|field| !text::can_write(field.data_type())) {
            let (name, kind) = (quoted(field.name()), field.data_type());
            return Err(Error::Run(format!(
                "{file}: column {name} is of the type {kind}, which cannot be read; cast it"
            )));
        }
        let names = Names::new(fields.iter().map(|field| field.name()));
        let root = |name: &str| names.positions(name).iter().copied().min_by_key(|&at| fields[at].name() != name);
        let place = |column: &String| {
            let keys = if root(column).is_some() { vec![column.clone()] } else { path::parse(column)? };
            let (root, inner) = (root(&keys[0])?, &keys[1..]);
            let is_double = reads_doubles && leads_to_double(&fields[root], inner);
            let inner = [inner.iter().fold(String::new(), |parent, key| path::join(&parent, key))];
            Some(Place { root, inner: json::Paths::new(&inner, &[], false).ok(), is_double })
        };
        let missing =
            |column| format!("{file}: no column {} among {}; check the name", quoted(column), listed(&header.names));
        let places = columns.names.iter().map(|column| place(column).ok_or_else(|| Error::Run(missing(column))));
        let places = places.collect::<Result<_>>()?;
        let paths = json::Paths::new(&columns.names, &header.names, columns.is_complete).map_err(Error::Usage)?;
        let known = Names::new(&columns.names);
        if let Some(new) = header.names.iter().find(|name| columns.is_complete && !known.contains(name)) {
            return Err(Error::Run(format!("{file}: the first rows have no column {}; leave it out", quoted(new))));
        }
        Ok(Self { paths, names, places })
    }

    pub fn is_double(&self, column: usize) -> bool {
        self.places[column].is_double
    }
}

fn leads_to_double(field: &Field, keys: &[String]) -> bool {
    match (field.data_type(), keys) {
        (DataType::Struct(fields), [key, rest @ ..]) => {
            fields.iter().any(|field| same_name(field.name(), key) && leads_to_double(field, rest))
        }
        (kind, _) => *kind == DataType::Float64 && keys.is_empty(),
    }
}

impl Grid for RecordBatch {
    fn read(&self, reader: ColumnReader, faults: &mut Faults) -> Array {
        let Syntax::Arrow(projection) = &reader.layout.syntax else { unreachable!("batches have a projection") };
        let Place { root, inner, .. } = &projection.places[reader.column];
        let (field, array) = (self.schema_ref().field(*root), self.column(*root));
        if let Some(array) = inner.is_none().then(|| quick::read(field, array, reader)).flatten() {
            return array;
        }
        let texts: Vec<_> = (0..array.len()).map(|row| text::cell(field, array, row)).collect();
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
