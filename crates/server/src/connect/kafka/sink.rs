//! A feed as messages in a topic: at least once, and in order for each key.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prost::Message as _;
use rdkafka::error::KafkaError;
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer, ProducerContext};
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{ClientConfig, ClientContext};
use recant_formats::output::export::protobuf::Protobuf;
use recant_formats::output::jsonl::Jsonl;
use recant_plan::Cell;

use super::Brokers;
use crate::api::{KafkaSink, SinkFormat};
use crate::connect::sink::{self, Setback, give_up};
use crate::job::{Cursor, Definition, Entry, Job, KeyedRow};
use recant_plan::{Error, Result};

/// After this long without all the acknowledgements, the sink counts as down. librdkafka goes on trying.
const PATIENCE: Duration = Duration::from_secs(3);
/// librdkafka then keeps the order and sends nothing twice, however long a broker is away.
const REQUIRED: [(&str, &str); 3] = [("enable.idempotence", "true"), ("acks", "all"), ("message.timeout.ms", "0")];

struct Message {
    /// The logical time, and the row's index in it.
    place: (u64, usize),
    key: String,
    value: Vec<u8>,
}

/// What librdkafka has reported since it was last looked at.
#[derive(Clone, Default)]
struct Reports(Arc<Mutex<Failures>>);

#[derive(Default)]
struct Failures {
    messages: Vec<Arc<Message>>,
    reason: Option<String>,
}

impl Reports {
    fn lock(&self) -> MutexGuard<'_, Failures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientContext for Reports {
    fn error(&self, error: KafkaError, _: &str) {
        self.lock().reason.get_or_insert(error.to_string());
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = Arc<Message>;

    fn delivery(&self, outcome: &DeliveryResult, message: Arc<Message>) {
        if let Err((error, _)) = outcome {
            let mut failures = self.lock();
            failures.reason = Some(error.to_string());
            failures.messages.push(message);
        }
    }
}

pub struct Sink {
    config: ClientConfig,
    options: KafkaSink,
    /// The job's name and id.
    job: [String; 2],
    definition: Arc<Definition>,
    protobuf: Protobuf,
    jsonl: Jsonl,
    producer: Option<BaseProducer<Reports>>,
    reports: Reports,
    unsent: VecDeque<Arc<Message>>,
    /// Whether librdkafka has messages that it has not reported on.
    is_waiting: bool,
}

impl Sink {
    pub fn new(brokers: &Brokers, job: &Job, definition: Arc<Definition>, options: KafkaSink) -> Self {
        let columns = definition.plan.schema().output_fields(true).expect("the definition has checked them");
        Self {
            // Java's clients choose a key's partition in this way.
            config: brokers.config(&[("partitioner", "murmur2_random")], &REQUIRED),
            job: [job.name.clone(), job.id.clone()],
            protobuf: definition.protobuf.clone(),
            jsonl: Jsonl::new(&columns),
            producer: None,
            reports: Reports::default(),
            unsent: VecDeque::new(),
            is_waiting: false,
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

    fn enqueue(&self, producer: &BaseProducer<Reports>, message: &Arc<Message>) -> Result<(), KafkaError> {
        let (time, index) = (message.place.0.to_string(), message.place.1.to_string());
        let headers = [("recant-job-id", &self.job[1]), ("recant-time", &time), ("recant-index", &index)];
        let headers = headers.into_iter().map(|(key, value)| Header { key, value: Some(value) });
        let record = BaseRecord::with_opaque_to(&self.options.topic, message.clone())
            .key(&message.key)
            .payload(&message.value)
            .headers(headers.fold(OwnedHeaders::new(), OwnedHeaders::insert));
        producer.send(record).map_err(|(error, _)| error)
    }

    fn send_with(&mut self, producer: &BaseProducer<Reports>) -> Result<(), String> {
        loop {
            if self.is_waiting && producer.flush(PATIENCE).is_err() {
                return Err(self.reports.lock().reason.clone().unwrap_or("the brokers do not answer".into()));
            }
            self.is_waiting = false;
            let mut failures = std::mem::take(&mut *self.reports.lock());
            if !failures.messages.is_empty() {
                failures.messages.sort_by_key(|message| message.place);
                failures.messages.into_iter().rev().for_each(|message| self.unsent.push_front(message));
                return Err(failures.reason.unwrap_or_default());
            }
            if self.unsent.is_empty() {
                return Ok(());
            }
            while let Some(message) = self.unsent.front() {
                match self.enqueue(producer, message) {
                    Ok(()) => self.is_waiting = self.unsent.pop_front().is_some(),
                    Err(KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull)) if self.is_waiting => break,
                    Err(error) => return Err(error.to_string()),
                }
            }
        }
    }
}

impl sink::Sink for Sink {
    fn load(&mut self, entries: &[Arc<Entry>], cursor: &Cursor) {
        for entry in entries {
            for (index, (row, diff)) in entry.rows.iter().enumerate() {
                let (place, key) = ((entry.time, index), format!("[{}]", row.key));
                match self.value(row, [entry.time.cast_signed(), *diff as i64]) {
                    Ok(value) => self.unsent.push_back(Arc::new(Message { place, key, value })),
                    Err(why) => give_up(cursor, &self.job[0], 1, &why.to_string()),
                }
            }
        }
    }

    fn send(&mut self, _: &Cursor) -> Result<(), Setback> {
        let create = || self.config.create_with_context(self.reports.clone()).map_err(|error| error.to_string());
        let producer = self.producer.take().map_or_else(create, Ok)?;
        let outcome = self.send_with(&producer);
        // After a fatal error it has handed back all its messages, and takes no more.
        self.producer = Some(producer).filter(|producer| self.is_waiting || producer.client().fatal_error().is_none());
        Ok(outcome?)
    }
}
