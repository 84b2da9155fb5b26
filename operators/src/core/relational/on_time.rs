//! Splits off late changes, and keeps nothing.

use crate::Rejection;
use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::shell::{Kernel, Sink};

type Row<K, V> = (K, (i64, V));

pub(super) struct OnTime<K, V> {
    watermark: i64,
    changes: Vec<(Row<K, V>, isize)>,
}

impl<K, V> OnTime<K, V> {
    pub(super) fn new() -> Self {
        Self { watermark: BEGINNING, changes: Vec::new() }
    }
}

impl<K: 'static, V: 'static> Kernel for OnTime<K, V> {
    type In = Row<K, V>;
    type Out = Row<K, V>;
    type Side = (Row<K, V>, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, late: &mut impl Sink<Self::Side>) {
        for (row, diff) in self.changes.drain(..) {
            if is_late(row.1.0, self.watermark) { late.emit((row, Rejection::Late), diff) } else { out.emit(row, diff) }
        }
        self.watermark = watermark;
    }
}
