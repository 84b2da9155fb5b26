//! Folds each logical time's rows into one partial state for each group.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;

use super::Partial;
use crate::Rejection;
use crate::aggregate::Aggregate;
use crate::base::event_time::BEGINNING;
use crate::dataflow::keyed::Table;
use crate::dataflow::shell::{Kernel, Sink};

/// Where a row goes.
pub(crate) enum Placed<R, G, V> {
    /// Its value goes to this group.
    In(G, V),
    /// Its value, which the function finds in it, goes to this group. The row is also reported as late.
    PartlyLate(G, R, fn(&R) -> &V),
    Rejected(R, Rejection),
}

/// `place` takes a row and the watermark, and says where the row goes.
pub(crate) struct Combine<R, G, V, A: Aggregate<V>, P> {
    aggregate: A,
    place: P,
    watermark: i64,
    hasher: RandomState,
    table: Table,
    partials: Vec<(G, Partial<A::State>)>,
    rejected: Vec<((R, Rejection), isize)>,
}

impl<R, G, V, A: Aggregate<V>, P> Combine<R, G, V, A, P>
where
    G: Hash + Eq,
    P: FnMut(R, i64) -> Placed<R, G, V>,
{
    pub(crate) fn new(aggregate: A, place: P) -> Self {
        let (hasher, partials, rejected) = Default::default();
        Self { aggregate, place, watermark: BEGINNING, hasher, table: Table::with_capacity(0), partials, rejected }
    }

    #[inline(always)]
    fn update(&mut self, group: G, value: &V, diff: isize) {
        let hash = self.hasher.hash_one(&group) as u32;
        let position =
            self.table.find(hash, |at| self.partials[at].0 == group).unwrap_or_else(|| self.insert(hash, group));
        let partial = &mut self.partials[position].1;
        partial.rows = partial.rows.wrapping_add(diff as i64);
        self.aggregate.update(&mut partial.state, value, diff);
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, group: G) -> usize {
        self.table.insert(hash, self.partials.len());
        self.partials.push((group, Partial::new(&self.aggregate)));
        self.partials.len() - 1
    }

    #[cold]
    fn update_late(&mut self, group: G, row: R, value: fn(&R) -> &V, diff: isize) {
        self.update(group, value(&row), diff);
        self.rejected.push(((row, Rejection::Late), diff));
    }
}

impl<R: 'static, G: Hash + Eq + 'static, V: 'static, A: Aggregate<V>, P> Kernel for Combine<R, G, V, A, P>
where
    P: FnMut(R, i64) -> Placed<R, G, V> + 'static,
{
    type In = R;
    type Out = (G, Partial<A::State>);
    type Side = (R, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    #[inline]
    fn absorb(&mut self, changes: impl Iterator<Item = (R, isize)>) {
        for (row, diff) in changes {
            let refused = diff < 0 && self.aggregate.is_append_only();
            match if refused { Placed::Rejected(row, Rejection::Retraction) } else { (self.place)(row, self.watermark) }
            {
                Placed::In(group, value) => self.update(group, &value, diff),
                Placed::PartlyLate(group, row, value) => self.update_late(group, row, value, diff),
                Placed::Rejected(row, why) => self.rejected.push(((row, why), diff)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, side: &mut impl Sink<Self::Side>) {
        self.watermark = watermark;
        let groups = self.partials.len();
        out.emit_all(self.partials.drain(..).map(|partial| (partial, 1)));
        side.emit_all(self.rejected.drain(..));
        // One large time must not make every later one pay.
        self.table = Table::with_capacity(groups);
        self.partials.shrink_to(4 * groups + 256);
    }
}
