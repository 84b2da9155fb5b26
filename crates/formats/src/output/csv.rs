//! Rows as CSV. Null is an empty cell and empty text is `""`, a difference that CSV libraries do not write.

use std::io::{self, Write};

use super::{Column, Role};
use crate::row::Cell;

pub struct Csv {
    roles: Vec<Role>,
    guard_formulas: bool,
    guarded: u64,
}

impl Csv {
    pub fn new(columns: &[Column], guard_formulas: bool) -> Self {
        Self { roles: columns.iter().map(|column| column.role).collect(), guard_formulas, guarded: 0 }
    }

    pub fn row(&mut self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        // Readers skip a blank line, and the row would be lost.
        if let [Cell::Null] = cells {
            return out.write_all(b"\"\"\n");
        }
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                out.write_all(b",")?;
            }
            match cell {
                Cell::Null => {}
                Cell::Number(number) => write!(out, "{}", self.roles[index].show(*number))?,
                Cell::Text(text) => self.text(text, out)?,
                Cell::Json(json) => self.text(json, out)?,
                Cell::Document(document) => self.text(&document.to_string(), out)?,
            }
        }
        out.write_all(b"\n")
    }

    /// What the user should know about text that was changed.
    pub fn note(&self) -> Option<String> {
        let cells = match self.guarded {
            0 => return None,
            1 => "1 cell".to_owned(),
            count => format!("{count} cells"),
        };
        Some(format!("put a ' before {cells} that a spreadsheet would run as a formula; --verbatim leaves it out"))
    }

    fn text(&mut self, text: &str, out: &mut impl Write) -> io::Result<()> {
        let quote: &[u8] = if needs_quotes(text) { b"\"" } else { b"" };
        out.write_all(quote)?;
        if self.guard_formulas && is_formula(text) {
            self.guarded += 1;
            out.write_all(b"'")?;
        }
        for (index, piece) in text.as_bytes().split(|&byte| byte == b'"').enumerate() {
            if index > 0 {
                out.write_all(b"\"\"")?;
            }
            out.write_all(piece)?;
        }
        out.write_all(quote)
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
