//! Sends a run's messages to their topics. They are stored first, so that a run that is killed sends the same ones again.

use recant_plan::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::options::RunOptions;
use crate::results::Letter;

/// The messages of one logical time. This is part of the stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mail {
    /// It rises with each logical time that has any.
    pub number: u64,
    pub letters: Vec<Letter>,
}

#[cfg(feature = "kafka")]
pub struct Post {
    options: crate::stream::KafkaOptions,
    producers: std::collections::BTreeMap<String, crate::kafka::Producer>,
}

#[cfg(feature = "kafka")]
impl Post {
    /// Each waits some seconds for the brokers.
    const MOST_TRIES: usize = 20;

    pub fn open(options: &RunOptions) -> Result<Self> {
        if options.outputs().any(|output| output.topic.is_some()) {
            crate::kafka::Brokers::required(&options.kafka)?;
        }
        Ok(Self { options: options.kafka.clone(), producers: Default::default() })
    }

    /// Returns once the brokers have all its letters, and leaves it none.
    pub fn send(&mut self, mail: &mut Mail) -> Result<()> {
        for (index, Letter { topic, key, value }) in mail.letters.drain(..).enumerate() {
            if !self.producers.contains_key(&topic) {
                let producer =
                    crate::kafka::Producer::new(&crate::kafka::Brokers::required(&self.options)?, &topic, None);
                self.producers.insert(topic.clone(), producer);
            }
            self.producers.entry(topic).and_modify(|producer| producer.push((mail.number, index), key, value));
        }
        for (topic, producer) in &mut self.producers {
            let tries = (1..Self::MOST_TRIES).take_while(|_| recant_formats::input::interrupt::signal().is_none());
            let outcome = tries.fold(producer.send(), |outcome, _| outcome.or_else(|_| producer.send()));
            outcome.map_err(|why| Error::Run(format!("the topic {topic:?}: {why}")))?;
        }
        Ok(())
    }
}

#[cfg(not(feature = "kafka"))]
pub struct Post;

#[cfg(not(feature = "kafka"))]
impl Post {
    pub fn open(options: &RunOptions) -> Result<Self> {
        Self::refuse(options.outputs().any(|output| output.topic.is_some())).map(|()| Self)
    }

    pub fn send(&mut self, mail: &mut Mail) -> Result<()> {
        Self::refuse(!mail.letters.is_empty())
    }

    fn refuse(has_topic: bool) -> Result<()> {
        if has_topic { Err(Error::usage("this build has no Kafka; build it with --features kafka")) } else { Ok(()) }
    }
}
