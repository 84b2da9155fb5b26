//! An input that is no file. A thread of its own reads it, and it may give rows to several sources in one logical time.

#![cfg_attr(not(all(feature = "kafka", feature = "postgres")), allow(dead_code, reason = "each connector uses a part"))]

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use recant_formats::input::{Block, Bookmark, Event, Position, interrupt};
use recant_plan::{Error, Result};

const QUEUED_PIECES: usize = 64;
const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// For each partition, the offset of its next message.
pub type Offsets = BTreeMap<i32, i64>;
/// For each partition, the offset and the hash of the last message that was taken from it.
pub type LastMessages = BTreeMap<i32, (i64, u64)>;

/// Where a table has its rows, if not in files.
#[derive(Clone, PartialEq)]
pub enum Origin {
    Postgres(PostgresTable),
    Topic(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(_) => f.write_str("PostgreSQL"),
            Self::Topic(topic) => write!(f, "the topic {topic:?}"),
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct PostgresTable {
    pub url: String,
    pub password_file: Option<PathBuf>,
    pub publication: Option<String>,
}

#[derive(Clone, Default)]
pub struct KafkaOptions {
    pub brokers: Option<String>,
    /// A file of settings for librdkafka.
    pub config: Option<PathBuf>,
}

/// The arguments of [`Session::hold`](recant_engine::Session::hold).
pub type Holds = [Vec<(u64, i64)>; 2];

pub enum Piece {
    /// With the index of the source, if it is a block.
    Event(usize, Event),
    Holds(Holds),
    End,
}

/// The reading end.
pub struct Stream {
    pieces: Option<Receiver<Result<Piece>>>,
    saved: Arc<Mutex<Vec<u8>>>,
    thread: Option<JoinHandle<()>>,
}

/// The writing end.
pub struct Outlet {
    pieces: SyncSender<Result<Piece>>,
    saved: Arc<Mutex<Vec<u8>>>,
    epoch: i64,
    rows: u64,
}

impl Stream {
    /// `read` goes on from the `bookmark` of its sources.
    pub fn spawn(
        position: Option<&Position>,
        bookmark: Bookmark,
        read: impl FnOnce(&mut Outlet) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ((sender, pieces), saved) = (sync_channel(QUEUED_PIECES), Arc::new(Mutex::new(bookmark.in_stream)));
        let epoch = position.and_then(|position| position.epoch).map_or(0, |last| last + 1);
        let mut outlet = Outlet { pieces: sender, saved: saved.clone(), epoch, rows: bookmark.rows };
        let run = move || _ = read(&mut outlet).map_err(|failure| outlet.pieces.send(Err(failure)).ok());
        let thread = thread::Builder::new().name("stream".into()).spawn(run);
        let thread = thread.map_err(|error| Error::io("cannot start a thread", error))?;
        Ok(Self { pieces: Some(pieces), saved, thread: Some(thread) })
    }

    /// `None` if that would take longer than `patience`.
    pub fn next_within(&self, patience: Duration) -> Option<Result<Piece>> {
        match self.pieces.as_ref()?.recv_timeout(patience) {
            Err(RecvTimeoutError::Timeout) => None,
            piece => Some(piece.unwrap_or_else(|_| Err(Error::run("reading stopped before the input ended")))),
        }
    }

    /// Says that the store has all that came before this `bookmark`.
    pub fn confirm(&self, bookmark: Bookmark) {
        *self.saved.lock().unwrap_or_else(PoisonError::into_inner) = bookmark.in_stream;
    }
}

impl Drop for Stream {
    /// The thread may have the last confirmation to pass on.
    fn drop(&mut self) {
        (self.pieces, self.saved) = Default::default();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Outlet {
    pub fn send(&self, piece: Piece) -> Result<()> {
        self.pieces.send(Ok(piece)).map_err(|_| Error::PipeClosed)
    }

    pub fn note(&self, note: String) -> Result<()> {
        self.send(Piece::Event(0, Event::Note(note)))
    }

    pub fn send_block(&mut self, source: usize, block: Arc<Block>) -> Result<()> {
        self.rows += block.records() as u64;
        self.send(Piece::Event(source, Event::Block(block)))
    }

    /// A later run goes on from `place`.
    pub fn end_time(&mut self, place: &impl serde::Serialize) -> Result<()> {
        let bookmark = Some(Bookmark::of_stream(self.rows, postcard::to_stdvec(place).map_err(Error::run)?));
        self.epoch += 1;
        self.send(Piece::Event(0, Event::EndOfTime { epoch: self.epoch - 1, bookmark }))
    }

    /// Ends the input, early if a signal has come.
    pub fn end(&self) -> Result<()> {
        if interrupt::signal().is_some() {
            self.send(Piece::Event(0, Event::Interrupted))?;
        }
        self.send(Piece::End)
    }

    /// For an input that another process reads. One that is followed ends only at a signal.
    pub fn leave_to_others(&self, follows: bool) -> Result<()> {
        while follows && self.is_heard() && interrupt::signal().is_none() {
            thread::sleep(SIGNAL_POLL);
        }
        self.end()
    }

    /// The last place that the store has, if it has any.
    pub fn saved<P: serde::de::DeserializeOwned>(&self) -> Result<Option<P>> {
        let saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        let place = (!saved.is_empty()).then(|| postcard::from_bytes(&saved)).transpose();
        place.map_err(|_| Error::run("the state has this table's rows from another kind of source"))
    }

    pub fn is_heard(&self) -> bool {
        Arc::strong_count(&self.saved) > 1
    }
}
