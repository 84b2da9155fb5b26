//! One add, from its bytes to rows, and from what became of them to its answer.

use std::sync::Arc;

use recant_engine::{Cause, Weights, weigh};
use recant_formats::input;
use recant_operators::Rejection;
use recant_plan::{Block, Decoded, Origin};
use tonic::Status;

use super::Definition;
use super::progress::{LastMessages, Offsets};
use crate::api::{AddChangesResponse, RejectedRow, RejectionKind};

/// What gRPC clients take by default.
pub const MOST_MESSAGE_BYTES: usize = 4 << 20;
/// So that the answer fits in a message, even if every row is rejected.
const MOST_REASONS: usize = 100;

/// What keeps an add from being applied twice.
pub enum Sender {
    Anonymous,
    Producer {
        name: String,
        sequence: u64,
        fingerprint: [u8; 32],
    },
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    Topic(Delivery),
}

/// Where an add's messages stand in their topic.
pub struct Delivery {
    pub from: Offsets,
    pub to: Offsets,
    pub last_messages: LastMessages,
    /// The partitions and their rows' event times, as [`recant_operators::Watermark::held_by_slowest`] takes them.
    pub holds: Vec<(u64, i64)>,
    pub times: Vec<(u64, i64)>,
}

impl Sender {
    pub(super) fn is(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Producer { name, .. }, Self::Producer { name: other, .. }) if name == other)
    }
}

pub struct Add {
    pub sender: Sender,
    pub(super) blocks: Vec<Arc<Ready>>,
    pub(super) weights: Weights,
    rows: usize,
    rejected: Vec<RejectedRow>,
    /// So many of those could not be read.
    unread: usize,
    warnings: Vec<String>,
}

impl Add {
    /// A bad row is only noted here. It is an error if the rows cannot be told apart, or there are too many.
    pub fn read(definition: &Definition, bytes: &[u8]) -> Result<Self, Status> {
        let framed = definition.reader.read(bytes).map_err(|error| Status::invalid_argument(error.to_string()))?;
        let most_rows = definition.most_rows();
        if framed.blocks.iter().map(|block| block.records()).sum::<usize>() > most_rows {
            return Err(Status::invalid_argument(format!(
                "an add to this job may have at most {most_rows} rows; split it"
            )));
        }
        let (blocks, weights, rows, rejected, unread) = Default::default();
        let mut add =
            Self { sender: Sender::Anonymous, blocks, weights, rows, rejected, unread, warnings: framed.warnings };
        for block in framed.blocks {
            let mut decoded = block.decode(0);
            decoded.bad.drain(..).for_each(|(origin, reason)| add.refuse(block.line(origin.record), reason));
            // A change event may give two rows.
            add.rows += decoded.batch.origins.chunk_by(PartialEq::eq).count();
            add.weights.iter_mut().zip(weigh(&decoded.batch.weights)).for_each(|(total, own)| *total += own);
            add.blocks.push(Arc::new(Ready { block, decoded }));
        }
        Ok(add)
    }

    /// The number of rows, including the rejected ones.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// The line and the event time of each row that is inserted. `time` is the column with those.
    #[cfg(feature = "kafka")]
    pub fn times(&self, time: usize) -> impl Iterator<Item = (u64, i64)> {
        self.blocks.iter().flat_map(move |ready| {
            let batch = &ready.decoded.batch;
            let inserts = batch.changes().filter(|(_, diff)| *diff > 0);
            inserts.filter_map(move |(index, _)| {
                Some((ready.line(batch.origins[index].record), batch.cell(time, index).integer()?))
            })
        })
    }

    /// Why the whole add is refused, if one of its rows is bad. Nobody could mend a topic's message, so that is skipped.
    pub(super) fn refusal(&self, definition: &Definition) -> Option<Status> {
        let is_whole = !definition.skips_bad_rows && !matches!(self.sender, Sender::Topic(_));
        let bad = self.rejected.iter().filter(|row| is_whole && row.kind() == RejectionKind::Refused);
        let RejectedRow { line, reason, .. } = bad.min_by_key(|row| row.line)?;
        Some(Status::invalid_argument(format!(
            "rows:{line}: {reason}. None of this add's rows was applied; a job with on_error \"skip\" takes the others"
        )))
    }

    /// Counts one more row, which could not be read.
    pub fn refuse(&mut self, line: u64, reason: String) {
        self.find(line, Cause::Bad(reason));
        (self.rows, self.unread) = (self.rows + 1, self.unread + 1);
    }

    pub(super) fn find(&mut self, line: u64, cause: Cause) {
        let kind = match cause {
            Cause::ReplacesLateRow => RejectionKind::ReplacesLateRow,
            Cause::Rejected(Rejection::Late) => RejectionKind::Late,
            Cause::Rejected(Rejection::BetweenWindows) => RejectionKind::BetweenWindows,
            _ => RejectionKind::Refused,
        };
        self.rejected.push(RejectedRow { line, kind: kind.into(), reason: cause.to_string() });
    }

    /// Drops what was found by a logical time that is given up.
    pub(super) fn forget_findings(&mut self) {
        self.rejected.truncate(self.unread);
    }

    pub(super) fn answer(&mut self, logical_time: u64) -> AddChangesResponse {
        let mut rejected = std::mem::take(&mut self.rejected);
        rejected.sort_by_key(|row| row.line);
        rejected.iter_mut().skip(MOST_REASONS).for_each(|row| row.reason = String::new());
        AddChangesResponse {
            logical_time,
            duplicate: false,
            next_sequence: if let Sender::Producer { sequence, .. } = self.sender { sequence + 1 } else { 0 },
            rows: self.len() as u64,
            rejected,
            warnings: std::mem::take(&mut self.warnings),
        }
    }
}

/// A block that is decoded already, since a bad row must refuse its add before any other is applied.
pub(super) struct Ready {
    block: Arc<input::Block>,
    decoded: Decoded,
}

impl Block for Ready {
    fn decode(&self, number: u32) -> Decoded {
        let mut decoded = self.decoded.clone();
        decoded.batch.origins =
            decoded.batch.origins.iter().map(|&origin| Origin { block: number, ..origin }).collect();
        decoded
    }

    fn file(&self) -> &str {
        self.block.file()
    }

    fn line(&self, record: u32) -> u64 {
        self.block.line(record)
    }

    fn to_json(&self, record: u32) -> String {
        self.block.to_json(record)
    }
}
