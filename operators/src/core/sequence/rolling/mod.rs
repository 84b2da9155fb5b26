//! An aggregate for each row, of the rows that lead up to it.

mod rows;
mod span;

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use super::kernel::Sequences;
use super::stretch::Stretches;
use crate::aggregate::{Aggregate, Context};
use crate::base::error::{Result, require};
use crate::dataflow::shell::{Shell, by_key, type_name};
use crate::dataflow::stateless::mapped;
use crate::sealed::Sealed;
use crate::{LogicalTime, Rejection, Watermark};
use rows::LastRows;
use span::Span;

/// Which of a key's rows a rolling aggregate takes for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame(Extent);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Rows(usize),
    /// `None` reaches back to the first row.
    Span(Option<u64>),
    /// The same, without the rows at the row's own time.
    Before(Option<u64>),
}

impl Frame {
    /// A running total: every row up to the row's event time, the others of that time included.
    pub const RUNNING: Self = Self(Extent::Span(None));

    /// Every row before the row's event time.
    pub const EARLIER: Self = Self(Extent::Before(None));

    /// The row and the `count - 1` before it, in order of event time and then of value. `count` must be positive.
    pub fn rows(count: usize) -> Result<Self> {
        require(count > 0, "the number of rows in a frame", count, "positive")?;
        Ok(Self(Extent::Rows(count)))
    }

    /// The rows from `span` before the row's event time up to that time, both ends included.
    pub fn span(span: i64) -> Result<Self> {
        require(span >= 0, "the span of a frame", span, "zero or more")?;
        Ok(Self(Extent::Span(Some(span.unsigned_abs()))))
    }

    /// As [`span`](Self::span), but without the row and the others of its time. `span` must be positive.
    pub fn before(span: i64) -> Result<Self> {
        require(span > 0, "the span before a row", span, "positive")?;
        Ok(Self(Extent::Before(Some(span.unsigned_abs()))))
    }
}

type Row<V> = (i64, V);
type Rolled<'s, T, K, V, O> = VecCollection<'s, T, (K, (i64, (V, O)))>;

/// Gives rows of the form (key, (event time, value)) an aggregate of their neighbours.
pub trait RollingRows<'s, T: LogicalTime, K: 'static, V: 'static>: Sealed {
    /// Each row as (key, (event time, (value, result))), where the result is of the values in its [`Frame`].
    ///
    /// A late row or a retraction changes the results of the rows whose frames hold it, and only those that differ are
    /// emitted. A diff of 2 is two rows. A row whose net count is negative has no result: in a span it is negative
    /// weight, as in a window, and among rows that are counted it has no place. Nulls and NaN are up to the aggregate.
    ///
    /// Every distinct row is kept; [`Timed::rolling`](crate::Timed::rolling) keeps only what open frames need. One state
    /// slides over the rows that a logical time affects, at four updates and two reads for each. To get there costs up to
    /// one frame of updates, except for a span's latest rows. An append-only aggregate cannot slide, and so costs a
    /// whole frame for each result.
    ///
    /// ```
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// let last_three = Frame::rows(3)?;
    /// recant_operators::timely::example(move |scope| {
    ///     let prices = scope.new_collection_from([(1, 10), (2, 999), (3, 30), (4, 14)].map(|row| ('a', row))).1;
    ///     let wrong = scope.new_collection_from([('a', (2, 999))]).1;
    ///     let medians = prices.concat(wrong.negate()).rolling(last_three, Median);
    ///     let expected = [(1, 10), (3, 20), (4, 14)].map(|(time, median)| (time, Some(Number::from(median))));
    ///     medians.map(|(_, (time, (_, median)))| (time, median)).assert_eq(scope.new_collection_from(expected).1);
    /// });
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    fn rolling<A: Aggregate<V>>(self, frame: Frame, aggregate: A) -> Rolled<'s, T, K, V, A::Output>;
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData> RollingRows<'s, T, K, V>
    for VecCollection<'s, T, (K, Row<V>)>
{
    fn rolling<A: Aggregate<V>>(self, frame: Frame, aggregate: A) -> Rolled<'s, T, K, V, A::Output> {
        roll(self, frame, aggregate, None).0
    }
}

/// The results, and the late changes.
type Outputs<'s, T, K, V, O> = (Rolled<'s, T, K, V, O>, VecCollection<'s, T, ((K, Row<V>), Rejection)>);

pub(crate) fn roll<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData, A: Aggregate<V>>(
    rows: VecCollection<'s, T, (K, Row<V>)>,
    frame: Frame,
    aggregate: A,
    watermark: Option<&Watermark<'s, T>>,
) -> Outputs<'s, T, K, V, A::Output> {
    let shell = Shell::new("Rolling", rows).watermark(watermark).parameters((frame, type_name::<A>()));
    let time = watermark.map(|_| (|row| row.0) as fn(&Row<V>) -> i64);
    let (results, late) = match frame.0 {
        Extent::Rows(count) => {
            shell.routed(by_key, Sequences::new(Stretches::new(LastRows::new(aggregate, count)), time))
        }
        Extent::Span(span) | Extent::Before(span) => {
            shell.routed(by_key, Sequences::new(Span::new(aggregate, span, frame.0 == Extent::Span(span)), time))
        }
    };
    (mapped(results, |(key, ((time, value), result))| (key, (time, (value, result)))), late)
}

/// Whether a state can take values back, and reads the same whatever it has been through.
fn slides<V>(aggregate: &impl Aggregate<V>) -> bool {
    !aggregate.is_append_only() && !aggregate.order_matters()
}

#[inline]
fn read<V, A: Aggregate<V>>(aggregate: &A, state: &mut A::State) -> A::Output {
    aggregate.settle(state);
    aggregate.read(state, &Context::default())
}

/// The result of these values alone, for an aggregate that cannot slide.
fn read_afresh<'a, V: 'a, A: Aggregate<V>>(aggregate: &A, values: impl Iterator<Item = (&'a V, isize)>) -> A::Output {
    let mut state = aggregate.make();
    values.filter(|(_, count)| *count > 0).for_each(|(value, count)| aggregate.update(&mut state, value, count));
    read(aggregate, &mut state)
}
