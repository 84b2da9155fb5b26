//! Rows as CSV. Null is an empty cell and empty text is `""`, a difference that CSV libraries do not write.

use std::io::{self, Write};

use std::sync::atomic::{AtomicU64, Ordering};

use recant_plan::{Cell, Field, RowRef, Type};

use super::shown::{self, Times};

pub struct Csv {
    kinds: Vec<Type>,
    guard_formulas: bool,
    guarded: AtomicU64,
}

impl Csv {
    pub fn new(columns: &[Field], guard_formulas: bool) -> Self {
        Self { kinds: columns.iter().map(|column| column.kind).collect(), guard_formulas, guarded: 0.into() }
    }

    pub fn row(&self, cells: impl Iterator<Item = Cell>, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        for (cell, &kind) in cells.zip(&self.kinds) {
            self.cell(cell, kind, out)?;
            out.push(b',');
        }
        end_row(start, out);
        Ok(())
    }

    /// As [`Self::row`], without unpacking most cells.
    pub fn packed_row(&self, mut row: RowRef, times: &Times, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        for &kind in &self.kinds {
            if !matches!(kind, Type::Float | Type::Time | Type::Position | Type::Day | Type::Instant)
                && let Some(rest) = row.print_plain(out)
            {
                row = rest;
            } else if let Some((cell, rest)) = row.split_first() {
                self.cell(times.shown(cell, kind), kind, out)?;
                row = rest;
            }
            out.push(b',');
        }
        end_row(start, out);
        Ok(())
    }

    #[inline(never)]
    fn cell(&self, cell: Cell, kind: Type, out: &mut Vec<u8>) -> io::Result<()> {
        match cell {
            Cell::Null => {}
            Cell::Number(number) if let Some(integer) = number.to_i64().filter(|_| kind != Type::Float) => {
                out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
            }
            Cell::Number(number) => write!(out, "{}", shown::number(number, kind))?,
            Cell::Text(text) => self.text(&text, out),
            Cell::Json(json) => self.text(&json, out),
            Cell::Document(document) => self.text(&document.to_string(), out),
        }
        Ok(())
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

/// The row began at `start`, and each of its cells has a comma after it.
#[inline]
fn end_row(start: usize, out: &mut Vec<u8>) {
    out.truncate(start.max(out.len().saturating_sub(1)));
    // Readers skip a blank line, and a row of one null would be lost.
    if out.len() == start {
        out.extend_from_slice(b"\"\"");
    }
    out.push(b'\n');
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
