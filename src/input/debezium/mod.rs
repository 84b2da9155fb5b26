//! Debezium's change events. Reading one needs nothing but the event: the upsert operator has all the state.

mod partial;
mod types;

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json;
use super::layout::Fields;
use super::value::{Value, quoted};
pub use partial::{UNAVAILABLE, complete, is_unavailable};
pub use types::Types;

pub const ENCODED_DECIMAL: &str = "is not a number, and may be a decimal whose scale only the schema gives; set \
                                   decimal.handling.mode to string or double in the connector, or keep the schemas";

/// A column is one of the table's if it can be, and otherwise a path in the envelope, such as `source.ts_ms`.
pub struct Paths {
    pub in_row: json::Paths,
    pub in_envelope: json::Paths,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Put,
    Delete,
    Truncate,
}

pub struct Event<'a> {
    pub action: Action,
    /// The row that is put or deleted, as a plain JSON object.
    pub row: Cow<'a, str>,
    envelope: &'a str,
}

/// The envelope, or the wrapper around it.
#[derive(Deserialize)]
struct Members<'a> {
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    payload: Option<&'a RawValue>,
    op: Option<&'a RawValue>,
    before: Option<&'a RawValue>,
    after: Option<&'a RawValue>,
}

impl<'a> Event<'a> {
    /// A tombstone or a message is no event.
    pub fn read(record: &'a str, types: &mut Types) -> Result<Option<Self>, String> {
        let refuse = |cause: &str| format!("{} {cause}", quoted(record));
        let members = |json: &'a str| match serde_json::from_str::<Option<Members>>(json) {
            Ok(_) if json.trim_start().starts_with('[') => Err(refuse("is not an object; give one event on each line")),
            members => members.map_err(|error| json::malformed(record, &error)),
        };
        let Some(outer) = members(record)? else { return Ok(None) };
        let (schema, envelope) = (outer.schema, outer.payload.filter(|_| outer.op.is_none()).map(RawValue::get));
        let inner = envelope.map(members).transpose()?.flatten().unwrap_or(outer);
        let (action, image, side) = match inner.op.map(RawValue::get) {
            Some(r#""c""# | r#""r""# | r#""u""#) => (Action::Put, inner.after, "after"),
            Some(r#""d""#) => (Action::Delete, inner.before, "before"),
            Some(r#""t""#) => (Action::Truncate, None, ""),
            Some(r#""m""#) => return Ok(None),
            Some(op) => {
                return Err(refuse(&format!("has the op {}, which is none of c, r, u, d, t and m", quoted(op))));
            }
            None if envelope.is_none() && json::top_level_columns(record).iter().any(|key| key == "payload") => {
                return Ok(None);
            }
            None => return Err(refuse("has no \"op\"; if it is a plain row, pass --input jsonl")),
        };
        let row = match image.map(RawValue::get) {
            _ if action == Action::Truncate => "{}".into(),
            Some(image) if image.starts_with('{') => {
                let row = partial::mark(image, inner.before.map(RawValue::get));
                types.decode(row, schema.map(RawValue::get))?
            }
            _ => return Err(refuse(&format!("has no row in \"{side}\"; have the database log the row's key"))),
        };
        Ok(Some(Self { action, row, envelope: envelope.unwrap_or(record) }))
    }

    pub fn fields(&self, paths: &Paths, width: usize) -> Result<Fields<'_>, String> {
        let mut fields = Fields::from_elem("", width);
        paths.in_row.extract(&self.row, &mut fields)?;
        if fields.contains(&"") {
            let mut outer = Fields::from_elem("", width);
            paths.in_envelope.extract(self.envelope, &mut outer)?;
            fields.iter_mut().zip(outer).filter(|(own, _)| own.is_empty()).for_each(|(own, outer)| *own = outer);
        }
        Ok(fields)
    }
}

/// The table's columns, as far as one record shows them.
pub fn column_names(record: &str) -> Vec<String> {
    let event = Event::read(record, &mut Types::default()).ok().flatten();
    event.map(|event| json::top_level_columns(&event.row)).unwrap_or_default()
}

pub fn may_be_decimal(value: &Value) -> bool {
    match value {
        Value::Text(text) => BASE64_STANDARD.decode(text.as_bytes()).is_ok(),
        Value::JsonOther(json) => json.starts_with("{\"scale\":"),
        _ => false,
    }
}
