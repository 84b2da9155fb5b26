//! What windows and groups compute. Every aggregate here but [`AppendOnly`] retracts exactly, and all skip nulls as SQL does.
//!
//! A tuple of aggregates is an aggregate, and [`Aggregate::of`] points one at a field of the row:
//!
//! ```
//! use recant_operators::prelude::*;
//!
//! struct Request {
//!     bytes: u64,
//!     latency: Option<f64>,
//! }
//!
//! let aggregate = (Count, Sum.of(|r: &Request| r.bytes), Max.of(|r: &Request| r.latency));
//! let mut state = aggregate.make();
//! aggregate.update(&mut state, &Request { bytes: 512, latency: None }, 3);
//! aggregate.update(&mut state, &Request { bytes: 512, latency: None }, -1);
//! assert_eq!(aggregate.read(&state, &Default::default()), (2, Some(1024.into()), None));
//! ```

mod compose;
mod counting;
mod ewma;
mod extremes;
mod items;
mod linear;
mod ordered;
mod quantiles;
mod ranked;
mod summary;
mod unmerge;

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use compose::{Filtered, Of, OfRef, Reading};
pub use counting::*;
pub use ewma::Ewma;
pub use extremes::Extremes;
pub use items::{Entropy, ExactDistinct, TopK};
pub use linear::{Count, CountValues, Mean, StdDev, Sum, Variance};
pub use ordered::{First, Last, MaxBy, MinBy};
pub use quantiles::*;
pub use ranked::{ExactQuantiles, Mad, Max, Median, Min};
pub use summary::{AppendOnly, Appended, Rebuilt, Summary};
pub(crate) use unmerge::Unmerge;

use crate::Window;

/// A summary of values of type `V` that can take one back. The aggregate is configuration; the data is in its state.
///
/// Results are exact when the output depends only on the net count of each value: not on the order of the updates, nor
/// on how they were split into states that were then merged. A state that is merged into another often holds just
/// one logical time's changes, and so may hold retractions of values that it never saw.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, Context};
///
/// /// How many values are over a limit.
/// #[derive(Clone)]
/// struct Over(i64);
///
/// impl Aggregate<i64> for Over {
///     type State = isize;
///     type Output = isize;
///
///     fn make(&self) -> isize { 0 }
///     fn update(&self, state: &mut isize, value: &i64, diff: isize) { *state += diff * isize::from(*value > self.0) }
///     fn merge(&self, state: &mut isize, other: &isize) { *state += other }
///     fn is_zero(&self, state: &isize) -> bool { *state == 0 }
///     fn read(&self, state: &isize, _: &Context) -> isize { *state }
/// }
///
/// let mut state = Over(10).make();
/// Over(10).update(&mut state, &11, 3);
/// Over(10).update(&mut state, &11, -1);
/// assert_eq!(Over(10).read(&state, &Context::default()), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot aggregate values of type `{V}`",
    note = "numeric aggregates read numbers and `Option`s of them; pick a field with `.of(|row: &Row| row.field)`",
    note = "a constructor that returns a `Result` needs a `?`, outside the closure that builds the dataflow"
)]
pub trait Aggregate<V: ?Sized>: Clone + 'static {
    /// What is kept for each key and window. States travel between workers, so they must be serializable. That
    /// form is not for storage: it depends on the state's history, and may change between releases.
    type State: Clone + Send + Serialize + DeserializeOwned + 'static;
    /// The result. Floats go in a [`Number`](crate::Number).
    type Output: Clone + Ord + Debug + 'static;

    /// The state of no values.
    fn make(&self) -> Self::State;

    /// Adds `value` `diff` times, or takes it away if `diff` is negative.
    fn update(&self, state: &mut Self::State, value: &V, diff: isize);

    /// Adds everything that `other` has seen.
    fn merge(&self, state: &mut Self::State, other: &Self::State);

    /// Takes the states that are `gone` out of `state`, which is the merge of those and the `rest`.
    ///
    /// That is how a window slides. The default merges the rest afresh; a state that can be subtracted does better.
    fn unmerge<'a>(
        &self,
        state: &mut Self::State,
        _gone: impl Iterator<Item = &'a Self::State> + Clone,
        rest: impl Iterator<Item = &'a Self::State> + Clone,
    ) {
        *state = self.make();
        rest.for_each(|other| self.merge(state, other));
    }

    /// Called on a state that is kept, when a logical time's changes have been merged into it.
    fn settle(&self, _state: &mut Self::State) {}

    /// Whether operators must keep retractions from this aggregate, and reject them.
    fn is_append_only(&self) -> bool {
        false
    }

    /// Whether the result depends on which values were merged before each [`settle`](Self::settle). If so, each
    /// window keeps a state of its own, and settles it once for each logical time.
    fn order_matters(&self) -> bool {
        self.is_append_only()
    }

    /// Whether the state cannot be told from a new one, and so can be freed. A count of zero is not enough: after
    /// inserting 8 and retracting 3, a sum is 5.
    fn is_zero(&self, state: &Self::State) -> bool;

    /// The result. It may be read any number of times.
    fn read(&self, state: &Self::State, context: &Context) -> Self::Output;

    /// About how many bytes the state holds beyond its own size, for reports. It should cost O(1).
    fn heap_bytes(&self, _state: &Self::State) -> usize {
        0
    }

    /// The same aggregate of a value computed from each row.
    fn of<R, F: Fn(&R) -> V>(self, field: F) -> Of<Self, F>
    where
        V: Sized,
    {
        Of { aggregate: self, field }
    }

    /// The same aggregate of a field that is borrowed from each row.
    fn of_ref<R, F: Fn(&R) -> &V>(self, field: F) -> OfRef<Self, F> {
        OfRef { aggregate: self, field }
    }

    /// The same aggregate of only the values that `keeps` holds for, as SQL's `FILTER`. A group still has a result
    /// while it has any row.
    fn filter<F: Fn(&V) -> bool>(self, keeps: F) -> Filtered<Self, F> {
        Filtered { aggregate: self, keeps }
    }
}

/// Where a state is read. The default is a group, which has no window.
#[derive(Clone, Debug, Default)]
pub struct Context {
    window: Option<Window>,
}

impl From<Window> for Context {
    fn from(window: Window) -> Self {
        Self { window: Some(window) }
    }
}

impl Context {
    /// The window whose result is read.
    pub fn window(&self) -> Option<Window> {
        self.window
    }
}

/// Implements [`Aggregate`] for all numeric values from a plain data structure with the usual verbs.
macro_rules! numeric_aggregate {
    ([$($generics:tt)*] $aggregate:ty, $state:ty, |$this:pat_param, $read:ident| -> $output:ty $body:block) => {
        impl<V: $crate::Numeric, $($generics)*> $crate::aggregate::Aggregate<V> for $aggregate {
            type State = $state;
            type Output = $output;

            fn make(&self) -> $state {
                <$state>::default()
            }

            #[inline]
            fn update(&self, state: &mut $state, value: &V, diff: isize) {
                if let Some(number) = value.number() {
                    state.update(number, diff);
                }
            }

            #[inline]
            fn merge(&self, state: &mut $state, other: &$state) {
                state.merge(other);
            }

            fn unmerge<'a>(
                &self,
                state: &mut $state,
                gone: impl Iterator<Item = &'a $state> + Clone,
                rest: impl Iterator<Item = &'a $state> + Clone,
            ) {
                $crate::aggregate::Unmerge::unmerge(state, gone, rest);
            }

            fn is_zero(&self, state: &$state) -> bool {
                state.is_zero()
            }

            #[inline]
            fn read(&self, $read: &$state, _: &$crate::aggregate::Context) -> $output {
                let $this = self;
                $body
            }

            #[inline]
            fn heap_bytes(&self, state: &$state) -> usize {
                state.heap_bytes()
            }
        }
    };
}
use numeric_aggregate;
