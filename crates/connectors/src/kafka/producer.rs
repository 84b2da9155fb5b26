//! Messages into a topic: at least once, and in order for each key.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rdkafka::error::KafkaError;
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _, ProducerContext};
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{ClientConfig, ClientContext};

use super::Brokers;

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

pub struct Producer {
    config: ClientConfig,
    topic: String,
    job_id: Option<String>,
    client: Option<BaseProducer<Reports>>,
    reports: Reports,
    unsent: VecDeque<Arc<Message>>,
    /// Whether librdkafka has messages that it has not reported on.
    is_waiting: bool,
}

impl Producer {
    pub fn new(brokers: &Brokers, topic: &str, job_id: Option<String>) -> Self {
        // Java's clients choose a key's partition in this way.
        let config = brokers.config(&[("partitioner", "murmur2_random")], &REQUIRED);
        let (client, reports, unsent) = Default::default();
        Self { config, topic: topic.to_owned(), job_id, client, reports, unsent, is_waiting: false }
    }

    /// `place` is the logical time, and the row's index in it.
    pub fn push(&mut self, place: (u64, usize), key: String, value: Vec<u8>) {
        self.unsent.push_back(Arc::new(Message { place, key, value }));
    }

    /// Returns once the brokers have all that was pushed. After an error, it can be called again.
    pub fn send(&mut self) -> Result<(), String> {
        let create = || self.config.create_with_context(self.reports.clone()).map_err(|error| error.to_string());
        let producer = self.client.take().map_or_else(create, Ok)?;
        let outcome = self.send_with(&producer);
        // After a fatal error it has handed back all its messages, and takes no more.
        self.client = Some(producer).filter(|producer| self.is_waiting || producer.client().fatal_error().is_none());
        outcome
    }

    fn enqueue(&self, producer: &BaseProducer<Reports>, message: &Arc<Message>) -> Result<(), KafkaError> {
        let (time, index) = (message.place.0.to_string(), message.place.1.to_string());
        let headers = self
            .job_id
            .iter()
            .map(|id| ("recant-job-id", id))
            .chain([("recant-time", &time), ("recant-index", &index)]);
        let headers = headers.map(|(key, value)| Header { key, value: Some(value) });
        let record = BaseRecord::with_opaque_to(&self.topic, message.clone())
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
