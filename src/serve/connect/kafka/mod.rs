//! Kafka, through librdkafka.

mod sink;
mod source;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

use crate::failure::{Failure, Result};
use crate::serve::args::{ServeArgs, settings};
pub use sink::Sink;
pub use source::consume;

#[derive(Clone)]
pub struct Brokers(Vec<(String, String)>);

impl Brokers {
    pub fn new(args: &ServeArgs) -> Result<Option<Self>> {
        let Some(addresses) = args.kafka.clone() else { return Ok(None) };
        let mut settings = settings(args.kafka_config.as_deref())?;
        settings.push(("bootstrap.servers".into(), addresses));
        let brokers = Self(settings);
        match brokers.config(&[], &[]).create_native_config() {
            // Its own text has the value, which may be a password.
            Err(KafkaError::ClientConfig(_, _, name, _)) => {
                Err(Failure::Run(format!("--kafka-config: librdkafka does not know {name:?}, or refuses its value")))
            }
            Err(error) => Err(Failure::Run(format!("--kafka-config: {error}"))),
            Ok(_) => Ok(Some(brokers)),
        }
    }

    /// The user's settings beat the `defaults`, but not those that a delivery guarantee `requires`.
    fn config(&self, defaults: &[(&str, &str)], requires: &[(&str, &str)]) -> ClientConfig {
        let own = |&(name, value): &(&str, &str)| (name.to_owned(), value.to_owned());
        let defaults = [("client.id", "recant")].iter().chain(defaults).map(own);
        defaults.chain(self.0.iter().cloned()).chain(requires.iter().map(own)).collect()
    }
}
