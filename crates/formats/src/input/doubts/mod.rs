//! Rows that could be read in two ways, and so stop the run for the flag that says which.
//!
//! The checks run where records are framed, in order, so they do not depend on the workers, and `--on-error skip`
//! cannot pass over them. A file gets only those that it could fail, and each first looks at a record's bytes, so
//! that few records are split twice.

mod changes;
mod currencies;
mod marks;

use memchr::memchr2;

use super::columns::Columns;
use super::csv::Table;
use super::debezium::{self, Envelope, TableName, Tables};
use super::layout::{Layout, Syntax};
use super::sample::SAMPLE_ROWS;
use super::value::quoted;
use super::{ReadOptions, dates};
use currencies::Currencies;
pub use marks::could_have_comma;

/// An error is the message that stops the run.
type Check = Box<dyn FnMut(&[u8], &Layout) -> Result<Verdict, String> + Send>;

#[derive(PartialEq)]
enum Verdict {
    SoFarSound,
    /// The rest of the file needs no such check.
    Settled,
}

pub struct Doubts {
    /// Those of the current file.
    checks: Vec<Check>,
    /// These hold from one file to the next.
    currencies: Option<Currencies>,
    pub tables: Tables,
}

impl Doubts {
    /// `tables` are those whose events the input has had before.
    pub fn new(tables: Vec<TableName>) -> Self {
        Self { checks: Vec::new(), currencies: None, tables: Tables::new(tables) }
    }

    pub fn start_file(&mut self, options: &ReadOptions, layout: &Layout) {
        let checks = [
            changes::unread_diff(layout),
            changes::unread_events(layout),
            changes::unread_deletes(layout),
            marks::points(layout),
            marks::commas(layout),
            quotes(options, layout),
            day_orders(layout),
        ];
        self.checks = checks.into_iter().flatten().collect();
        if layout.spelling.is_mark_named {
            self.currencies.get_or_insert_default();
        }
    }

    /// Whether [`Self::check`] has nothing to look for, in a file that has no change events.
    pub fn are_settled(&self) -> bool {
        self.checks.is_empty() && self.currencies.is_none()
    }

    #[inline]
    pub fn check(&mut self, record: &[u8], layout: &Layout) -> Result<(), String> {
        for index in (0..self.checks.len()).rev() {
            if self.checks[index](record, layout)? == Verdict::Settled {
                drop(self.checks.remove(index));
            }
        }
        if let Syntax::Debezium(paths) = &layout.syntax {
            self.check_table(record, paths, &layout.columns)?;
        }
        self.currencies.as_mut().map_or(Ok(()), |currencies| currencies.check(record, layout))
    }

    fn check_table(&mut self, record: &[u8], paths: &debezium::Paths, columns: &Columns) -> Result<(), String> {
        let Some(envelope) = str::from_utf8(record).ok().and_then(|record| Envelope::open(record).ok()?) else {
            return Ok(());
        };
        if !paths.wants(&envelope.table) {
            self.tables.pass_over(&envelope.table);
            return Ok(());
        }
        self.tables
            .admit(&envelope.table, &columns.identity.iter().map(|&column| &columns.names[column]).collect::<Vec<_>>())
    }
}

/// Files with commas or semicolons are written with quoting. Those with other delimiters often are not, and then a
/// cell that starts with a quote would swallow the rows up to the next one.
fn quotes(options: &ReadOptions, layout: &Layout) -> Option<Check> {
    const SWALLOWS: &str = "a quote here joins several lines, each of which could be a row; pass --quote none if \
                            quotes are plain characters, or --quote double if this is one row";
    let &Table { delimiter, ref names, .. } = layout.table()?;
    let width = names.len();
    if options.quote.is_some() || b",;".contains(&delimiter) || width == 1 {
        return None;
    }
    Some(Box::new(move |record, _| {
        let mut lines = record.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        let is_row = |line: &[u8]| line.split(|&byte| byte == delimiter).count() >= width;
        if memchr2(b'\n', b'\r', record).is_some() && lines.all(is_row) {
            Err(SWALLOWS.into())
        } else {
            Ok(Verdict::SoFarSound)
        }
    }))
}

/// `13/01/2024` and `01/13/2024` each have one meaning, but a file with both has had days and months swapped, and so
/// none of its dates can be trusted. A file whose first rows have no such date is spared the check.
fn day_orders(layout: &Layout) -> Option<Check> {
    let column = layout.columns.time.or(layout.columns.order).filter(|_| layout.columns.rules.time_format.is_none())?;
    if matches!(&layout.syntax, Syntax::Arrow(projection) if projection.places[column].is_number_or_time) {
        return None;
    }
    let (mut rows, mut first) = (0, None::<(bool, String)>);
    Some(Box::new(move |record, layout| {
        rows += 1;
        let checked = layout.with_fields(record, |_, fields| {
            layout.read(fields, column, |value| {
                let text = layout.spelling.written(value).unwrap_or_default().trim();
                let Some(order) = dates::has_day_first(text) else { return Ok(None) };
                let (first_order, first_text) = first.get_or_insert_with(|| (order, quoted(text)));
                Ok((*first_order != order).then(|| {
                    format!(
                        "column {}: {} and the earlier {first_text} have the day and the month in different orders; \
                         write them alike, or say which is right with --time-format",
                        quoted(&layout.columns.names[column]),
                        value.shown()
                    )
                }))
            })
        });
        match checked {
            Some(Ok(Some(message))) => Err(message),
            _ if first.is_none() && rows >= SAMPLE_ROWS => Ok(Verdict::Settled),
            _ => Ok(Verdict::SoFarSound),
        }
    }))
}
