//! A command's rows, in the chosen format, on their way to a destination.

#[cfg(test)]
mod tests;

use std::io::{self, Write};

use super::csv::Csv;
use super::escape::visible;
use super::jsonl::Jsonl;
use super::table::Table;
use super::{Column, Destination, Format, Purpose, WriteOptions};
use crate::error::{Error, Result};
use crate::row::Cell;

/// Writes nothing until the first row, flush or finish, so a run that fails early prints no header.
pub struct Writer {
    destination: Destination,
    encoder: Encoder,
    /// The CSV header, until it is written.
    header: Option<Vec<Cell>>,
}

enum Encoder {
    Table(Table),
    Csv(Csv),
    Jsonl(Jsonl),
    Lines,
}

impl Writer {
    pub fn open(options: &WriteOptions, columns: Vec<Column>, purpose: Purpose) -> Result<Self> {
        let destination = Destination::open(options.file.as_deref(), purpose)?;
        let format = options.choose_format(destination.is_terminal());
        let encoder = match format {
            Format::Table => Encoder::Table(Table::new(&columns)),
            Format::Csv => Encoder::Csv(Csv::new(&columns, destination.is_file() && !options.verbatim)),
            Format::Jsonl => Encoder::Jsonl(Jsonl::new(&columns)),
            Format::Protobuf | Format::Prometheus | Format::PrometheusProtobuf | Format::Otlp => {
                return Err(Error::Usage(format!("--output {format} is for window and group; use csv or jsonl")));
            }
        };
        let names = columns.into_iter().map(|column| Cell::Text(column.name.into()));
        Ok(Self { destination, encoder, header: (format == Format::Csv).then(|| names.collect()) })
    }

    /// For one column of text that has no line breaks. Unless a format is asked for, it is printed as it is.
    pub fn open_lines(options: &WriteOptions, columns: Vec<Column>, purpose: Purpose) -> Result<Self> {
        let writer = Self::open(options, columns, purpose)?;
        let is_asked_for = options.format.is_some() || matches!(writer.encoder, Encoder::Jsonl(_));
        Ok(if is_asked_for { writer } else { Self { encoder: Encoder::Lines, header: None, ..writer } })
    }

    /// Prints the text of `view` in place of a table, if the format is that and there is one. Says whether it did.
    pub fn replace_table(&mut self, view: impl FnOnce() -> Option<String>) -> Result<bool> {
        let Some(text) = matches!(self.encoder, Encoder::Table(_)).then(view).flatten() else { return Ok(false) };
        self.encoder = Encoder::Lines;
        self.destination.write_all(text.as_bytes()).map(|()| true).map_err(|error| self.failure(error))
    }

    /// Takes one cell for each column.
    pub fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.write_header().and_then(|()| self.write_row(cells)).map_err(|error| self.failure(error))
    }

    /// Ends a logical time: readers can see every row so far.
    pub fn flush(&mut self) -> Result<()> {
        self.write_pending().and_then(|()| self.destination.flush()).map_err(|error| self.failure(error))
    }

    /// Puts the output in place, and returns notes for standard error.
    pub fn finish(mut self) -> Result<Vec<String>> {
        self.flush()?;
        self.destination.finish()?;
        Ok(match self.encoder {
            Encoder::Csv(csv) => csv.note().into_iter().collect(),
            Encoder::Table(_) | Encoder::Jsonl(_) | Encoder::Lines => Vec::new(),
        })
    }

    fn write_header(&mut self) -> io::Result<()> {
        match self.header.take() {
            Some(names) if !self.destination.is_begun()? => self.write_row(&names),
            _ => Ok(()),
        }
    }

    fn write_pending(&mut self) -> io::Result<()> {
        match &mut self.encoder {
            Encoder::Table(table) => table.print_block(&mut self.destination),
            Encoder::Csv(_) | Encoder::Jsonl(_) | Encoder::Lines => self.write_header(),
        }
    }

    fn write_row(&mut self, cells: &[Cell]) -> io::Result<()> {
        // A table escapes its own text. The other formats are exact, except where a terminal would obey them.
        if self.destination.is_terminal() && !matches!(self.encoder, Encoder::Table(_)) {
            let mut line = Vec::new();
            self.encoder.row(cells, &mut line)?;
            let line = String::from_utf8_lossy(&line);
            return writeln!(self.destination, "{}", visible(line.trim_end_matches('\n')));
        }
        self.encoder.row(cells, &mut self.destination)
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io(self.destination.name(), error)
    }
}

impl Encoder {
    fn row(&mut self, cells: &[Cell], out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Table(table) => table.row(cells, out),
            Self::Csv(csv) => csv.row(cells, out),
            Self::Jsonl(jsonl) => jsonl.row(cells, out),
            Self::Lines => cells.iter().try_for_each(|cell| match cell {
                Cell::Text(text) => writeln!(out, "{text}"),
                other => writeln!(out, "{}", other.json()),
            }),
        }
    }
}
