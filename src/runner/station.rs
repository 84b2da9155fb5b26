//! One worker, and its ends of the inputs and outputs.

use std::sync::Arc;

use timely::dataflow::ProbeHandle;
use timely::worker::Worker;

use super::Flow;
use super::crew::{Crew, Order};
use super::input::{Feeder, Handle};
use crate::vigil::Vigil;

pub(super) struct Station<'w> {
    feeders: Vec<Box<dyn Feeder>>,
    end: Handle<i64>,
    probe: ProbeHandle<u64>,
    worker: &'w mut Worker,
}

impl<'w> Station<'w> {
    pub(super) fn new<H>(
        worker: &'w mut Worker,
        crew: &Arc<Crew>,
        dataflow: &impl for<'s> Fn(&mut Flow<'s>) -> H,
    ) -> (Self, H) {
        let (feeders, end, probe, handles) = worker.dataflow(|scope| {
            let mut flow = Flow::new(scope, crew.clone());
            let handles = dataflow(&mut flow);
            (flow.feeders, flow.end, flow.probe, handles)
        });
        (Self { feeders, end, probe, worker }, handles)
    }

    /// Whichever worker first sees an order carried out reports it.
    pub(super) fn follow_orders(mut self, crew: &Crew) {
        while crew.is_waiting_to_start() {
            std::thread::park();
        }
        let (mut obeyed, mut reported) = (Order::default(), true);
        let mut vigil = Vigil::begin();
        while let Some(order) = crew.order() {
            if order != obeyed {
                self.obey(order, obeyed);
                (obeyed, reported) = (order, false);
            } else if !reported && !self.probe.less_than(&order.time) {
                crew.report_done(order);
                reported = true;
            } else if vigil.goes_on() {
                self.worker.step();
                continue;
            } else {
                self.worker.step_or_park(None);
            }
            vigil = Vigil::begin();
        }
    }

    /// Workers take chunks as they become free, so that a slow one holds nobody up.
    fn obey(&mut self, order: Order, before: Order) {
        for feeder in &mut self.feeders {
            while feeder.feed_chunk() {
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
