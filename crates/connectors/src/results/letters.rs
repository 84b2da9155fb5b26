//! A view's rows as the messages of a topic.

use recant_formats::output::Times;
use recant_formats::output::jsonl::Jsonl;
use recant_plan::{Cell, Error, Field, Result};
use serde::{Deserialize, Serialize};

/// This is part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Letter {
    pub(crate) topic: String,
    pub(crate) key: String,
    pub(crate) value: Vec<u8>,
}

pub struct Letters {
    topic: String,
    fields: Vec<Field>,
    jsonl: Jsonl,
    /// The columns that make a message's key.
    key: Vec<usize>,
    pub written: Vec<Letter>,
}

impl Letters {
    pub fn new(topic: &str, fields: Vec<Field>, key: Vec<usize>) -> Self {
        Self { topic: topic.to_owned(), jsonl: Jsonl::new(&fields), fields, key, written: Vec::new() }
    }

    pub fn row(&mut self, cells: impl Iterator<Item = Cell>, times: &Times) -> Result<()> {
        let cells = Vec::from_iter(cells.zip(&self.fields).map(|(cell, field)| times.shown(cell, field.kind)));
        let key = Vec::from_iter(self.key.iter().map(|&column| cells[column].json().to_string())).join(",");
        let mut value = Vec::new();
        self.jsonl.row(cells.into_iter(), &mut value).map_err(|error| Error::io(&self.topic, error))?;
        value.pop();
        self.written.push(Letter { topic: self.topic.clone(), key: format!("[{key}]"), value });
        Ok(())
    }
}
