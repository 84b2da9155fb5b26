//! Rows as JSON Lines.

use std::io::{self, Write};

use super::{Column, Role};
use crate::row::Cell;

pub struct Jsonl {
    /// All that precedes each value, such as `,"count":`, and what the value is.
    members: Vec<(String, Role)>,
}

impl Jsonl {
    pub fn new(columns: &[Column]) -> Self {
        let member = |(index, column): (usize, &Column)| {
            let name = serde_json::Value::from(column.name.as_str());
            (format!("{}{name}:", if index > 0 { "," } else { "" }), column.role)
        };
        Self { members: columns.iter().enumerate().map(member).collect() }
    }

    pub fn row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{")?;
        for ((prefix, role), cell) in self.members.iter().zip(cells) {
            match cell {
                Cell::Number(number) if number.is_finite() => write!(out, "{prefix}{}", role.show(*number))?,
                _ => write!(out, "{prefix}{}", cell.json())?,
            }
        }
        out.write_all(b"}\n")
    }
}
