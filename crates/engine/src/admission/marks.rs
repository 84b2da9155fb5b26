//! The few event times that stand for a whole batch before a watermark, so that no row is copied or exchanged for it.

use foldhash::{HashMap, HashSet};
use recant_operators::Lateness;
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::{Batch, Decoded, Row};
use timely::dataflow::operators::vec::{Broadcast, Map};
use twox_hash::XxHash3_128;

use crate::edge::{Batches, Changes};

/// Batches, each with the feed that it came from if that is known.
pub type Offered<'s> = Changes<'s, (Option<u64>, Decoded)>;
/// An event time, and what tells a row apart if a retraction may cancel it.
type Mark = ((), (i64, u64));

/// Rows whose watermark is that of the batches. `time` is the column with their event times.
///
/// If a retraction `cancels` an insert of its own logical time, the inserts that have its event time keep their own marks.
pub fn of_rows<'s>(batches: Batches<'s>, time: usize, lateness: &Lateness, cancels: bool) -> Changes<'s, Mark> {
    let jump = lateness.jump();
    if !cancels {
        return Changes::new(batches.inner.flat_map(move |(batch, at, _)| {
            thinned(&batch, time, jump).map(move |(time, inserts)| (((), (time, 0)), at, inserts))
        }));
    }
    let retracted = batches.clone().flat_map(move |batch| {
        let times = batch.times(time);
        let times: Vec<_> = batch.changes().filter(|change| change.1 < 0).map(|(index, _)| times[index]).collect();
        (!times.is_empty()).then_some(times)
    });
    let news = batches.map(News::Rows).concat(Changes::new(retracted.inner.broadcast()).map(News::Retracted));
    Shell::new("Marks", news).in_place(Sift { time, jump, batches: Vec::new(), retracted: HashSet::default() }).0
}

/// The event times that each feed has reached.
pub fn of_feeds<'s>(offered: Offered<'s>, time: usize, lateness: &Lateness) -> Changes<'s, (u64, i64)> {
    let jump = lateness.jump();
    Changes::new(offered.inner.flat_map(move |((feed, Decoded { batch, .. }), at, _)| {
        let marks =
            feed.map(|feed| thinned(&batch, time, jump).map(move |(time, inserts)| ((feed, time), at, inserts)));
        marks.into_iter().flatten()
    }))
}

/// The first and the last insert of each stretch that is no longer than the `jump`, with the weight of all between.
/// Those are within reach of both, so the watermark sees the same gaps and the same majorities.
fn thinned(batch: &Batch, time: usize, jump: Option<u64>) -> impl Iterator<Item = (i64, isize)> + use<> {
    let (times, shift) = (batch.times(time), jump.map_or(i64::BITS, |jump| jump.saturating_add(1).ilog2()));
    let (mut stretches, mut current) = (HashMap::default(), None);
    let mut close = |stretch: Option<(i64, (i64, i64, isize))>| {
        let Some((number, (first, last, inserts))) = stretch else { return };
        let known = stretches.entry(number).or_insert((first, last, 0_isize));
        *known = (known.0.min(first), known.1.max(last), known.2.saturating_add(inserts));
    };
    for (index, weight) in batch.changes().filter(|change| change.1 > 0) {
        let (time, number) = (times[index], times[index].checked_shr(shift).unwrap_or(0));
        match &mut current {
            Some((own, (first, last, inserts))) if *own == number => {
                (*first, *last, *inserts) = (time.min(*first), time.max(*last), weight.saturating_add(*inserts));
            }
            _ => close(current.replace((number, (time, time, weight)))),
        }
    }
    close(current);
    stretches
        .into_values()
        .flat_map(|(first, last, inserts)| [(first, 1), (last, inserts - 1)])
        .filter(|mark| mark.1 > 0)
}

#[derive(Clone)]
enum News {
    Rows(Batch),
    /// The event times of some retractions, on any worker.
    Retracted(Vec<i64>),
}

struct Sift {
    time: usize,
    jump: Option<u64>,
    batches: Vec<Batch>,
    retracted: HashSet<i64>,
}

impl Kernel for Sift {
    type In = News;
    type Out = Mark;
    type Side = ();

    fn absorb(&mut self, news: impl Iterator<Item = (News, isize)>) {
        news.for_each(|(news, _)| match news {
            News::Rows(batch) => self.batches.push(batch),
            News::Retracted(times) => self.retracted.extend(times),
        });
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Mark>, _: &mut impl Sink<()>) {
        let retracted = std::mem::take(&mut self.retracted);
        for batch in self.batches.drain(..) {
            let times = batch.times(self.time);
            let others = batch.masked(|index, weight| {
                let is_doubtful = weight != 0 && retracted.contains(&times[index]);
                if is_doubtful {
                    let row: Row = batch.cells(index).collect();
                    out.emit(((), (times[index], XxHash3_128::oneshot(row.as_ref().as_bytes()) as u64)), weight);
                }
                !is_doubtful
            });
            out.emit_all(thinned(&others, self.time, self.jump).map(|(time, inserts)| (((), (time, 0)), inserts)));
        }
    }
}
