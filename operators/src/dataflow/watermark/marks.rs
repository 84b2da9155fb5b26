//! Takes from the rows what a watermark needs: their event times, enough to tell them apart, and their end.

use std::hash::{BuildHasher, Hash};

use differential_dataflow::{AsCollection, VecCollection};
use foldhash::quality::FixedState;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;

use super::Rows;
use super::news::{News, WatermarkNews};
use super::stretches::{Find, Mark};
use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Sink};

type Marked<'s, T, K, V> = (Rows<'s, T, K, V>, VecCollection<'s, T, Mark>, VecCollection<'s, T, WatermarkNews>);
type Update<K, V, T> = ((K, (i64, V)), T, isize);

/// The same rows, a mark for each, and news from each worker once they have ended, at or after the logical time of
/// its last change.
pub(super) fn marked<T: LogicalTime, K: Hash + 'static, V: Hash + 'static>(
    rows: Rows<'_, T, K, V>,
) -> Marked<'_, T, K, V> {
    let workers = rows.scope().peers();
    let mut builder = OperatorBuilder::new("WatermarkMarks".to_owned(), rows.scope());
    let mut input = builder.new_input(rows.inner, Pipeline);
    let (mut passed, passed_stream) = builder.new_output();
    let (mut marks, marks_stream) = builder.new_output();
    let (mut ends, ends_stream) = builder.new_output();
    builder.build(move |mut capabilities| {
        let (mut for_end, mut latest, mut buffer) = (capabilities.pop(), T::minimum(), Vec::new());
        move |frontiers| {
            let (mut passed, mut marks) = (passed.activate(), marks.activate());
            input.for_each(|capability, updates: &mut Vec<Update<K, V, T>>| {
                latest = updates.iter().map(|update| &update.1).fold(&latest, Ord::max).clone();
                buffer.clear();
                buffer.extend(
                    updates
                        .iter()
                        .map(|(row, time, diff)| ((row.1.0, FixedState::default().hash_one(row)), time.clone(), *diff)),
                );
                marks.give(&capability, &mut buffer);
                passed.give(&capability, updates);
            });
            match (frontiers[0].frontier().first(), &mut for_end) {
                (Some(open), Some(capability)) => capability.downgrade(open),
                _ => for_end.take().into_iter().for_each(|capability| {
                    let last = |news| (news, capability.time().max(&latest).clone(), 1);
                    ends.activate().give(&capability, &mut Vec::from_iter(News::Ended.for_each_of(workers).map(last)));
                }),
            }
        }
    });
    (passed_stream.as_collection(), marks_stream.as_collection(), ends_stream.as_collection())
}

/// Tells all the `workers` of the stretches among this one's share of the marks.
pub(super) struct Tell {
    pub(super) find: Find,
    pub(super) workers: usize,
}

impl Kernel for Tell {
    type In = Mark;
    type Out = WatermarkNews;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Mark, isize)>) {
        changes.for_each(|(mark, diff)| self.find.count(mark, diff));
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<WatermarkNews>, _: &mut impl Sink<()>) {
        let news = self.find.drain().flat_map(|stretch| News::Inserts(stretch).for_each_of(self.workers));
        out.emit_all(news.map(|news| (news, 1)));
    }
}
