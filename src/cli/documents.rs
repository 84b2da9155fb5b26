//! How a command gets whole records as documents, from an input whose schema has `document` set.

use recant::document::{Document, Node};
use recant_formats::input::{path, quote_non_finite, same_name};
use recant_formats::row::{Cell, Row};
use smallvec::SmallVec;

use super::args::RunArgs;
use super::intake::{Intake, Rows};

/// Which part of each record is its document.
#[derive(Clone)]
pub struct Documents {
    left_out: Vec<ColumnName>,
    only: Option<ColumnName>,
}

impl Documents {
    /// All of it but the columns of `--diff` and `--epoch`, in which a retraction differs from its row.
    pub fn new(run: &RunArgs) -> Self {
        let flags = run.input.diff.iter().chain(&run.input.epoch);
        Self { left_out: flags.map(|name| ColumnName::new(name)).collect(), only: None }
    }

    /// Leaves one more column out.
    pub fn without(mut self, column: &str) -> Self {
        self.left_out.push(ColumnName::new(column));
        self
    }

    /// Just this column's value, which is null if a record lacks it.
    pub fn only(self, column: &str) -> Self {
        Self { only: Some(ColumnName::new(column)), ..self }
    }

    /// Takes the next input: each document, with the rest of its row.
    pub fn next_input<'s>(&self, intake: &mut Intake<'s>) -> Rows<'s, (Document, Row)> {
        self.parse(intake);
        intake.next_input(None).flat_map(split)
    }

    /// Turns the text in the next input's rows into a [`Cell::Document`], or the row into a bad one. That comes before
    /// the check of retractions, which therefore match however they are spelled.
    pub fn parse(&self, intake: &mut Intake) {
        let this = self.clone();
        intake.refine(move |mut row| {
            // Only a position can come before the record, and that is a number.
            if let Some(cell) = row.1.1.cells.iter_mut().find(|cell| !matches!(cell, Cell::Number(_)))
                && let Cell::Json(json) = cell
            {
                *cell = Cell::Document(this.read(json).map_err(|error| error.to_string())?);
            }
            Ok(row)
        });
    }

    fn read(&self, json: &str) -> recant::Result<Document> {
        let mut document: Document = json.parse().or_else(|_| quote_non_finite(json).parse())?;
        for column in &self.left_out {
            let shorter = column.find(document.root()).map(|(keys, _)| document.without(&keys));
            document = shorter.unwrap_or(document);
        }
        if let Some(column) = &self.only {
            let part = column.find(document.root()).map_or_else(|| "null".parse(), |(_, node)| Ok(node.into()))?;
            document = part;
        }
        document.check_paths()?;
        Ok(document)
    }
}

/// Takes the document out of a row that [`Documents::parse`] has seen.
pub fn split(mut row: Row) -> Option<(Document, Row)> {
    let cells = &mut row.1.1.cells;
    match cells.remove(cells.iter().position(|cell| matches!(cell, Cell::Document(_)))?) {
        Cell::Document(document) => Some((document, row)),
        _ => None,
    }
}

/// A column as the user typed it, which is a path in JSON and a single key in CSV.
#[derive(Clone)]
struct ColumnName([Option<Vec<String>>; 2]);

impl ColumnName {
    fn new(name: &str) -> Self {
        Self([path::parse(name), Some(vec![name.to_owned()])])
    }

    /// The column's keys as the document spells them, and its value.
    fn find<'a>(&self, root: Node<'a>) -> Option<(SmallVec<[&'a str; 2]>, Node<'a>)> {
        self.0.iter().flatten().find_map(|wanted| {
            wanted.iter().try_fold((SmallVec::new(), root), |(mut keys, node), wanted| {
                let alike = node.fields().filter(|(key, _)| same_name(key, wanted));
                let (key, value) = alike.min_by_key(|(key, _)| key != wanted)?;
                keys.push(key);
                Some((keys, value))
            })
        })
    }
}
