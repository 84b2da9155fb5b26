//! The values that a connector encodes, and that only the event's schema explains.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::is_unavailable;
use crate::input::value::quoted;
use crate::input::{json, json_text, typed};

/// The encoded columns of the last schema seen. Nearly every event repeats it.
#[derive(Default)]
pub struct Types {
    schema: String,
    columns: Vec<(String, Encoding)>,
}

enum Encoding {
    Decimal {
        scale: i32,
    },
    VariableDecimal,
    Days,
    /// A time with no zone, in units of so many nanoseconds.
    Timestamp(i64),
    /// A date or a time with no zone, as text that ends in a `Z` all the same.
    Iso,
    /// JSON within a string.
    Json,
    Array(Box<Encoding>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    field: String,
    name: Option<String>,
    fields: Vec<Schema>,
    items: Option<Box<Schema>>,
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    scale: Option<String>,
}

#[derive(Deserialize)]
struct VariableDecimal {
    scale: i32,
    value: String,
}

impl Types {
    /// The row with its decimals as numbers, its dates and timestamps as text, and its JSON out of its strings.
    pub(super) fn decode<'a>(&mut self, row: Cow<'a, str>, schema: Option<&str>) -> Result<Cow<'a, str>, String> {
        let Some(schema) = schema else { return Ok(row) };
        if self.schema != schema {
            let envelope: Schema = serde_json::from_str(schema)
                .map_err(|error| format!("the schema {} is not one of Kafka Connect: {error}", quoted(schema)))?;
            let table = envelope.fields.into_iter().find(|part| matches!(&*part.field, "before" | "after"));
            let columns = table.unwrap_or_default().fields.into_iter();
            self.columns = columns.filter_map(|column| column.encoding().map(|how| (column.field, how))).collect();
            schema.clone_into(&mut self.schema);
        }
        if self.columns.is_empty() {
            return Ok(row);
        }
        let decoded =
            json::rewrite_members(&row, |key, value| match self.columns.iter().find(|known| known.0 == key) {
                Some((_, encoding)) if !is_unavailable(value) => {
                    encoding.decode(value).map(Cow::from).ok_or_else(|| {
                        format!(
                            "column {}: {} is out of range, or not what its schema says",
                            quoted(key),
                            quoted(value)
                        )
                    })
                }
                _ => Ok(value.into()),
            });
        decoded.map(Cow::from)
    }
}

impl Schema {
    fn encoding(&self) -> Option<Encoding> {
        if let Some(items) = &self.items {
            return Some(Encoding::Array(Box::new(items.encoding()?)));
        }
        Some(match self.name.as_deref()? {
            "org.apache.kafka.connect.data.Decimal" => {
                Encoding::Decimal { scale: self.parameters.scale.as_ref()?.parse().ok()? }
            }
            "io.debezium.data.VariableScaleDecimal" => Encoding::VariableDecimal,
            "io.debezium.time.Date" | "org.apache.kafka.connect.data.Date" => Encoding::Days,
            "io.debezium.time.Timestamp" | "org.apache.kafka.connect.data.Timestamp" => Encoding::Timestamp(1_000_000),
            "io.debezium.time.MicroTimestamp" => Encoding::Timestamp(1_000),
            "io.debezium.time.NanoTimestamp" => Encoding::Timestamp(1),
            "io.debezium.time.IsoDate" | "io.debezium.time.IsoTimestamp" => Encoding::Iso,
            "io.debezium.data.Json" => Encoding::Json,
            _ => return None,
        })
    }
}

impl Encoding {
    fn decode(&self, json: &str) -> Option<String> {
        let decimal = |base64: &str, scale| typed::decimal(&BASE64_STANDARD.decode(base64).ok()?, scale);
        match *self {
            _ if json == "null" => Some(json.to_owned()),
            // The converter's `decimal.format` may be `numeric`.
            Self::Decimal { .. } if json.parse::<f64>().is_ok() => Some(json.to_owned()),
            Self::Decimal { scale } => decimal(&serde_json::from_str::<String>(json).ok()?, scale),
            Self::VariableDecimal => {
                serde_json::from_str(json).ok().and_then(|VariableDecimal { scale, value }| decimal(&value, scale))
            }
            Self::Days => Some(typed::date(json.parse().ok()?).to_string()),
            Self::Timestamp(unit) => Some(typed::timestamp(json.parse().ok()?, unit, false).to_string()),
            Self::Iso => Some(json.replace("Z\"", "\"")),
            Self::Json => {
                let text: String = serde_json::from_str(json).ok()?;
                let is_json = !json::is_too_deep(text.as_bytes()) && serde_json::from_str::<&RawValue>(&text).is_ok();
                is_json.then(|| json_text::compact(&text))
            }
            Self::Array(ref items) => {
                let raw: Vec<&RawValue> = serde_json::from_str(json).ok()?;
                let items: Option<Vec<_>> = raw.iter().map(|item| items.decode(item.get())).collect();
                Some(format!("[{}]", items?.join(",")))
            }
        }
    }
}
