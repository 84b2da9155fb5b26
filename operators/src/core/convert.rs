//! Between plain timely streams and differential collections.

use differential_dataflow::{AsCollection, ExchangeData, VecCollection};
use timely::dataflow::StreamVec;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::dataflow::operators::vec::Map;

use crate::dataflow::changes::net;
use crate::dataflow::shell::{Kernel, Shell, Sink};
use crate::sealed::Sealed;
use crate::{Change, LogicalTime, NetCounts};

/// Turns a plain timely stream into a collection.
pub trait ToCollection<'s, T: LogicalTime, D: 'static>: Sealed {
    /// Inserts each item once, at the time of its message. No state is kept.
    fn to_collection(self) -> VecCollection<'s, T, D>;
}

impl<'s, T: LogicalTime, D: 'static> ToCollection<'s, T, D> for StreamVec<'s, T, D> {
    fn to_collection(self) -> VecCollection<'s, T, D> {
        let updates = self.unary(Pipeline, "ToCollection", |_, _| {
            |input, output| {
                input.for_each(|capability, items: &mut Vec<D>| {
                    if let Some(time) = capability.least() {
                        output.session(&capability).give_iterator(items.drain(..).map(|item| (item, time.clone(), 1)));
                    }
                });
            }
        });
        updates.as_collection()
    }
}

/// Turns a collection into a plain timely stream.
pub trait ToChanges<'s, T: LogicalTime, D: 'static>: Sealed {
    /// Each change as it is, unconsolidated. No state is kept.
    fn to_changes(self) -> StreamVec<'s, T, Change<D, T>>;

    /// For each logical time that changes the collection, that time and the whole collection: every row with its net
    /// count, in order. Negative counts are included. Worker 0 keeps all the rows, and copies them for each snapshot.
    fn to_snapshots(self) -> StreamVec<'s, T, (T, Vec<(D, isize)>)>
    where
        D: ExchangeData;
}

impl<'s, T: LogicalTime, D: 'static> ToChanges<'s, T, D> for VecCollection<'s, T, D> {
    fn to_changes(self) -> StreamVec<'s, T, Change<D, T>> {
        self.inner.map(Change::from)
    }

    fn to_snapshots(self) -> StreamVec<'s, T, (T, Vec<(D, isize)>)>
    where
        D: ExchangeData,
    {
        let kernel = Snapshots { counts: NetCounts::default(), changes: Vec::new() };
        Shell::new("Snapshots", self).routed(|_| 0, kernel).0.inner.map(|(rows, time, _)| (time, rows))
    }
}

struct Snapshots<D> {
    counts: NetCounts<D>,
    changes: Vec<(D, isize)>,
}

impl<D: Clone + Ord + 'static> Kernel for Snapshots<D> {
    type In = D;
    type Out = Vec<(D, isize)>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        net(&mut self.changes);
        if self.changes.is_empty() {
            return;
        }
        self.counts.extend(self.changes.drain(..));
        out.emit(self.counts.iter().map(|(row, count)| (row.clone(), count)).collect(), 1);
    }

    fn bytes(&self) -> usize {
        self.counts.len() * size_of::<(D, isize)>()
    }
}
