//! The start of a file, which shows its syntax and its columns.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use super::{Framer, TOO_LONG};
use crate::input::columns::{Columns, is_in, needs_header};
use crate::input::csv::Table;
use crate::input::doubts::could_have_comma;
use crate::input::elements::Elements;
use crate::input::file::{InputFile, Shape};
use crate::input::header::{Header, Rule, Search, positions};
use crate::input::layout::DeleteMark;
use crate::input::layout::{Constants, Layout, Syntax};
use crate::input::options::Quote;
use crate::input::pending::{Boundaries, Pending};
use crate::input::repeats::Repeats;
use crate::input::sample::{SAMPLE_BYTES, SAMPLE_ROWS};
use crate::input::scanner::{MOST_RECORD_BYTES, Scan};
use crate::input::survey::Survey;
use crate::input::value::{counted, quoted};
use crate::input::{debezium, json};
use recant_plan::names::{Names, same_name};
use recant_plan::{Error, Outline, Result, Type};

/// Enough to know each format that is refused by its first bytes.
const SIGNATURE_BYTES: usize = 5;
const JSON_SAMPLE_BYTES: usize = 16 << 20;
/// A pipe that has been silent this long is not in the middle of a burst.
const LULL: Duration = Duration::from_millis(10);

impl Framer {
    /// Reads as far as the first row, and gets ready to check the rows. A blank file has no layout.
    pub(super) fn layout(&mut self, file: &mut Pending) -> Result<Option<Arc<Layout>>> {
        let syntax = if file.source.shape == Shape::Parquet { self.arrow_syntax(file) } else { self.syntax(file) };
        let Some((syntax, constants)) = syntax? else { return Ok(None) };
        let (columns, spelling) = (Arc::clone(&self.columns), Arc::clone(&self.spelling));
        let delete_mark = DeleteMark::new(&syntax, &columns);
        let layout = Layout { file: file.source.name.clone(), syntax, delete_mark, constants, columns, spelling };
        self.start_checks(&layout);
        Ok(Some(Arc::new(layout)))
    }

    pub(super) fn start_checks(&mut self, layout: &Layout) {
        self.survey.start_file(layout);
        self.doubts.start_file(&self.options, layout);
        self.repeats = layout.table().map(|table| Repeats::new(table, &layout.columns, self.options.footer));
    }

    /// For a file that was found in a folder, and has these `names` if it has a header. `field` writes a value.
    pub(super) fn constants(
        &self,
        file: &InputFile,
        names: Option<&[String]>,
        field: impl Fn(Option<&str>) -> String,
    ) -> Constants {
        let Some(partition) = &file.partition else { return Constants::new() };
        let constant = |(column, name): (usize, &String)| match partition.iter().rfind(|(key, _)| same_name(key, name))
        {
            _ if names.is_some_and(|names| names.iter().any(|own| is_in(name, own))) => None,
            Some((_, value)) => Some(field(value.as_deref())),
            None => (names.is_some() && self.columns.is_cell(column)).then(String::new),
        };
        self.columns.names.iter().enumerate().map(constant).collect()
    }

    fn syntax(&mut self, file: &mut Pending) -> Result<Option<(Syntax, Constants)>> {
        let mut blank = 0;
        let shows_format = |start: &[u8]| start.len() >= SIGNATURE_BYTES || start.contains(&b'\n');
        while !file.is_all && file.bytes.len() <= MOST_RECORD_BYTES && !shows_format(&file.bytes[blank..]) {
            self.receive(file, None)?;
            blank = file.bytes.len() - file.bytes[blank..].trim_ascii_start().len();
        }
        let refusal = match (file.source.shape, &file.bytes[blank..]) {
            (_, []) if file.is_all => return Ok(None),
            (_, [0x1f, 0x8b, ..]) => "this is gzip data; unpack it, or name it *.gz",
            (_, [0x28, 0xb5, 0x2f, 0xfd, ..]) => "this is zstd data; unpack it, or name it *.zst",
            (_, [b'P', b'A', b'R', b'1', 0x15, ..]) => "this is Parquet; pass --input parquet",
            (_, [b'P', b'K', 3, 4, ..]) => "this is a zip archive or a workbook; unpack it, or export it as CSV",
            (_, [1..=0x7f, 0, ..]) => "this looks like UTF-16 with no byte-order mark; pass --encoding utf-16le",
            (_, [0, 1..=0x7f, ..]) => "this looks like UTF-16 with no byte-order mark; pass --encoding utf-16be",
            (Shape::JsonLines, [b'[', ..]) if file.source.is_debezium => {
                "this is a JSON array; name it *.json, or give one event on each line"
            }
            // An array can be a document, if it ends on its line.
            (Shape::JsonLines, [b'[', next, ..]) if !self.columns.has_document || b"\r\n".contains(next) => {
                "this is a JSON array; pass --input json"
            }
            (Shape::Csv, [b'{', b'"' | b' ' | b'\r' | b'\n', ..]) if self.options.input.is_none() => {
                "this looks like JSON; pass --input jsonl or --input json, or --input csv if it is not"
            }
            (Shape::Csv, [b'[', b'{' | b'\r' | b'\n', ..]) if self.options.input.is_none() => {
                "this looks like a JSON array; pass --input json, or --input csv if it is not"
            }
            (Shape::Csv, _) => return self.csv_syntax(file),
            _ => return Ok(Some((self.json_syntax(file)?, self.constants(&file.source, None, json::string)))),
        };
        Err(file.failure(1, refusal))
    }

    fn csv_syntax(&mut self, file: &mut Pending) -> Result<Option<(Syntax, Constants)>> {
        let Some(Header { mut table, scanner, line, titles }) = self.header(file)? else { return Ok(None) };
        self.settle_columns(&file.source.with_partition(&table.names), Vec::new(), &file.source.name)?;
        let quoted = |value: Option<&str>| match table.has_quotes {
            true => format!("\"{}\"", value.unwrap_or_default().replace('"', "\"\"")),
            false => value.unwrap_or(" ").into(),
        };
        let constants = self.constants(&file.source, Some(&table.names), quoted);
        let is_constant = |column| matches!(constants.get(column), Some(Some(_)));
        table.positions =
            positions(&self.columns.names, &table.names, is_constant).map_err(|why| file.failure(line, why))?;
        if titles > 0 {
            let lines = counted(titles as u64, "line");
            self.outbox.note(format!("{}: skipped {lines} above the header", file.source.name))?;
        }
        file.boundaries = Boundaries::Lines(scanner);
        if self.columns.has_document || (!self.spelling.is_mark_named && self.columns.is_numeric.contains(&true)) {
            self.sample(file, &mut table)?;
        }
        Ok(Some((Syntax::Csv(table), constants)))
    }

    /// A pipe whose logical times can be seen must not hold its rows back, so its sample is what comes at once.
    fn sample(&mut self, file: &mut Pending, table: &mut Table) -> Result<()> {
        let patience = (file.source.size.is_none() && self.outbox.cuts).then_some(Duration::ZERO);
        let (mut boundaries, mut records) = (file.boundaries.clone(), Vec::new());
        table.is_sampled_whole = loop {
            match boundaries.next(&file.bytes, file.is_all) {
                Scan::Record { range, .. } if range.end <= SAMPLE_BYTES && records.len() < SAMPLE_ROWS => {
                    records.push(range)
                }
                Scan::Exhausted if file.is_all => break !file.is_cut_short && !self.options.follows,
                Scan::Exhausted if file.bytes.len() <= SAMPLE_BYTES && self.receive(file, patience)? => {}
                _ => break false,
            }
        };
        // Between commas, only a quoted cell can have a decimal comma, and the job looks for nothing else.
        let is_plain = table.delimiter == b',' && !self.columns.has_document;
        let records = records.into_iter().map(|range| &file.bytes[range]);
        let shows_nothing = is_plain && !records.clone().any(|record| could_have_comma(record, table));
        if !shows_nothing {
            table.samples = table.sample(records, &self.spelling);
        }
        Ok(())
    }

    fn json_syntax(&mut self, file: &mut Pending) -> Result<Syntax> {
        if file.source.shape == Shape::JsonArray {
            file.boundaries = Boundaries::Json(Elements::new());
        }
        if self.unsettled.is_some() {
            let names = self.json_columns(file)?;
            self.settle_columns(&file.source.with_partition(&names), Vec::new(), &file.source.name)?;
        }
        let paths = json::Paths::new(&self.columns.names, &[], self.columns.is_complete).map_err(Error::Usage)?;
        if !file.source.is_debezium {
            return Ok(Syntax::Json(paths));
        }
        if self.columns.identity.is_empty() {
            return Err(file.failure(1, "change events apply by key; name this table's key columns in --upsert"));
        }
        let in_envelope = json::Paths::new(&self.columns.names, &[], false).map_err(Error::Usage)?;
        Ok(Syntax::Debezium(debezium::Paths { in_row: paths, in_envelope, table: self.columns.rules.table.clone() }))
    }

    /// Completes an unsettled source from the columns that the file has. Those of a resumed input are as they were.
    pub(super) fn settle_columns(&mut self, found: &[String], types: Vec<(String, Type)>, file: &str) -> Result<()> {
        let Some(source) = self.unsettled.take() else { return Ok(()) };
        let found = if needs_header(&source) { found } else { &[] };
        if self.found.is_empty() {
            self.found = found.to_vec();
        }
        let is = |flag: &Option<String>, name: &str| flag.as_ref().is_some_and(|flag| same_name(flag, name));
        let known = Names::new(&self.found);
        for new in found.iter().filter(|name| !known.contains(name)) {
            if is(&source.rules.diff, new) {
                self.found.push(new.clone());
            } else if source.keeps_all || is(&source.rules.epoch, new) {
                return Err(Error::Run(format!(
                    "{file}: the rows in the state have no column {}; leave it out, or start a new state",
                    quoted(new)
                )));
            }
        }
        let (columns, outline) = Columns::new(&source, &self.found);
        self.survey = Survey::new(&columns, &self.spelling);
        self.columns = Arc::new(columns);
        self.outbox.outline(Outline { types, ..outline })
    }

    /// The keys of the rows at the start of the file, in the order in which they first appear. A live run cannot wait
    /// for more than the first row.
    fn json_columns(&mut self, file: &mut Pending) -> Result<Vec<String>> {
        let (mut boundaries, mut names) = (file.boundaries.clone(), IndexSet::new());
        loop {
            match boundaries.next(&file.bytes, file.is_all) {
                Scan::Record { range, .. } if range.start < JSON_SAMPLE_BYTES => {
                    let record = String::from_utf8_lossy(&file.bytes[range]);
                    names.extend(match file.source.is_debezium {
                        true => debezium::column_names(&record, self.columns.rules.table.clone()),
                        false => json::top_level_columns(&record),
                    });
                }
                Scan::Exhausted
                    if !file.is_all
                        && file.bytes.len() < JSON_SAMPLE_BYTES
                        && (self.epochs.linger().is_none() || names.is_empty()) =>
                {
                    self.receive(file, None)?;
                }
                _ => return Ok(names.into_iter().collect()),
            }
        }
    }

    fn header(&mut self, file: &mut Pending) -> Result<Option<Header>> {
        let delimiters = match self.options.delimiter {
            Some(delimiter) => vec![delimiter],
            None if file.source.is_tsv => b"\t,;|".to_vec(),
            None if self.columns.rules.decimal_comma => b";\t|,".to_vec(),
            None => b",;\t|".to_vec(),
        };
        let in_path = Names::new(file.source.with_partition(&[]));
        let columns = Vec::from_iter(self.columns.names.iter().filter(|name| !in_path.contains(name)).cloned());
        loop {
            let has_quotes = self.options.quote != Some(Quote::None);
            let rule = Rule {
                columns: &columns,
                delimiters: &delimiters,
                has_quotes,
                may_lack: file.source.partition.is_some(),
            };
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
}
