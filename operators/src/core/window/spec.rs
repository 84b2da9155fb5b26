//! The kinds of window, and the operator that each is built from.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use super::{Calendar, Session, Sliding, Tumbling, Windowed, Windows, fixed, session};
use crate::aggregate::Aggregate;
use crate::{LogicalTime, Watermark};

/// A kind of window for values of type `V`: [`Tumbling`], [`Sliding`], [`Calendar`], [`Windows`] or [`Session`].
///
/// Sessions keep their rows and send them between workers, so only they need values that are ordered and serializable.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of window for values of type `{V}`",
    note = "use `Tumbling`, `Sliding`, `Calendar` or `Session`; sessions need values that are `ExchangeData`",
    note = "a constructor that returns a `Result` needs a `?`, outside the closure that builds the dataflow"
)]
pub trait WindowSpec<V: 'static>: Build<V> {}

/// When results are read. A bound on [`WindowSpec`] brings [`Build::build`] into scope in any package, but only this
/// one can name this argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    Live,
    AtClose,
}

/// Seals [`WindowSpec`]: it cannot be named outside this package.
pub trait Build<V: 'static>: Sized {
    /// The same windows, for other values.
    type For<W: ExchangeData>: Build<W> + From<Self>;

    /// `None` if the bounds depend on the rows.
    fn grid(&self) -> Option<Windows>;

    fn build<'s, T: LogicalTime, K: ExchangeData + Hash, A: Aggregate<V>>(
        self,
        rows: VecCollection<'s, T, (K, (i64, V))>,
        aggregate: A,
        watermark: Option<&Watermark<'s, T>>,
        reads: Reads,
    ) -> Windowed<'s, T, K, V, A::Output>;
}

macro_rules! window_specs {
    ($($spec:ty: $build:path, $grid:expr, where V: $bound:tt;)*) => {$(
        impl<V: $bound> WindowSpec<V> for $spec {}

        impl<V: $bound> Build<V> for $spec {
            type For<W: ExchangeData> = Self;

            fn grid(&self) -> Option<Windows> {
                $grid(self)
            }

            fn build<'s, T: LogicalTime, K: ExchangeData + Hash, A: Aggregate<V>>(
                self,
                rows: VecCollection<'s, T, (K, (i64, V))>,
                aggregate: A,
                watermark: Option<&Watermark<'s, T>>,
                reads: Reads,
            ) -> Windowed<'s, T, K, V, A::Output> {
                $build(rows, self.into(), aggregate, watermark, reads == Reads::Live)
            }
        }
    )*};
}

fn grid(spec: &(impl Clone + Into<Windows>)) -> Option<Windows> {
    Some(spec.clone().into())
}

window_specs! {
    Tumbling: fixed::build, grid, where V: 'static;
    Sliding: fixed::build, grid, where V: 'static;
    Calendar: fixed::build, grid, where V: 'static;
    Windows: fixed::build, grid, where V: 'static;
    Session: session::build, |_| None, where V: ExchangeData;
}
