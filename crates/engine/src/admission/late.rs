//! Splits batches at a watermark, and keeps nothing.

use std::collections::VecDeque;

use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::Batch;

use crate::edge::{Batches, Level};

/// The rows that are on time, and those that are late. `time` is the column with their event times.
pub fn split_late<'s>(batches: Batches<'s>, time: usize, watermark: &Level<'s>) -> (Batches<'s>, Batches<'s>) {
    Shell::new("SplitLate", batches).watermark(watermark).in_place(Split {
        time,
        level: i64::MIN,
        batches: VecDeque::new(),
        late: Vec::new(),
    })
}

/// The end of the input makes even the last event time late.
pub fn is_late(time: i64, level: i64) -> bool {
    time < level || level == i64::MAX
}

/// About so many rows go on at a time, and pass through the operators downstream while they are in the cache.
const PART: usize = 2048;

struct Split {
    time: usize,
    level: i64,
    batches: VecDeque<Batch>,
    late: Vec<Batch>,
}

impl Kernel for Split {
    type In = Batch;
    type Out = Batch;
    type Side = Batch;

    fn absorb(&mut self, batches: impl Iterator<Item = (Batch, isize)>) {
        self.batches.extend(batches.map(|(batch, _)| batch));
    }

    fn emit_part(&mut self, on_time: &mut impl Sink<Batch>) -> bool {
        let mut rows = 0;
        while rows < PART
            && let Some(batch) = self.batches.pop_front()
        {
            rows += batch.len();
            let times = batch.times(self.time);
            if times.iter().any(|&time| is_late(time, self.level)) {
                on_time.emit(batch.masked(|index, _| !is_late(times[index], self.level)), 1);
                self.late.push(batch.masked(|index, _| is_late(times[index], self.level)));
            } else {
                on_time.emit(batch, 1);
            }
        }
        !self.batches.is_empty()
    }

    fn commit(&mut self, watermark: i64, _: &mut impl Sink<Batch>, late: &mut impl Sink<Batch>) {
        late.emit_all(self.late.drain(..).map(|batch| (batch, 1)));
        self.level = watermark;
    }
}
