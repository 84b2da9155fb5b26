//! From files to batches of columns, in three stages.
//!
//! 1. `file` reads pipes and unpacks files on a thread of its own, so that nothing else waits inside a read.
//! 2. `framer` fixes what depends on order: headers, record boundaries, line numbers and logical times.
//! 3. `decode` reads a [`Block`] a column at a time, on any number of workers.

mod arrow;
mod batch;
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
mod file_name;
mod framer;
mod header;
pub mod image;
mod infer;
pub mod interrupt;
mod json;
mod json_text;
mod known;
mod layout;
pub mod listing;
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
mod rotation;
mod sample;
mod scanner;
mod search;
mod survey;
mod typed;
mod units;
mod upgrade;
mod value;

pub use batch::{BatchReader, Framed};
pub use canonical::of_text as canonical_text;
pub use cells::CellBlock;
pub use debezium::{DELETED, TableName};
pub use decode::Block;
pub use infer::{Inferred, columns_of, infer};
pub use json_text::quote_non_finite;
pub use options::{Format as InputFormat, KnownOptions, Quote, ReadOptions, Share, delimiter};
pub use outbox::Event;
pub use position::{Bookmark, FirstBookmark, Position};
pub use reader::Reader;
pub use upgrade::Upgrade;
