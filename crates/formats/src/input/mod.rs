//! From files to batches of columns, in three stages.
//!
//! 1. `file` unpacks and decodes bytes on a thread of its own, so that nothing else waits inside a read.
//! 2. `framer` fixes what depends on order: headers, record boundaries, line numbers and logical times.
//! 3. A [`Block`] is decoded a column at a time, on any number of workers.

mod arrow;
mod batch;
mod block;
mod canonical;
mod cells;
mod columns;
mod csv;
pub mod dates;
mod debezium;
mod decode;
mod decoding;
mod document;
mod doubts;
mod elements;
mod epochs;
mod file;
mod framer;
mod header;
pub mod image;
pub mod interrupt;
mod json;
mod known;
mod layout;
pub mod numbers;
mod options;
mod outbox;
mod packing;
mod parquet;
pub mod path;
mod pending;
mod position;
mod reader;
mod repeats;
mod sample;
mod scanner;
mod search;
mod survey;
mod typed;
mod units;
mod unquoted;
mod upgrade;
mod value;

pub use batch::{BatchReader, Framed};
pub use block::Block;
pub use canonical::of_text as canonical_text;
pub use debezium::{DELETED, TableName};
pub use json::quote_non_finite;
pub use known::KnownOptions;
pub use options::{Format as InputFormat, Quote, ReadOptions, delimiter};
pub use position::{Bookmark, FirstBookmark, Position};
pub use reader::{Event, Reader};
pub use upgrade::Upgrade;
