//! From a topic's messages to lines of JSON.

use std::time::Duration;

use memchr::memmem;
use rdkafka::Message as _;
use rdkafka::message::BorrowedMessage;
use recant_formats::input::{DELETED, path};
use recant_plan::Rules;
use recant_plan::names::same_name;
use serde_json::value::RawValue;
use serde_json::{Value, json};

type Object<'a> = std::collections::BTreeMap<String, &'a RawValue>;

/// How a job reads its topic.
pub trait Reading {
    fn rules(&self) -> &Rules;

    /// In one batch.
    fn most_messages(&self) -> usize;

    /// How long a silent partition holds the watermark back, if the job has one.
    fn idle(&self) -> Option<Duration>;

    /// Gives each message its [time](Message::time).
    fn find_times(&self, messages: &mut [Message]) -> Result<(), String>;
}

pub struct Message {
    pub partition: i32,
    pub offset: i64,
    /// Of its timestamp, key and value. It is stored.
    pub hash: u64,
    /// One line of JSON, which is blank if the message has no row, or else why it is bad.
    pub line: Result<Vec<u8>, String>,
    /// The event time of the row that it inserts, once that is known.
    pub time: Option<i64>,
}

impl Message {
    /// `deleted` is the key of the partition's last message, if that was a change event which deletes.
    pub(super) fn new(message: &BorrowedMessage, rules: &Rules, deleted: &mut Option<Vec<u8>>) -> Self {
        let (key, is_event) = (message.key().unwrap_or_default(), rules.has_events);
        let text = match message.payload() {
            Some(value) if could_be_row(value) => Ok(value.to_vec()),
            Some(_) => Err("the message is no JSON object; send each row as one, in UTF-8".to_owned()),
            // The event has deleted the row. Under a deferrable key, another may have its key by now.
            None if deleted.as_deref() == Some(key) || rules.upsert.is_empty() => Ok(Vec::new()),
            None if is_event => Ok(delete_event(key, rules).unwrap_or_default().into()),
            None => delete_row(key, &rules.upsert).map(Vec::from),
        };
        let value = message.payload().unwrap_or_default();
        *deleted = (is_event && memmem::find(value, br#""op":"d""#).is_some()).then(|| key.to_vec());

        let mut hasher = blake3::Hasher::new();
        hasher.update(&message.timestamp().to_millis().unwrap_or(-1).to_le_bytes()).update(key).update(value);
        let hash = u64::from_le_bytes(*hasher.finalize().as_bytes().first_chunk().expect("a hash has 32 bytes"));
        // In JSON, a line break can only be a space.
        let one_line = |byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
        let line = text.map(|text| text.into_iter().map(one_line).chain([b'\n']).collect());
        Self { partition: message.partition(), offset: message.offset(), hash, line, time: None }
    }

    pub fn bytes(&self) -> usize {
        self.line.as_ref().map_or(0, Vec::len)
    }
}

/// Any other value could pass for the start of an array, an archive or another encoding, and spoil the messages after it.
fn could_be_row(value: &[u8]) -> bool {
    matches!(value.strip_prefix("\u{feff}".as_bytes()).unwrap_or(value).trim_ascii(), b"" | b"null" | [b'{', ..])
}

/// The members of a key that is a JSON object, with or without Kafka Connect's wrapper.
fn members(key: &[u8]) -> Option<Object<'_>> {
    let outer: Object = serde_json::from_slice(key).ok()?;
    match outer.get("payload").filter(|_| outer.len() == 2 && outer.contains_key("schema")) {
        Some(payload) => serde_json::from_str(payload.get()).ok(),
        None => Some(outer),
    }
}

/// A tombstone as a row that is marked as deleted.
fn delete_row(key: &[u8], identity: &[String]) -> Result<String, String> {
    let mut row = match (members(key), identity, str::from_utf8(key)) {
        (Some(members), ..) => serde_json::to_string(&members).expect("it was read as JSON"),
        (None, [column], Ok(bare)) if !bare.is_empty() && !bare.contains(char::is_control) => {
            let text: String = serde_json::from_str(bare).unwrap_or_else(|_| bare.to_owned());
            json!({ column: text }).to_string()
        }
        _ => {
            let columns = Value::from(identity);
            return Err(format!("a tombstone's key must be a JSON object with {columns}, or the text of one column"));
        }
    };
    row.insert_str(1, &format!("\"{DELETED}\":true{}", if row == "{}" { "" } else { "," }));
    Ok(row)
}

/// A tombstone as the event that Debezium sent before it, which compaction may have removed. Its key names no table,
/// and may not be the job's.
fn delete_event(key: &[u8], rules: &Rules) -> Option<String> {
    let members = members(key).filter(|_| rules.table.is_none())?;
    let has = |column: &String| {
        let first = path::parse(column).and_then(|keys| keys.into_iter().next());
        members.keys().any(|name| same_name(name, column) || first.as_ref().is_some_and(|first| same_name(name, first)))
    };
    let before = serde_json::to_string(&members).ok()?;
    rules.upsert.iter().all(has).then(|| format!(r#"{{"op":"d","before":{before}}}"#))
}
