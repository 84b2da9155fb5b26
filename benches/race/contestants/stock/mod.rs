//! Differential's own operators, in the fastest forms found.
//!
//! The aggregate travels as the difference, and a logical time's rows are combined for each pane before they spread
//! over its windows. The obvious `reduce` is 4 to 15 times slower, and so is no peer.

mod distinct;
mod histogram;
mod lag;
mod relational;

use differential_dataflow::operators::CountTotal;
pub use distinct::distinct;
use histogram::Histogram;
pub use lag::lag;
pub use relational::{interval_join, join, rolling_sum, top_ten};

use crate::buckets::bucket;
use crate::driver::Rows;
use crate::lap::Answer;
use crate::load::{Row, SIZE, SLIDE};

pub fn sum<const SLIDE: i64>(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.explode(|(key, (time, value))| Some((pane::<SLIDE>(key, time), (1isize, value as isize))))
        .consolidate()
        .flat_map(windows::<SLIDE>)
        .count_total()
        .map(|(window, (count, sum))| answer::<SLIDE>(window, count as i64, sum as i64))
}

pub fn p99(rows: Rows<'_, Row>) -> Rows<'_, Answer> {
    rows.explode(|(key, (time, value))| Some((pane::<SLIDE>(key, time), Histogram::of(bucket(value as f64)))))
        .consolidate()
        .flat_map(windows::<SLIDE>)
        .count_total()
        .flat_map(|(window, histogram)| histogram.p99().map(|bucket| answer::<SLIDE>(window, bucket.into(), 0)))
        .consolidate_stream()
}

/// The number of a pane or a window in the high half, and a key in the low half: one word sorts faster than a pair.
type Group = u64;

fn pane<const SLIDE: i64>(key: u32, time: i64) -> Group {
    (((time / SLIDE) as u64) << 32) | u64::from(key)
}

/// The windows that hold a pane. A window has the number of its first pane.
fn windows<const SLIDE: i64>(pane: Group) -> impl Iterator<Item = Group> {
    (0..(SIZE / SLIDE) as u64).map(move |back| pane - (back << 32))
}

fn answer<const SLIDE: i64>(window: Group, first: i64, second: i64) -> Answer {
    [(window as u32).into(), (window >> 32) as i64 * SLIDE, first, second]
}
