//! From files to rows, in three stages.
//!
//! 1. `source` unpacks and decodes bytes on a thread of its own, so that nothing else waits inside a read.
//! 2. `framer` fixes what depends on order: headers, record boundaries, line numbers and logical times.
//! 3. [`Block::parse`] does the rest, on any number of workers.

mod batch;
mod block;
mod canonical;
mod clock;
mod csv;
pub mod dates;
mod debezium;
mod decoding;
mod document;
mod doubts;
mod elements;
mod epochs;
mod framer;
mod header;
pub mod image;
pub mod interrupt;
mod json;
mod known;
mod layout;
mod names;
pub mod numbers;
mod options;
mod outbox;
mod packing;
#[cfg(feature = "parquet")]
mod parquet;
pub mod path;
mod pending;
mod position;
mod reader;
mod repeats;
mod sample;
mod scanner;
mod schema;
mod source;
mod survey;
mod typed;
mod units;
mod upgrade;
mod value;

pub use batch::BatchReader;
pub use block::{BadRow, Block};
pub use canonical::of_text as canonical_text;
pub use clock::{Clock, TimeStyle, TimeUnit};
pub use debezium::DELETED;
pub use debezium::TableName;
pub use debezium::{Action, Live, Stamp, UNAVAILABLE};
pub use json::quote_non_finite;
pub use known::{KnownOptions, Side};
pub use names::{Names, same_name};
pub use options::{Format as InputFormat, Quote, ReadOptions};
pub use position::{Bookmark, FirstBookmark, Position};
pub use reader::{Event, Reader};
pub use schema::{Kind, Order, Outline, Schema};
pub use upgrade::Upgrade;
