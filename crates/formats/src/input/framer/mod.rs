//! The one sequential pass over the input, which turns chunks of bytes into blocks of records.

mod batches;
mod following;
mod footer;
mod half_row;
mod opening;
mod plain;

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use std::{io, mem};

pub use batches::block_rows;

use super::columns::{Columns, needs_header};
use super::decoding::BYTE_ORDER_MARK;
use super::doubts::Doubts;
use super::epochs::Epochs;
use super::file::{Chunk, InputFile, Shape};
use super::known::KnownFiles;
use super::layout::{Layout, Syntax};
use super::outbox::{Ending, Outbox};
use super::pending::Pending;
use super::repeats::Repeats;
use super::scanner::{MOST_RECORD_BYTES, Scan};
use super::survey::Survey;
use super::value::{Spelling, counted};
use super::{Bookmark, ReadOptions, Share, interrupt, json};
use recant_plan::{Error, Result, Source};

const TOO_LONG: &str = "the record is longer than 64 MiB; look for an unclosed quote or missing line breaks";
const BLANK_SNAPSHOT: &str = "the snapshot is blank, as after an export that failed, so the stored rows are kept; \
                              for an empty table, give a header with no rows, or a .json file with []";
/// How often a silent pipe is left to look for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(50);
/// How long after a signal a pipe may take to complete its logical time.
const GRACE: Duration = Duration::from_millis(250);

pub struct Framer {
    options: ReadOptions,
    columns: Arc<Columns>,
    /// The source, until the first file has shown its outline, if that is waited for.
    unsettled: Option<Source>,
    /// The columns that settled it, in this run or an earlier one.
    found: Vec<String>,
    spelling: Arc<Spelling>,
    chunks: Receiver<io::Result<Chunk>>,
    /// Of the files as they are stored.
    pub bytes_read: Arc<AtomicU64>,
    epochs: Epochs,
    survey: Survey,
    doubts: Doubts,
    /// Of the current file, if it has a header.
    repeats: Option<Repeats>,
    outbox: Outbox,
    /// Only a run that can be resumed, or that follows its files, has one.
    known: Option<KnownFiles>,
    followed_since: Option<SystemTime>,
    /// Whether other rows of the same input are read elsewhere, and may have the columns that these lack.
    pub is_part: bool,
    /// A batch is read whole whatever happens, since it may be part of a transaction.
    pub heeds_signals: bool,
    /// The columns that the other rows are known to lack.
    lacked: Vec<String>,
    /// When a pipe that stays silent will count as idle.
    idle_at: Option<Instant>,
    grace_ends: Option<Instant>,
    /// Whether a signal has ended the input.
    has_stopped: bool,
    has_checked_rows: bool,
}

impl Framer {
    pub fn new(
        options: &ReadOptions,
        source: &Source,
        spelling: Arc<Spelling>,
        linger: Option<Duration>,
        bookmark: Bookmark,
        chunks: Receiver<io::Result<Chunk>>,
        outbox: Outbox,
    ) -> Self {
        let (columns, _) = Columns::new(source, &[]);
        Self {
            options: options.clone(),
            survey: Survey::new(&columns, &spelling),
            doubts: Doubts::new(bookmark.tables),
            repeats: None,
            columns: Arc::new(columns),
            spelling,
            unsettled: Some(source.clone()),
            epochs: Epochs::new(options, &source.rules, linger),
            chunks,
            bytes_read: Arc::default(),
            outbox,
            found: bookmark.columns,
            followed_since: bookmark.followed_since,
            known: (options.resume.is_some() || options.follows)
                .then(|| KnownFiles::new(options.known.clone(), bookmark.files)),
            is_part: bookmark.rows > 0,
            heeds_signals: true,
            lacked: bookmark.lacking,
            idle_at: idle_deadline(options),
            grace_ends: None,
            has_stopped: false,
            has_checked_rows: false,
        }
    }

    pub fn run(mut self, sources: &[InputFile]) {
        let followed = self.unsettled.clone().filter(|_| self.options.follows);
        self.unsettled.take_if(|source| !shows_outline(source, sources));
        let outcome = match followed {
            Some(source) => self.follow(&source).and_then(|()| self.end(false)),
            None => self.read_all(sources).and_then(|has_any| match sources.first() {
                Some(first) if self.options.known.is_snapshot && !has_any && !self.has_stopped => {
                    Err(Error::Run(format!("{}: {BLANK_SNAPSHOT}", first.name)))
                }
                _ => self.end(!has_any),
            }),
        };
        self.outbox.finish(outcome);
    }

    /// Says whether any file had anything in it.
    fn read_all(&mut self, sources: &[InputFile]) -> Result<bool> {
        let mut has_any = false;
        for (index, source) in sources.iter().enumerate() {
            self.outbox.file_index = index;
            let reader = source.is_plain().then(|| source.open(&self.bytes_read)).transpose();
            let mut file = self.open(source, sources, reader.map_err(|error| source.failure(&error))?)?;
            if let Some(layout) = self.layout(&mut file)? {
                has_any = true;
                self.read(&mut file, &layout)?;
            }
            if self.has_stopped {
                break;
            }
            self.known.as_mut().map(KnownFiles::close);
        }
        Ok(has_any)
    }

    fn read(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        match file.source.shape {
            Shape::Parquet => self.read_batches(file, layout),
            _ => self.read_rows(file, layout),
        }
    }

    fn end(&mut self, is_blank: bool) -> Result<Ending> {
        self.settle_columns(&[], Vec::new(), "")?;
        let mut lacking = Vec::new();
        if self.options.share == Share::Files {
            lacking.extend(self.lacking().map(|column| (column.clone(), self.survey.missing(column))));
        } else {
            if !self.has_stopped {
                self.check_columns()?;
            }
            // The rows that have a column may be those that this run has not read.
            self.survey.warn_of_missing_column();
        }
        if let Some(message) = self.columns.rules.table.as_ref().and_then(|name| self.doubts.tables.missing(name))
            && !self.is_part
            && !self.has_stopped
        {
            return Err(Error::Run(message));
        }
        self.send_notes()?;
        // Part of a snapshot would retract the rest of the table.
        let ended = if self.has_stopped { self.epochs.end() } else { self.epochs.end_input() };
        self.end_time(ended)?;
        if self.has_stopped {
            self.outbox.interrupted()?;
        }
        let (bookmark, tables) = (self.bookmark(), mem::take(&mut self.doubts.tables.taken));
        Ok(Ending { bookmark, tables, is_blank, has_checked_rows: self.has_checked_rows, lacking })
    }

    /// The columns that no row has had, in this run or before.
    fn lacking(&self) -> impl Iterator<Item = &String> {
        self.survey.unseen().filter(|column| !self.is_part || self.lacked.contains(column))
    }

    fn check_columns(&self) -> Result<()> {
        self.lacking().next().and_then(|column| self.survey.missing(column)).map_or(Ok(()), |why| Err(Error::Run(why)))
    }

    fn open(&mut self, source: &InputFile, sources: &[InputFile], reader: Option<Box<dyn Read>>) -> Result<Pending> {
        let have_keys = match &self.unsettled {
            Some(source) => !Columns::new(source, &self.found).0.identity.is_empty(),
            None => !self.columns.identity.is_empty(),
        };
        let taken = self.known.as_mut().map_or(Ok(0), |known| known.open(source, sources, have_keys))?;
        self.epochs.start_file(source.regular_file().is_some());
        Ok(Pending::new(source.clone(), reader, taken))
    }

    fn read_rows(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        loop {
            let outcome = self.frame(file, layout);
            self.outbox.flush(&file.bytes, layout)?;
            outcome?;
            self.known.iter_mut().for_each(|known| known.keep_up(file, self.outbox.last_row()));
            let can_stop = self.epochs.is_between_times() || self.options.known.is_snapshot;
            self.has_stopped |= can_stop && self.is_interrupted();
            if file.is_all || self.has_stopped {
                return self.report_skipped(file);
            }
            file.discard_scanned();
            if file.bytes.len() > MOST_RECORD_BYTES {
                return Err(file.failure(file.boundaries.start().1, TOO_LONG));
            }
            self.receive(file, None)?;
        }
    }

    /// Gathers all the whole records that have arrived, unless a signal ends the input first.
    fn frame(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        let is_json = !matches!(layout.syntax, Syntax::Csv(_));
        let footer = footer::start(self.options.footer, file, layout);
        let (end, is_all) = (footer.unwrap_or(file.bytes.len()), file.is_all && !file.is_cut_short);
        let mut plain = plain::Lines::of(file, end, layout);
        loop {
            if let Some(lines) = &mut plain
                && self.frame_plain(lines, file, layout)?
            {
                return Ok(());
            }
            let (mut range, line) = match file.boundaries.next(&file.bytes[..end], is_all && footer.is_none()) {
                Scan::Record { range, line } => (range, line),
                Scan::Exhausted if is_all && footer.is_some() && self.options.footer.is_none() => {
                    return Err(file.failure(file.boundaries.start().1, footer::refusal(&file.bytes[end..], layout)));
                }
                Scan::Exhausted => return Ok(()),
                Scan::Broken { line, why } => return Err(file.failure(line, why)),
            };
            // Files that were joined end to end may each have had a byte-order mark.
            while is_json && file.bytes[range.clone()].starts_with(BYTE_ORDER_MARK) {
                range.start += BYTE_ORDER_MARK.len();
            }
            let record = &file.bytes[range.clone()];
            if record.len() > MOST_RECORD_BYTES {
                return Err(file.failure(line, TOO_LONG));
            }
            if layout.is_blank(record) {
                continue;
            }
            if let Some((repeats, table)) = self.repeats.as_mut().zip(layout.table())
                && repeats.is_header(record, table).map_err(|why| file.failure(line, why))?
            {
                let above = &file.bytes[..range.start];
                footer::check_joined(self.options.footer, above, layout).map_err(|why| file.failure(line, why))?;
                continue;
            }
            if is_json && json::is_too_deep(record) {
                return Err(file.failure(line, json::TOO_DEEP));
            }
            if !self.survey.is_settled() {
                self.survey.inspect(record, line, layout).map_err(|why| file.failure(line, why))?;
                self.send_notes()?;
            }
            if file.offset(range.end) <= file.taken {
                file.skipped += 1;
                continue;
            }
            self.doubts.check(record, layout).map_err(|why| file.failure(line, why))?;
            let ended = self.epochs.before(record, layout).map_err(|why| file.failure(line, why))?;
            if ended.is_some() && self.cut(ended, file, layout)? {
                return Ok(());
            }
            if file.offset(range.start) < file.taken {
                self.correct(file, range, line, layout)?;
            } else {
                self.outbox.gather(&file.bytes, range, line, layout)?;
            }
            file.taken = file.scanned();
            let ended = self.epochs.after_rows(1);
            if ended.is_some() && self.cut(ended, file, layout)? {
                return Ok(());
            }
        }
    }

    /// Ends a logical time, and says whether it is to be the last.
    fn cut(&mut self, ended: Option<i64>, file: &mut Pending, layout: &Arc<Layout>) -> Result<bool> {
        if self.outbox.cuts {
            self.report_skipped(file)?;
            self.outbox.flush(&file.bytes, layout)?;
            self.known.iter_mut().for_each(|known| known.enter(file, self.outbox.last_row()));
            self.end_time(ended)?;
        }
        // What a pipe has sent while a signal waited for it is all taken.
        let stops = self.is_interrupted() && !file.is_cut_short;
        self.has_stopped |= stops;
        Ok(stops)
    }

    fn is_interrupted(&self) -> bool {
        self.heeds_signals && interrupt::is_requested()
    }

    fn end_time(&self, ended: Option<i64>) -> Result<()> {
        let Some(epoch) = ended.filter(|_| self.outbox.cuts) else { return Ok(()) };
        self.outbox.end_time(epoch, self.bookmark())
    }

    fn bookmark(&self) -> Option<Bookmark> {
        self.known.as_ref().map(|known| Bookmark {
            rows: self.outbox.rows_sent(),
            time_style: self.spelling.time_style.get().copied(),
            columns: self.found.clone(),
            lacking: self.lacking().cloned().collect(),
            tables: self.doubts.tables.taken.clone(),
            files: known.files().to_vec(),
            followed_since: self.followed_since,
            in_stream: Vec::new(),
        })
    }

    fn report_skipped(&self, file: &mut Pending) -> Result<()> {
        match mem::take(&mut file.skipped) {
            0 => Ok(()),
            _ if self.options.follows => Ok(()),
            rows => {
                self.outbox.note(format!("{}: skipped {} that the state holds", file.source.name, counted(rows, "row")))
            }
        }
    }

    /// Waits for a chunk, and meanwhile ends a logical time that has lingered. Returns false if `patience` ran out.
    fn receive(&mut self, file: &mut Pending, patience: Option<Duration>) -> Result<bool> {
        let give_up = patience.and_then(|patience| Instant::now().checked_add(patience));
        let is_pipe = file.source.size.is_none();
        loop {
            let now = Instant::now();
            if self.epochs.deadline().is_some_and(|deadline| deadline <= now) {
                self.end_waiting_time()?;
            }
            if let Some(outcome) = file.read_chunk() {
                file.is_all = !outcome.map_err(|error| file.source.failure(&error))?;
                return Ok(true);
            }
            if is_pipe && self.is_interrupted() && *self.grace_ends.get_or_insert(now + GRACE) <= now {
                (file.is_all, file.is_cut_short, self.has_stopped) = (true, true, true);
                return Ok(true);
            }
            let wake = self.epochs.deadline().into_iter().chain(give_up).fold(now + SIGNAL_POLL, Instant::min);
            match self.chunks.recv_timeout(wake.saturating_duration_since(now)) {
                Ok(chunk) => {
                    let chunk = match chunk.map_err(|error| file.source.failure(&error))? {
                        Chunk::Bytes(bytes) => bytes,
                        typed => {
                            file.typed = Some(typed);
                            return Ok(true);
                        }
                    };
                    file.is_all = chunk.is_empty();
                    // Ctrl-C ends the pipe's writer too, wherever it is.
                    file.is_cut_short = file.is_all && is_pipe && self.is_interrupted();
                    self.has_stopped |= file.is_cut_short;
                    file.bytes.extend_from_slice(&chunk);
                    self.idle_at = idle_deadline(&self.options);
                    return Ok(true);
                }
                Err(RecvTimeoutError::Timeout) if Some(wake) == give_up => return Ok(false),
                Err(RecvTimeoutError::Timeout) if is_pipe && self.idle_at.is_some_and(|idle_at| idle_at <= wake) => {
                    self.idle_at = None;
                    self.end_waiting_time()?;
                    self.outbox.idle()?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(file.failure(file.boundaries.start().1, "reading stopped"));
                }
            }
        }
    }

    /// Ends the logical time of rows that have waited for more.
    fn end_waiting_time(&mut self) -> Result<()> {
        self.survey.warn_of_missing_column();
        self.send_notes()?;
        let ended = self.epochs.end();
        self.end_time(ended)
    }

    fn send_notes(&mut self) -> Result<()> {
        self.survey.notes.drain(..).try_for_each(|note| self.outbox.note(note))
    }
}

/// Whether these `files` have an outline to wait for: columns that the source depends on, or types.
pub fn shows_outline(source: &Source, files: &[InputFile]) -> bool {
    needs_header(source) || !files.is_empty() && files.iter().all(|file| file.shape == Shape::Parquet)
}

/// When a pipe that is silent from now on will count as idle. A snapshot is waited for, however slow it is.
fn idle_deadline(options: &ReadOptions) -> Option<Instant> {
    Instant::now().checked_add(options.idle.filter(|_| !options.known.is_snapshot)?)
}
