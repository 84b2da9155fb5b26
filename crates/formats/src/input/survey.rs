//! Checks of the input as a whole, which look at records only until they are settled.

use super::columns::Columns;
use super::layout::{Layout, Syntax};
use super::value::{Spelling, listed, quoted};
use super::{json, json_text, units};
use recant_plan::TimeStyle;

const LEVELS_LISTED: usize = 4;

pub struct Survey {
    awaits_time: bool,
    checks_unit: bool,
    has_warned_of_missing: bool,
    /// The columns that no header or document has had so far, and their names.
    unseen: Vec<(usize, String)>,
    /// Whether the current file has one, so that its rows can show no more columns.
    has_header: bool,
    /// The place and the columns of the first JSON document, or of the first header that lacks a column.
    first_document: Option<(String, Vec<String>)>,
    awaits_document: bool,
    /// Warnings that have yet to be passed on.
    pub notes: Vec<String>,
}

impl Survey {
    pub fn new(columns: &Columns, spelling: &Spelling) -> Self {
        Self {
            awaits_time: columns.time.or(columns.order).is_some() && spelling.time_style.get().is_none(),
            checks_unit: columns.rules.time_unit.is_none(),
            unseen: columns.names.iter().cloned().enumerate().collect(),
            has_header: false,
            has_warned_of_missing: false,
            first_document: None,
            awaits_document: false,
            notes: Vec::new(),
        }
    }

    pub fn start_file(&mut self, layout: &Layout) {
        self.has_header = !matches!(layout.syntax, Syntax::Json(_) | Syntax::Debezium(_));
        self.unseen.retain(|&(column, _)| layout.constant(column).map_or(!self.has_header, str::is_empty));
        self.awaits_document = layout.table().is_none() && !(self.has_header && self.unseen.is_empty());
        if let Some(table) = layout.table().filter(|_| !self.unseen.is_empty()) {
            self.first_document.get_or_insert((format!("{}:1", layout.file), table.names.clone()));
        }
    }

    #[inline]
    pub fn is_settled(&self) -> bool {
        !self.awaits_time && !self.awaits_document && (self.has_header || self.unseen.is_empty())
    }

    pub fn inspect(&mut self, record: &[u8], line: u64, layout: &Layout) -> Result<(), String> {
        layout.with_fields(record, |row, fields| self.inspect_row(row, fields, line, layout)).unwrap_or(Ok(()))
    }

    fn inspect_row(&mut self, row: &str, fields: &[&str], line: u64, layout: &Layout) -> Result<(), String> {
        if std::mem::take(&mut self.awaits_document) {
            let names = json::column_names("", &json_text::quote_non_finite(row), LEVELS_LISTED);
            self.first_document.get_or_insert((format!("{}:{line}", layout.file), names));
        }
        self.unseen.retain(|&(column, _)| self.has_header || fields[column].is_empty());

        if let Some(column) = layout.columns.order
            && let Ok((_, style)) = layout.read(fields, column, |value| layout.spelling.position(value))
        {
            self.awaits_time = false;
            layout.spelling.time_style.get_or_init(|| style);
        }
        let Some(column) = layout.columns.time.filter(|_| self.awaits_time) else { return Ok(()) };
        let Columns { timing, names, .. } = &*layout.columns;
        let windows = timing.windows.as_ref().filter(|_| !timing.is_exact);
        let Ok((_, style)) = layout.read(fields, column, |value| layout.spelling.time(value, windows)) else {
            return Ok(());
        };
        self.awaits_time = false;
        layout.spelling.time_style.get_or_init(|| style);
        if self.checks_unit && style == TimeStyle::Number {
            layout.read(fields, column, |value| {
                let time = layout.spelling.number(value)?.unwrap_or_default();
                units::check_is_milliseconds(time, &names[column], timing.timed_length)
            })?;
        }
        Ok(())
    }

    pub fn unseen(&self) -> impl Iterator<Item = &String> {
        self.unseen.iter().map(|(_, name)| name)
    }

    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// A message about a `column` that is unseen, if there have been rows.
    pub fn missing(&self, column: &str) -> Option<String> {
        let (place, names) = self.first_document.as_ref()?;
        let mend = match column.contains('.') {
            _ if names.iter().any(|name| name == "op" || name == "payload.op") => {
                "; if these are change events, pass --input debezium"
            }
            true => "; write [\"a.b\"] for a key with a dot",
            false => "; check the name",
        };
        Some(format!("{place}: no row has the column {}; this one has {}{mend}", quoted(column), listed(names)))
    }

    /// A live input may never end, so it gets a warning long before the error.
    pub fn warn_of_missing_column(&mut self) {
        if !self.has_warned_of_missing
            && let Some(message) = self.unseen.first().and_then(|(_, column)| self.missing(column))
        {
            self.has_warned_of_missing = true;
            self.notes.push(message);
        }
    }
}
