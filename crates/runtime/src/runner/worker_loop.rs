//! One worker, and its ends of the inputs and outputs.

use std::sync::Arc;
use std::time::Duration;

use timely::worker::Worker;

use super::Flow;
use super::drains::Drains;
use super::input::{Feeder, Handle};
use super::shared::{Order, Shared};
use crate::spin_wait::SpinWait;

pub(super) struct WorkerLoop<'w> {
    feeders: Vec<Box<dyn Feeder>>,
    end: Handle<i64>,
    drains: Drains,
    worker: &'w mut Worker,
}

impl<'w> WorkerLoop<'w> {
    pub(super) fn new<H>(
        worker: &'w mut Worker,
        shared: &Arc<Shared>,
        dataflow: &impl for<'s> Fn(&mut Flow<'s>) -> H,
    ) -> (Self, H) {
        let (feeders, end, drains, handles) = worker.dataflow(|scope| {
            let mut flow = Flow::new(scope, shared.clone());
            let handles = dataflow(&mut flow);
            (flow.feeders, flow.end, flow.drains, handles)
        });
        (Self { feeders, end, drains, worker }, handles)
    }

    /// Whichever worker first sees an order carried out reports it.
    pub(super) fn follow_orders(mut self, shared: &Shared) {
        while shared.is_waiting_to_start() {
            std::thread::park();
        }
        let (mut obeyed, mut reported) = (Order::default(), true);
        let mut spin = SpinWait::begin();
        while let Some(order) = shared.order() {
            if order != obeyed {
                self.obey(order, obeyed);
                (obeyed, reported) = (order, false);
            } else if !reported && self.drains.have_reached(order.time) {
                shared.report_done(order);
                reported = true;
            } else if self.is_busy() || spin.goes_on() {
                self.worker.step();
                continue;
            } else {
                self.worker.step_or_park(None);
            }
            spin = SpinWait::begin();
        }
    }

    /// Whether the last step found anything to do.
    fn is_busy(&self) -> bool {
        self.worker.activations().borrow().empty_for() == Some(Duration::ZERO)
    }

    /// Workers take chunks as they become free, so that a slow one holds nobody up. The last chunk of each input goes
    /// with the end of the logical time, which saves a round of progress.
    fn obey(&mut self, order: Order, before: Order) {
        for feeder in &mut self.feeders {
            while feeder.feed_chunk() && (feeder.has_more() || order.time == before.time) {
                self.worker.step();
            }
        }
        if order.finished && !before.finished {
            self.end.send((i64::MAX, *self.end.time(), 1));
        }
        self.end.advance_to(order.time);
        self.feeders.iter_mut().for_each(|feeder| feeder.advance_to(order.time));
    }
}
