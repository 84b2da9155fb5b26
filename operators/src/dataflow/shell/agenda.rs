//! Puts the messages that an operator gets in the order of their logical times.

use std::collections::btree_map::{BTreeMap, OccupiedEntry};
use std::mem;

use smallvec::SmallVec;
use timely::dataflow::operators::{Capability, InputCapability};

use super::{Kernel, LogicalTime, Updates};
use crate::base::event_time::BEGINNING;

/// What has arrived for each logical time that is not yet committed.
pub(super) struct Agenda<T: LogicalTime, D> {
    times: BTreeMap<T, Pending<T, D>>,
    outputs: usize,
}

pub(super) struct Pending<T: LogicalTime, D> {
    /// One for each output.
    pub(super) capabilities: SmallVec<[Capability<T>; 3]>,
    messages: Vec<Updates<D, T>>,
    pub(super) level: i64,
}

impl<T: LogicalTime, D> Agenda<T, D> {
    pub(super) fn new(outputs: usize) -> Self {
        Self { times: BTreeMap::new(), outputs }
    }

    fn at(&mut self, capability: &InputCapability<T>, time: &T) -> &mut Pending<T, D> {
        self.times.entry(time.clone()).or_insert_with(|| Pending {
            capabilities: (0..self.outputs).map(|port| capability.delayed(time, port)).collect(),
            messages: Vec::new(),
            level: BEGINNING,
        })
    }

    /// One message can hold several logical times, all later than its capability.
    pub(super) fn file_updates(&mut self, capability: &InputCapability<T>, mut updates: Updates<D, T>) {
        if !updates.is_sorted_by(|a, b| a.1 <= b.1) {
            updates.sort_by(|a, b| a.1.cmp(&b.1));
        }
        while let Some(time) = updates.last().map(|update| update.1.clone()) {
            let latest = match updates.partition_point(|update| update.1 < time) {
                0 => mem::take(&mut updates),
                start => updates.split_off(start),
            };
            self.at(capability, &time).messages.push(latest);
        }
    }

    /// Gives the kernel the changes of the earliest time, and returns that time, unless an earlier one may yet come.
    #[inline(never)]
    pub(super) fn absorb_first(
        &mut self,
        open: Option<&T>,
        kernel: &mut impl Kernel<In = D>,
    ) -> Option<OccupiedEntry<'_, T, Pending<T, D>>> {
        let mut first = self.times.first_entry().filter(|first| open.is_none_or(|open| first.key() <= open))?;
        for updates in first.get_mut().messages.drain(..) {
            kernel.absorb(updates.into_iter().map(|(data, _, diff)| (data, diff)));
        }
        Some(first)
    }

    pub(super) fn file_levels(&mut self, capability: &InputCapability<T>, levels: &mut Updates<i64, T>) {
        for (level, time, _) in levels.drain(..) {
            let pending = self.at(capability, &time);
            pending.level = pending.level.max(level);
        }
    }
}
