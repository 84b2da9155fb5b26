//! Splits off late changes, and keeps nothing.

use differential_dataflow::VecCollection;

use crate::base::event_time::{BEGINNING, is_late};
use crate::dataflow::shell::{Kernel, Shell, Sink};
use crate::{LogicalTime, Rejection, Watermark};

type Row<K, V> = (K, (i64, V));
type Split<'s, T, R> = (VecCollection<'s, T, R>, VecCollection<'s, T, (R, Rejection)>);

pub(crate) fn split_late<'s, T: LogicalTime, K, V>(
    rows: VecCollection<'s, T, Row<K, V>>,
    watermark: &Watermark<'s, T>,
) -> Split<'s, T, Row<K, V>> {
    Shell::new("OnTime", rows).watermark(watermark).in_place(OnTime { watermark: BEGINNING, changes: Vec::new() })
}

struct OnTime<K, V> {
    watermark: i64,
    changes: Vec<(Row<K, V>, isize)>,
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
