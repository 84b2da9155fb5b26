//! The one dataflow operator: it routes changes to a [`Kernel`] and feeds it their logical times in order.

mod agenda;
mod kernel;
mod meter;
mod outlet;
mod outline;
mod unread;

use std::cell::Cell;
use std::hash::Hash;
use std::rc::Rc;
use std::{fmt, mem};

use differential_dataflow::{AsCollection, Hashable, VecCollection};
use timely::dataflow::channels::pact::{Exchange, ParallelizationContract, Pipeline};
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::order::TotalOrder;
use timely::progress::Timestamp;
use timely::progress::operate::FrontierInterest;

pub use kernel::{Kernel, Sink};
pub use meter::StateMeter;
pub use outline::Outline;
pub(crate) use outline::type_name;
pub(crate) use unread::watched;
pub use unread::{Unread, UnreadHandler};

use crate::Watermark;
use crate::base::event_time::BEGINNING;
use agenda::Agenda;
use outlet::Outlet;

/// A dataflow timestamp that is totally ordered, such as `u64`. The times inside `iterate` are not.
#[diagnostic::on_unimplemented(
    message = "this operator needs totally ordered logical time, and `{Self}` is not",
    note = "only `group` and the equi-joins work inside `iterate`; use the others before or after it"
)]
pub trait LogicalTime: Timestamp + TotalOrder {}

impl<T: Timestamp + TotalOrder> LogicalTime for T {}

type Updates<D, T> = Vec<(D, T, isize)>;
type Outputs<'s, T, K> = (VecCollection<'s, T, <K as Kernel>::Out>, VecCollection<'s, T, <K as Kernel>::Side>);

/// The route of most kernels.
pub(crate) fn by_key<K: Hash, R>((key, _): &(K, R)) -> u64 {
    key.hashed()
}

/// An operator under construction, around a [`Kernel`].
///
/// It sends each change to its worker, feeds the kernel one logical time after another, passes on the watermark, and
/// reports the size of the state and the rejections that nothing reads.
#[must_use]
pub struct Shell<'s, T: LogicalTime, D: 'static> {
    name: &'static str,
    parameters: String,
    input: VecCollection<'s, T, D>,
    watermark: Option<Watermark<'s, T>>,
}

impl<'s, T: LogicalTime, D: 'static> Shell<'s, T, D> {
    /// `name` shows in errors and in timely's logs.
    pub fn new(name: &'static str, input: VecCollection<'s, T, D>) -> Self {
        Self { name, parameters: String::new(), input, watermark: None }
    }

    /// Gives the kernel a watermark, if there is one.
    pub fn watermark<'w>(self, watermark: impl Into<Option<&'w Watermark<'s, T>>>) -> Self
    where
        's: 'w,
    {
        Self { watermark: watermark.into().cloned(), ..self }
    }

    /// Says what else shapes the result. Processes in which it differs refuse to run together.
    pub fn parameters(self, parameters: impl fmt::Debug) -> Self {
        Self { parameters: format!(" {parameters:?}"), ..self }
    }

    /// Runs a kernel on each worker, on the changes that are already there. Returns its two outputs.
    pub fn in_place<K: Kernel<In = D>>(self, kernel: K) -> Outputs<'s, T, K> {
        self.build(Pipeline, kernel, false).0
    }

    /// Runs a kernel on each worker, and sends all changes with the same `route` to the same one.
    pub fn routed<K: Kernel<In = D>>(self, route: impl Fn(&D) -> u64 + 'static, kernel: K) -> Outputs<'s, T, K>
    where
        D: timely::ExchangeData,
    {
        self.build(Exchange::new(move |update: &(D, T, isize)| route(&update.0)), kernel, false).0
    }

    /// As [`routed`](Self::routed), with the watermark of the output: the input's, held back to the
    /// [`earliest`](Kernel::earliest) event time of any worker's kernel.
    pub fn holding<K: Kernel<In = D>>(
        self,
        route: impl Fn(&D) -> u64 + 'static,
        kernel: K,
    ) -> (Outputs<'s, T, K>, Watermark<'s, T>)
    where
        D: timely::ExchangeData,
    {
        let (scope, watermark) = (self.input.scope(), self.watermark.clone());
        let pact = Exchange::new(move |update: &(D, T, isize)| route(&update.0));
        let (outputs, holds) = self.build(pact, kernel, watermark.is_some());
        (outputs, watermark.zip(holds).map_or_else(|| Watermark::never(scope), |(own, holds)| own.held_at(holds)))
    }

    /// With `has_holds`, there is a third output, which holds each worker's earliest event time.
    fn build<K: Kernel<In = D>>(
        self,
        pact: impl ParallelizationContract<T, Updates<D, T>>,
        mut kernel: K,
        has_holds: bool,
    ) -> (Outputs<'s, T, K>, Option<VecCollection<'s, T, i64>>) {
        let scope = self.input.inner.scope();
        Outline::record(scope.worker(), format!("{}{}", self.name, self.parameters));
        let mut share = meter::Share::new(scope.worker().config(), self.name);
        let is_halted = Rc::new(Cell::new(false));
        let on_unread = UnreadHandler::for_kernel::<K>(scope.worker().config(), self.name, is_halted.clone());
        let mut builder = OperatorBuilder::new(self.name.to_owned(), scope);
        let activator = scope.activator_for(builder.operator_info().address);
        let mut input = builder.new_input(self.input.inner, pact);
        let mut levels = self.watermark.map(|own| builder.new_input(own.levels_on_each_worker().inner, Pipeline));
        // With nothing on the agenda, it holds no capability and has nothing to do when a logical time ends.
        (0..builder.shape().inputs()).for_each(|port| builder.set_notify_for(port, FrontierInterest::IfCapability));
        let (mut out, out_stream) = builder.new_output();
        let (mut side, side_stream) = builder.new_output();
        let (mut holds, holds_stream) = has_holds.then(|| builder.new_output()).unzip();

        let mut agenda = Agenda::new(2 + usize::from(has_holds));
        let (mut watermark, mut held) = (BEGINNING, None);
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

                while !is_halted.get()
                    && let Some(first) = agenda.absorb_first(open.as_ref(), &mut kernel)
                    && open.as_ref() != Some(first.key())
                {
                    let capabilities = &first.get().capabilities;
                    let mut out = Outlet::new(&mut out, &capabilities[0]);
                    if kernel.emit_part(&mut out) {
                        return activator.activate();
                    }
                    watermark = watermark.max(first.get().level);
                    let side = Outlet::new(&mut side, &capabilities[1]);
                    kernel.commit(watermark, &mut out, &mut side.on_unread(on_unread.as_ref().map(|tell| tell as _)));
                    drop(out);
                    if is_halted.get() {
                        // The time keeps its capabilities.
                        return;
                    }
                    if let Some(holds) = holds.as_mut().filter(|_| held != kernel.earliest()) {
                        let moves = [(mem::replace(&mut held, kernel.earliest()), -1), (held, 1)];
                        let moves = moves.into_iter().filter_map(|(time, diff)| Some((time?, diff)));
                        Outlet::new(holds, &capabilities[2]).emit_all(moves);
                    }
                    first.remove();
                    share.report(kernel.bytes());
                }
            }
        });
        ((out_stream.as_collection(), side_stream.as_collection()), holds_stream.map(AsCollection::as_collection))
    }
}

impl<T: LogicalTime, D> fmt::Debug for Shell<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shell").field("name", &self.name).finish_non_exhaustive()
    }
}
