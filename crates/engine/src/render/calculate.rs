//! The operators that keep nothing.

use recant_operators::ToCollection;
use recant_plan::operators::{Calculate, Values};
use timely::dataflow::Scope;
use timely::dataflow::operators::ToStream;

use super::Renderer;
use crate::edge::{Chunks, Edge, reporting};
use crate::findings::Notice;

impl<'s> Renderer<'_, 's> {
    pub(super) fn calculate(&mut self, calculate: &Calculate, input: Edge<'s>) -> Edge<'s> {
        let (calculation, (batches, finish)) = (calculate.calculation.clone(), input.unfinished());
        let (batches, notices) = reporting("Calculate", batches, move |batch, notices| {
            let (mut batches, mut failures) = (Vec::new(), Vec::new());
            calculation.apply(finish(batch), &mut batches, &mut failures);
            notices.extend(failures.into_iter().map(|(why, weight)| (Notice::Failure(why), weight)));
            batches.into_iter().filter(|batch| !batch.is_empty())
        });
        self.notices.push(notices);
        Edge::of_batches(batches)
    }
}

pub fn values<'s>(values: &Values, scope: Scope<'s, u64>) -> Chunks<'s> {
    let own: Vec<_> = values.rows.chunks().filter(|_| scope.index() == 0).cloned().collect();
    own.to_stream(scope).to_collection()
}
