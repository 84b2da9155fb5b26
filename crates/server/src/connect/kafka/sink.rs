//! A feed as messages in a topic.

use std::sync::Arc;

use prost::Message as _;
use recant_connectors::kafka::{Brokers, Producer};
use recant_formats::output::export::protobuf::Protobuf;
use recant_formats::output::jsonl::Jsonl;
use recant_plan::{Cell, Error, Result};

use crate::api::{KafkaSink, SinkFormat};
use crate::connect::sink::{self, Setback, give_up};
use crate::job::{Cursor, Definition, Entry, Job, KeyedRow};

pub struct Sink {
    producer: Producer,
    options: KafkaSink,
    job: String,
    definition: Arc<Definition>,
    protobuf: Protobuf,
    jsonl: Jsonl,
}

impl Sink {
    pub fn new(brokers: &Brokers, job: &Job, definition: Arc<Definition>, options: KafkaSink) -> Self {
        let columns = definition.plan.schema().output_fields(true).expect("the definition has checked them");
        Self {
            producer: Producer::new(brokers, &options.topic, Some(job.id.clone())),
            job: job.name.clone(),
            protobuf: definition.protobuf.clone(),
            jsonl: Jsonl::new(&columns),
            definition,
            options,
        }
    }

    fn value(&mut self, row: &KeyedRow, change: [i64; 2]) -> Result<Vec<u8>> {
        if self.options.format() == SinkFormat::Protobuf {
            return Ok(self.protobuf.row(&self.definition.shape, &row.cells(), Some(change))?.encode_to_vec());
        }
        let (cells, mut line) = (change.map(Cell::from).into_iter().chain(row.row.cells()), Vec::new());
        self.jsonl.row(cells, &mut line).map_err(|error| Error::io("a message", error))?;
        line.pop();
        Ok(line)
    }
}

impl sink::Sink for Sink {
    fn load(&mut self, entries: &[Arc<Entry>], cursor: &Cursor) {
        for entry in entries {
            for (index, (row, diff)) in entry.rows.iter().enumerate() {
                let (place, key) = ((entry.time, index), format!("[{}]", row.key));
                match self.value(row, [entry.time.cast_signed(), *diff as i64]) {
                    Ok(value) => self.producer.push(place, key, value),
                    Err(why) => give_up(cursor, &self.job, 1, &why.to_string()),
                }
            }
        }
    }

    fn send(&mut self, _: &Cursor) -> Result<(), Setback> {
        Ok(self.producer.send()?)
    }
}
