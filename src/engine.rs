//! The engine of the command line and the service: a [`Plan`] says what a job is, and a [`Session`] runs it.
//!
//! [`SessionIo`] feeds it files, text and Arrow batches, and hands its changes over as Arrow.

pub use arrow_array;
pub use recant_connectors::{InputFormat, SessionIo};
pub use recant_engine::{Applied, Cause, Edge, Emit, Place, Rejected, Session, SessionBuilder, apply};
pub use recant_plan::operators::{AggregateOptions, Period, WindowOptions};
pub use recant_plan::{Cell, Error, Field, Kind, Plan, Row, RowList, RowRef, Rules, Schema, Source, TimeUnit, Type};
