//! Retracts each row when the watermark has left it behind.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};

use crate::base::heap::MeanHeap;
use crate::dataflow::changes::{Changes, SCRATCH, net};
use crate::dataflow::shell::{Kernel, Shell, Sink, by_key};
use crate::{LogicalTime, NetCounts, Watermark};

/// No change may be late for `watermark`.
pub(crate) fn expire<'s, T: LogicalTime, K: ExchangeData + Hash, V: ExchangeData>(
    rows: VecCollection<'s, T, (K, (i64, V))>,
    lifetime: u64,
    watermark: &Watermark<'s, T>,
) -> VecCollection<'s, T, (K, (i64, V))> {
    let kernel = Expire { lifetime, rows: NetCounts::default(), changes: Vec::new(), heap: MeanHeap::default() };
    Shell::new("Expire", rows).watermark(watermark).parameters(lifetime).routed(by_key, kernel).0
}

struct Expire<K, V> {
    lifetime: u64,
    rows: NetCounts<(i64, K, V)>,
    changes: Changes<(i64, K, V)>,
    heap: MeanHeap,
}

impl<K: ExchangeData, V: ExchangeData> Kernel for Expire<K, V> {
    type In = (K, (i64, V));
    type Out = Self::In;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes.map(|((key, (time, value)), diff)| ((time, key, value), diff)));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let has_expired = |row: &(i64, K, V)| row.0.saturating_add_unsigned(self.lifetime) <= watermark;
        let mut emit = |(time, key, value), diff| out.emit((key, (time, value)), diff);
        self.rows.drain_while(has_expired, |row, count| emit(row, count.wrapping_neg()));
        let count = self.changes.len();
        self.heap.observe(self.changes.iter());
        net(&mut self.changes);
        for (row, diff) in self.changes.drain(..).filter(|(row, _)| !has_expired(row)) {
            self.rows.update(row.clone(), diff);
            emit(row, diff);
        }
        self.changes.shrink_to(4 * count + SCRATCH);
    }

    fn bytes(&self) -> usize {
        self.rows.len() * (size_of::<(Self::In, isize)>() + self.heap.of_a_row())
    }
}
