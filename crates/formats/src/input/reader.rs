//! The handle through which a command takes its input.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use recant_plan::names::Names;
use recant_plan::{Error, Outline, Result, Rules, Source, TimeStyle};

use super::ReadOptions;
use super::columns::Columns;
use super::file::{self, InputFile};
use super::framer::{Framer, shows_outline};
use super::outbox::{Ending, Event, Message, Outbox};
use super::value::{Spelling, counted};

const PIPE_LINGER: Duration = Duration::from_millis(200);
const QUEUED_EVENTS: usize = 32;
/// Without cuts the workers take so many blocks at once, and the next round must be ready when they are done.
const QUEUED_BLOCKS: usize = 64;

/// Reads ahead in the background. Its threads are never joined, since a read may block for ever; once the reader is
/// dropped, each stops when it next has something to send.
pub struct Reader {
    events: Receiver<Result<Message>>,
    ending: Option<Ending>,
    outline: Option<Outline>,
    /// Those that came while the outline was waited for.
    early: VecDeque<Event>,
    total_bytes: Option<u64>,
    bytes_read: Arc<AtomicU64>,
    spelling: Arc<Spelling>,
}

impl Reader {
    /// `live`: output is emitted for each logical time, so a pipe lingers by default.
    /// `cuts`: logical times can affect the result. If not, no [`Event::EndOfTime`] comes and blocks may span them.
    /// `input`: which of the bookmarks in `options.resume` is its own.
    pub fn open(options: &ReadOptions, input: usize, source: &Source, live: bool, cuts: bool) -> Result<Self> {
        let clock = source.clock()?;
        let linger = options.linger.as_deref().map(|text| clock.wait("--linger", text)).transpose()?;
        let options = &options.clone().listed()?;
        let sources = InputFile::all(options, source)?;
        let total_bytes = sources.iter().map(|source| source.size).sum::<Option<u64>>().filter(|_| !options.follows);
        let lingers_by_default = live && total_bytes.is_none() && source.rules.epoch.is_none();
        let linger = linger.or(lingers_by_default.then_some(PIPE_LINGER));

        let (event_sender, events) = sync_channel(if cuts { QUEUED_EVENTS } else { QUEUED_BLOCKS });
        let mut bookmark = options.resume.as_ref().map(|position| position.bookmark(input)).unwrap_or_default();
        let is_snapshot = options.known.is_snapshot;
        if is_snapshot {
            // Its rows are numbered as in a fresh run.
            bookmark.rows = 0;
        }
        if source.keeps_all && bookmark.columns.is_empty() && sources.len() > 1 && options.has_list() {
            bookmark.columns = all_columns(options, source)?;
        }
        let spelling = Arc::new(Spelling::new(&source.rules, bookmark.time_style)?);
        let reader = Self {
            events,
            ending: None,
            outline: (!shows_outline(source, &sources)).then(|| Columns::new(source, &[]).1),
            early: VecDeque::new(),
            total_bytes,
            bytes_read: Arc::default(),
            spelling: spelling.clone(),
        };
        let outbox = Outbox::new(move |message| event_sender.send(message).is_ok(), cuts, bookmark.rows);
        if let Some(epoch) = options.resume.as_ref().and_then(|position| position.epoch).filter(|_| !is_snapshot)
            && let Some(pipe) = sources.iter().find(|source| source.regular_file().is_none())
        {
            let rows = counted(bookmark.rows, "row");
            outbox.note(format!("the state holds {rows}, up to epoch {epoch}; all of {} is read as new", pipe.name))?;
        }
        let chunks = file::pump(if options.follows { &[] } else { &sources }, &reader.bytes_read)?;
        let mut framer = Framer::new(options, source, spelling, linger, bookmark, chunks, outbox);
        framer.bytes_read = Arc::clone(&reader.bytes_read);
        file::spawn("framer", move || framer.run(&sources))?;
        Ok(reader)
    }

    /// What the input has. It waits for the first file's header, if the source depends on that or the file has types.
    pub fn outline(&mut self) -> Result<&Outline> {
        while self.outline.is_none() {
            match self.events.recv().map_err(|_| stopped())?? {
                Message::Outline(outline) => self.outline = Some(outline),
                Message::Event(event) => self.early.push_back(event),
                Message::End(_) => return Err(stopped()),
            }
        }
        self.outline.as_ref().ok_or_else(stopped)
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
        if self.ending.is_some() || !self.early.is_empty() {
            return Some(Ok(self.early.pop_front()));
        }
        let message = match self.events.recv_timeout(patience) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => Err(stopped()),
        };
        match message {
            Ok(Message::Event(event)) => return Some(Ok(Some(event))),
            Ok(Message::Outline(outline)) => self.outline = Some(outline),
            Ok(Message::End(ending)) => self.ending = Some(ending),
            Err(error) => return Some(Err(error)),
        }
        self.next_within(patience)
    }

    /// There is one once [`Self::next_event`] has given `None`.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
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

fn stopped() -> Error {
    Error::run("reading stopped before the input ended")
}

/// Those that any of the files has, in the order in which they first appear.
fn all_columns(options: &ReadOptions, source: &Source) -> Result<Vec<String>> {
    let rules = Rules { diff: None, epoch: None, ..source.rules.clone() };
    let source = Source { keeps_all: true, shares_rules: true, rules, ..Source::default() };
    let (mut known, mut all) = (Names::default(), Vec::new());
    for file in &options.files {
        for name in &Reader::open(&options.glance_at(file), 0, &source, false, false)?.outline()?.kept {
            if !known.contains(name) {
                known.push(name);
                all.push(name.clone());
            }
        }
    }
    Ok(all)
}
