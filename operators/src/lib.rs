//! Operators for differential dataflow that retract exactly.
//!
//! At every logical time, an operator's accumulated output is, bit for bit, what a fresh run on its accumulated input
//! would give, whatever the order of arrival, the batching and the number of workers. Operators take and return
//! differential's own collections. This package does no I/O; the `recant` package adds a runner and a command line.
//!
//! Start from the [`prelude`]: [`window`](WindowRows::window), [`group`](GroupRows::group), the [`aggregate`]s and the
//! [`Watermark`].

// Imports point one way, up this list of layers.

// The vocabulary.
mod change;
mod error;
mod event_time;
mod item;
mod number;
mod quantile;
mod value;

// Plain data structures.
pub mod aggregate;
pub mod canon;
pub mod document;
pub mod exact;
pub mod sketch;

// What every operator stands on.
mod fold;
mod shell;
mod watermark;

// Operators.
mod convert;
mod relational;
mod sequence;
mod window;

// Applications.
pub mod compare;
pub mod correlate;
pub mod drift;
pub mod learn;
pub mod letters;
pub mod outliers;
pub mod profile;
pub mod similar;
pub mod trajectory;

#[cfg(feature = "bare-kernels")]
#[doc(hidden)]
pub mod bare;

pub use change::{Change, Rejection};
pub use convert::{ToChanges, ToCollection};
pub use error::{Error, Result};
pub use event_time::Window;
pub use item::{Categorical, Item};
pub use number::{Number, Numeric};
pub use quantile::Quantile;
pub use relational::{AsofJoinRows, Indexed, JoinKind, JoinRows, UpsertLog, UpsertRows, UpsertTimedRows, Upserted};
pub use relational::{CheckRows, CheckTimedRows, Checked, FinalGroups, GroupRows, Grouped};
pub use sequence::{SequenceRows, Sequenced};
pub use shell::{LogicalTime, StateMeter};
pub use value::{Value, ValueKind};
pub use watermark::{Lateness, SourcesState, Watermark, WatermarkRows, WatermarkState};
pub use window::{Calendar, FinalWindows, Session, Sliding, Tumbling, WindowRows, WindowSpec, Windowed, Windows};
pub use {differential_dataflow, jiff, timely};

/// The operators' traits and the types that most dataflows name.
pub mod prelude {
    pub use crate::aggregate::{
        Aggregate, AppendOnly, Count, CountValues, Distinct, Entropy, Ewma, ExactDistinct, ExactQuantiles, Mad, Max,
        Mean, Median, Min, Quantiles, Rebuilt, StdDev, Sum, TopK, Variance,
    };
    pub use crate::compare::{CompareRows, Evaluator, TrendRows};
    pub use crate::correlate::CorrelateRows;
    pub use crate::drift::{DriftRows, WindowDriftRows};
    pub use crate::learn::LearnRows;
    pub use crate::outliers::{ModifiedZ, OutlierRows};
    pub use crate::profile::{FieldPairs, ProfileRows, Profiler};
    pub use crate::similar::{MotifRows, SimilarRows};
    pub use crate::sketch::Sketch;
    pub use crate::trajectory::TrajectoryRows;
    pub use crate::{AsofJoinRows, JoinKind, JoinRows, SequenceRows, UpsertRows, UpsertTimedRows};
    pub use crate::{
        Calendar, Change, Lateness, Number, Rejection, Session, Sliding, Tumbling, Value, Watermark, Window,
    };
    pub use crate::{CheckRows, CheckTimedRows, GroupRows, ToChanges, ToCollection, WatermarkRows, WindowRows};
}

/// The operators' traits can gain methods, because only this package implements them.
mod sealed {
    pub trait Sealed {}

    impl<T: timely::progress::Timestamp, C> Sealed for differential_dataflow::Collection<'_, T, C> {}
    impl<T: timely::progress::Timestamp, C> Sealed for timely::dataflow::Stream<'_, T, C> {}
}
