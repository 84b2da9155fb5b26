//! A job's rows, in the chosen format, on their way to a destination.

#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::ops::Range;
use std::sync::mpsc::sync_channel;
use std::{iter, thread};

use recant_plan::{Cell, Clock, Error, Field, Result, RowList, RowRef, Rows, TimeStyle};

use super::csv::Csv;
use super::escape::visible;
use super::jsonl::Jsonl;
use super::shown::Times;
use super::table::Table;
use super::{Destination, Format, Purpose, WriteOptions, arrow};

/// A thread prints a chunk at a time, or about so many rows of one whose rows repeat.
const ROWS_AT_ONCE: usize = 1 << 12;
/// How many of those it may be ahead of the writing.
const QUEUED_PIECES: usize = 16;

/// Writes nothing until the first row, flush or finish, so a run that fails early prints no header.
pub struct Writer {
    destination: Destination,
    encoder: Encoder,
    fields: Vec<Field>,
    times: Times,
    owes_header: bool,
    line: Vec<u8>,
}

enum Encoder {
    Table(Table),
    Lines(LineFormat),
    /// Parquet or Arrow. The rows wait, since a column's type may depend on all of them.
    Columns(Format, RowList),
}

/// A format in which a row's text depends on no other row.
enum LineFormat {
    Csv(Csv),
    Jsonl(Jsonl),
    /// One column, as it is.
    Bare,
}

impl Writer {
    pub fn open(options: &WriteOptions, fields: Vec<Field>, purpose: Purpose) -> Result<Self> {
        let named = options.choose_format(false);
        let is_binary = matches!(named, Format::Parquet | Format::Arrow);
        if is_binary && purpose == Purpose::Sequel {
            return Err(Error::Usage(format!(
                "a later run cannot add to a log in {named}; with --state, use csv or jsonl"
            )));
        }
        let destination =
            Destination::open(options.file.as_deref(), if is_binary { Purpose::Result } else { purpose })?;
        let format = options.choose_format(destination.is_terminal());
        let encoder = match format {
            Format::Table => Encoder::Table(Table::new(&fields)),
            Format::Csv => {
                Encoder::Lines(LineFormat::Csv(Csv::new(&fields, destination.is_file() && !options.verbatim)))
            }
            Format::Jsonl => Encoder::Lines(LineFormat::Jsonl(Jsonl::new(&fields))),
            _ if format.is_export() => {
                return Err(Error::Usage(format!(
                    "--output {format} is for window and group, and not for --emit delta; use table, csv or jsonl"
                )));
            }
            _ => destination.refuse_terminal(format).map(|()| Encoder::Columns(format, RowList::default()))?,
        };
        Ok(Self {
            destination,
            encoder,
            fields,
            times: Times::default(),
            owes_header: format == Format::Csv,
            line: Vec::new(),
        })
    }

    /// For one column of text that has no line breaks. Unless a format is asked for, it is printed as it is.
    pub fn open_lines(options: &WriteOptions, fields: Vec<Field>, purpose: Purpose) -> Result<Self> {
        let writer = Self::open(options, fields, purpose)?;
        let is_asked_for = options.format.is_some() || options.choose_format(false) != Format::Csv;
        Ok(if is_asked_for {
            writer
        } else {
            Self { encoder: Encoder::Lines(LineFormat::Bare), owes_header: false, ..writer }
        })
    }

    /// Says what the times in the rows from now on mean, and how they are shown.
    pub fn show_times(&mut self, clock: &Clock, style: TimeStyle) {
        self.times = Times { clock: clock.clone(), style };
    }

    /// Prints the text of `view` in place of a table, if the format is that and there is one. Says whether it did.
    pub fn replace_table(&mut self, view: impl FnOnce() -> Option<String>) -> Result<bool> {
        let Some(text) = matches!(self.encoder, Encoder::Table(_)).then(view).flatten() else { return Ok(false) };
        self.encoder = Encoder::Lines(LineFormat::Bare);
        self.destination.write_all(text.as_bytes()).map(|()| true).map_err(|error| self.failure(error))
    }

    /// Takes one cell for each column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> Result<()> {
        self.write_header().and_then(|()| self.write_row(cells.into_iter())).map_err(|error| self.failure(error))
    }

    /// Writes each row as many times as its count says, on so many `threads`.
    pub fn table(&mut self, rows: RowList, threads: usize) -> Result<()> {
        self.write_header().map_err(|error| self.failure(error))?;
        let format = match &mut self.encoder {
            Encoder::Lines(format) if !self.destination.is_terminal() => &*format,
            Encoder::Columns(_, kept) if kept.is_empty() => {
                *kept = rows;
                return Ok(());
            }
            _ => return repeated(rows.iter()).try_for_each(|row| self.row(row.cells())),
        };
        let (fields, times, pieces) = (&self.fields, &self.times, &Vec::from_iter(rows.chunks().flat_map(pieces)));
        let text = &|(chunk, indexes): &Piece| {
            let mut text = Vec::with_capacity(chunk.bytes());
            repeated(indexes.clone().map(|index| chunk.get(index)))
                .try_for_each(|row| format.packed_row(row, fields, times, &mut text))
                .map(|()| text)
        };
        let mut write = |text: io::Result<Vec<u8>>| self.destination.write_all(&text?);
        let written = match threads.min(pieces.len() / QUEUED_PIECES) {
            0 | 1 => pieces.iter().map(text).try_for_each(write),
            threads => thread::scope(|scope| {
                let spawn = |first| {
                    let (sender, texts) = sync_channel(QUEUED_PIECES);
                    let mut own = pieces.iter().skip(first).step_by(threads);
                    let print = move || own.all(|piece| sender.send(text(piece)).is_ok());
                    thread::Builder::new().spawn_scoped(scope, print).map(|_| texts)
                };
                let queues = (0..threads).map(spawn).collect::<io::Result<Vec<_>>>()?;
                queues.iter().cycle().map_while(|texts| texts.recv().ok()).try_for_each(&mut write)
            }),
        };
        written.map_err(|error| Error::io(self.destination.name(), error))
    }

    /// Ends a logical time: readers can see every row so far.
    pub fn flush(&mut self) -> Result<()> {
        self.write_pending().and_then(|()| self.destination.flush()).map_err(|error| self.failure(error))
    }

    /// Puts the output in place, and returns notes for standard error.
    pub fn finish(mut self) -> Result<Vec<String>> {
        if let Encoder::Columns(format, rows) = &self.encoder {
            let table = arrow::Table::new(&self.fields, rows, &self.times.clock, self.times.style);
            table.write(*format, &mut self.destination).map_err(|error| self.failure(error))?;
        }
        self.flush()?;
        self.destination.finish()?;
        Ok(if let Encoder::Lines(LineFormat::Csv(csv)) = self.encoder {
            Vec::from_iter(csv.note())
        } else {
            Vec::new()
        })
    }

    fn write_header(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.owes_header) && !self.destination.is_begun()? {
            let names: Vec<_> = self.fields.iter().map(|field| Cell::from(&*field.name)).collect();
            self.write_row(names.into_iter())?;
        }
        Ok(())
    }

    fn write_pending(&mut self) -> io::Result<()> {
        match &mut self.encoder {
            Encoder::Table(table) => table.print_block(&mut self.destination),
            _ => self.write_header(),
        }
    }

    fn write_row(&mut self, cells: impl Iterator<Item = Cell>) -> io::Result<()> {
        if let Encoder::Columns(_, rows) = &mut self.encoder {
            rows.push_with(1, |row| cells.for_each(|cell| row.push_cell(&cell)));
            return Ok(());
        }
        let cells = cells.zip(&self.fields).map(|(cell, field)| self.times.shown(cell, field.kind));
        self.line.clear();
        match &mut self.encoder {
            Encoder::Table(table) => return table.row(&cells.collect::<Vec<_>>(), &mut self.destination),
            Encoder::Lines(format) => format.row(cells, &mut self.line)?,
            Encoder::Columns(..) => {}
        }
        // A table escapes its own text. The other formats are exact, except where a terminal would obey them.
        match self.destination.is_terminal() {
            true => {
                writeln!(self.destination, "{}", visible(String::from_utf8_lossy(&self.line).trim_end_matches('\n')))
            }
            false => self.destination.write_all(&self.line),
        }
    }

    fn failure(&self, error: io::Error) -> Error {
        Error::io(self.destination.name(), error)
    }
}

impl LineFormat {
    fn row(&self, mut cells: impl Iterator<Item = Cell>, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Csv(csv) => csv.row(cells, out),
            Self::Jsonl(jsonl) => jsonl.row(cells, out),
            Self::Bare => cells.try_for_each(|cell| match cell {
                Cell::Text(text) => writeln!(out, "{text}"),
                other => writeln!(out, "{}", other.json()),
            }),
        }
    }

    fn packed_row(&self, row: RowRef, fields: &[Field], times: &Times, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Csv(csv) => csv.packed_row(row, times, out),
            _ => self.row(row.cells().zip(fields).map(|(cell, field)| times.shown(cell, field.kind)), out),
        }
    }
}

fn repeated<'a>(rows: impl Iterator<Item = (RowRef<'a>, isize)>) -> impl Iterator<Item = RowRef<'a>> {
    rows.flat_map(|(row, count)| iter::repeat_n(row, count.max(0).unsigned_abs()))
}

/// A chunk, and the indexes of some of its rows.
type Piece<'a> = (&'a Rows, Range<usize>);

fn pieces(chunk: &Rows) -> Vec<Piece<'_>> {
    let (mut pieces, mut start, mut printed) = (Vec::new(), 0, 0);
    for (index, (_, count)) in chunk.iter().enumerate() {
        printed += count.max(0).unsigned_abs();
        if printed >= ROWS_AT_ONCE || index + 1 == chunk.len() {
            pieces.push((chunk, start..index + 1));
            (start, printed) = (index + 1, 0);
        }
    }
    pieces
}
