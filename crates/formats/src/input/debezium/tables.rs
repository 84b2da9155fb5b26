//! Which table an event is of. Equal keys of different tables are different rows.

use serde::{Deserialize, Serialize};

use crate::input::value::{listed, quoted};
use recant_plan::names::same_name;

/// The envelope's columns that name a table, in the order of [`TableName`].
pub const TABLE_COLUMNS: [&str; 3] = ["source.db", "source.schema", "source.table"];
/// So that a stream of ever new names cannot fill the memory.
const MOST_TABLES: usize = 10_000;

/// A database, a schema and a table. Each is empty if the events do not say. This is part of the stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName(pub [String; 3]);

impl TableName {
    /// Whether `name` is the table's, with or without its schema and its database before it.
    pub fn is(&self, name: &str) -> bool {
        let [db, schema, table] = &self.0;
        same_name(table, name)
            || [format!("{schema}.{table}"), format!("{db}.{table}"), self.in_full()]
                .iter()
                .any(|own| same_name(own, name))
    }

    fn in_full(&self) -> String {
        self.0.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(".")
    }
}

/// The tables whose events an input has had.
#[derive(Default)]
pub struct Tables {
    pub taken: Vec<TableName>,
    passed_over: Vec<String>,
}

impl Tables {
    pub fn new(taken: Vec<TableName>) -> Self {
        Self { taken, passed_over: Vec::new() }
    }

    /// Notes an event's table, unless the columns of the `identity` cannot tell its rows from those of another.
    pub fn admit(&mut self, table: &TableName, identity: &[&String]) -> Result<(), String> {
        if self.taken.contains(table) || table.0[2].is_empty() {
            return Ok(());
        }
        let is_in_identity = TABLE_COLUMNS.map(|column| identity.iter().any(|name| same_name(name, column)));
        let differences =
            |other: &TableName| -> Vec<_> { (0..3).filter(|&part| other.0[part] != table.0[part]).collect() };
        if let Some(other) =
            self.taken.iter().find(|other| !differences(other).iter().any(|&part| is_in_identity[part]))
        {
            return Err(format!(
                "this event is of the table {}, and earlier ones of {}; choose one with --table, or add {} to --upsert",
                quoted(&table.in_full()),
                quoted(&other.in_full()),
                differences(other).last().map_or("", |&part| TABLE_COLUMNS[part])
            ));
        }
        if self.taken.len() == MOST_TABLES {
            return Err(format!("the events are of more than {MOST_TABLES} tables; choose one with --table"));
        }
        self.taken.push(table.clone());
        Ok(())
    }

    pub fn pass_over(&mut self, table: &TableName) {
        if self.taken.is_empty() && self.passed_over.len() < MOST_TABLES && !self.passed_over.contains(&table.in_full())
        {
            self.passed_over.push(table.in_full());
        }
    }

    /// A message, if there have been events and none was of the table with this name.
    pub fn missing(&self, name: &str) -> Option<String> {
        (self.taken.is_empty() && !self.passed_over.is_empty()).then(|| {
            format!("--table {}: no event is of that table; they are of {}", quoted(name), listed(&self.passed_over))
        })
    }
}
