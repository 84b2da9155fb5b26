//! Rows as JSON Lines.

use std::io::{self, Write};

use recant_plan::{Cell, Field, Type};

use super::shown;

pub struct Jsonl {
    /// All that precedes each value, such as `,"count":`, and what the value is.
    members: Vec<(String, Type)>,
}

impl Jsonl {
    pub fn new(columns: &[Field]) -> Self {
        let member = |(index, column): (usize, &Field)| {
            let name = serde_json::Value::from(column.name.as_str());
            (format!("{}{name}:", if index > 0 { "," } else { "" }), column.kind)
        };
        Self { members: columns.iter().enumerate().map(member).collect() }
    }

    pub fn row(&self, cells: impl Iterator<Item = Cell>, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{")?;
        for ((prefix, kind), cell) in self.members.iter().zip(cells) {
            match cell {
                Cell::Number(number) if number.is_finite() => write!(out, "{prefix}{}", shown::number(number, *kind))?,
                _ => write!(out, "{prefix}{}", cell.json())?,
            }
        }
        out.write_all(b"}\n")
    }
}
