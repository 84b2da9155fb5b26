//! Everything that a command writes: rows in a [`Format`], and a [`Chart`], each to a [`Destination`].

mod args;
mod chart;
mod column;
mod csv;
mod destination;
mod escape;
pub mod export;
pub mod jsonl;
mod logbook;
mod table;
mod writer;

pub use args::{Format, OutputArgs};
pub use chart::network::draw_network;
pub use chart::{Bins, Chart, Figure, Gallery, Mark, RelationChart, draw_matrix, label, shorten, shorten_to};
pub use column::{Column, Role};
pub use destination::{Destination, Purpose};
pub use escape::visible;
pub use export::{Entry, Exporter, Shape};
pub use logbook::{LogMark, Logbook};
pub use table::Table;
pub use writer::Writer;
