//! The few event times that stand for a whole batch before a watermark, so that no row is copied or exchanged for it.

use foldhash::{HashMap, HashSet};
use recant_operators::Lateness;
use recant_operators::kernel::{Kernel, Shell, Sink, WatermarkNews};
use recant_plan::{Batch, Decoded};
use serde::{Deserialize, Serialize};
use timely::dataflow::operators::vec::Map;

use super::decode::Offered;
use super::fingerprint::Fingerprinter;
use crate::edge::{Batches, Changes, by_message};

/// News of rows whose watermark is that of the batches. `time` is the column with their event times.
///
/// If a retraction `cancels` an insert of its own logical time, the inserts that have its event time keep their own marks.
pub fn of_rows<'s>(
    batches: Batches<'s>,
    time: usize,
    lateness: &Lateness,
    cancels: bool,
) -> Changes<'s, WatermarkNews> {
    let (jump, own, workers) = (lateness.jump(), batches.scope().index() as u64, batches.scope().peers());
    if !cancels {
        return by_message("Marks", batches, move |batches, out| {
            for (batch, at, _) in batches {
                let marks = thinned(&batch.times(time), &batch.weights, jump);
                out.extend(
                    marks
                        .flat_map(|(time, inserts)| told(time, 0, inserts, workers))
                        .map(|(news, diff)| (news, *at, diff)),
                );
            }
        });
    }
    let news = by_message("Offer", batches, move |batches, out| {
        for (batch, at, _) in batches {
            let times = batch.times(time);
            let retractions = times.iter().zip(&*batch.weights).filter(|(_, weight)| **weight < 0);
            let times = Vec::from_iter(retractions.map(|(time, _)| *time));
            let all = (0..workers as u64).filter(|_| !times.is_empty());
            out.extend(all.map(|worker| ((worker, News::Retracted(times.clone())), *at, 1)));
            out.push(((own, News::Rows(batch.clone())), *at, 1));
        }
    });
    Shell::new("Marks", news).routed(|(worker, _)| *worker, Sift { time, jump, workers, ..Sift::default() }).0
}

fn told(time: i64, print: u64, diff: isize, workers: usize) -> impl Iterator<Item = (WatermarkNews, isize)> {
    WatermarkNews::of_row(time, print, workers).map(move |news| (news, diff))
}

/// The event times that each feed has reached.
pub fn of_feeds<'s>(offered: Offered<'s>, time: usize, lateness: &Lateness) -> Changes<'s, (u64, i64)> {
    let jump = lateness.jump();
    Changes::new(offered.inner.flat_map(move |((feed, Decoded { batch, .. }), at, _)| {
        let marks = |feed| {
            thinned(&batch.times(time), &batch.weights, jump).map(move |(time, inserts)| ((feed, time), at, inserts))
        };
        feed.map(marks).into_iter().flatten()
    }))
}

/// The first and the last insert of each stretch that is no longer than the `jump`, with the weight of all between.
/// Those are within reach of both, so the watermark sees the same gaps and the same majorities.
fn thinned(times: &[i64], weights: &[isize], jump: Option<u64>) -> impl Iterator<Item = (i64, isize)> + use<> {
    let shared_bits = jump.map_or(0, |jump| -1_i64 << jump.saturating_add(1).ilog2());
    let (mut stretches, mut next) = (HashMap::default(), 0);
    while let Some(skipped) = weights[next..].iter().position(|&weight| weight > 0) {
        next += skipped;
        let (own, mut first, mut last, mut inserts) = (times[next] & shared_bits, i64::MAX, i64::MIN, 0);
        for (&time, &weight) in times[next..].iter().zip(&weights[next..]) {
            if weight > 0 {
                if time & shared_bits != own {
                    break;
                }
                (first, last, inserts) = (first.min(time), last.max(time), inserts + weight as u128);
            }
            next += 1;
        }
        let known = stretches.entry(own).or_insert((first, last, 0));
        *known = (known.0.min(first), known.1.max(last), known.2 + inserts);
    }
    stretches
        .into_values()
        .flat_map(|(first, last, inserts)| [(first, 1), (last, isize::try_from(inserts - 1).unwrap_or(isize::MAX))])
        .filter(|mark| mark.1 > 0)
}

#[derive(Clone, Serialize, Deserialize)]
enum News {
    /// They stay on their worker.
    Rows(Batch),
    /// The event times of some retractions, on any worker.
    Retracted(Vec<i64>),
}

#[derive(Default)]
struct Sift {
    time: usize,
    jump: Option<u64>,
    workers: usize,
    batches: Vec<Batch>,
    retracted: HashSet<i64>,
    fingerprinter: Fingerprinter,
}

impl Kernel for Sift {
    type In = (u64, News);
    type Out = WatermarkNews;
    type Side = ();

    fn absorb(&mut self, news: impl Iterator<Item = (Self::In, isize)>) {
        news.for_each(|((_, news), _)| match news {
            News::Rows(batch) => self.batches.push(batch),
            News::Retracted(times) => self.retracted.extend(times),
        });
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<WatermarkNews>, _: &mut impl Sink<()>) {
        // A look at this table is a fraction of one at the set, and most rows need no more.
        let (retracted, mut may_be_retracted) = (std::mem::take(&mut self.retracted), [false; 1 << 12]);
        let slot = |time: i64| ((time as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - 12)) as usize;
        retracted.iter().for_each(|&time| may_be_retracted[slot(time)] = true);
        for batch in self.batches.drain(..) {
            let (times, mut weights) = (batch.times(self.time), batch.weights.to_vec());
            let is_doubtful = |(_, time): &(usize, &i64)| may_be_retracted[slot(**time)] && retracted.contains(time);
            let doubtful = Vec::from_iter(times.iter().enumerate().filter(is_doubtful).map(|(index, _)| index));
            if !doubtful.is_empty() {
                for (&index, (print, _)) in doubtful.iter().zip(self.fingerprinter.of(&batch.take(&doubtful))) {
                    out.emit_all(told(times[index], print, std::mem::take(&mut weights[index]), self.workers));
                }
            }
            out.emit_all(
                thinned(&times, &weights, self.jump).flat_map(|(time, inserts)| told(time, 0, inserts, self.workers)),
            );
        }
    }
}
