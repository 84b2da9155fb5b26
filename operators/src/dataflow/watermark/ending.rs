//! Notices that a collection can never change again.

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

use crate::LogicalTime;

/// The same rows, and one mark from each worker once they have ended, at or after the logical time of its last change.
pub(super) fn with_ends<T: LogicalTime, D: 'static>(
    rows: VecCollection<'_, T, D>,
) -> (VecCollection<'_, T, D>, VecCollection<'_, T, ()>) {
    let mut builder = OperatorBuilder::new("EndOfInput".to_owned(), rows.scope());
    let mut input = builder.new_input(rows.inner, Pipeline);
    let ((mut passed, passed_stream), (mut ends, ends_stream)) = (builder.new_output(), builder.new_output());
    builder.build(move |mut capabilities| {
        let (mut for_end, mut latest) = (capabilities.pop(), T::minimum());
        move |frontiers| {
            input.for_each(|capability, updates: &mut Vec<(D, T, isize)>| {
                latest = updates.iter().map(|update| &update.1).fold(&latest, Ord::max).clone();
                passed.activate().give(&capability, updates);
            });
            match (frontiers[0].frontier().first(), &mut for_end) {
                (Some(open), Some(capability)) => capability.downgrade(open),
                _ => for_end.take().into_iter().for_each(|capability| {
                    ends.activate().give(&capability, &mut vec![((), capability.time().max(&latest).clone(), 1)]);
                }),
            }
        }
    });
    (passed_stream.as_collection(), ends_stream.as_collection())
}
