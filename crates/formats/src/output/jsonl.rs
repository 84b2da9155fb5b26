//! Rows as JSON Lines.

use std::io::{self, Write};

use super::Column;
use crate::row::Cell;

pub struct Jsonl {
    /// All that precedes each value, such as `,"count":`.
    prefixes: Vec<String>,
}

impl Jsonl {
    pub fn new(columns: &[Column]) -> Self {
        let prefix = |(index, column): (usize, &Column)| {
            format!("{}{}:", if index > 0 { "," } else { "" }, serde_json::Value::from(column.name.as_str()))
        };
        Self { prefixes: columns.iter().enumerate().map(prefix).collect() }
    }

    pub fn row(&self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{")?;
        self.prefixes.iter().zip(cells).try_for_each(|(prefix, cell)| write!(out, "{prefix}{}", cell.json()))?;
        out.write_all(b"}\n")
    }
}
