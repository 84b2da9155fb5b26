//! Rows as CSV. Null is an empty cell and empty text is `""`, a difference that CSV libraries do not write.

use std::io::{self, Write};

use std::sync::atomic::{AtomicU64, Ordering};

use recant_plan::{Cell, Field, Type};

use super::shown;

pub struct Csv {
    kinds: Vec<Type>,
    guard_formulas: bool,
    guarded: AtomicU64,
}

impl Csv {
    pub fn new(columns: &[Field], guard_formulas: bool) -> Self {
        Self { kinds: columns.iter().map(|column| column.kind).collect(), guard_formulas, guarded: 0.into() }
    }

    /// Takes each cell, or its text.
    #[inline]
    pub fn row<'a>(&self, cells: impl Iterator<Item = Result<&'a str, Cell>>, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        for (index, (cell, &kind)) in cells.zip(&self.kinds).enumerate() {
            if index > 0 {
                out.push(b',');
            }
            match cell {
                Ok(text) => self.text(text, out),
                Err(Cell::Null) => {}
                Err(Cell::Number(number)) if let Some(integer) = number.to_i64().filter(|_| kind != Type::Float) => {
                    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
                }
                Err(Cell::Number(number)) => write!(out, "{}", shown::number(number, kind))?,
                Err(Cell::Text(text)) => self.text(&text, out),
                Err(Cell::Json(json)) => self.text(&json, out),
                Err(Cell::Document(document)) => self.text(&document.to_string(), out),
            }
        }
        // Readers skip a blank line, and a row of one null would be lost.
        out.write_all(if out.len() == start { b"\"\"\n" } else { b"\n" })
    }

    /// What the user should know about text that was changed.
    pub fn note(&self) -> Option<String> {
        let cells = match self.guarded.load(Ordering::Relaxed) {
            0 => return None,
            1 => "1 cell".to_owned(),
            count => format!("{count} cells"),
        };
        Some(format!("put a ' before {cells} that a spreadsheet would run as a formula; --verbatim leaves it out"))
    }

    #[inline]
    fn text(&self, text: &str, out: &mut Vec<u8>) {
        let is_quoted = needs_quotes(text);
        out.extend(is_quoted.then_some(b'"'));
        if self.guard_formulas && is_formula(text) {
            self.guarded.fetch_add(1, Ordering::Relaxed);
            out.push(b'\'');
        }
        match is_quoted {
            true => out.extend(text.replace('"', "\"\"").bytes().chain([b'"'])),
            false => out.extend_from_slice(text.as_bytes()),
        }
    }
}

fn needs_quotes(text: &str) -> bool {
    text.trim_ascii().is_empty() || text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r'))
}

/// A formula with no letter in it can name no function, cell or program.
fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.contains(char::is_alphabetic)
        && !text.parse().is_ok_and(f64::is_finite)
}
