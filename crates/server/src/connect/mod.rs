//! What jobs send to other systems and take from them. The flags name the hosts, so a client cannot make the service
//! reach any other.

#[cfg(feature = "kafka")]
mod kafka;
mod otlp;
mod sink;

use std::io;
use std::sync::Arc;
use std::thread;

use tokio::runtime::Handle;
use tonic::Status;

use super::api::{Feed, InputFormat, SinkFormat};
use super::job::{Definition, Job};
use super::options::Options;
use recant_plan::Result;

const MOST_KAFKA_SINKS: usize = 4;
const NO_BROKERS: &str = "the service has no brokers; build it with the feature `kafka`, and start it with --kafka";

pub struct Systems {
    otlp: Option<otlp::Endpoint>,
    #[cfg(feature = "kafka")]
    kafka: Option<kafka::Brokers>,
    has_brokers: bool,
    runtime: Handle,
}

impl Systems {
    pub fn new(options: &Options) -> Result<Self> {
        if options.kafka.is_some() && cfg!(not(feature = "kafka")) {
            return Err(recant_plan::Error::Usage("this build has no Kafka; build it with --features kafka".into()));
        }
        Ok(Self {
            otlp: otlp::Endpoint::new(options)?,
            #[cfg(feature = "kafka")]
            kafka: kafka::Brokers::new(&recant_connectors::KafkaOptions {
                brokers: options.kafka.clone(),
                config: options.kafka_config.clone(),
            })?,
            has_brokers: options.kafka.is_some(),
            runtime: Handle::current(),
        })
    }

    /// Refuses a new job whose source or sinks could never work.
    pub fn check(&self, definition: &Definition) -> Result<(), Status> {
        let (options, refuse) = (&definition.options, |why: &str| Err(Status::invalid_argument(why)));
        let source = options.kafka_source.iter().map(|source| &source.topic);
        let topics: Vec<_> = source.chain(options.kafka_sinks.iter().map(|sink| &sink.topic)).collect();
        if !topics.iter().all(|topic| is_topic(topic)) {
            return refuse("a topic's name is 1 to 249 letters, digits, dots, hyphens and underscores");
        }
        if options.kafka_sinks.len() > MOST_KAFKA_SINKS {
            return refuse(&format!("a job may have at most {MOST_KAFKA_SINKS} Kafka sinks"));
        }
        if (1..topics.len()).any(|index| topics[..index].contains(&topics[index])) {
            return refuse("a job's source and sinks each need a topic of their own");
        }
        if options.kafka_source.is_some() && !matches!(options.input(), InputFormat::Jsonl | InputFormat::Debezium) {
            return refuse("each Kafka message is one JSON row; set input to JSONL or DEBEZIUM");
        }
        for sink in &options.kafka_sinks {
            definition.feed(sink.feed)?;
            if SinkFormat::try_from(sink.format).is_err() {
                return refuse("format has a value that this release does not know");
            }
        }
        if topics.is_empty() || self.has_brokers { Ok(()) } else { Err(Status::failed_precondition(NO_BROKERS)) }
    }

    /// The names and feeds of a job's sinks: those of its options, in their order, and then OTLP.
    pub fn sinks(&self, definition: &Definition) -> Vec<(String, Feed)> {
        let kafka = definition.options.kafka_sinks.iter().map(|sink| (format!("kafka:{}", sink.topic), sink.feed()));
        let otlp = (self.otlp.is_some() && definition.has_windows()).then(|| ("otlp".to_owned(), Feed::Closed));
        kafka.chain(otlp).collect()
    }

    /// Starts a thread for each sink, and for the source. They end with the job.
    pub fn connect(&self, job: &Arc<Job>) -> io::Result<()> {
        let Ok(definition) = job.definition() else { return Ok(()) };
        let (kafka_sinks, has_source) = (&definition.options.kafka_sinks, definition.options.kafka_source.is_some());
        if let Some(endpoint) = self.otlp.as_ref().filter(|_| definition.has_windows()) {
            let (index, otlp) = (kafka_sinks.len(), endpoint.sink(&job.name, definition.clone()));
            self.spawn(job, move |job, runtime| sink::follow(job, &job.cursors[index], otlp, runtime))?;
        }
        #[cfg(feature = "kafka")]
        if let Some(brokers) = &self.kafka {
            for (index, options) in kafka_sinks.iter().enumerate() {
                let kafka = kafka::Sink::new(brokers, job, definition.clone(), options.clone());
                self.spawn(job, move |job, runtime| sink::follow(job, &job.cursors[index], kafka, runtime))?;
            }
            let brokers = brokers.clone();
            return if has_source {
                self.spawn(job, move |job, runtime| kafka::consume(&brokers, job, runtime))
            } else {
                Ok(())
            };
        }
        // The job keeps its feeds for these until a later start has brokers.
        job.cursors[..kafka_sinks.len()].iter().for_each(|cursor| cursor.problem.set(Some(NO_BROKERS.into())));
        job.source_problem.set(has_source.then(|| NO_BROKERS.into()));
        Ok(())
    }

    fn spawn(&self, job: &Arc<Job>, work: impl FnOnce(&Job, &Handle) + Send + 'static) -> io::Result<()> {
        let (job, runtime) = (job.clone(), self.runtime.clone());
        thread::Builder::new().name("connector".into()).spawn(move || work(&job, &runtime)).map(drop)
    }
}

fn is_topic(name: &str) -> bool {
    (1..=249).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}
