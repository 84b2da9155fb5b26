//! The fields of one CSV record.
//!
//! A quote is special only at the start of a field, after any spaces. `csv-core` is not used because it reads `"a"b`
//! as `ab`, where a bad quote has to be reported.

use std::borrow::Cow;

use memchr::memchr;

use super::canonical::trimmed;
use super::sample::Sample;
use super::search::matches;
use super::value::{Fields, Spelling, Value, quoted};

/// The header of one file, and where it puts the job's columns.
pub struct Table {
    pub delimiter: u8,
    /// Whether a quote can enclose a cell.
    pub has_quotes: bool,
    /// The cells of the header, and the names that they give the columns, no two of which are the same.
    pub headings: Vec<String>,
    pub names: Vec<String>,
    /// The names as the keys of a document.
    pub keys: Vec<String>,
    /// The position of each of the job's columns among `names`.
    pub positions: Vec<usize>,
    /// The header has a space after each delimiter, so in this file that space is no part of a cell.
    pub is_spaced: bool,
    /// One for each name, or none if the job has no use for them.
    pub samples: Vec<Sample>,
    /// Whether the file has no rows but those that were sampled.
    pub is_sampled_whole: bool,
}

impl Table {
    /// Fills `fields` with one field for each name in the header.
    #[inline(always)]
    pub fn split<'a>(&self, record: &'a str, fields: &mut Fields<'a>) -> Result<(), String> {
        split(record, self.delimiter, self.has_quotes, fields)?;
        if fields.len() == self.names.len() { Ok(()) } else { self.even_out(record, fields) }
    }

    /// Delimiters at the end of a row, or of the header, stand for no column.
    fn even_out(&self, record: &str, fields: &mut Fields) -> Result<(), String> {
        let has_more_cells = fields.iter().skip(self.names.len()).any(|field| !matches!(self.cell(field), Value::Null));
        if has_more_cells || self.headings.iter().skip(fields.len()).any(|heading| !heading.is_empty()) {
            return Err(self.ragged(record, fields.len()));
        }
        fields.resize(self.names.len(), "");
        Ok(())
    }

    #[cold]
    fn ragged(&self, record: &str, count: usize) -> String {
        let (width, delimiter) = (self.names.len(), char::from(self.delimiter));
        let mend = match (count < width, width) {
            (true, _) => "add the missing fields, even if empty".to_owned(),
            (false, 1) => format!("quote a cell that holds {delimiter:?}, or pass --delimiter or --decimal-comma"),
            (false, _) => format!("quote a cell that holds {delimiter:?}"),
        };
        let plural = if count == 1 { "" } else { "s" };
        format!("the row {} has {count} field{plural} but the header has {width}; {mend}", quoted(record))
    }

    /// Only quotes keep a cell's outer spaces.
    #[inline(always)]
    pub fn cell<'a>(&self, field: &'a str) -> Value<'a> {
        match trimmed(field) {
            "" => Value::Null,
            "\"\"" if self.has_quotes => Value::Null,
            _ if field.starts_with('"') && self.has_quotes => Value::Text(unquote(field)),
            text => Value::Text(text.into()),
        }
    }

    /// A cell with its outer spaces, to be passed on.
    #[inline(always)]
    pub fn verbatim<'a>(&self, field: &'a str) -> Value<'a> {
        match if self.is_spaced { field.trim_start_matches(' ') } else { field } {
            "" => Value::Null,
            "\"\"" if self.has_quotes => Value::Null,
            field => Value::Text(self.unquote(field)),
        }
    }

    #[inline(always)]
    pub fn unquote<'a>(&self, field: &'a str) -> Cow<'a, str> {
        if self.has_quotes { unquote(field) } else { field.into() }
    }

    /// What these `records` show of each column.
    pub fn sample<'a>(&self, records: impl Iterator<Item = &'a [u8]>, spelling: &Spelling) -> Vec<Sample> {
        let (mut samples, mut fields) = (vec![Sample::default(); self.names.len()], Fields::new());
        for record in records.filter_map(|record| str::from_utf8(record).ok()) {
            if self.split(record, &mut fields).is_err() {
                continue;
            }
            for (sample, field) in samples.iter_mut().zip(&fields) {
                let value = self.cell(field);
                if let Some(text) = spelling.written(&value).filter(|_| !spelling.is_missing(&value)) {
                    sample.add(text.trim());
                }
            }
        }
        samples
    }

    /// The cell under one of the names, for less than it costs to split the record.
    pub fn cell_at<'a>(&self, record: &'a [u8], position: usize) -> Option<Value<'a>> {
        if let Some(field) = self.bare_field(record, position) {
            return Some(self.cell(str::from_utf8(field).ok()?));
        }
        let mut fields = Fields::new();
        self.split(str::from_utf8(record).ok()?, &mut fields).ok()?;
        Some(self.cell(fields[position]))
    }

    /// The bytes of one column, if they can be found without minding quotes.
    #[inline]
    pub fn glance<'a>(&self, record: &'a [u8], column: usize) -> Option<&'a [u8]> {
        self.bare_field(record, self.positions[column])
    }

    #[inline]
    fn bare_field<'a>(&self, record: &'a [u8], position: usize) -> Option<&'a [u8]> {
        record.split(|&byte| byte == self.delimiter).take_while(|field| !field.contains(&b'"')).nth(position)
    }
}

/// Splits a record. A quoted field keeps its quotes and loses the spaces around them.
#[inline(always)]
pub fn split<'a>(record: &'a str, delimiter: u8, has_quotes: bool, fields: &mut Fields<'a>) -> Result<(), String> {
    fields.clear();
    if split_unquoted(record, delimiter, fields) {
        return Ok(());
    }
    fields.clear();
    if has_quotes {
        return split_any(record, delimiter, fields);
    }
    fields.extend(record.split(char::from(delimiter)));
    Ok(())
}

/// Looks at eight bytes at a time, since most fields end too soon to repay a call of `memchr`. Gives up on a record
/// that holds a quote, or is shorter than that.
#[inline(always)]
fn split_unquoted<'a>(record: &'a str, delimiter: u8, fields: &mut Fields<'a>) -> bool {
    let (words, tail) = record.as_bytes().as_chunks();
    let Some(&last) = record.as_bytes().last_chunk() else { return false };
    let (mut start, mut quotes) = (0, 0);
    for (index, &word) in words.iter().enumerate() {
        quotes |= matches(word, b'"');
        start = cut(record, start, 8 * index, matches(word, delimiter), fields);
    }
    // The last eight bytes overlap those already seen by all but the tail.
    let in_tail = matches(last, delimiter).unbounded_shr(64 - 8 * tail.len() as u32);
    start = cut(record, start, 8 * words.len(), in_tail, fields);
    fields.push(&record[start..]);
    quotes | matches(last, b'"') == 0
}

/// Ends a field at each of the `delimiters` in the word at `offset`, and returns where the next field starts.
#[inline(always)]
fn cut<'a>(record: &'a str, mut start: usize, offset: usize, mut delimiters: u64, fields: &mut Fields<'a>) -> usize {
    while delimiters != 0 {
        let end = offset + delimiters.trailing_zeros() as usize / 8;
        fields.push(&record[start..end]);
        (start, delimiters) = (end + 1, delimiters & (delimiters - 1));
    }
    start
}

fn split_any<'a>(record: &'a str, delimiter: u8, fields: &mut Fields<'a>) -> Result<(), String> {
    let mut rest = record;
    loop {
        let (field, length) = match rest.as_bytes().first() {
            Some(b'"' | b' ') => maybe_quoted_field(rest, delimiter)?,
            _ => bare_field(rest, delimiter),
        };
        fields.push(field);
        match rest.get(length + 1..) {
            Some(after_delimiter) => rest = after_delimiter,
            None => return Ok(()),
        }
    }
}

/// The first field, and the distance to the delimiter after it.
#[inline]
fn bare_field(text: &str, delimiter: u8) -> (&str, usize) {
    let length = text.bytes().position(|byte| byte == delimiter).unwrap_or(text.len());
    (&text[..length], length)
}

fn maybe_quoted_field(text: &str, delimiter: u8) -> Result<(&str, usize), String> {
    let bytes = text.as_bytes();
    let skip_spaces = |from: usize| from + bytes[from..].iter().take_while(|&&b| b == b' ' && b != delimiter).count();
    let start = skip_spaces(0);
    if bytes.get(start) != Some(&b'"') {
        return Ok(bare_field(text, delimiter));
    }
    let bad_quote = || {
        format!(
            "bad quoting in {}; quote the whole cell and double each quote in it, or pass --quote none",
            quoted(text)
        )
    };
    let mut end = start;
    // A doubled quote is the same as a closing quote followed at once by an opening one.
    while bytes.get(end) == Some(&b'"') {
        end += memchr(b'"', &bytes[end + 1..]).ok_or_else(bad_quote)? + 2;
    }
    let length = skip_spaces(end);
    if bytes.get(length).is_some_and(|&byte| byte != delimiter) {
        return Err(bad_quote());
    }
    Ok((&text[start..end], length))
}

/// The text of a field from [`split`].
#[inline(always)]
pub fn unquote(field: &str) -> Cow<'_, str> {
    match field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains('"') => undouble_quotes(inner).into(),
        Some(inner) => inner.into(),
        None => field.into(),
    }
}

#[cold]
fn undouble_quotes(text: &str) -> String {
    text.replace("\"\"", "\"")
}

/// Whether a record has only spaces and empty fields. A lone `""` is not blank: it is how one column writes a null.
#[inline]
pub fn is_blank(record: &[u8], delimiter: u8) -> bool {
    record.iter().all(|&byte| byte == delimiter || matches!(byte, b' ' | b'\t' | b'"'))
        && record != b"\"\""
        && record.split(|&byte| byte == delimiter).all(|field| matches!(field.trim_ascii(), b"" | b"\"\""))
}
