//! From a kernel's changes to timely's messages.

use timely::dataflow::channels::pushers::Output;
use timely::dataflow::operators::Capability;

use super::{LogicalTime, Sink, Updates};

/// Wide rows fill a message of the usual size too soon to pay for it, so after the first, each has room for so many.
const LEAST_CHANGES: usize = 256;

type OnUnread<'a, D> = Option<&'a dyn Fn(&D, isize)>;

/// Stamps a kernel's changes with the time being committed, and sends them on in messages of a cache-friendly size.
pub(super) struct Outlet<'a, T: LogicalTime, D: 'static> {
    output: &'a mut Output<T, Updates<D, T>>,
    capability: &'a Capability<T>,
    time: T,
    buffer: Updates<D, T>,
    /// Sees the changes that no operator takes.
    on_unread: OnUnread<'a, D>,
}

impl<'a, T: LogicalTime, D> Outlet<'a, T, D> {
    pub(super) fn new(output: &'a mut Output<T, Updates<D, T>>, capability: &'a Capability<T>) -> Self {
        Self { output, capability, time: capability.time().clone(), buffer: Vec::new(), on_unread: None }
    }

    pub(super) fn on_unread(mut self, on_unread: OnUnread<'a, D>) -> Self {
        self.on_unread = on_unread;
        self
    }

    #[cold]
    fn send(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        let address = self.buffer.as_ptr();
        self.output.activate().give(self.capability, &mut self.buffer);
        // timely does not say whether a stream has readers. But a reader takes a message or drains it, so one that
        // comes back with its rows had none.
        if let Some(on_unread) = self.on_unread.filter(|_| self.buffer.as_ptr() == address) {
            self.buffer.iter().for_each(|(data, _, diff)| on_unread(data, *diff));
        }
        self.buffer.clear();
    }
}

impl<T: LogicalTime, D> Sink<D> for Outlet<'_, T, D> {
    #[inline]
    fn emit(&mut self, data: D, diff: isize) {
        if self.buffer.len() == self.buffer.capacity() {
            let least = if self.buffer.is_empty() { 0 } else { LEAST_CHANGES };
            self.send();
            self.buffer.reserve(timely::container::buffer::default_capacity::<(D, T, isize)>().max(least));
        }
        self.buffer.push((data, self.time.clone(), diff));
    }
}

impl<T: LogicalTime, D> Drop for Outlet<'_, T, D> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.send();
        }
    }
}
