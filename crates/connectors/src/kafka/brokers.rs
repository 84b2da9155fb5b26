//! The user's settings for librdkafka, and those that the guarantees rest on.

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

use crate::settings::settings;
use crate::stream::KafkaOptions;
use recant_plan::{Error, Result};

const EARLIEST: [&str; 3] = ["earliest", "smallest", "beginning"];

#[derive(Clone)]
pub struct Brokers {
    settings: Vec<(String, String)>,
    /// Whether a source goes on after messages that were deleted before it had read them.
    pub skips_deleted: bool,
}

impl Brokers {
    pub fn new(options: &KafkaOptions) -> Result<Option<Self>> {
        let Some(addresses) = options.brokers.clone() else { return Ok(None) };
        let mut brokers = Self { settings: vec![("bootstrap.servers".into(), addresses)], skips_deleted: false };
        for (given, value) in settings(options.config.as_deref())? {
            let (name, folded) = (main_name(&given), value.to_lowercase());
            if let Some((allowed, why)) = guarded(name).filter(|(allowed, _)| !allowed.contains(&&*folded)) {
                let mend = allowed.first().map_or(String::new(), |value| format!(", or set it to {value}"));
                return Err(Error::Run(format!("--kafka-config: with this {given}, {why}; leave it out{mend}")));
            }
            match name {
                "auto.offset.reset" => brokers.skips_deleted = EARLIEST.contains(&&*folded),
                "bootstrap.servers" => {}
                _ => brokers.settings.push((name.to_owned(), value)),
            }
        }
        match brokers.config(&[], &[]).create_native_config() {
            // Its own text has the value, which may be a password.
            Err(KafkaError::ClientConfig(_, _, name, _)) => {
                Err(Error::Run(format!("--kafka-config: librdkafka does not know {name:?}, or refuses its value")))
            }
            Err(error) => Err(Error::Run(format!("--kafka-config: {error}"))),
            Ok(_) => Ok(Some(brokers)),
        }
    }

    pub(crate) fn required(options: &KafkaOptions) -> Result<Self> {
        Self::new(options)?.ok_or(Error::usage("a topic needs --kafka, with the addresses of its brokers"))
    }

    /// The user's settings beat the `defaults`, but not those that the client `requires`.
    pub fn config(&self, defaults: &[(&str, &str)], requires: &[(&str, &str)]) -> ClientConfig {
        let own = |&(name, value): &(&str, &str)| (name.to_owned(), value.to_owned());
        let defaults = [("client.id", "recant")].iter().chain(defaults).map(own);
        defaults.chain(self.settings.iter().cloned()).chain(requires.iter().map(own)).collect()
    }
}

/// librdkafka takes some settings under two names, and those of a topic also after `topic.`.
fn main_name(name: &str) -> &str {
    match name.strip_prefix("topic.").filter(|rest| !rest.starts_with("metadata.") && *rest != "blacklist") {
        Some(rest) => main_name(rest),
        None => match name {
            "request.required.acks" => "acks",
            "delivery.timeout.ms" => "message.timeout.ms",
            "auto.commit.enable" => "enable.auto.commit",
            "metadata.broker.list" => "bootstrap.servers",
            name => name,
        },
    }
}

/// The values that a setting may have, and what any other would do.
fn guarded(name: &str) -> Option<(&[&str], &str)> {
    const BY_KEY: [&str; 6] = ["murmur2_random", "murmur2", "consistent", "consistent_random", "fnv1a", "fnv1a_random"];
    Some(match name {
        "acks" => (&["all", "-1"], "a sink could lose messages"),
        "message.timeout.ms" => (&["0"], "a sink would give up on messages"),
        "enable.idempotence" => (&["true", "t", "1"], "a sink could repeat and reorder messages"),
        "partitioner" => (&BY_KEY, "a key's messages would lose their order"),
        "transactional.id" => (&[], "a sink could send nothing"),
        "isolation.level" => (&["read_committed"], "a source would count the rows of aborted transactions"),
        "enable.auto.commit" => (&["false", "f", "0"], "a source would move the offsets of a consumer group"),
        "auto.offset.reset" => (&["error", "earliest", "smallest", "beginning"], "a source could pass over messages"),
        _ => return None,
    })
}
