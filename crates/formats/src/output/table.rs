//! Rows as aligned columns, printed a block at a time so that a live run shows as it goes.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::escape::visible;
use super::shown;
use recant_plan::{Cell, Field, Type};

/// Bounds the memory of a long result.
const ROWS_IN_A_BLOCK: usize = 10_000;
/// A wider cell is printed whole, but pushes only its own row out of line.
const WIDEST_COLUMN: usize = 60;
const GUTTER: usize = 2;

pub struct Table {
    names: Vec<String>,
    layout: Vec<Layout>,
    /// The layout under the last header. Columns only grow, and when one does the header is printed again.
    printed_layout: Option<Vec<Layout>>,
    pending: Vec<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Layout {
    width: usize,
    right_aligned: bool,
    kind: Type,
}

impl Table {
    pub fn new(columns: &[Field]) -> Self {
        let names: Vec<String> = columns.iter().map(|column| visible(&column.name).into()).collect();
        let layout = names
            .iter()
            .zip(columns)
            .map(|(name, column)| Layout { width: name.width(), right_aligned: false, kind: column.kind })
            .collect();
        Self { names, layout, printed_layout: None, pending: Vec::new() }
    }

    /// Says for each column whether it is aligned to the right. One of numbers is so anyway.
    pub fn right_aligned(mut self, columns: impl IntoIterator<Item = bool>) -> Self {
        self.layout.iter_mut().zip(columns).for_each(|(layout, is_right)| layout.right_aligned = is_right);
        self
    }

    pub fn row(&mut self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        let texts = cells.iter().zip(&mut self.layout).map(|(cell, layout)| {
            let text = match cell {
                Cell::Null => String::new(),
                Cell::Number(number) => shown::number(*number, layout.kind).to_string(),
                Cell::Text(text) => visible(text).into(),
                Cell::Json(json) => visible(json).into(),
                Cell::Document(document) => visible(&document.to_string()).into(),
            };
            layout.width = layout.width.max(text.width().min(WIDEST_COLUMN));
            layout.right_aligned |= matches!(cell, Cell::Number(_));
            text
        });
        self.pending.push(texts.collect());
        if self.pending.len() >= ROWS_IN_A_BLOCK { self.print_block(out) } else { Ok(()) }
    }

    pub fn print_block(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.printed_layout.as_ref() != Some(&self.layout) {
            if self.printed_layout.replace(self.layout.clone()).is_some() {
                writeln!(out)?;
            }
            let rules: Vec<String> = self.layout.iter().map(|column| "─".repeat(column.width)).collect();
            print_line(&self.names, &self.layout, out)?;
            print_line(&rules, &self.layout, out)?;
        }
        self.pending.drain(..).try_for_each(|texts| print_line(&texts, &self.layout, out))
    }
}

fn print_line(texts: &[String], layout: &[Layout], out: &mut impl Write) -> io::Result<()> {
    let mut line = String::new();
    for (text, column) in texts.iter().zip(layout) {
        let padding = column.width.saturating_sub(text.width());
        let before = if column.right_aligned { padding } else { 0 };
        line.extend(std::iter::repeat_n(' ', before));
        line.push_str(text);
        line.extend(std::iter::repeat_n(' ', padding - before + GUTTER));
    }
    writeln!(out, "{}", line.trim_end_matches(' '))
}
