//! Follows each key's closed windows with empty ones.

use std::collections::BTreeMap;

use super::Windows;
use crate::Window;
use crate::aggregate::Aggregate;
use crate::dataflow::shell::{Kernel, Sink};

/// A window's result if it has one, and how many empty ones may follow it.
type Next<O> = (Option<O>, usize);

pub(crate) struct Fill<K, V, A: Aggregate<V>> {
    windows: Windows,
    aggregate: A,
    most_empty: usize,
    /// Each key's next window, by its start.
    agenda: BTreeMap<(i64, K), Next<A::Output>>,
}

impl<K, V, A: Aggregate<V>> Fill<K, V, A> {
    pub(crate) fn new(windows: Windows, aggregate: A, most_empty: usize) -> Self {
        Self { windows, aggregate, most_empty, agenda: BTreeMap::new() }
    }
}

impl<K: Clone + Ord + 'static, V: 'static, A: Aggregate<V>> Kernel for Fill<K, V, A> {
    type In = (K, (Window, A::Output));
    type Out = Self::In;
    type Side = ();

    fn absorb(&mut self, closed: impl Iterator<Item = (Self::In, isize)>) {
        let entry =
            |((key, (window, result)), _): (Self::In, _)| ((window.start, key), (Some(result), self.most_empty));
        self.agenda.extend(closed.map(entry));
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        while let Some(first) = self.agenda.first_entry()
            && let window = self.windows.starting_at(first.key().0)
            && window.end <= watermark
        {
            let ((start, key), (result, most_empty)) = first.remove_entry();
            let next = self.windows.next_start(start);
            if most_empty > 0 && self.windows.contains(next) {
                self.agenda.entry((next, key.clone())).or_insert((None, most_empty - 1));
            }
            let result = result.unwrap_or_else(|| self.aggregate.read(&self.aggregate.make(), &window.into()));
            out.emit((key, (window, result)), 1);
        }
    }

    fn bytes(&self) -> usize {
        self.agenda.len() * size_of::<((i64, K), Next<A::Output>)>()
    }
}
