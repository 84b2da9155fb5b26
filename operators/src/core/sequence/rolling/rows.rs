//! Frames of a number of rows.

use std::collections::VecDeque;

use super::{Row, read, read_afresh, slides};
use crate::aggregate::Aggregate;
use crate::core::sequence::stretch::{Entry, Link};
use crate::dataflow::changes::{Changes, net};

pub(super) struct LastRows<V, A: Aggregate<V>> {
    aggregate: A,
    count: usize,
    results: Changes<A::Output>,
}

impl<V, A: Aggregate<V>> LastRows<V, A> {
    pub(super) fn new(aggregate: A, count: usize) -> Self {
        Self { aggregate, count, results: Vec::new() }
    }
}

impl<V: 'static, A: Aggregate<V>> Link<Row<V>> for LastRows<V, A> {
    type Out = A::Output;

    fn places(&self) -> usize {
        self.count - 1
    }

    fn relink(&mut self, stretch: &[Entry<Row<V>>], mut emit: impl FnMut(&Row<V>, A::Output, isize)) {
        let Some(first) = stretch.iter().position(|entry| entry.old != entry.new) else { return };
        let (before, affected) = stretch.split_at(first);
        let mut old = Slide::new(&self.aggregate, self.count);
        before.iter().for_each(|entry| old.take(&entry.row, entry.old));
        let mut new = old.clone();
        for entry in affected {
            old.results(&entry.row, entry.old, |result, copies| self.results.push((result, -copies)));
            new.results(&entry.row, entry.new, |result, copies| self.results.push((result, copies)));
            net(&mut self.results);
            self.results.drain(..).for_each(|(result, diff)| emit(&entry.row, result, diff));
        }
    }
}

/// The last so many values, and their state.
struct Slide<'a, V, A: Aggregate<V>> {
    aggregate: &'a A,
    values: VecDeque<(&'a Row<V>, usize)>,
    room: usize,
    count: usize,
    /// Absent if the aggregate cannot slide.
    state: Option<A::State>,
}

impl<V, A: Aggregate<V>> Clone for Slide<'_, V, A> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), state: self.state.clone(), ..*self }
    }
}

impl<'a, V, A: Aggregate<V>> Slide<'a, V, A> {
    fn new(aggregate: &'a A, count: usize) -> Self {
        Self {
            aggregate,
            values: VecDeque::new(),
            room: count,
            count,
            state: slides(aggregate).then(|| aggregate.make()),
        }
    }

    fn take(&mut self, row: &'a Row<V>, copies: usize) {
        let copies = copies.min(self.count);
        while self.room < copies
            && let Some((oldest, left)) = self.values.front_mut()
        {
            let gone = (copies - self.room).min(*left);
            self.state.iter_mut().for_each(|state| self.aggregate.update(state, &oldest.1, -(gone as isize)));
            (*left, self.room) = (*left - gone, self.room + gone);
            self.values.pop_front_if(|(_, left)| *left == 0);
        }
        self.room -= copies;
        self.state.iter_mut().for_each(|state| self.aggregate.update(state, &row.1, copies as isize));
        // A row's copies stay together, so that a frame that is read afresh does not show how it came to hold them.
        let earlier = self.values.pop_back_if(|(last, _)| std::ptr::eq(*last, row)).map_or(0, |(_, copies)| copies);
        self.values.push_back((row, earlier + copies));
    }

    /// Takes the copies one by one, and gives the result of each. Once they fill the frame, the rest have the same.
    fn results(&mut self, row: &'a Row<V>, copies: usize, mut emit: impl FnMut(A::Output, isize)) {
        for copy in 1..=copies.min(self.count) {
            self.take(row, 1);
            let result = match &mut self.state {
                Some(state) => read(self.aggregate, state),
                None => read_afresh(
                    self.aggregate,
                    self.values.iter().map(|&((_, value), copies)| (value, copies as isize)),
                ),
            };
            emit(result, if copy == self.count { copies - copy + 1 } else { 1 } as isize);
        }
    }
}
