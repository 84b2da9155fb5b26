//! Debezium's change events. Reading one needs nothing but the event: the upsert operator has all the state.

mod partial;
mod tables;
mod types;

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_plan::{Action, Stamp};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json;
use super::value::{Fields, Value, quoted};
pub use partial::is_unavailable;
pub use tables::{TABLE_COLUMNS, TableName, Tables};
pub use types::Types;

/// The column that marks a delete among events that the connector has flattened to plain rows.
pub const DELETED: &str = "__deleted";
pub const ENCODED_DECIMAL: &str = "is not a number, and may be a decimal whose scale only the schema gives; set \
                                   decimal.handling.mode to string or double in the connector, or keep the schemas";

/// A column is one of the table's if it can be, and otherwise a path in the envelope, such as `source.ts_ms`.
pub struct Paths {
    pub in_row: json::Paths,
    pub in_envelope: json::Paths,
    /// The one table whose events count, if `--table` names it.
    pub table: Option<String>,
}

impl Paths {
    pub fn wants(&self, table: &TableName) -> bool {
        self.table.as_ref().is_none_or(|name| table.is(name))
    }
}

pub struct Event<'a> {
    pub stamp: Stamp,
    /// The row that is put or deleted, as a plain JSON object.
    pub row: Cow<'a, str>,
    /// The row that an update replaces, if the database logs it.
    pub before: Option<Cow<'a, str>>,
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
    source: Option<&'a RawValue>,
}

/// Connectors differ in the types of these, so none can make an event bad.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    db: serde_json::Value,
    schema: serde_json::Value,
    table: serde_json::Value,
    #[serde(rename = "txId")]
    transaction: serde_json::Value,
    lsn: serde_json::Value,
}

/// A record, of which the rows have yet to be read.
pub struct Envelope<'a> {
    record: &'a str,
    text: &'a str,
    schema: Option<&'a RawValue>,
    members: Members<'a>,
    pub table: TableName,
    /// The transaction, and the place in the log.
    place: (u64, u64),
}

impl<'a> Envelope<'a> {
    /// A tombstone has none, nor has what the connector says about itself.
    pub fn open(record: &'a str) -> Result<Option<Self>, String> {
        let refuse = |cause: &str| format!("{} {cause}", quoted(record));
        let members = |json: &'a str| match serde_json::from_str::<Option<Members>>(json) {
            Ok(_) if json.trim_start().starts_with('[') => Err(refuse("is not an object; give one event on each line")),
            members => members.map_err(|error| json::malformed(record, &error)),
        };
        let Some(outer) = members(record)? else { return Ok(None) };
        let (schema, payload) = (outer.schema, outer.payload.filter(|_| outer.op.is_none()).map(RawValue::get));
        let (members, text) = (payload.map(members).transpose()?.flatten().unwrap_or(outer), payload.unwrap_or(record));
        match members.op.map(RawValue::get) {
            Some(r#""m""#) => return Ok(None),
            None if changes_no_row(text) => return Ok(None),
            None => return Err(refuse("has no \"op\"; if it is a plain row, pass --input jsonl")),
            Some(_) => {}
        }
        let source: Source = members.source.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default();
        let table = TableName([source.db, source.schema, source.table].map(|part| part.as_str().unwrap_or("").into()));
        let place = source.transaction.as_u64().zip(source.lsn.as_u64()).unwrap_or_default();
        Ok(Some(Self { record, text, schema, members, table, place }))
    }

    fn event(self, types: &mut Types) -> Result<Event<'a>, String> {
        let refuse = |cause: String| format!("{} {cause}", quoted(self.record));
        let [op, before, after] =
            [self.members.op, self.members.before, self.members.after].map(|m| m.map(RawValue::get));
        let (action, image, side) = match op.unwrap_or_default() {
            r#""c""# => (Action::Create, after, "after"),
            r#""r""# | r#""u""# => (Action::Put, after, "after"),
            r#""d""# => (Action::Delete, before, "before"),
            r#""t""# => (Action::Truncate, Some("{}"), ""),
            op => return Err(refuse(format!("has the op {}, which is none of c, r, u, d, t and m", quoted(op)))),
        };
        let image = image.filter(|image| image.starts_with('{'));
        let image =
            image.ok_or_else(|| refuse(format!("has no row in \"{side}\"; have the database log the row's key")))?;
        let mut decode = |image| types.decode(partial::mark(image, before), self.schema.map(RawValue::get));
        let (row, (transaction, lsn)) = (decode(image)?, self.place);
        let before = before.filter(|before| action == Action::Put && before.starts_with('{'));
        let stamp = Stamp { action, transaction, lsn, image: if transaction == 0 { 0 } else { hash(&row) } };
        Ok(Event { stamp, row, before: before.and_then(|before| decode(before).ok()), envelope: self.text })
    }
}

/// Whether an object with no `op` is a wrapped tombstone, a heartbeat, the mark of a transaction or a change of schema.
fn changes_no_row(object: &str) -> bool {
    let members = json::members(object);
    let has = |key: &str, values: &[&str]| members.get(key).is_some_and(|value| values.contains(&value.get()));
    has("payload", &["null"])
        || (members.contains_key("ts_ms") && members.keys().all(|key| matches!(&**key, "ts_ms" | "ts_us" | "ts_ns")))
        || (has("status", &[r#""BEGIN""#, r#""END""#]) && members.contains_key("event_count"))
        || (members.contains_key("ddl") && members.contains_key("source"))
}

pub fn hash(row: &str) -> u64 {
    let hash = blake3::hash(row.as_bytes());
    u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
}

impl<'a> Event<'a> {
    /// `None` if the record changes no row of the job's table.
    pub fn read(record: &'a str, paths: &Paths, types: &mut Types) -> Result<Option<Self>, String> {
        let envelope = Envelope::open(record)?.filter(|envelope| paths.wants(&envelope.table));
        envelope.map(|envelope| envelope.event(types)).transpose()
    }

    pub fn fields(&self, paths: &Paths, width: usize) -> Result<Fields<'_>, String> {
        self.fields_of(&self.row, paths, width)
    }

    pub fn fields_of<'r>(&'r self, row: &'r str, paths: &Paths, width: usize) -> Result<Fields<'r>, String> {
        let mut fields = Fields::from_elem("", width);
        paths.in_row.extract(row, &mut fields)?;
        if fields.contains(&"") {
            let mut outer = Fields::from_elem("", width);
            paths.in_envelope.extract(self.envelope, &mut outer)?;
            fields.iter_mut().zip(outer).filter(|(own, _)| own.is_empty()).for_each(|(own, outer)| *own = outer);
        }
        Ok(fields)
    }
}

/// The table's columns, as far as one record shows them.
pub fn column_names(record: &str, table: Option<String>) -> Vec<String> {
    let paths = Paths { in_row: json::Paths::default(), in_envelope: json::Paths::default(), table };
    let event = Event::read(record, &paths, &mut Types::default()).ok().flatten();
    event.map(|event| json::top_level_columns(&event.row)).unwrap_or_default()
}

pub fn may_be_decimal(value: &Value) -> bool {
    match value {
        Value::Text(text) => BASE64_STANDARD.decode(text.as_bytes()).is_ok(),
        Value::JsonOther(json) => json.starts_with("{\"scale\":"),
        _ => false,
    }
}
