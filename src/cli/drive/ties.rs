//! Keeps a result from being printed while it depends on the order of rows that have none.

use recant::{NetCounts, Number, Output};
use recant_formats::input::{Clock, TimeStyle};
use recant_formats::row::Key;

use crate::failure::{Failure, Result};

pub struct TieCheck {
    output: Output<(Key, Number)>,
    flag: String,
    clock: Clock,
    standing: NetCounts<(Key, Number)>,
}

impl TieCheck {
    pub fn new(output: Output<(Key, Number)>, flag: String, clock: Clock) -> Self {
        Self { output, flag, clock, standing: NetCounts::default() }
    }

    /// Takes what has been committed or recovered since the last call.
    pub fn follow(&mut self) {
        let changes = self.output.changes().into_iter().map(|change| (change.payload, change.diff));
        self.standing.extend(self.output.recovered().into_iter().chain(changes));
    }

    pub fn require_none(&self, style: TimeStyle) -> Result<()> {
        let Some(((key, position), _)) = self.standing.first() else { return Ok(()) };
        let cells: Vec<_> = key.cells().map(|cell| cell.json().to_string()).collect();
        let of_key = if cells.is_empty() { String::new() } else { format!(" of the key {}", cells.join(",")) };
        Err(Failure::Run(format!(
            "different rows{of_key} tie at {}, and this run cannot go by their lines; add a column that orders them, \
             as in {},seq, or pass --ties value",
            self.clock.position_cell(*position, style).json(),
            self.flag
        )))
    }
}
