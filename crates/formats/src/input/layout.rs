//! From a record of one file to a row.
//!
//! The path from a field to a cell is inlined by force: across calls, copying each `Result` through the stack costs
//! about as much as the parsing.

use std::sync::Arc;

use smallvec::SmallVec;

use super::debezium::{self, DeleteMark, Event, Types};
use super::schema::Columns;
use super::value::{Complaint, Spelling, Value, quoted};
use super::{BadRow, Kind, csv, document, json, numbers};
use crate::row::{Cell, Key, Origin, Row, Values};

/// The raw fields of a record. Only the [`Syntax`] that filled it knows which column is where.
pub type Fields<'a> = SmallVec<[&'a str; 16]>;

pub enum Syntax {
    Csv(csv::Table),
    Json(json::Paths),
    Debezium(debezium::Paths),
}

/// Everything needed to read the records of one file. An error is the reason for a bad row.
pub struct Layout {
    pub file: String,
    pub syntax: Syntax,
    /// The job's columns whose numbers are binary floats, in order.
    pub doubles: Vec<usize>,
    pub delete_mark: Option<DeleteMark>,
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
            Syntax::Json(paths) | Syntax::Debezium(debezium::Paths { in_row: paths, .. }) => {
                fields.clear();
                fields.resize(self.columns.names.len(), "");
                paths.extract(record, fields)
            }
        }
    }

    /// Shows `look` the row in a sound record, and its fields. What is wrong with any other record is reported when
    /// its block is parsed.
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

    /// A delete under `--upsert`, which has a diff of -1 and no cells but its identity.
    pub fn delete(&self, fields: &[&str], origin: Origin) -> Result<(Row, isize), BadRow> {
        let cell = |&column: &usize| {
            self.read(fields, column, |value| match self.spelling.text(value) {
                Cell::Null => Err("cannot say which row to delete; name the table's primary key in --upsert".into()),
                cell => Ok(cell),
            })
        };
        let cells = self.columns.identity.iter().map(cell).collect::<Result<_, _>>();
        Ok(((Key::default(), (0, Values { cells: cells.map_err(|reason| BadRow { origin, reason })?, origin })), -1))
    }

    /// A row that `IS_EVENT` may have Debezium's marker in place of any value.
    #[inline(always)]
    pub fn row<const IS_EVENT: bool>(
        &self,
        record: &str,
        fields: &[&str],
        origin: Origin,
        number: u64,
    ) -> Result<(Row, isize), BadRow> {
        let bad = |reason| BadRow { origin, reason };
        let (columns, spelling) = (&*self.columns, &*self.spelling);
        let mut key = Key::default();
        for column in columns.keys.clone() {
            key.push(spelling.key(&self.value(fields, column).map_err(bad)?).as_deref());
        }
        let time = match columns.time {
            Some(column) => match self.integer(fields, column).filter(|_| spelling.reads_times_as_numbers()) {
                Some(time) => time,
                None => {
                    self.read(fields, column, |value| spelling.time(value, columns.windows.as_ref())).map_err(bad)?.0
                }
            },
            None => 0,
        };
        let mut cells = SmallVec::new();
        if let Some(column) = columns.order {
            let position = self.read(fields, column, |value| match columns.order_may_be_null {
                true if spelling.is_missing(value) => Ok(Cell::Null),
                _ => Ok(Cell::Number(spelling.position(value)?.0)),
            });
            cells.push(position.map_err(bad)?);
        } else if columns.is_numbered {
            cells.push(Cell::Number(number.into()));
        }
        if columns.has_document {
            cells.push(Cell::Json(match &self.syntax {
                Syntax::Csv(table) => document::object(table, record, fields, spelling),
                _ => record.into(),
            }));
        }
        for &(column, kind) in &columns.values {
            cells.push(match kind {
                _ if IS_EVENT && debezium::is_unavailable(fields[column]) => Cell::Text(debezium::UNAVAILABLE.into()),
                Kind::Number | Kind::Nested if let Some(integer) = self.integer(fields, column) => {
                    Cell::Number(integer.into())
                }
                Kind::Number => self.read(fields, column, |value| spelling.number(value)).map_err(bad)?.into(),
                Kind::Integer => Cell::Number(self.read(fields, column, |v| spelling.integer(v)).map_err(bad)?.into()),
                Kind::Magnitude => self.read(fields, column, |value| spelling.magnitude(value)).map_err(bad)?.into(),
                Kind::Key if columns.identity.contains(&column) => {
                    self.read(fields, column, |value| spelling.identity(value)).map_err(bad)?
                }
                Kind::Item | Kind::AsTyped if columns.is_numeric[column] && self.is_missing(fields, column) => {
                    Cell::Null
                }
                Kind::Key | Kind::Item => self.read(fields, column, |value| Ok(spelling.text(value))).map_err(bad)?,
                Kind::AsTyped if let Syntax::Csv(table) = &self.syntax => {
                    spelling.as_typed(&table.verbatim(fields, column))
                }
                Kind::AsTyped => self.read(fields, column, |value| Ok(spelling.as_typed(value))).map_err(bad)?,
                Kind::Id => self.read(fields, column, |value| spelling.id(value)).map_err(bad)?,
                Kind::Rank => self.read(fields, column, |value| Ok(spelling.rank(value))).map_err(bad)?,
                Kind::RowNumber => Cell::Number(number.into()),
                Kind::Nested => {
                    let is_csv = matches!(self.syntax, Syntax::Csv(_));
                    self.read(fields, column, |value| spelling.nested(value, is_csv)).map_err(bad)?
                }
            });
        }
        if let Some(column) = columns.epoch.filter(|&column| self.integer(fields, column).is_none()) {
            self.read(fields, column, |value| spelling.integer(value)).map_err(bad)?;
        }
        let diff = match columns.diff {
            Some(column) => self
                .read(fields, column, |value| {
                    isize::try_from(spelling.integer(value)?).map_err(|_| "is too large a diff; split the row".into())
                })
                .map_err(bad)?,
            None => 1,
        };
        Ok(((key, (time, Values { cells, origin })), diff))
    }

    fn is_missing(&self, fields: &[&str], column: usize) -> bool {
        self.value(fields, column).is_ok_and(|value| self.spelling.is_missing(&value))
    }

    /// The short way to a column that holds just an integer.
    #[inline(always)]
    fn integer(&self, fields: &[&str], column: usize) -> Option<i64> {
        let field = match &self.syntax {
            Syntax::Csv(table) => fields[table.positions[column]],
            _ => fields[column],
        };
        numbers::integer(field).filter(|_| !self.spelling.is_null(field))
    }

    #[inline(always)]
    pub fn value<'a>(&self, fields: &[&'a str], column: usize) -> Result<Value<'a>, String> {
        match &self.syntax {
            Syntax::Csv(table) => Ok(table.value(fields, column)),
            _ => match json::value(fields[column]) {
                Ok(Value::JsonNumber(text)) if self.doubles.binary_search(&column).is_ok() => Ok(Value::Double(text)),
                value => value.map_err(|why| self.reason(column, &quoted(fields[column]), &why)),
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
        let value = self.value(fields, column)?;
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
    fn reason(&self, column: usize, value: &str, complaint: &str) -> String {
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
                let record = json::quote_non_finite(str::from_utf8(record).ok()?);
                let document: &serde_json::value::RawValue = serde_json::from_str(&record).ok()?;
                Some(json::compact(document.get()))
            }
        }
    }
}
