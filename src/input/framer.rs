//! The one sequential pass over the input, which turns chunks of bytes into blocks of records.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::args::Format;
use super::epochs::Epochs;
use super::header::{Header, Rule, Search, positions};
use super::layout::{Layout, Syntax};
use super::outbox::Outbox;
use super::scanner::{MOST_RECORD_BYTES, Scan, Scanner};
use super::schema::{Columns, Schema};
use super::source::{Chunk, Source};
use super::survey::Survey;
use super::value::Spelling;
use super::{InputArgs, json};
use crate::failure::{Failure, Result};

const TOO_LONG: &str = "the record is longer than 64 MiB; look for an unclosed quote or missing line breaks";
const UNCLOSED_QUOTE: &str = "a quote opens here and is never properly closed; close it, and double each quote inside";
const JSON_SAMPLE_BYTES: usize = 16 << 20;
/// A pipe that has been silent this long is not in the middle of a burst.
const LULL: Duration = Duration::from_millis(10);

pub struct Framer {
    pub args: InputArgs,
    pub columns: Arc<Columns>,
    /// A schema whose columns depend on those of the input, until the first file has shown them.
    pub unsettled: Option<Schema>,
    pub spelling: Arc<Spelling>,
    pub chunks: Receiver<Chunk>,
    pub epochs: Epochs,
    pub survey: Survey,
    pub outbox: Outbox,
}

/// The part of a file that has arrived and has not been passed on.
struct Pending<'a> {
    source: &'a Source,
    bytes: Vec<u8>,
    is_all: bool,
    scanner: Scanner,
    /// The header's text, until a row that repeats it has been warned of.
    header: Option<Vec<u8>>,
}

impl Pending<'_> {
    fn failure(&self, line: u64, message: impl Display) -> Failure {
        Failure::Run(format!("{}:{line}: {message}", self.source.name))
    }
}

impl Framer {
    pub fn run(mut self, sources: &[Source]) {
        let outcome = sources.iter().try_for_each(|source| self.read_file(source)).and_then(|()| {
            self.settle_columns(&[])?;
            self.survey.missing_column().map_or(Ok(()), |message| Err(Failure::Run(message)))?;
            self.outbox.end_time(self.epochs.end())
        });
        self.outbox.finish(outcome);
    }

    fn read_file(&mut self, source: &Source) -> Result<()> {
        let mut file = Pending { source, bytes: Vec::new(), is_all: false, scanner: Scanner::lines(), header: None };
        let Some(syntax) = self.syntax(&mut file)? else { return Ok(()) };
        let (columns, spelling) = (Arc::clone(&self.columns), Arc::clone(&self.spelling));
        let layout = Arc::new(Layout { file: source.name.clone(), syntax, columns, spelling });
        self.survey.start_file(&layout);
        self.send_notes()?;
        loop {
            let outcome = self.frame(&mut file, &layout);
            self.outbox.flush(&file.bytes, &layout)?;
            if outcome.is_err() || file.is_all {
                return outcome;
            }
            file.scanner.discard_scanned(&mut file.bytes);
            if file.bytes.len() > MOST_RECORD_BYTES {
                return Err(file.failure(file.scanner.start_line(), TOO_LONG));
            }
            self.receive(&mut file, None)?;
        }
    }

    /// Reads as far as the first row. A blank file has no syntax.
    fn syntax(&mut self, file: &mut Pending) -> Result<Option<Syntax>> {
        while !file.is_all && file.bytes.len() <= MOST_RECORD_BYTES && file.bytes.trim_ascii_start().len() < 2 {
            self.receive(file, None)?;
        }
        match (file.source.format, file.bytes.trim_ascii_start()) {
            (Format::Jsonl, [b'[', ..]) if !self.columns.has_document => {
                Err(file.failure(1, "this is a JSON array; put one object on each line, as `jq -c '.[]'` does"))
            }
            (Format::Jsonl, []) if file.is_all => Ok(None),
            (Format::Jsonl, _) => {
                if self.unsettled.is_some() {
                    let names = self.json_columns(file)?;
                    self.settle_columns(&names)?;
                }
                let paths = json::Paths::new(&self.columns.names, self.columns.is_complete).map_err(Failure::Usage)?;
                Ok(Some(Syntax::Json(paths)))
            }
            (Format::Csv, [b'{', b'"' | b' ', ..] | [b'[', b'{', ..]) if self.args.input.is_none() => {
                Err(file.failure(1, "this looks like JSON; pass --input jsonl, or --input csv if it is not"))
            }
            (Format::Csv, [0x1f, 0x8b, ..]) => Err(file.failure(1, "this is gzip data; unpack it, or name it *.gz")),
            (Format::Csv, _) => {
                let Some(Header { mut table, text, scanner, line, titles }) = self.header(file)? else {
                    return Ok(None);
                };
                if let Some(schema) = &self.unsettled {
                    let names = Columns::new(schema, &self.args, &table.names).0.names;
                    table.positions = positions(&names, &table.names).map_err(|why| file.failure(line, why))?;
                    self.settle_columns(&table.names)?;
                }
                if titles > 0 {
                    let plural = if titles == 1 { "" } else { "s" };
                    self.outbox
                        .note(format!("{}: skipped {titles} line{plural} above the header", file.source.name))?;
                }
                (file.scanner, file.header) = (scanner, (table.names.len() > 1).then_some(text));
                Ok(Some(Syntax::Csv(table)))
            }
        }
    }

    /// Completes an unsettled schema from the columns that the input has.
    fn settle_columns(&mut self, found: &[String]) -> Result<()> {
        let Some(schema) = self.unsettled.take() else { return Ok(()) };
        let (columns, outline) = Columns::new(&schema, &self.args, found);
        self.survey = Survey::new(&self.args, &columns);
        self.columns = Arc::new(columns);
        self.outbox.outline(outline)
    }

    /// The keys of the documents at the start of the file. A live run cannot wait for more than the first.
    fn json_columns(&mut self, file: &mut Pending) -> Result<Vec<String>> {
        let is_live = self.epochs.linger().is_some();
        let has_line = |bytes: &[u8]| bytes.trim_ascii_start().contains(&b'\n');
        while !file.is_all && file.bytes.len() < JSON_SAMPLE_BYTES && !(is_live && has_line(&file.bytes)) {
            self.receive(file, None)?;
        }
        Ok(json::top_level_columns(&file.bytes[..file.bytes.len().min(JSON_SAMPLE_BYTES)]))
    }

    fn header(&mut self, file: &mut Pending) -> Result<Option<Header>> {
        let delimiters = match self.args.delimiter {
            Some(delimiter) => vec![delimiter],
            None if file.source.is_tsv => b"\t,;|".to_vec(),
            None if self.args.decimal_comma => b";\t|,".to_vec(),
            None => b",;\t|".to_vec(),
        };
        loop {
            let rule = Rule { columns: &self.columns.names, delimiters: &delimiters };
            let likely = match rule.search(&file.bytes, file.is_all) {
                Search::Settled(header) => return header.map(Some).map_err(|(line, why)| file.failure(line, why)),
                Search::Empty => return Ok(None),
                Search::Unsettled(likely) => likely,
            };
            let searched = file.bytes.len();
            if searched > MOST_RECORD_BYTES {
                return likely.map(Some).ok_or_else(|| file.failure(1, TOO_LONG));
            }
            // A live run cannot hold its rows for 20 lines on the chance of a better header.
            let has_rows = |header: &Header| header.is_followed_by_row(&file.bytes);
            let patience = self.epochs.linger().filter(|_| likely.as_ref().is_some_and(has_rows));
            if !self.receive(file, patience)? {
                return Ok(likely);
            }
            // Each search starts afresh, so the bytes must double between them for the total to stay linear.
            let enough = (2 * searched).min(MOST_RECORD_BYTES + 1);
            while !file.is_all && file.bytes.len() < enough && self.receive(file, Some(LULL))? {}
        }
    }

    /// Gathers all the whole records that have arrived.
    fn frame(&mut self, file: &mut Pending, layout: &Arc<Layout>) -> Result<()> {
        let is_json = matches!(layout.syntax, Syntax::Json(_));
        loop {
            let (range, line) = match file.scanner.next(&file.bytes, file.is_all) {
                Scan::Record { range, line } => (range, line),
                Scan::Exhausted => return Ok(()),
                Scan::UnclosedQuote { line } => return Err(file.failure(line, UNCLOSED_QUOTE)),
            };
            let record = &file.bytes[range.clone()];
            if record.len() > MOST_RECORD_BYTES {
                return Err(file.failure(line, TOO_LONG));
            }
            if layout.is_blank(record) {
                continue;
            }
            if is_json && json::is_too_deep(record) {
                let message = format!("the document has more than {} levels of nesting; flatten it", json::MOST_LEVELS);
                return Err(file.failure(line, message));
            }
            if file.header.take_if(|header| header == record).is_some() {
                let mend = "name files one by one instead of joining them";
                self.outbox
                    .note(format!("{}:{line}: this repeats the header but is read as a row; {mend}", layout.file))?;
            }
            if !self.survey.is_settled() {
                self.survey.inspect(record, line, layout).map_err(|why| file.failure(line, why))?;
                self.send_notes()?;
            }
            let ended = self.epochs.before(record, layout).map_err(|why| file.failure(line, why))?;
            self.cut(ended, &file.bytes, layout)?;
            self.outbox.gather(&file.bytes, range, line, layout)?;
            let ended = self.epochs.after_row();
            self.cut(ended, &file.bytes, layout)?;
        }
    }

    #[inline]
    fn cut(&mut self, ended: Option<i64>, bytes: &[u8], layout: &Arc<Layout>) -> Result<()> {
        if ended.is_some() && self.outbox.cuts {
            self.outbox.flush(bytes, layout)?;
            self.outbox.end_time(ended)?;
        }
        Ok(())
    }

    /// Waits for a chunk, and meanwhile ends a logical time that has lingered. Returns false if `patience` ran out.
    fn receive(&mut self, file: &mut Pending, patience: Option<Duration>) -> Result<bool> {
        let give_up = patience.and_then(|patience| Instant::now().checked_add(patience));
        loop {
            let now = Instant::now();
            if self.epochs.deadline().is_some_and(|deadline| deadline <= now) {
                self.survey.warn_of_missing_column();
                self.send_notes()?;
                self.outbox.end_time(self.epochs.end())?;
            }
            let wake = self.epochs.deadline().into_iter().chain(give_up).min();
            match self.chunks.recv_timeout(wake.map_or(Duration::MAX, |wake| wake.saturating_duration_since(now))) {
                Ok(chunk) => {
                    let chunk = chunk.map_err(|error| Failure::Run(format!("{}: {error}", file.source.name)))?;
                    file.is_all = chunk.is_empty();
                    file.bytes.extend_from_slice(&chunk);
                    return Ok(true);
                }
                Err(RecvTimeoutError::Timeout) if wake == give_up => return Ok(false),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(file.failure(file.scanner.start_line(), "reading stopped"));
                }
            }
        }
    }

    fn send_notes(&mut self) -> Result<()> {
        self.survey.notes.drain(..).try_for_each(|note| self.outbox.note(note))
    }
}
