//! The handle through which a command takes its input.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use super::framer::Framer;
use super::outbox::{Ending, Message, Outbox};
use super::schema::Columns;
use super::source::{self, Source};
use super::value::{Spelling, counted};
use super::{Block, Bookmark, Outline, ReadOptions, Schema, TimeStyle};
use crate::error::{Error, Result};

const PIPE_LINGER: Duration = Duration::from_millis(200);
const QUEUED_CHUNKS: usize = 4;
const QUEUED_EVENTS: usize = 32;
/// Without cuts the workers take so many blocks at once, and the next round must be ready when they are done.
const QUEUED_BLOCKS: usize = 64;
/// The `parquet` crate recurses through a schema before its depth can be checked. Only what is used takes memory.
const STACK_BYTES: usize = if cfg!(feature = "parquet") { 256 << 20 } else { 2 << 20 };

pub enum Event {
    /// Comes before the first block, if the schema `shares_flags`.
    Outline(Outline),
    Block(Arc<Block>),
    /// Follows the last block of each logical time. With both `--epoch` and `--linger`, an epoch may end twice.
    EndOfTime {
        epoch: i64,
        /// If the run can be resumed.
        bookmark: Option<Bookmark>,
    },
    /// A pipe has been silent for as long as the arguments allow. It comes between logical times.
    Idle,
    /// A signal has ended the input early.
    Interrupted,
    /// For standard error.
    Note(String),
}

/// Reads ahead in the background. Its threads are never joined, since a read may block for ever; once the reader is
/// dropped, each stops when it next has something to send.
pub struct Reader {
    events: Receiver<Result<Message>>,
    ending: Option<Ending>,
    has_events: bool,
    total_bytes: Option<u64>,
    bytes_read: Arc<AtomicU64>,
    spelling: Arc<Spelling>,
}

impl Reader {
    /// `live`: output is emitted for each logical time, so a pipe lingers by default.
    /// `cuts`: logical times can affect the result. If not, no [`Event::EndOfTime`] comes and blocks may span them.
    /// `input`: which of the bookmarks in `options.resume` is its own.
    pub fn open(options: &ReadOptions, input: usize, schema: Schema, live: bool, cuts: bool) -> Result<Self> {
        let clock = options.clock()?;
        let linger = options.linger.as_deref().map(|text| clock.wait("--linger", text)).transpose()?;
        let (columns, _) = Columns::new(&schema, options, &[]);
        // Two files may differ only in a column that is not read, and a resumed run must tell them apart.
        let wanted = (!schema.needs_every_column() && options.resume.is_none()).then_some(&columns.names[..]);
        let sources = Source::all(options, wanted)?;
        let total_bytes: Option<u64> = sources.iter().map(|source| source.size).sum();
        let lingers_by_default = live && total_bytes.is_none() && options.epoch.is_none();
        let linger = linger.or(lingers_by_default.then_some(PIPE_LINGER));

        let (chunk_sender, chunks) = sync_channel(QUEUED_CHUNKS);
        let (event_sender, events) = sync_channel(if cuts { QUEUED_EVENTS } else { QUEUED_BLOCKS });
        let mut bookmark = options.resume.as_ref().map(|position| position.bookmark(input)).unwrap_or_default();
        let is_snapshot = options.known.is_snapshot();
        if is_snapshot {
            // Its rows are numbered as in a fresh run.
            bookmark.rows = 0;
        }
        let spelling = Arc::new(Spelling::new(options, clock, bookmark.time_style));
        let reader = Self {
            events,
            ending: None,
            has_events: sources.iter().any(|source| source.is_debezium),
            total_bytes,
            bytes_read: Arc::default(),
            spelling: spelling.clone(),
        };
        let outbox = Outbox::new(event_sender, cuts, bookmark.rows);
        if let Some(epoch) = options.resume.as_ref().and_then(|position| position.epoch).filter(|_| !is_snapshot)
            && let Some(pipe) = sources.iter().find(|source| source.regular_file().is_none())
        {
            let rows = counted(bookmark.rows, "row");
            outbox.note(format!("the state holds {rows}, up to epoch {epoch}; all of {} is read as new", pipe.name))?;
        }
        let framer = Framer::new(options, schema, spelling, linger, bookmark, chunks, outbox);
        let (pumped, bytes_read) = (sources.clone(), Arc::clone(&reader.bytes_read));
        spawn("source", move || source::pump(&pumped, &bytes_read, &chunk_sender))?;
        spawn("framer", move || framer.run(&sources))?;
        Ok(reader)
    }

    /// The next event, or `None` at the end. An error comes after all the blocks before it.
    pub fn next_event(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(event) = self.next_within(Duration::MAX) {
                return event;
            }
        }
    }

    /// As [`Self::next_event`], or `None` if that would take longer than `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Option<Result<Option<Event>>> {
        if self.ending.is_some() {
            return Some(Ok(None));
        }
        let message = match self.events.recv_timeout(patience) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => Err(Error::Run("reading stopped before the input ended".into())),
        };
        Some(message.map(|message| match message {
            Message::Event(event) => Some(event),
            Message::End(ending) => {
                self.ending = Some(ending);
                None
            }
        }))
    }

    /// There is one once [`Self::next_event`] has given `None`.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// Whether its rows may be change events.
    pub fn has_events(&self) -> bool {
        self.has_events
    }

    /// The size of the files as stored, unless one is a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        self.total_bytes
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The style of the first time in the input. It is settled before the block that holds that time is handed out.
    pub fn time_style(&self) -> Option<TimeStyle> {
        self.spelling.time_style.get().copied()
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let thread = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES).spawn(work);
    thread.map(drop).map_err(|error| Error::io("cannot start a thread", error))
}
