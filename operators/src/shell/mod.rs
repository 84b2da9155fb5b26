//! The one dataflow operator: it routes changes to a [`Kernel`] and feeds it their logical times in order.

mod kernel;
mod meter;

use std::collections::btree_map::{BTreeMap, OccupiedEntry};
use std::mem;

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::channels::pact::{Exchange, ParallelizationContract, Pipeline};
use timely::dataflow::channels::pushers::Output;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::{Capability, InputCapability};
use timely::order::TotalOrder;
use timely::progress::Timestamp;

pub(crate) use kernel::{Kernel, Sink};
pub use meter::StateMeter;

use crate::event_time::BEGINNING;

/// A dataflow timestamp that is totally ordered, such as `u64`. The times inside `iterate` are not.
#[diagnostic::on_unimplemented(
    message = "Recant's operators need totally ordered logical time, and `{Self}` is not",
    note = "use the operator before or after `iterate`, not inside it"
)]
pub trait LogicalTime: Timestamp + TotalOrder {}

impl<T: Timestamp + TotalOrder> LogicalTime for T {}

type Updates<D, T> = Vec<(D, T, isize)>;
type Outputs<'s, T, K> = (VecCollection<'s, T, <K as Kernel>::Out>, VecCollection<'s, T, <K as Kernel>::Side>);

/// An operator under construction.
pub(crate) struct Shell<'s, T: LogicalTime, D: 'static> {
    name: &'static str,
    input: VecCollection<'s, T, D>,
    levels: Option<VecCollection<'s, T, i64>>,
}

impl<'s, T: LogicalTime, D: 'static> Shell<'s, T, D> {
    pub(crate) fn new(name: &'static str, input: VecCollection<'s, T, D>) -> Self {
        Self { name, input, levels: None }
    }

    /// Gives the kernel a watermark: the greatest of `levels` so far, which every worker must see in full.
    pub(crate) fn watermark(self, levels: Option<VecCollection<'s, T, i64>>) -> Self {
        Self { levels, ..self }
    }

    /// Runs a kernel on each worker, on the changes that are already there.
    pub(crate) fn in_place<K: Kernel<In = D>>(self, kernel: K) -> Outputs<'s, T, K> {
        self.build(Pipeline, kernel)
    }

    /// Runs a kernel on each worker, and sends all changes with the same `route` to the same one.
    pub(crate) fn routed<K: Kernel<In = D>>(self, route: impl Fn(&D) -> u64 + 'static, kernel: K) -> Outputs<'s, T, K>
    where
        D: timely::ExchangeData,
    {
        self.build(Exchange::new(move |update: &(D, T, isize)| route(&update.0)), kernel)
    }

    fn build<K: Kernel<In = D>>(
        self,
        pact: impl ParallelizationContract<T, Updates<D, T>>,
        mut kernel: K,
    ) -> Outputs<'s, T, K> {
        let scope = self.input.inner.scope();
        let mut share = meter::Share::new(scope.worker().config());
        let mut builder = OperatorBuilder::new(self.name.to_owned(), scope);
        let activator = scope.activator_for(builder.operator_info().address);
        let mut input = builder.new_input(self.input.inner, pact);
        let mut levels = self.levels.map(|levels| builder.new_input(levels.inner, Pipeline));
        let (mut out, out_stream) = builder.new_output();
        let (mut side, side_stream) = builder.new_output();

        let mut agenda = Agenda(BTreeMap::new());
        let mut watermark = BEGINNING;
        builder.build(move |_| {
            move |frontiers| {
                // Times before `open` are complete. `open` itself is not, but nothing can come before it any more.
                let open = frontiers.iter().filter_map(|frontier| frontier.frontier().first().cloned()).min();
                input.for_each(|capability, updates| {
                    agenda.file_updates(&capability, mem::take(updates));
                    // At once, while the message is in the cache.
                    agenda.absorb_first(open.as_ref(), &mut kernel);
                });
                levels.iter_mut().for_each(|levels| levels.for_each(|cap, levels| agenda.file_levels(&cap, levels)));

                while let Some(first) = agenda.absorb_first(open.as_ref(), &mut kernel)
                    && open.as_ref() != Some(first.key())
                {
                    let Pending { capabilities: [for_out, for_side], level, .. } = first.get();
                    let mut outlets = (Outlet::new(&mut out, for_out), Outlet::new(&mut side, for_side));
                    if kernel.emit_part(&mut outlets.0) {
                        return activator.activate();
                    }
                    watermark = watermark.max(*level);
                    kernel.commit(watermark, &mut outlets.0, &mut outlets.1);
                    drop(outlets);
                    first.remove();
                    share.report(kernel.bytes());
                }
            }
        });
        (out_stream.as_collection(), side_stream.as_collection())
    }
}

/// What has arrived for each logical time that is not yet committed.
struct Agenda<T: LogicalTime, D>(BTreeMap<T, Pending<T, D>>);

struct Pending<T: LogicalTime, D> {
    capabilities: [Capability<T>; 2],
    messages: Vec<Updates<D, T>>,
    level: i64,
}

impl<T: LogicalTime, D> Agenda<T, D> {
    fn at(&mut self, capability: &InputCapability<T>, time: &T) -> &mut Pending<T, D> {
        self.0.entry(time.clone()).or_insert_with(|| Pending {
            capabilities: [0, 1].map(|port| capability.delayed(time, port)),
            messages: Vec::new(),
            level: BEGINNING,
        })
    }

    /// One message can hold several logical times, all later than its capability.
    fn file_updates(&mut self, capability: &InputCapability<T>, mut updates: Updates<D, T>) {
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
    fn absorb_first(
        &mut self,
        open: Option<&T>,
        kernel: &mut impl Kernel<In = D>,
    ) -> Option<OccupiedEntry<'_, T, Pending<T, D>>> {
        let mut first = self.0.first_entry().filter(|first| open.is_none_or(|open| first.key() <= open))?;
        for updates in first.get_mut().messages.drain(..) {
            kernel.absorb(updates.into_iter().map(|(data, _, diff)| (data, diff)));
        }
        Some(first)
    }

    fn file_levels(&mut self, capability: &InputCapability<T>, levels: &mut Updates<i64, T>) {
        for (level, time, _) in levels.drain(..) {
            let pending = self.at(capability, &time);
            pending.level = pending.level.max(level);
        }
    }
}

/// Stamps a kernel's changes with the time being committed, and sends them on in messages of a cache-friendly size.
struct Outlet<'a, T: LogicalTime, D: 'static> {
    output: &'a mut Output<T, Updates<D, T>>,
    capability: &'a Capability<T>,
    buffer: Updates<D, T>,
}

impl<'a, T: LogicalTime, D> Outlet<'a, T, D> {
    fn new(output: &'a mut Output<T, Updates<D, T>>, capability: &'a Capability<T>) -> Self {
        Self { output, capability, buffer: Vec::new() }
    }

    #[cold]
    fn send(&mut self) {
        if !self.buffer.is_empty() {
            self.output.activate().give(self.capability, &mut self.buffer);
            self.buffer.clear();
        }
    }
}

impl<T: LogicalTime, D> Sink<D> for Outlet<'_, T, D> {
    #[inline]
    fn emit(&mut self, data: D, diff: isize) {
        if self.buffer.len() == self.buffer.capacity() {
            self.send();
            self.buffer.reserve(timely::container::buffer::default_capacity::<(D, T, isize)>());
        }
        self.buffer.push((data, self.capability.time().clone(), diff));
    }
}

impl<T: LogicalTime, D> Drop for Outlet<'_, T, D> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.send();
        }
    }
}
