//! Typed columns: their types, where a source has them, and their text.

mod length;
mod text;

use arrow_schema::{DataType, Field, SchemaRef};
use recant_plan::names::{Names, same_name};
use recant_plan::{Error, Result, Type};

pub use length::first_too_long;
pub use text::{EXTENSION, JSON, Lines, TEXT, UUID, cell, instants, nanos_in, object, write_lines};

use super::columns::Columns;
use super::layout::Constants;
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
    pub places: Vec<Place>,
}

pub struct Place {
    pub root: usize,
    /// The way on from there, for a column that is inside another.
    pub inner: Option<json::Paths>,
    is_double: bool,
    /// Whether its type leaves no doubt about how a time is spelled.
    pub is_number_or_time: bool,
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
    pub fn new(
        header: &Header,
        columns: &Columns,
        constants: &Constants,
        reads_doubles: bool,
        file: &str,
    ) -> Result<Self> {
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
            let kind = fields[root].data_type();
            let is_number_or_time = kind.is_numeric() || kind.is_temporal();
            let inner = [inner.iter().fold(String::new(), |parent, key| path::join(&parent, key))];
            Some(Place { root, inner: json::Paths::new(&inner, &[], false).ok(), is_double, is_number_or_time })
        };
        let missing =
            |column| format!("{file}: no column {} among {}; check the name", quoted(column), listed(&header.names));
        let places = columns.names.iter().enumerate().map(|(at, column)| match constants.get(at) {
            Some(Some(_)) => Ok(Place { root: 0, inner: None, is_double: false, is_number_or_time: false }),
            _ => place(column).ok_or_else(|| Error::Run(missing(column))),
        });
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
