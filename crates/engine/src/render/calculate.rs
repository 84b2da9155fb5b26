//! The operators that keep nothing.

use recant_operators::ToCollection;
use recant_plan::operators::{Calculate, Values};
use timely::dataflow::Scope;
use timely::dataflow::operators::ToStream;
use timely::dataflow::operators::core::OkErr;
use timely::dataflow::operators::vec::Map;

use super::Renderer;
use crate::edge::{Changes, Chunks, Edge};
use crate::findings::Notice;

impl<'s> Renderer<'_, 's> {
    pub(super) fn calculate(&mut self, calculate: &Calculate, input: Edge<'s>) -> Edge<'s> {
        let calculation = calculate.calculation.clone();
        let outcomes = input.batches().inner.flat_map(move |(batch, time, _)| {
            let (mut batches, mut failures) = (Vec::new(), Vec::new());
            calculation.apply(batch, &mut batches, &mut failures);
            let failures = failures.into_iter().map(move |(why, weight)| Err((Notice::Failure(why), time, weight)));
            batches.into_iter().filter(|batch| !batch.is_empty()).map(move |it| Ok((it, time, 1))).chain(failures)
        });
        let (batches, failures) = outcomes.ok_err(|outcome| outcome);
        self.notices.push(Changes::new(failures));
        Edge::of_batches(Changes::new(batches))
    }
}

pub fn values<'s>(values: &Values, scope: Scope<'s, u64>) -> Chunks<'s> {
    let own: Vec<_> = values.rows.chunks().filter(|_| scope.index() == 0).cloned().collect();
    own.to_stream(scope).to_collection()
}
