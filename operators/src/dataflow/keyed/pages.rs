//! A vector in pages of one size. Growing it copies nothing, and so leaves no large gap in the heap.

use std::ops::{Index, IndexMut};

use prefetch_index::prefetch_index;

const PAGE: usize = 1024;

pub(super) struct Pages<T> {
    /// None is empty, and all but the last are full.
    pages: Vec<Vec<T>>,
    len: usize,
}

impl<T> Pages<T> {
    pub(super) fn new() -> Self {
        Self { pages: Vec::new(), len: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn push(&mut self, item: T) {
        if self.len.is_multiple_of(PAGE) {
            // Many operators have only a few keys.
            self.pages.push(Vec::with_capacity(if self.len == 0 { 0 } else { PAGE }));
        }
        self.pages[self.len / PAGE].push(item);
        self.len += 1;
    }

    /// The last item takes the place of the one that goes.
    pub(super) fn swap_remove(&mut self, position: usize) -> T {
        self.len -= 1;
        let last = self.pages[self.len / PAGE].pop().expect("no page is empty");
        self.pages.truncate(self.len.div_ceil(PAGE));
        if position < self.len { std::mem::replace(&mut self[position], last) } else { last }
    }

    /// An item mostly lies across two cache lines, and the next one starts in the second.
    #[inline(always)]
    pub(super) fn prefetch(&self, position: usize) {
        if let Some(page) = self.pages.get(position / PAGE) {
            (0..2).for_each(|step| prefetch_index(page, position % PAGE + step));
        }
    }
}

impl<T> Index<usize> for Pages<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, position: usize) -> &T {
        &self.pages[position / PAGE][position % PAGE]
    }
}

impl<T> IndexMut<usize> for Pages<T> {
    #[inline(always)]
    fn index_mut(&mut self, position: usize) -> &mut T {
        &mut self.pages[position / PAGE][position % PAGE]
    }
}
