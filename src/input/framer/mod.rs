//! The one sequential pass over the input, which turns chunks of bytes into blocks of records.

mod footer;
mod opening;

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::decoding::BYTE_ORDER_MARK;
use super::doubts::Doubts;
use super::epochs::Epochs;
use super::layout::{Layout, Syntax};
use super::ledger::Ledger;
use super::outbox::Outbox;
use super::pending::Pending;
use super::repeats::Repeats;
use super::scanner::{MOST_RECORD_BYTES, Scan};
use super::schema::{Columns, Schema};
use super::source::{Chunk, Source};
use super::survey::Survey;
use super::value::{Spelling, counted};
use super::{Bookmark, InputArgs, interrupt, json};
use crate::failure::{Failure, Result};

const TOO_LONG: &str = "the record is longer than 64 MiB; look for an unclosed quote or missing line breaks";
const GROWN: &str = "this row was taken when it was only half written, and has grown since; give the rest of the \
                     file, with a correction of this row, as a new file";
/// How often a silent pipe is left to look for a signal.
const SIGNAL_POLL: Duration = Duration::from_millis(50);
/// How long after a signal a pipe may take to complete its logical time.
const GRACE: Duration = Duration::from_millis(250);

pub struct Framer {
    args: InputArgs,
    columns: Arc<Columns>,
    /// A schema whose columns depend on those of the input, until the first file has shown them.
    unsettled: Option<Schema>,
    /// The columns that settled it, in this run or an earlier one.
    found: Vec<String>,
    spelling: Arc<Spelling>,
    chunks: Receiver<Chunk>,
    epochs: Epochs,
    survey: Survey,
    doubts: Doubts,
    /// Of the current file, if it has a header.
    repeats: Option<Repeats>,
    outbox: Outbox,
    /// Only a run that can be resumed has one.
    ledger: Option<Ledger>,
    /// Whether other rows of the same input are read elsewhere, and may have the columns that these lack.
    pub is_part: bool,
    grace_ends: Option<Instant>,
    /// Whether a signal has ended the input.
    has_stopped: bool,
}

impl Framer {
    pub fn new(
        args: &InputArgs,
        schema: Schema,
        spelling: Arc<Spelling>,
        linger: Option<Duration>,
        bookmark: Bookmark,
        chunks: Receiver<Chunk>,
        outbox: Outbox,
    ) -> Self {
        let (columns, _) = Columns::new(&schema, args, &[]);
        Self {
            args: args.clone(),
            survey: Survey::new(args, &columns, &spelling),
            doubts: Doubts::default(),
            repeats: None,
            columns: Arc::new(columns),
            spelling,
            unsettled: schema.shares_flags.then_some(schema),
            epochs: Epochs::new(args, linger),
            chunks,
            outbox,
            found: bookmark.columns,
            ledger: args.resume.is_some().then(|| Ledger::new(bookmark.files)),
            is_part: bookmark.rows > 0,
            grace_ends: None,
            has_stopped: false,
        }
    }

    pub fn run(mut self, sources: &[Source]) {
        let outcome = self.read_all(sources);
        self.outbox.finish(outcome);
    }

    fn read_all(&mut self, sources: &[Source]) -> Result<()> {
        for source in sources {
            self.read_file(source)?;
            if self.has_stopped {
                break;
            }
            self.ledger.iter_mut().for_each(Ledger::close);
        }
        self.settle_columns(&[], "")?;
        match self.survey.missing_column() {
            Some(message) if !self.is_part && !self.has_stopped => return Err(Failure::Run(message)),
            // The rows that have the column may be those that this run has not read.
            _ => self.survey.warn_of_missing_column(),
        }
        self.send_notes()?;
        let ended = self.epochs.end();
        self.end_time(ended)?;
        if self.has_stopped { self.outbox.interrupted() } else { Ok(()) }
    }

    fn read_file(&mut self, source: &Source) -> Result<()> {
        let taken = match self.ledger.as_mut().filter(|_| source.can_be_read_again()) {
            Some(ledger) => source.open(&Arc::default()).and_then(|bytes| ledger.open(bytes)),
            None => Ok(0),
        };
        let mut file = Pending::new(source, taken.map_err(|error| source.failure(&error))?);
        self.epochs.start_file(source.can_be_read_again());
        let Some(layout) = self.layout(&mut file)? else { return Ok(()) };
        loop {
            let outcome = self.frame(&mut file, &layout);
            self.outbox.flush(&file.bytes, &layout)?;
            outcome?;
            self.ledger.iter_mut().for_each(|ledger| ledger.keep_up(&file));
            self.has_stopped |= self.epochs.is_between_times() && interrupt::is_requested();
            if file.is_all || self.has_stopped {
                return self.report_skipped(&mut file);
            }
            file.discard_scanned();
            if file.bytes.len() > MOST_RECORD_BYTES {
                return Err(file.failure(file.boundaries.start().1, TOO_LONG));
            }
            self.receive(&mut file, None)?;
        }
    }

    /// Gathers all the whole records that have arrived, unless a signal ends the input first.
    fn frame(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        let is_json = !matches!(layout.syntax, Syntax::Csv(_));
        let footer = footer::start(self.args.footer, file, layout);
        let (end, is_all) = (footer.unwrap_or(file.bytes.len()), file.is_all && !file.is_cut_short);
        loop {
            let (mut range, line) = match file.boundaries.next(&file.bytes[..end], is_all && footer.is_none()) {
                Scan::Record { range, line } => (range, line),
                Scan::Exhausted if is_all && footer.is_some() && self.args.footer.is_none() => {
                    return Err(file.failure(file.boundaries.start().1, footer::refusal(&file.bytes[end..], layout)));
                }
                Scan::Exhausted => return Ok(()),
                Scan::Broken { line, why } => return Err(file.failure(line, why)),
            };
            // Files that were joined end to end may each have had a byte-order mark.
            if is_json && file.bytes[range.clone()].starts_with(BYTE_ORDER_MARK) {
                range.start += BYTE_ORDER_MARK.len();
            }
            let record = &file.bytes[range.clone()];
            if record.len() > MOST_RECORD_BYTES {
                return Err(file.failure(line, TOO_LONG));
            }
            if layout.is_blank(record) {
                continue;
            }
            if let Some((repeats, table)) = self.repeats.as_ref().zip(layout.table())
                && repeats.is_header(record, table).map_err(|why| file.failure(line, why))?
            {
                let above = &file.bytes[..range.start];
                footer::check_joined(self.args.footer, above, layout).map_err(|why| file.failure(line, why))?;
                continue;
            }
            if is_json && json::is_too_deep(record) {
                return Err(file.failure(line, json::TOO_DEEP));
            }
            if !self.survey.is_settled() {
                self.survey.inspect(record, line, layout).map_err(|why| file.failure(line, why))?;
                self.send_notes()?;
            }
            if file.offset(range.start) < file.taken {
                if file.offset(range.end) > file.taken {
                    return Err(file.failure(line, GROWN));
                }
                file.skipped += 1;
                continue;
            }
            self.doubts.check(record, layout).map_err(|why| file.failure(line, why))?;
            let ended = self.epochs.before(record, layout).map_err(|why| file.failure(line, why))?;
            if ended.is_some() && self.cut(ended, file, layout)? {
                return Ok(());
            }
            self.outbox.gather(&file.bytes, range, line, layout)?;
            file.taken = file.scanned();
            let ended = self.epochs.after_row();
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
            self.ledger.iter_mut().for_each(|ledger| ledger.enter(file));
            self.end_time(ended)?;
        }
        // What a pipe has sent while a signal waited for it is all taken.
        let stops = interrupt::is_requested() && !file.is_cut_short;
        self.has_stopped |= stops;
        Ok(stops)
    }

    fn end_time(&self, ended: Option<i64>) -> Result<()> {
        let Some(epoch) = ended.filter(|_| self.outbox.cuts) else { return Ok(()) };
        let bookmark = self.ledger.as_ref().map(|ledger| Bookmark {
            rows: self.outbox.rows_sent(),
            time_style: self.spelling.time_style.get().copied(),
            columns: self.found.clone(),
            files: ledger.files().to_vec(),
        });
        self.outbox.end_time(epoch, bookmark)
    }

    fn report_skipped(&self, file: &mut Pending) -> Result<()> {
        match mem::take(&mut file.skipped) {
            0 => Ok(()),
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
                self.survey.warn_of_missing_column();
                self.send_notes()?;
                let ended = self.epochs.end();
                self.end_time(ended)?;
            }
            if is_pipe && interrupt::is_requested() && *self.grace_ends.get_or_insert(now + GRACE) <= now {
                (file.is_all, file.is_cut_short, self.has_stopped) = (true, true, true);
                return Ok(true);
            }
            let wake = self.epochs.deadline().into_iter().chain(give_up).fold(now + SIGNAL_POLL, Instant::min);
            match self.chunks.recv_timeout(wake.saturating_duration_since(now)) {
                Ok(chunk) => {
                    let chunk = chunk.map_err(|error| file.source.failure(&error))?;
                    file.is_all = chunk.is_empty();
                    // Ctrl-C ends the pipe's writer too, wherever it is.
                    file.is_cut_short = file.is_all && is_pipe && interrupt::is_requested();
                    self.has_stopped |= file.is_cut_short;
                    file.bytes.extend_from_slice(&chunk);
                    return Ok(true);
                }
                Err(RecvTimeoutError::Timeout) if Some(wake) == give_up => return Ok(false),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(file.failure(file.boundaries.start().1, "reading stopped"));
                }
            }
        }
    }

    fn send_notes(&mut self) -> Result<()> {
        self.survey.notes.drain(..).try_for_each(|note| self.outbox.note(note))
    }
}
