//! Rejections that nothing reads.

use std::cell::Cell;
use std::convert::Infallible;
use std::fmt;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;

use differential_dataflow::VecCollection;
use timely::WorkerConfig;

use super::{Kernel, LogicalTime, Shell, Sink};
use crate::Rejection;

const CONFIG_KEY: &str = "recant/unread";

/// A change that an operator has rejected, to an output that nothing reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unread {
    /// The operator's name.
    pub operator: &'static str,
    /// Why it was rejected. A row that only falls between windows is never reported.
    pub why: Rejection,
}

/// Is told of each [`Unread`] rejection, before its logical time is complete downstream. A runner installs one; on plain
/// timely, there is none unless you do.
///
/// If it answers `Break`, that logical time never completes, so no worker of any process takes it for a whole one.
///
/// ```
/// use std::ops::ControlFlow;
/// use recant_operators::differential_dataflow::input::Input;
/// use recant_operators::kernel::UnreadHandler;
/// use recant_operators::prelude::*;
/// use recant_operators::timely::{Config, execute};
///
/// let mut config = Config::thread();
/// UnreadHandler::new(|_| ControlFlow::Break(())).install(&mut config.worker);
/// execute(config, |worker| {
///     let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
///         let (input, rows) = scope.new_collection::<u8, isize>();
///         (input, rows.checked().rows.probe().0)
///     });
///     input.remove(7);
///     input.advance_to(1);
///     input.flush();
///     (0..100).for_each(|_| _ = worker.step());
///     assert!(probe.less_than(&1));
///     worker.installed_dataflows().into_iter().for_each(|dataflow| worker.drop_dataflow(dataflow));
/// })?;
/// # Ok::<(), String>(())
/// ```
#[derive(Clone)]
pub struct UnreadHandler(Arc<dyn Fn(Unread) -> ControlFlow<()> + Send + Sync>);

impl UnreadHandler {
    /// `handle` runs on the workers.
    pub fn new(handle: impl Fn(Unread) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Arc::new(handle))
    }

    /// Has the workers that start with `config` tell this handler.
    pub fn install(&self, config: &mut WorkerConfig) {
        config.set(CONFIG_KEY.to_owned(), self.clone());
    }

    /// What to do with an unread row of a kernel's second output, if a handler is installed. It may set `is_halted`.
    pub(super) fn for_kernel<K: Kernel>(
        config: &WorkerConfig,
        operator: &'static str,
        is_halted: Rc<Cell<bool>>,
    ) -> Option<impl Fn(&K::Side, isize) + use<K>> {
        let Self(handle) = config.get::<Self>(CONFIG_KEY)?.clone();
        Some(move |side: &K::Side, diff| {
            let why = K::rejection(side).filter(|&why| why != Rejection::BetweenWindows && diff != 0);
            if why.is_some_and(|why| handle(Unread { operator, why }).is_break()) {
                is_halted.set(true);
            }
        })
    }
}

impl fmt::Debug for UnreadHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnreadHandler").finish_non_exhaustive()
    }
}

/// Has no rows, and completes each logical time once its rejections have been [`watched`].
pub(crate) struct Gate<'s, T: LogicalTime>(VecCollection<'s, T, Infallible>);

impl<'s, T: LogicalTime> Gate<'s, T> {
    /// The same rows, so that whoever waits for them waits for the rejections too.
    pub(crate) fn guard<D: Clone + 'static>(&self, rows: VecCollection<'s, T, D>) -> VecCollection<'s, T, D> {
        rows.concat(self.0.clone().map(|never| match never {}))
    }
}

/// For rejections that are not a kernel's second output as they stand, and so have been read already.
pub(crate) fn watched<'s, T: LogicalTime, R: 'static>(
    operator: &'static str,
    rejected: VecCollection<'s, T, (R, Rejection)>,
) -> (Gate<'s, T>, VecCollection<'s, T, (R, Rejection)>) {
    let (gate, rejected) = Shell::new(operator, rejected).in_place(PassOn(Vec::new()));
    (Gate(gate), rejected)
}

struct PassOn<R>(Vec<((R, Rejection), isize)>);

impl<R: 'static> Kernel for PassOn<R> {
    type In = (R, Rejection);
    type Out = Infallible;
    type Side = (R, Rejection);

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.0.extend(changes);
    }

    fn commit(&mut self, _: i64, _: &mut impl Sink<Infallible>, rejected: &mut impl Sink<Self::Side>) {
        rejected.emit_all(std::mem::take(&mut self.0));
    }

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }
}
