//! Rows in a [`Format`], to a [`Destination`].

pub mod arrow;
mod csv;
mod destination;
mod escape;
pub mod export;
pub mod jsonl;
mod logbook;
mod options;
mod shown;
mod table;
mod writer;

pub use destination::{Destination, Purpose};
pub use escape::visible;
pub use export::{Entry, Exporter, Shape};
pub use logbook::{LogMark, Logbook};
pub use options::{Format, WriteOptions, has_extension};
pub use shown::Times;
pub use table::Table;
pub use writer::Writer;
