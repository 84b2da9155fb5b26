//! Whole records as documents. A CSV record becomes a JSON object first.

use std::io::Write;

use recant_operators::canon::Canon;
use recant_operators::document::{Document, Node};
use recant_plan::names::same_name;
use recant_plan::{Cell, DocumentPart, Kind, Rules};
use smallvec::SmallVec;

use super::csv::Table;
use super::sample::Sample;
use super::value::{Spelling, Value};
use super::{json_text, numbers, path};

/// Documents are parsed before retractions are checked, which therefore match however they are spelled.
pub struct DocumentReader<'a> {
    kind: &'a Kind,
    /// Among them are the diff and the epoch, in which a retraction differs from its row.
    left_out: Vec<ColumnName>,
    only: Option<ColumnName>,
}

impl<'a> DocumentReader<'a> {
    pub fn new(kind: &'a Kind, rules: &Rules) -> Self {
        let (without, only) = match kind {
            Kind::Document(DocumentPart::Without(column)) => (Some(column), None),
            Kind::Document(DocumentPart::Only(column)) => (None, Some(ColumnName::new(column))),
            _ => (None, None),
        };
        let left_out = rules.diff.iter().chain(&rules.epoch).chain(without).map(|name| ColumnName::new(name)).collect();
        Self { kind, left_out, only }
    }

    pub fn read(&self, text: &str) -> recant_operators::Result<Cell> {
        let mut document: Document = text.parse().or_else(|_| json_text::quote_non_finite(text).parse())?;
        for column in &self.left_out {
            let shorter = column.find(document.root()).map(|(keys, _)| document.without(&keys));
            document = shorter.unwrap_or(document);
        }
        if let Some(column) = &self.only {
            let part = column.find(document.root()).map_or_else(|| "null".parse(), |(_, node)| Ok(node.into()))?;
            document = part;
        }
        document.check_paths()?;
        let &Kind::Canonical { nfc, arrays, is_hashed } = self.kind else { return Ok(Cell::Document(document)) };
        let canon = Canon::default().nfc(nfc).arrays(arrays);
        Ok(match is_hashed {
            true => Cell::Text(canon.fingerprint(document.root())?.to_string().into()),
            false => Cell::Json(canon.text(document.root())?.into()),
        })
    }
}

/// A column as the user typed it, which is a path in JSON and a single key in CSV.
struct ColumnName([Option<Vec<String>>; 2]);

impl ColumnName {
    fn new(name: &str) -> Self {
        Self([path::parse(name), Some(vec![name.to_owned()])])
    }

    /// The column's keys as the document spells them, and its value.
    fn find<'a>(&self, root: Node<'a>) -> Option<(SmallVec<[&'a str; 2]>, Node<'a>)> {
        self.0.iter().flatten().find_map(|wanted| {
            wanted.iter().try_fold((SmallVec::new(), root), |(mut keys, node), wanted| {
                let alike = node.fields().filter(|(key, _)| same_name(key, wanted));
                let (key, value) = alike.min_by_key(|(key, _)| key != wanted)?;
                keys.push(key);
                Some((keys, value))
            })
        })
    }
}

/// Each name as the start of a JSON member.
pub fn keys(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str()))).collect()
}

/// `record` is only a guide to the size.
pub fn object(table: &Table, record: &str, fields: &[&str], spelling: &Spelling) -> String {
    let mut json = Vec::with_capacity(record.len() + table.keys.iter().map(|key| key.len() + 4).sum::<usize>() + 2);
    json.push(b'{');
    for (((key, heading), &sample), field) in table.keys.iter().zip(&table.headings).zip(&table.samples).zip(fields) {
        let value = table.cell(field);
        // Spreadsheets end rows with delimiters that stand for no column.
        if heading.is_empty() && matches!(value, Value::Null) {
            continue;
        }
        if json.len() > 1 {
            json.push(b',');
        }
        json.extend_from_slice(key.as_bytes());
        let written = match spelling.written(&value) {
            None => json.write_all(b"null"),
            Some(text) => {
                match Some(text.trim_ascii()).filter(|text| starts_as_number(text) || spelling.could_be_amount(text)) {
                    Some(digits) if spelling.has_decimal_point() && is_short_decimal(digits) => {
                        json.write_all(digits.as_bytes())
                    }
                    Some(digits)
                        if !is_code(digits, sample)
                            && let Ok(Some(number)) = spelling.number(&value) =>
                    {
                        write!(json, "{number}")
                    }
                    _ => serde_json::to_writer(&mut json, text).map_err(Into::into),
                }
            }
        };
        written.expect("a vector takes any bytes");
    }
    json.push(b'}');
    String::from_utf8(json).expect("all the parts are text")
}

/// `3E2` is 300 only among numbers, and no program writes 0 as `0e12345`.
fn is_code(text: &str, column: Sample) -> bool {
    numbers::could_be_code(text) && (text.starts_with('0') || !column.is_mostly_numbers())
}

/// Codes are left out: `007`, `+4930123`, and more digits than 64 bits hold.
fn starts_as_number(text: &str) -> bool {
    let unsigned = text.strip_prefix(['-', '\u{2212}']).unwrap_or(text);
    match unsigned.as_bytes() {
        [b'0', b'0'..=b'9', ..] => false,
        digits if digits.len() > 18 && digits.iter().all(u8::is_ascii_digit) => {
            text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok()
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => true,
        _ => false,
    }
}

/// Whether JSON spells the number in the same way.
fn is_short_decimal(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.len() <= 18 && text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(is_digits)
}
