//! One table's changes as change events, so that they are applied by the same rules as those in a file.

use std::borrow::Cow;
use std::fmt::Write;

use pg_walstream::{ColumnInfo, TupleData};
use recant_formats::input::{BatchReader, InputFormat, ReadOptions, path};
use recant_plan::{Source, UNAVAILABLE};
use serde_json::Value;

use super::catalog::{BOOLEAN, Table};
use super::connection::Result;
use crate::stream::Outlet;

pub struct Events {
    pub table: Table,
    /// The index of its source.
    index: usize,
    reader: BatchReader,
    /// Where the log has each of the table's columns.
    places: Vec<usize>,
    lines: String,
}

/// A transaction's id, and the place of a change in the log.
pub type Stamp = (u32, u64);

impl Events {
    pub fn new(table: Table, index: usize, source: &Source) -> Result<Self> {
        let (mut source, options) =
            (source.clone(), ReadOptions { input: Some(InputFormat::Debezium), ..ReadOptions::default() });
        source.rules.table = None;
        // In an event, a name with a dot would be a path.
        let (rules, cells) = (&mut source.rules, source.columns.iter_mut().chain(&mut source.carried));
        let names = cells.map(|column| &mut column.name).chain(&mut rules.upsert);
        names.chain(&mut rules.deleted).chain(&mut rules.version).for_each(|name| *name = path::join("", name));
        Ok(Self {
            reader: BatchReader::new(&table.name, options, source)?,
            table,
            index,
            places: Vec::new(),
            lines: String::new(),
        })
    }

    /// Takes the columns that the log has from now on.
    pub fn describe(&mut self, all: &[ColumnInfo]) -> Result<()> {
        let places = self.table.columns.iter().map(|own| {
            let is_it =
                |it: &ColumnInfo| (&*it.name, it.type_id, it.type_modifier) == (&*own.name, own.type_oid, own.modifier);
            all.iter().position(is_it).map_or_else(|| self.table.changed(&own.name), Ok)
        });
        self.places = places.collect::<Result<_>>()?;
        Ok(())
    }

    /// A row of the snapshot, which has the table's columns.
    pub fn read(&mut self, row: Vec<Option<String>>) {
        let after = self.object(row.into_iter().map(|value| value.map(Cow::from)));
        let _ = writeln!(self.lines, r#"{{"op":"r","after":{after}}}"#);
    }

    pub fn change(&mut self, op: char, [before, after]: [Option<&TupleData>; 2], (transaction, lsn): Stamp) {
        // A large value that has not changed is in the old row, if the log has that in full.
        let image = |tuple: &TupleData| {
            self.object(self.places.iter().map(|&place| match tuple.get_column(place)? {
                column if column.is_unchanged() => {
                    let old = before.and_then(|before| before.get_column(place)).filter(|old| old.is_text());
                    Some(old.and_then(|old| old.as_string()).map_or(UNAVAILABLE.into(), Cow::from))
                }
                column => column.is_text().then(|| String::from_utf8_lossy(column.as_bytes())),
            }))
        };
        let [before, after] = [before, after].map(|tuple| tuple.map_or("null".to_owned(), image));
        let source = format_args!(r#"{{"txId":{transaction},"lsn":{lsn}}}"#);
        let _ = writeln!(self.lines, r#"{{"op":"{op}","before":{before},"after":{after},"source":{source}}}"#);
    }

    fn object<'a>(&self, values: impl Iterator<Item = Option<Cow<'a, str>>>) -> String {
        let members = self.table.columns.iter().zip(values).map(|(column, value)| {
            let value = match value {
                Some(text) if column.type_oid == BOOLEAN => Value::from(text == "t"),
                value => value.into(),
            };
            format!("{}:{value}", Value::from(&*column.name))
        });
        format!("{{{}}}", Vec::from_iter(members).join(","))
    }

    /// Passes on the events so far.
    pub fn send(&mut self, outlet: &mut Outlet) -> Result<()> {
        if !self.lines.is_empty() {
            let framed = self.reader.read(std::mem::take(&mut self.lines).as_bytes())?;
            framed.blocks.into_iter().try_for_each(|block| outlet.send_block(self.index, block))?;
        }
        Ok(())
    }
}
