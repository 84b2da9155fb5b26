//! Puts each row in its open windows, and keeps nothing.

use super::Windows;
use crate::base::event_time::BEGINNING;
use crate::dataflow::changes::Changes;
use crate::dataflow::shell::{Kernel, Sink};
use crate::{Rejection, Window};

type Row<K, V> = (K, (i64, V));

pub(crate) struct Assign<K, V> {
    windows: Windows,
    /// The start of the earliest open window.
    open_from: i64,
    changes: Changes<Row<K, V>>,
}

impl<K, V> Assign<K, V> {
    pub(crate) fn new(windows: Windows) -> Self {
        Self { windows, open_from: BEGINNING, changes: Vec::new() }
    }
}

impl<K: Clone + 'static, V: Clone + 'static> Kernel for Assign<K, V> {
    type In = Row<K, V>;
    /// The time is the last in the window.
    type Out = Row<K, (Window, V)>;
    type Side = (Row<K, V>, Rejection);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, rejected: &mut impl Sink<Self::Side>) {
        // Most rows are in the pane of the row before, which saves the divisions.
        let (mut pane, mut open, mut is_late) = (0..0, Vec::new(), false);
        for (row @ (_, (time, _)), diff) in self.changes.drain(..) {
            if !pane.contains(&time) {
                match self.windows.pane(time) {
                    Ok(found) => pane = found,
                    Err(why) => {
                        rejected.emit((row, why), diff);
                        continue;
                    }
                }
                let (first, last) = self.windows.starts(time).into_inner();
                let starts = std::iter::successors(Some(first.max(self.open_from)), |&start| {
                    (start < last).then(|| self.windows.next_start(start))
                });
                open = starts.filter(|&start| start <= last).map(|start| self.windows.starting_at(start)).collect();
                is_late = first < self.open_from;
            }
            out.emit_all(
                open.iter().map(|&window| ((row.0.clone(), (window.end - 1, (window, row.1.1.clone()))), diff)),
            );
            if is_late {
                rejected.emit((row, Rejection::Late), diff);
            }
        }
        self.open_from = self.windows.first_open_start(watermark);
    }

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }
}
