//! One partition of a source's topic, from the place that its job has stored.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::Offset;
use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::consumer::{BaseConsumer, Consumer, DefaultConsumerContext};
use rdkafka::error::KafkaError;

use super::message::{Message, Reading};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub const PATIENCE: Duration = Duration::from_secs(3);
/// The most that is read ahead at once.
const CHUNK_MESSAGES: usize = 2000;
const CHUNK_BYTES: usize = 1 << 20;

/// Where a job stands in a partition.
pub struct Place {
    /// `None` if the job has never seen the topic, and so takes whatever it has.
    pub next: Option<i64>,
    /// The offset and the hash of the last message that it took.
    pub last: Option<(i64, u64)>,
}

pub struct Partition {
    pub id: i32,
    queue: PartitionQueue<DefaultConsumerContext>,
    /// Read, and not yet taken.
    pub ahead: VecDeque<Message>,
    /// The offset after all that has been read, and the one at which the job's new messages begin.
    read: i64,
    first: i64,
    /// The last message is read again, since a topic that was deleted and made anew has another in its place.
    last: Option<(i64, u64)>,
    /// What lies before this offset was there at the start.
    backlog_end: i64,
    first_end: i64,
    /// When a message last came, if the partition is known to have no more.
    pub silent_since: Option<Instant>,
    /// See [`Message::new`].
    deleted: Option<Vec<u8>>,
}

impl Partition {
    /// Its messages wake this thread, once it is assigned at its [`start`](Self::start).
    pub fn open(consumer: &Arc<BaseConsumer>, topic: &str, id: i32, place: Place, skips_deleted: bool) -> Result<Self> {
        let (low, high) = consumer.fetch_watermarks(topic, id, PATIENCE)?;
        let next = place.next.unwrap_or(low);
        if next > high {
            return Err(made_again(id));
        }
        if next < low && !skips_deleted {
            return Err(format!(
                "partition {id}: offsets {next} to {} were deleted before the job had read them; to go on without them, \
                 set auto.offset.reset=earliest in --kafka-config",
                low - 1
            )
            .into());
        }
        let mut queue = consumer.split_partition_queue(topic, id).ok_or("librdkafka has no queue for a partition")?;
        let reader = thread::current();
        queue.set_nonempty_callback(move || reader.unpark());
        let (first, last) = (next.max(low), place.last.filter(|(offset, _)| *offset >= low));
        let (read, ahead) = (last.map_or(first, |(offset, _)| offset), VecDeque::new());
        Ok(Self {
            id,
            queue,
            ahead,
            read,
            first,
            last,
            backlog_end: high,
            first_end: high,
            silent_since: None,
            deleted: None,
        })
    }

    pub fn start(&self) -> Offset {
        Offset::Offset(self.read)
    }

    /// The offset at which a later start would go on.
    pub fn next(&self) -> i64 {
        self.ahead.front().map_or(self.read.max(self.first), |message| message.offset)
    }

    /// Whether all that it had at the start has been taken.
    pub fn has_caught_up(&self) -> bool {
        self.next() >= self.first_end
    }

    /// Whether its next message is known to exist, and has yet to come.
    pub fn is_awaited(&self) -> bool {
        self.ahead.is_empty() && self.read < self.backlog_end
    }

    /// Takes what has come, if nothing is left of the last chunk.
    pub fn read_ahead(&mut self, consumer: &BaseConsumer, reading: &impl Reading) -> Result<()> {
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        while self.ahead.is_empty()
            && chunk.len() < CHUNK_MESSAGES.min(reading.most_messages())
            && bytes < CHUNK_BYTES
            && let Some(event) = self.queue.poll(Duration::ZERO)
        {
            let message = match event {
                Err(KafkaError::PartitionEOF(_)) => {
                    // The position is past a transaction's marker too, which may expire before any message follows it.
                    let positions = consumer.position()?;
                    let own = positions.elements().into_iter().find(|element| element.partition() == self.id);
                    self.read = self.read.max(own.and_then(|own| own.offset().to_raw()).unwrap_or(0));
                    (self.backlog_end, self.silent_since) = (self.read, Some(Instant::now()));
                    self.first_end = self.first_end.min(self.read);
                    continue;
                }
                event => Message::new(&event?, reading.rules(), &mut self.deleted),
            };
            if self.last.is_some_and(|(offset, hash)| offset == message.offset && hash != message.hash) {
                return Err(made_again(self.id));
            }
            (self.read, self.silent_since, bytes) = (message.offset + 1, None, bytes + message.bytes());
            chunk.extend((message.offset >= self.first).then_some(message));
        }
        if !chunk.is_empty() && reading.idle().is_some() {
            reading.find_times(&mut chunk)?;
        }
        self.ahead.extend(chunk);
        Ok(())
    }
}

pub fn made_again(partition: i32) -> Box<dyn Error> {
    format!(
        "partition {partition} no longer has the messages that the job took from it, so the topic was deleted and made \
         again, or cut short; create the job anew to read it"
    )
    .into()
}
