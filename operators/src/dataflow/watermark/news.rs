//! What the workers tell each other of a logical time, so that all find the same watermark.

use serde::{Deserialize, Serialize};

use super::WatermarkState;
use super::stretches::{Mark, Stretch};

/// One worker's copy of something that all must know. See [`Watermark::from_news`](super::Watermark::from_news).
///
/// A broadcast would be three more operators, each of which every logical time pays for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatermarkNews {
    pub(super) worker: u64,
    pub(super) news: News,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum News {
    /// A row that a retraction may yet cancel.
    Row(Mark),
    Inserts(Stretch),
    Earlier(WatermarkState),
    /// One more worker has had its last row.
    Ended,
}

impl WatermarkNews {
    /// Of a row at this event time, for each of the `workers`. Rows are told apart by that time and their `hash`.
    pub fn of_row(time: i64, hash: u64, workers: usize) -> impl Iterator<Item = Self> {
        News::Row((time, hash)).for_each_of(workers)
    }

    /// Of the state that an earlier run left, for each of the `workers`.
    pub fn of_earlier(state: WatermarkState, workers: usize) -> impl Iterator<Item = Self> {
        News::Earlier(state).for_each_of(workers)
    }
}

impl News {
    pub(super) fn for_each_of(self, workers: usize) -> impl Iterator<Item = WatermarkNews> {
        (0..).zip(std::iter::repeat_n(self, workers)).map(|(worker, news)| WatermarkNews { worker, news })
    }
}
