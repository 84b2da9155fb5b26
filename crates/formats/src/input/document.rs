//! A CSV record as a JSON object, for the commands that read whole documents.

use std::io::Write;

use super::csv::Table;
use super::numbers;
use super::sample::Sample;
use super::value::{Spelling, Value};

/// Each name as the start of a JSON member.
pub fn keys(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str()))).collect()
}

/// `record` is only a guide to the size.
pub fn object(table: &Table, record: &str, fields: &[&str], spelling: &Spelling) -> Box<str> {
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
    String::from_utf8(json).expect("all the parts are text").into()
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
