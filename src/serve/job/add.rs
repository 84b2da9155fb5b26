//! One add, from its bytes to rows, and from what became of them to its answer.

use recant::Rejection;
use recant_formats::row::Row;
use tonic::Status;

use super::Definition;
use super::progress::{LastMessages, Offsets};
use crate::cli::hosted::{Finding, add_weight};
use crate::failure::Failure;
use crate::serve::api::{AddChangesResponse, RejectedRow, RejectionKind};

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
    /// The partitions and their rows' event times, as [`recant::Watermark::held_by_slowest`] takes them.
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
    /// Each row's origin has its index in `lines`.
    pub(super) rows: Vec<(Row, isize)>,
    /// What the positive and the negative diffs add up to.
    pub(super) weights: [u128; 2],
    lines: Vec<u64>,
    rejected: Vec<RejectedRow>,
    /// So many of those could not be read.
    unread: usize,
    warnings: Vec<String>,
}

impl Add {
    /// A bad row is only noted here. It is an error if the rows cannot be told apart, or there are too many.
    pub fn read(definition: &Definition, bytes: &[u8]) -> Result<Self, Status> {
        let (times, most_rows) = (definition.hosted.aggregation.report.kind.times(), definition.most_rows());
        let (rows, weights, lines, rejected, warnings) = Default::default();
        let mut add = Self { sender: Sender::Anonymous, rows, weights, lines, rejected, unread: 0, warnings };
        let warnings = definition.hosted.reader.read(bytes, |block| {
            if add.len() + block.records() > most_rows {
                return Err(Failure::Run(format!("an add to this job may have at most {most_rows} rows; split it")));
            }
            add.rows.reserve(block.records());
            let mut last = None;
            block.parse(0, |parsed| {
                let origin = parsed.as_ref().map_or_else(|bad| bad.origin, |(row, _)| row.1.1.origin);
                // A change event may give two rows.
                if last.replace(origin) != Some(origin) {
                    add.lines.push(block.line(origin.record));
                }
                let record = add.len() as u32 - 1;
                match parsed {
                    Ok(((_, (time, _)), _)) if !times.contains(&time) => {
                        add.find(record, Finding::out_of_range(time), 1)
                    }
                    Ok((mut row, diff)) => {
                        row.1.1.origin.record = record;
                        add_weight(&mut add.weights, diff);
                        add.rows.push((row, diff));
                    }
                    Err(bad) => add.find(record, Finding::Bad(bad.reason), 1),
                }
            });
            Ok(())
        });
        add.warnings = warnings.map_err(|failure| Status::invalid_argument(failure.to_string()))?;
        add.unread = add.rejected.len();
        Ok(add)
    }

    /// The number of rows, including the rejected ones.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The line and the event time of each row that is inserted.
    #[cfg(feature = "kafka")]
    pub fn times(&self) -> impl Iterator<Item = (u64, i64)> {
        let inserts = self.rows.iter().filter(|(_, diff)| *diff > 0);
        inserts.map(|((_, (time, values)), _)| (self.lines[values.origin.record as usize], *time))
    }

    /// Why the whole add is refused, if one of its rows is bad. Nobody could mend a topic's message, so that is skipped.
    pub(super) fn refusal(&self, definition: &Definition) -> Option<Status> {
        let is_whole = !definition.hosted.skips_bad_rows && !matches!(self.sender, Sender::Topic(_));
        let bad = self.rejected.iter().filter(|row| is_whole && row.kind() == RejectionKind::Refused);
        let RejectedRow { line, reason, .. } = bad.min_by_key(|row| row.line)?;
        Some(Status::invalid_argument(format!(
            "rows:{line}: {reason}. None of this add's rows was applied; a job with on_error \"skip\" takes the others"
        )))
    }

    /// Counts one more row, which could not even be read with the others.
    #[cfg(feature = "kafka")]
    pub fn refuse(&mut self, line: u64, reason: String) {
        self.lines.push(line);
        self.find(self.len() as u32 - 1, Finding::Bad(reason), 1);
        self.unread += 1;
    }

    pub(super) fn find(&mut self, record: u32, finding: Finding, diff: isize) {
        let (kind, reason) = match finding {
            // Its insert was reported. If an upsert made this retraction, the row is of an earlier add.
            Finding::Rejected(Rejection::BetweenWindows) if diff < 0 => return,
            Finding::Weights(_) => return,
            Finding::Bad(reason) => (RejectionKind::Refused, reason),
            Finding::ReplacesLateRow => (RejectionKind::ReplacesLateRow, "the row that it replaces is late".into()),
            Finding::Rejected(why @ Rejection::Late) => (RejectionKind::Late, why.to_string()),
            Finding::Rejected(why @ Rejection::BetweenWindows) => (RejectionKind::BetweenWindows, why.to_string()),
            Finding::Rejected(why) => (RejectionKind::Refused, why.to_string()),
        };
        let line = self.lines.get(record as usize).copied().unwrap_or(0);
        self.rejected.push(RejectedRow { line, kind: kind.into(), reason });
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
