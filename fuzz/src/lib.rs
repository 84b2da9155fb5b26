//! What the targets share.

#![allow(dead_code, unused_imports, reason = "the targets call only a part of the command's files")]

use recant_formats::input::{BatchReader, ReadOptions, Schema};
use recant_formats::row::Row;

/// Each record's rows with their diffs, or `None` for a bad one. There is nothing at all if the input is refused.
pub fn read(bytes: &[u8], options: &ReadOptions, schema: &Schema) -> Option<Vec<Option<(Row, isize)>>> {
    let (reader, mut rows) = (BatchReader::new("fuzzed", options.clone(), schema.clone()).unwrap(), Vec::new());
    let outcome = reader.read(bytes, |block| {
        block.parse(0, |row| rows.push(row.ok()));
        (0..block.records()).for_each(|record| drop(block.row_json(record as u32)));
        recant_formats::Result::<()>::Ok(())
    });
    outcome.ok().map(|_| rows)
}

// The parser of `--agg` is private to the command, so its files are compiled again here.
#[path = "../../src/failure.rs"]
pub mod failure;

#[path = "../../src/cli"]
pub mod cli {
    pub mod aggregates;

    pub mod args {
        /// All that the aggregates ask of the other flags.
        pub struct RunArgs {
            pub retracts: bool,
        }

        impl RunArgs {
            pub fn may_retract(&self) -> bool {
                self.retracts
            }
        }
    }
}
