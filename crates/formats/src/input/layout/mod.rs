//! The fields of one file's records, and their values.
//!
//! The path from a field to a cell is inlined by force: across calls, copying each `Result` through the stack costs
//! about as much as the parsing.

mod delete_mark;

use std::sync::Arc;

pub use delete_mark::DeleteMark;

use super::columns::Columns;
use super::debezium::{self, Event, Types};
use super::value::{Complaint, Fields, Spelling, Value, quoted};
use super::{arrow, csv, json, json_text, numbers};

pub enum Syntax {
    Csv(csv::Table),
    Json(json::Paths),
    Debezium(debezium::Paths),
    /// Typed columns. A single record of them is shown as a JSON object.
    Arrow(arrow::Projection),
}

impl Syntax {
    /// Whether a record may be a JSON object with this key, other than a change event that is read as one.
    pub fn may_have_key(&self, name: &str) -> bool {
        match self {
            Self::Json(_) => true,
            Self::Arrow(projection) => projection.names.contains(name),
            Self::Csv(_) | Self::Debezium(_) => false,
        }
    }
}

/// For each column that no record of a file has, the field that stands for it: the value in the name of a folder, or
/// else nothing. It is empty if there are no such columns.
pub type Constants = Vec<Option<String>>;

/// Everything needed to read the records of one file. An error is the reason for a bad row.
pub struct Layout {
    pub file: String,
    pub syntax: Syntax,
    pub delete_mark: Option<DeleteMark>,
    pub constants: Constants,
    pub columns: Arc<Columns>,
    pub spelling: Arc<Spelling>,
}

impl Layout {
    #[inline]
    pub fn table(&self) -> Option<&csv::Table> {
        if let Syntax::Csv(table) = &self.syntax { Some(table) } else { None }
    }

    #[inline(always)]
    pub fn split<'a>(&self, record: &'a str, fields: &mut Fields<'a>) -> Result<(), String> {
        match &self.syntax {
            Syntax::Csv(table) => table.split(record, fields),
            Syntax::Json(_) if self.columns.has_document && self.columns.names.is_empty() => Ok(()),
            Syntax::Json(paths)
            | Syntax::Debezium(debezium::Paths { in_row: paths, .. })
            | Syntax::Arrow(arrow::Projection { paths, .. }) => {
                fields.clear();
                fields.resize(self.columns.names.len(), "");
                paths.extract(record, fields)
            }
        }
    }

    /// Shows `look` the row in a sound record, and its fields. What is wrong with any other record is reported when
    /// its block is decoded.
    pub fn with_fields<T>(&self, record: &[u8], look: impl FnOnce(&str, &[&str]) -> T) -> Option<T> {
        let record = str::from_utf8(record).ok()?;
        if let Syntax::Debezium(paths) = &self.syntax {
            let event = Event::read(record, paths, &mut Types::default()).ok()??;
            return Some(look(&event.row, &event.fields(paths, self.columns.names.len()).ok()?));
        }
        let mut fields = Fields::new();
        self.split(record, &mut fields).ok()?;
        Some(look(record, &fields))
    }

    /// The mark of a delete, if there is an identity to delete by.
    pub fn deletes_by(&self) -> Option<&DeleteMark> {
        self.delete_mark.as_ref().filter(|_| !self.columns.identity.is_empty())
    }

    pub fn is_double(&self, column: usize) -> bool {
        matches!(&self.syntax, Syntax::Arrow(projection) if projection.is_double(column))
    }

    /// One column's field, among those that [`Self::split`] gave.
    #[inline(always)]
    pub fn field<'a>(&'a self, fields: &[&'a str], column: usize) -> &'a str {
        self.constant(column).unwrap_or_else(|| fields[self.table().map_or(column, |table| table.positions[column])])
    }

    #[inline(always)]
    pub fn constant(&self, column: usize) -> Option<&str> {
        self.constants.get(column)?.as_deref()
    }

    #[inline(always)]
    pub fn value<'a>(&self, field: &'a str, column: usize) -> Result<Value<'a>, String> {
        match &self.syntax {
            Syntax::Csv(table) => Ok(table.cell(field)),
            _ => match json::value(field) {
                Ok(Value::JsonNumber(text)) if self.is_double(column) => Ok(Value::Double(text)),
                value => value.map_err(|why| self.reason(column, &quoted(field), &why)),
            },
        }
    }

    /// Gives one column to `meaning`, and names the column and the value if that complains.
    #[inline(always)]
    pub fn read<T>(
        &self,
        fields: &[&str],
        column: usize,
        meaning: impl FnOnce(&Value) -> Result<T, Complaint>,
    ) -> Result<T, String> {
        self.read_field(self.field(fields, column), column, meaning)
    }

    #[inline(always)]
    pub fn read_field<T>(
        &self,
        field: &str,
        column: usize,
        meaning: impl FnOnce(&Value) -> Result<T, Complaint>,
    ) -> Result<T, String> {
        let value = self.value(field, column)?;
        meaning(&value).map_err(|complaint| self.refusal(column, &value, &complaint))
    }

    #[cold]
    fn refusal(&self, column: usize, value: &Value, complaint: &str) -> String {
        let is_encoded = matches!(self.syntax, Syntax::Debezium(_))
            && complaint == numbers::NO_NUMBER
            && debezium::may_be_decimal(value);
        self.reason(column, &value.shown(), if is_encoded { debezium::ENCODED_DECIMAL } else { complaint })
    }

    #[cold]
    pub fn reason(&self, column: usize, value: &str, complaint: &str) -> String {
        format!("column {}: {value} {complaint}", quoted(&self.columns.names[column]))
    }

    #[inline]
    pub fn is_blank(&self, record: &[u8]) -> bool {
        match &self.syntax {
            Syntax::Csv(table) => csv::is_blank(record, table.delimiter),
            _ => record.trim_ascii_start().is_empty(),
        }
    }

    /// The record as one line of JSON, if it is sound enough to have that form.
    pub fn to_json(&self, record: &[u8]) -> Option<String> {
        match &self.syntax {
            Syntax::Csv(table) => self.with_fields(record, |_, fields| {
                let string = |text: &str| serde_json::Value::from(text);
                let members = table.names.iter().zip(fields);
                let members =
                    members.map(|(name, field)| format!("{}:{}", string(name), string(&table.unquote(field))));
                format!("{{{}}}", members.collect::<Vec<_>>().join(","))
            }),
            _ => {
                let record = json_text::quote_non_finite(str::from_utf8(record).ok()?);
                let document: &serde_json::value::RawValue = serde_json::from_str(&record).ok()?;
                Some(json_text::compact(document.get()))
            }
        }
    }
}
