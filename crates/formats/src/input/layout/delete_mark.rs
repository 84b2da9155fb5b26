//! Events that the connector has flattened to plain rows, among which a delete is marked by one more column.

use memchr::memmem::Finder;

use super::{Layout, Syntax};
use crate::input::columns::Columns;
use crate::input::debezium::DELETED;
use crate::input::json;
use crate::input::value::{Fields, Value};
use recant_plan::names::same_name;

/// Where a file's rows say that they are deletes.
pub enum DeleteMark {
    Position(usize),
    Json(Box<(Finder<'static>, json::Paths)>),
}

impl DeleteMark {
    /// To a job that reads the column, it is data.
    pub fn new(syntax: &Syntax, columns: &Columns) -> Option<Self> {
        let names = [DELETED.to_owned(), format!("payload.{DELETED}")];
        match syntax {
            _ if names.iter().any(|name| columns.reads(name)) => None,
            Syntax::Csv(table) => table.names.iter().position(|name| same_name(name, DELETED)).map(Self::Position),
            _ if syntax.may_have_key(DELETED) || syntax.may_have_key("payload") => {
                Some(Self::Json(Box::new((Finder::new(DELETED), json::Paths::new(&names, &[], false).ok()?))))
            }
            _ => None,
        }
    }

    pub fn is_on(&self, record: &[u8], layout: &Layout) -> bool {
        let is_true = |value: Value| {
            layout
                .spelling
                .written(&value)
                .is_some_and(|text| ["true", "t", "1"].iter().any(|yes| same_name(yes, text)))
        };
        match self {
            Self::Position(position) => {
                layout.table().and_then(|table| table.cell_at(record, *position)).is_some_and(is_true)
            }
            Self::Json(json) => {
                let ((key, paths), mut fields) = (&**json, Fields::from_elem("", 2));
                key.find(record).is_some()
                    && str::from_utf8(record).is_ok_and(|record| paths.extract(record, &mut fields).is_ok())
                    && fields.iter().any(|field| json::value(field).is_ok_and(is_true))
            }
        }
    }
}
