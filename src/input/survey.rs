//! Checks of the input as a whole, which look at records only until they are settled.

use std::ops::Range;

use jiff::civil::{Date, DateTime};
use recant::Number;

use super::layout::{Layout, Syntax};
use super::lookalikes::Lookalikes;
use super::schema::{Columns, same_name};
use super::value::{Complaint, Spelling, listed, quoted};
use super::{InputArgs, TimeStyle, csv, document, json};

const LEVELS_LISTED: usize = 4;
const ROWS_SEARCHED_FOR_NUMBERS: usize = 1000;

pub struct Survey {
    awaits_time: bool,
    checks_unit: bool,
    warns_of_diff: bool,
    has_warned_of_missing: bool,
    /// The columns that no header or document has had so far, and their names.
    unseen: Vec<(usize, String)>,
    /// The place and the columns of the first JSON document.
    first_document: Option<(String, Vec<String>)>,
    awaits_document: bool,
    lookalikes: Option<Lookalikes>,
    /// How many more of this file's rows to search for a number that a document would take as a string.
    rows_to_search: usize,
    /// Warnings that have yet to be passed on.
    pub notes: Vec<String>,
}

impl Survey {
    pub fn new(args: &InputArgs, columns: &Columns, spelling: &Spelling) -> Self {
        Self {
            awaits_time: columns.time.or(columns.order).is_some() && spelling.time_style.get().is_none(),
            checks_unit: args.time_unit.is_none(),
            warns_of_diff: args.diff.is_none(),
            unseen: columns.names.iter().cloned().enumerate().collect(),
            has_warned_of_missing: false,
            first_document: None,
            awaits_document: false,
            lookalikes: (!columns.keys.is_empty()).then(Lookalikes::default),
            rows_to_search: 0,
            notes: Vec::new(),
        }
    }

    pub fn start_file(&mut self, layout: &Layout) {
        self.awaits_document = !matches!(layout.syntax, Syntax::Csv(_));
        let makes_documents = layout.columns.has_document && !self.awaits_document;
        self.rows_to_search = if makes_documents { ROWS_SEARCHED_FOR_NUMBERS } else { 0 };
        if let Syntax::Csv(table) = &layout.syntax {
            self.unseen.clear();
            self.look_for_diff(&layout.file, &table.names);
        }
    }

    #[inline]
    pub fn is_settled(&self) -> bool {
        let is_sampling = self.lookalikes.is_some() || self.rows_to_search > 0;
        !self.awaits_time && !self.awaits_document && self.unseen.is_empty() && !is_sampling
    }

    pub fn inspect(&mut self, record: &[u8], line: u64, layout: &Layout) -> Result<(), String> {
        layout.with_fields(record, |row, fields| self.inspect_row(row, fields, line, layout)).unwrap_or(Ok(()))
    }

    fn inspect_row(&mut self, row: &str, fields: &[&str], line: u64, layout: &Layout) -> Result<(), String> {
        if std::mem::take(&mut self.awaits_document) {
            let names = json::column_names("", row, LEVELS_LISTED);
            self.look_for_diff(&layout.file, &names);
            self.first_document.get_or_insert((format!("{}:{line}", layout.file), names));
        }
        self.unseen.retain(|&(column, _)| fields[column].is_empty());
        let warning = self.lookalikes.as_mut().and_then(|lookalikes| lookalikes.inspect(fields, layout));
        self.lookalikes.take_if(|lookalikes| warning.is_some() || lookalikes.has_seen_enough());
        let warnings = [warning, self.search_for_number(fields, layout)].into_iter().flatten();
        self.notes.extend(warnings.map(|warning| format!("{}:{line}: {warning}", layout.file)));

        if let Some(column) = layout.columns.order
            && let Ok((_, style)) = layout.read(fields, column, |value| layout.spelling.position(value))
        {
            self.awaits_time = false;
            layout.spelling.time_style.get_or_init(|| style);
        }
        let Some(column) = layout.columns.time.filter(|_| self.awaits_time) else { return Ok(()) };
        let Ok((time, style)) = layout.read(fields, column, |value| layout.spelling.time(value)) else {
            return Ok(());
        };
        self.awaits_time = false;
        layout.spelling.time_style.get_or_init(|| style);
        if self.checks_unit && style == TimeStyle::Number {
            layout.read(fields, column, |_| check_is_milliseconds(time))?;
            let number = layout.read(fields, column, |value| layout.spelling.number(value))?;
            if let Some(advice) = number.and_then(|time| advice_if_date(time, &layout.columns.names[column])) {
                self.notes.push(format!("{}:{line}: the time {time} is read as milliseconds; {advice}", layout.file));
            }
        }
        Ok(())
    }

    fn search_for_number(&mut self, fields: &[&str], layout: &Layout) -> Option<String> {
        let Syntax::Csv(table) = &layout.syntax else { return None };
        self.rows_to_search = self.rows_to_search.checked_sub(1)?;
        document::doubtful_number(table, fields, &layout.spelling).inspect(|_| self.rows_to_search = 0)
    }

    /// A message, if there have been JSON documents and all of them lack one of the columns.
    pub fn missing_column(&self) -> Option<String> {
        let ((place, names), (_, column)) = (self.first_document.as_ref()?, self.unseen.first()?);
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
            && let Some(message) = self.missing_column()
        {
            self.has_warned_of_missing = true;
            self.notes.push(message);
        }
    }

    fn look_for_diff(&mut self, file: &str, names: &[String]) {
        if self.warns_of_diff && names.iter().any(|name| same_name(name, "diff")) {
            self.warns_of_diff = false;
            self.notes.push(format!(
                "{file}: there is a column named diff, but every row counts as +1; pass --diff diff if it holds changes"
            ));
        }
    }
}

/// Whether a record starts as the sum at the foot of a spreadsheet does.
pub fn is_total(record: &[u8], layout: &Layout) -> bool {
    const LABELS: [&str; 4] = ["total", "totals", "grand total", "sum"];
    let is_labelled = |_: &str, fields: &[&str]| {
        let label = fields.iter().map(|field| csv::unquote(field)).find(|cell| !cell.is_empty()).unwrap_or_default();
        LABELS.iter().any(|known| same_name(known, label.trim_end_matches(':')))
    };
    matches!(layout.syntax, Syntax::Csv(_)) && layout.with_fields(record, is_labelled) == Some(true)
}

fn check_is_milliseconds(time: i64) -> Result<(), Complaint> {
    let (name, unit) = match time {
        1_000_000_000..=10_000_000_000 => ("seconds", "s"),
        100_000_000_000_001..=100_000_000_000_000_000 => ("microseconds", "us"),
        100_000_000_000_000_001.. => ("nanoseconds", "ns"),
        _ => return Ok(()),
    };
    Err(format!("looks like {name}; pass --time-unit {unit}, or --time-unit ms if it is milliseconds").into())
}

/// What to do about a number that could be a recent date, as 20240331 or a spreadsheet's 45382.6 could.
fn advice_if_date(time: Number, column: &str) -> Option<&'static str> {
    const SPREADSHEET_DAYS: Range<f64> = 30_000.0..60_000.0;
    let is_named_as_date = ["date", "day"].iter().any(|word| column.to_lowercase().contains(word));
    if (time.to_i64().is_none() || is_named_as_date) && SPREADSHEET_DAYS.contains(&time.to_f64()) {
        return Some("if it counts a spreadsheet's days, format the column as dates and export it again");
    }
    let digits = time.to_string();
    match digits.len() {
        _ if !digits.starts_with("19") && !digits.starts_with("20") => None,
        8 => Date::strptime("%Y%m%d", &digits).ok().map(|_| "if it is a date, pass --time-format %Y%m%d"),
        14 => {
            DateTime::strptime("%Y%m%d%H%M%S", &digits).ok().map(|_| "if it is a date, pass --time-format %Y%m%d%H%M%S")
        }
        _ => None,
    }
}
