//! The ends of one worker's dataflow, and how far they are.

use std::cell::RefCell;
use std::rc::Rc;

use differential_dataflow::VecCollection;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;

pub(super) type Updates<D> = Vec<(D, u64, isize)>;

/// The open logical time of each. A probe would be a second operator, which every logical time pays for.
#[derive(Clone, Default)]
pub(super) struct Drains(Rc<RefCell<Vec<u64>>>);

impl Drains {
    /// Hands each message to `keep`.
    pub(super) fn add<D: 'static>(
        &self,
        rows: VecCollection<'_, u64, D>,
        mut keep: impl FnMut(&mut Updates<D>) + 'static,
    ) {
        let (open, place) = (self.0.clone(), self.0.borrow().len());
        open.borrow_mut().push(0);
        rows.inner.sink(Pipeline, "Output", move |(input, frontier)| {
            input.for_each(|_, updates| keep(updates));
            open.borrow_mut()[place] = frontier.frontier().first().copied().unwrap_or(u64::MAX);
        });
    }

    /// Whether all the messages before this logical time have been kept, on every worker.
    pub(super) fn have_reached(&self, time: u64) -> bool {
        self.0.borrow().iter().all(|&open| open >= time)
    }
}
