//! What a runner shares with its workers.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::error::RunError;
use crate::spin_wait::SpinWait;

/// Take in the changes that are waiting, then move the inputs to `time`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) number: u64,
    pub(super) time: u64,
    pub(super) finished: bool,
}

/// The shared side of an output.
pub(super) trait Publish: Send + Sync {
    /// Shows the caller the logical times up to `last`. This run's own begin at `first`.
    fn publish(&self, first: u64, last: u64);
    fn close(&self);
}

#[derive(Default)]
struct Status {
    built: usize,
    /// Whether the processes have found that they built the same. Until then, no worker reads another's messages.
    started: bool,
    order: Order,
    /// The number of the latest order that has been carried out.
    done: u64,
    /// How many waits in a row have been long. After two the next will be too, and spinning would only burn a core.
    long_waits: u8,
    stopped: bool,
    failure: Option<RunError>,
}

#[derive(Default)]
pub(super) struct Shared {
    /// How many there are in this process.
    pub(super) workers: usize,
    /// The first logical time after the replay, if there is a store.
    pub(super) resumed_at: Option<u64>,
    status: Mutex<Status>,
    status_changed: Condvar,
    /// The shared side of each input and output, in the order in which the dataflow makes them.
    ports: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    hand_overs: Mutex<Vec<Box<dyn Fn() -> bool + Send>>>,
    outputs: Mutex<Vec<Arc<dyn Publish>>>,
}

/// Poison is ignored, because a panic ends the run and is reported through [`Shared::guard`].
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub(super) fn new(workers: usize, resumed_at: Option<u64>) -> Self {
        Self { workers, resumed_at, ..Self::default() }
    }

    /// The port with this index, made by whichever worker gets here first.
    pub(super) fn port<P: Default + Send + Sync + 'static>(&self, index: usize) -> Arc<P> {
        let mut ports = lock(&self.ports);
        if ports.len() == index {
            ports.push(Arc::new(P::default()));
        }
        ports[index].clone().downcast().expect("every worker must build the same dataflow")
    }

    #[cfg(feature = "store")]
    pub(super) fn ports_of<P: Send + Sync + 'static>(&self) -> Vec<Arc<P>> {
        lock(&self.ports).iter().filter_map(|port| port.clone().downcast().ok()).collect()
    }

    pub(super) fn on_hand_over(&self, hand_over: impl Fn() -> bool + Send + 'static) {
        lock(&self.hand_overs).push(Box::new(hand_over));
    }

    /// Releases every input's changes to the workers, and says whether there were any.
    pub(super) fn hand_over(&self) -> bool {
        lock(&self.hand_overs).iter().fold(false, |any, hand_over| hand_over() | any)
    }

    pub(super) fn add_output(&self, output: Arc<dyn Publish>) {
        lock(&self.outputs).push(output);
    }

    /// Shows the caller the logical times before `end`, which are complete.
    pub(super) fn publish(&self, end: u64) {
        let Some(last) = end.checked_sub(1) else { return };
        lock(&self.outputs).iter().for_each(|output| output.publish(self.resumed_at.unwrap_or(0), last));
    }

    pub(super) fn close_outputs(&self) {
        lock(&self.outputs).iter().for_each(|output| output.close());
    }

    pub(super) fn start(&self) {
        lock(&self.status).started = true;
    }

    pub(super) fn is_waiting_to_start(&self) -> bool {
        let status = lock(&self.status);
        !status.started && !status.stopped
    }

    /// Whether the logical times that end now are those of an earlier run.
    pub(super) fn is_replaying(&self) -> bool {
        self.resumed_at.is_some_and(|resumed_at| lock(&self.status).order.time <= resumed_at)
    }

    pub(super) fn give(&self, order: Order) {
        lock(&self.status).order = order;
    }

    /// The latest order, or `None` when the workers are to stop.
    pub(super) fn order(&self) -> Option<Order> {
        let status = lock(&self.status);
        (!status.stopped).then_some(status.order)
    }

    pub(super) fn stop(&self) {
        lock(&self.status).stopped = true;
    }

    pub(super) fn report_built(&self) {
        self.report(|status| status.built += 1);
    }

    pub(super) fn report_done(&self, order: Order) {
        self.report(|status| status.done = status.done.max(order.number));
    }

    /// Stops the workers. The first failure becomes the result of whatever the caller waits for.
    pub(super) fn fail(&self, failure: RunError) {
        self.report(|status| {
            status.failure.get_or_insert(failure);
            status.stopped = true;
        });
    }

    pub(super) fn failure(&self) -> Option<RunError> {
        lock(&self.status).failure.clone()
    }

    /// Runs a worker's life, in which a panic is a failure.
    pub(super) fn guard(&self, work: impl FnOnce()) -> Result<(), RunError> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let failure = RunError::Panic(text.unwrap_or("no message").to_owned());
            self.fail(failure.clone());
            failure
        })
    }

    pub(super) fn await_built(&self) -> Result<(), RunError> {
        self.wait(|status| status.built == self.workers)
    }

    pub(super) fn await_done(&self, order: Order) -> Result<(), RunError> {
        self.wait(|status| status.done == order.number)
    }

    fn report(&self, change: impl FnOnce(&mut Status)) {
        change(&mut lock(&self.status));
        self.status_changed.notify_one();
    }

    fn wait(&self, ready: impl Fn(&Status) -> bool) -> Result<(), RunError> {
        let (is_pending, spin) = (|status: &mut Status| status.failure.is_none() && !ready(status), SpinWait::begin());
        let spins = lock(&self.status).long_waits < 2;
        while spins && spin.goes_on() && is_pending(&mut lock(&self.status)) {}
        let status = self.status_changed.wait_while(lock(&self.status), is_pending);
        let mut status = status.unwrap_or_else(PoisonError::into_inner);
        status.long_waits = if spin.was_long() { status.long_waits.saturating_add(1) } else { 0 };
        status.failure.clone().map_or(Ok(()), Err)
    }
}
