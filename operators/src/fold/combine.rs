//! Folds each logical time's rows into one partial state for each group.

use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Rejection;
use crate::aggregate::Aggregate;
use crate::event_time::BEGINNING;
use crate::shell::{Kernel, Sink};

/// An aggregate's state, and the net number of rows in it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Partial<S> {
    pub(super) rows: i64,
    pub(super) state: S,
}

/// `place` takes a row and the watermark, and splits the row into its group and value or turns it away.
pub(crate) struct Combine<R, G, V, A: Aggregate<V>, P> {
    aggregate: A,
    place: P,
    watermark: i64,
    partials: HashMap<G, Partial<A::State>>,
    rejected: Vec<((R, Rejection), isize)>,
}

impl<R, G, V, A: Aggregate<V>, P> Combine<R, G, V, A, P>
where
    P: FnMut(R, i64) -> Result<(G, V), (R, Rejection)>,
{
    pub(crate) fn new(aggregate: A, place: P) -> Self {
        Self { aggregate, place, watermark: BEGINNING, partials: HashMap::default(), rejected: Vec::new() }
    }
}

impl<R: 'static, G: Hash + Eq + 'static, V: 'static, A: Aggregate<V>, P> Kernel for Combine<R, G, V, A, P>
where
    P: FnMut(R, i64) -> Result<(G, V), (R, Rejection)> + 'static,
{
    type In = R;
    type Out = (G, Partial<A::State>);
    type Side = (R, Rejection);

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = (R, isize)>) {
        for (row, diff) in changes {
            let refused = diff < 0 && self.aggregate.is_append_only();
            match if refused { Err((row, Rejection::Retraction)) } else { (self.place)(row, self.watermark) } {
                Ok((group, value)) => {
                    let fresh = || Partial { rows: 0, state: self.aggregate.make() };
                    let partial = self.partials.entry(group).or_insert_with(fresh);
                    partial.rows = partial.rows.wrapping_add(diff as i64);
                    self.aggregate.update(&mut partial.state, &value, diff);
                }
                Err(rejected) => self.rejected.push((rejected, diff)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        self.watermark = watermark;
        let groups = self.partials.len();
        out.emit_all(self.partials.drain().map(|partial| (partial, 1)));
        side.emit_all(self.rejected.drain(..));
        // Draining costs the table's capacity, which one large time must not make every later one pay.
        self.partials.shrink_to(4 * groups + 256);
    }
}
