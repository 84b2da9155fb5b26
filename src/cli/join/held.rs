//! Holds rows back until the input ends.

use recant::Watermark;
use recant::differential_dataflow::consolidation::consolidate;
use recant::differential_dataflow::{ExchangeData, Hashable};
use recant::kernel::{Kernel, Shell, Sink};
use recant_formats::row::Key;

use crate::cli::intake::Rows;

/// All the net changes, in the logical time at which the input has its `end`.
pub fn until<'s, V: ExchangeData>(rows: Rows<'s, (Key, V)>, end: &Watermark<'s, u64>) -> Rows<'s, (Key, V)> {
    let held = Held { changes: Vec::new(), retractions: 0 };
    Shell::new("Held", rows).watermark(end).routed(|(key, _)| key.hashed(), held).0
}

struct Held<D> {
    changes: Vec<(D, isize)>,
    /// Since the changes were last netted.
    retractions: usize,
}

impl<D: Ord + 'static> Kernel for Held<D> {
    type In = D;
    type Out = D;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (D, isize)>) {
        self.changes.extend(changes.inspect(|(_, diff)| self.retractions += usize::from(*diff < 0)));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<D>, _: &mut impl Sink<()>) {
        if watermark == i64::MAX {
            out.emit_all(std::mem::take(&mut self.changes));
        } else if 4 * self.retractions > self.changes.len() {
            consolidate(&mut self.changes);
            self.retractions = 0;
        }
    }

    fn bytes(&self) -> usize {
        self.changes.len() * size_of::<(D, isize)>()
    }
}
