//! What a job is. A [`Plan`] is plain data: sources, and operators over them, each with the [`Schema`] of its output.
//!
//! The rows that pass between the operators are in [`Batch`]es of columns, or packed into [`Rows`].

// Imports point one way, up this list of layers.

mod error;
pub mod list;
pub mod names;

mod data;

mod schema;

mod clock;

mod source;

pub mod operators;
mod plan;

mod host;

pub use clock::{Clock, EPOCH, TimeStyle, TimeUnit, zone};
pub use data::array::Array;
pub use data::batch::{Batch, BatchBuilder, Origin};
pub use data::block::{Action, Block, Decoded, Stamp, UNAVAILABLE, Upgrade};
pub use data::builder::ArrayBuilder;
pub use data::cell::Cell;
pub use data::list::RowList;
pub use data::list::tally::Tally;
pub use data::order::SortKey;
pub use data::row::{Row, RowRef, ShortRow};
pub use data::rows::Rows;
pub use data::tuple::layout::Layout;
pub use data::tuple::writer::BLOCK_ROWS;
pub use data::tuple::{Key, Tuple, TupleOf};
pub use error::{Error, Result};
pub use host::{Host, Options};
pub use plan::{Bound, Operator, Plan, Stride};
pub use schema::{Field, Schema, SketchKind, Type};
pub use source::{Barrier, Column, DocumentPart, Kind, Outline, Rules, Source, Timing};
