//! Operators for differential dataflow that retract exactly.
//!
//! At every logical time, an operator's accumulated output is, bit for bit, what a fresh run on the rows that it has
//! accepted would give, whatever the order of arrival, the batching and the number of workers. Operators take and return
//! differential's own collections. This package does no I/O; the `recant` package adds a runner and a command line.
//!
//! Start from the [`prelude`]: [`Timed`] for streams with a watermark, [`group`](GroupRows::group) and the
//! [joins](JoinRows) for tables, and the [`aggregate`]s.

// Each layer imports only from those above it here.
mod base;

mod summary;

mod dataflow;

mod core;

mod analytics;

#[cfg(feature = "bare-kernels")]
#[doc(hidden)]
pub mod bare;

pub use analytics::{canon, compare, correlate, drift, learn, letters, outliers, profile, similar, trajectory};
pub use base::change::{Change, Rejection};
pub use base::document;
pub use base::error::{Error, Result};
pub use base::event_time::Window;
pub use base::item::{Categorical, Item};
pub use base::number::{Number, Numeric};
pub use base::quantile::Quantile;
pub use base::value::{Value, ValueKind};
pub use dataflow::counts::NetCounts;
pub use dataflow::shell::{LogicalTime, StateMeter};
pub use dataflow::watermark::{Lateness, SourcesState, Watermark, WatermarkRows, WatermarkState};
pub use summary::{aggregate, exact, sketch};
pub use {differential_dataflow, jiff, timely};

pub use self::core::convert::{ToChanges, ToCollection};
pub use self::core::relational::{
    AsofJoinRows, CheckRows, CheckTimedRows, Checked, FinalGroups, GroupRows, Grouped, Indexed, JoinKind, JoinRows,
    JoinSide, LatticeGroupRows, LatticeJoinRows, TopRows, UpsertLog, UpsertRows, UpsertTimedRows, Upserted,
};
pub use self::core::sequence::{Frame, RollingRows, SequenceRows, Sequenced};
pub use self::core::timed::{Rejected, Timed, TimedRows};
pub use self::core::window::{
    Calendar, FinalWindows, Session, Sliding, Tumbling, WindowRows, WindowSpec, Windowed, Windows,
};

/// For operators of your own: write a [`Kernel`](kernel::Kernel), and a [`Shell`](kernel::Shell) runs it in a dataflow.
pub mod kernel {
    pub use crate::base::heap::MeanHeap;
    pub use crate::core::window::merge_panes;
    pub use crate::dataflow::fold::Partial;
    pub use crate::dataflow::shell::{Kernel, Outline, Shell, Sink, Unread, UnreadHandler};
    pub use crate::dataflow::watermark::WatermarkNews;
}

/// The operators' traits and the types that most dataflows name.
pub mod prelude {
    pub use crate::aggregate::{
        Aggregate, AppendOnly, Count, CountValues, Distinct, Entropy, Ewma, ExactDistinct, ExactQuantiles, First, Last,
        Mad, Max, MaxBy, Mean, Median, Min, MinBy, Quantiles, Rebuilt, StdDev, Sum, TopK, Variance,
    };
    #[cfg(feature = "patterns")]
    pub use crate::compare::MatchRows;
    pub use crate::compare::{CompareRows, Evaluator, TrendRows};
    pub use crate::correlate::CorrelateRows;
    pub use crate::drift::{DriftRows, WindowDriftRows};
    pub use crate::learn::LearnRows;
    pub use crate::outliers::{Baseline, BaselineRows, ModifiedZ, OutlierRows};
    pub use crate::profile::{FieldPairs, ProfileRows, Profiler};
    pub use crate::similar::{MotifRows, SimilarRows};
    pub use crate::sketch::Sketch;
    pub use crate::trajectory::TrajectoryRows;
    pub use crate::{AsofJoinRows, JoinKind, JoinRows, SequenceRows, UpsertRows, UpsertTimedRows};
    pub use crate::{
        Calendar, Change, Lateness, Number, Rejection, Session, Sliding, Tumbling, Value, Watermark, Window,
    };
    pub use crate::{CheckRows, CheckTimedRows, GroupRows, ToChanges, ToCollection, WatermarkRows, WindowRows};
    pub use crate::{Frame, LatticeGroupRows, LatticeJoinRows, RollingRows, Timed, TimedRows, TopRows};
}

/// The operators' traits can gain methods, because only this package implements them.
mod sealed {
    pub trait Sealed {}

    impl<T: timely::progress::Timestamp, C> Sealed for differential_dataflow::Collection<'_, T, C> {}
    impl<T: timely::progress::Timestamp, C> Sealed for timely::dataflow::Stream<'_, T, C> {}
}
