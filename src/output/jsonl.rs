//! Rows as JSON Lines.

use std::io::{self, Write};

use super::Column;
use crate::row::Cell;

pub struct Jsonl {
    fields: Vec<Field>,
}

struct Field {
    /// All that precedes the value, such as `,"count":`.
    prefix: String,
    holds_json: bool,
}

impl Jsonl {
    pub fn new(columns: &[Column]) -> Self {
        let field = |(index, column): (usize, &Column)| {
            let comma = if index > 0 { "," } else { "" };
            let name = serde_json::Value::from(column.name.as_str());
            Field { prefix: format!("{comma}{name}:"), holds_json: column.role == super::Role::Json }
        };
        Self { fields: columns.iter().enumerate().map(field).collect() }
    }

    pub fn row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{")?;
        for (field, cell) in self.fields.iter().zip(cells) {
            out.write_all(field.prefix.as_bytes())?;
            match cell {
                Cell::Null => out.write_all(b"null")?,
                Cell::Number(number) if number.is_finite() => write!(out, "{number}")?,
                Cell::Number(number) => write!(out, "\"{number}\"")?,
                Cell::Text(json) if field.holds_json => embed(json, out)?,
                Cell::Text(text) => serde_json::to_writer(&mut *out, text.as_str())?,
            }
        }
        out.write_all(b"}\n")
    }
}

/// In valid JSON a raw line break or tab is only layout, so dropping it keeps the meaning and the row on one line.
fn embed(json: &str, out: &mut impl Write) -> io::Result<()> {
    json.split(['\n', '\r', '\t']).try_for_each(|piece| out.write_all(piece.as_bytes()))
}
