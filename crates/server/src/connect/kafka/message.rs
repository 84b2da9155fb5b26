//! From a topic's messages to the rows of an add.

use memchr::memmem;
use rdkafka::Message as _;
use rdkafka::message::BorrowedMessage;
use recant_formats::input::{DELETED, path};
use recant_plan::list;
use recant_plan::names::same_name;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tonic::Status;

use crate::api::{InputFormat, JobOptions};
use crate::job::{Add, Definition};

type Object<'a> = std::collections::BTreeMap<String, &'a RawValue>;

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
    pub fn new(message: &BorrowedMessage, options: &JobOptions, deleted: &mut Option<Vec<u8>>) -> Self {
        let (key, is_event) = (message.key().unwrap_or_default(), options.input() == InputFormat::Debezium);
        let text = match message.payload() {
            Some(value) => Ok(value.to_vec()),
            // The event has deleted the row. Under a deferrable key, another may have its key by now.
            None if deleted.as_deref() == Some(key) || options.upsert.is_empty() => Ok(Vec::new()),
            None if is_event => Ok(delete_event(key, options).unwrap_or_default().into()),
            None => delete_row(key, &list::columns(&options.upsert)).map(Vec::from),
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
fn delete_event(key: &[u8], options: &JobOptions) -> Option<String> {
    let members = members(key).filter(|_| options.table.is_empty())?;
    let has = |column: &String| {
        let first = path::parse(column).and_then(|keys| keys.into_iter().next());
        members.keys().any(|name| same_name(name, column) || first.as_ref().is_some_and(|first| same_name(name, first)))
    };
    let before = serde_json::to_string(&members).ok()?;
    list::columns(&options.upsert).iter().all(has).then(|| format!(r#"{{"op":"d","before":{before}}}"#))
}

/// Line n of the add is the nth message. One that would spoil the whole add is refused alone, or it would block its
/// partition for ever.
pub fn read(definition: &Definition, messages: &mut [Message]) -> Result<Add, Status> {
    let read_all = |messages: &[Message]| {
        let lines: Vec<_> = messages.iter().map(|message| message.line.as_deref().unwrap_or(b"\n")).collect();
        Add::read(definition, &lines.concat())
    };
    let mut add = read_all(messages).or_else(|_| {
        for message in &mut *messages {
            if let Err(status) = read_all(std::slice::from_ref(message)) {
                message.line = Err(status.message().to_owned());
            }
        }
        read_all(messages)
    })?;
    for (line, message) in (1..).zip(&*messages) {
        message.line.as_ref().err().into_iter().for_each(|reason| add.refuse("", line, reason.clone()));
    }
    let times = definition.plan.sources()[0].time().into_iter().flat_map(|time| add.times(time));
    times.for_each(|(line, time)| messages[line as usize - 1].time = Some(time));
    Ok(add)
}
