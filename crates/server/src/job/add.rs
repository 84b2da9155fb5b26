//! One add, from its bytes to rows, and from what became of them to its answer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use arrow_array::RecordBatch;
use recant_connectors::{LastMessages, Offsets};
use recant_engine::{Cause, Weights, weigh};
use recant_formats::input::{self, BatchReader, Framed, TableName};
use recant_operators::Rejection;
use recant_plan::names::same_name;
use recant_plan::{Block, Decoded, Origin};
use tonic::Status;

use super::Definition;
use super::work::Work;
use crate::api::{AddChangesResponse, Operation, RejectedRow, RejectionKind, TableRows};
use crate::ipc;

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
    /// Whether it must have a logical time of its own, to tell whether a failure is due to it.
    pub(super) is_alone: bool,
    /// The limit that its results have passed, such as that of a message's size.
    pub(super) excess: Option<String>,
    /// The sources that are to have only this add's rows.
    pub(super) replaced: BTreeSet<usize>,
    pub(super) blocks: Vec<Arc<Ready>>,
    pub(super) weights: Weights,
    pub(super) work: Work,
    /// The tables whose events it has, by the index of their source.
    tables: BTreeMap<usize, Vec<TableName>>,
    rows: usize,
    rejected: Vec<RejectedRow>,
    /// So many of those could not be read.
    unread: usize,
    warnings: Vec<String>,
}

impl Add {
    /// The rows of a job that is no script.
    pub fn read(definition: &Definition, rows: &[u8]) -> Result<Self, Status> {
        match definition.script {
            None => {
                Self::read_all(definition, [Ok((0, definition.readers[0].read_offered(rows)))], definition.most_rows)
            }
            Some(_) => Err(Status::invalid_argument("this job is a script; give each table its rows in `tables`")),
        }
    }

    /// The rows of a script, of which there may be so many.
    pub fn read_tables(definition: &Definition, tables: &[TableRows], most_rows: usize) -> Result<Self, Status> {
        let sources = definition.plan.sources().into_iter().filter(|_| definition.script.is_some());
        let names: Vec<_> = sources.map(|source| &source.name).collect();
        let (mut parts, mut replaced) = (Vec::<(usize, &TableRows)>::new(), BTreeSet::new());
        for part @ TableRows { table, operation, .. } in tables {
            let unknown = || format!("{table:.60?} is not one of the job's tables, which are {names:?}");
            let source = names.iter().position(|name| same_name(name, table));
            let source = source.ok_or_else(|| Status::invalid_argument(unknown()))?;
            match Operation::try_from(*operation) {
                Err(_) => {
                    return Err(Status::invalid_argument("operation has a value that this release does not know"));
                }
                Ok(Operation::Replace) if !definition.plan.sources()[source].can_retract() => {
                    return Err(Status::invalid_argument(format!(
                        "{table} takes no retractions, so it cannot be replaced"
                    )));
                }
                Ok(Operation::Replace) => {
                    parts.retain(|(own, _)| *own != source);
                    replaced.insert(source);
                }
                Ok(_) => {}
            }
            parts.push((source, part));
        }
        let framed = parts.into_iter().flat_map(|(source, part)| match frame(&definition.readers[source], part) {
            Ok(all) => all.into_iter().map(|framed| Ok((source, framed))).collect(),
            Err(why) => vec![Err(Status::invalid_argument(format!("{}: {why}", part.table)))],
        });
        Ok(Self { is_alone: !replaced.is_empty(), replaced, ..Self::read_all(definition, framed, most_rows)? })
    }

    /// Each part has the index of its source. A bad row is only noted here. It is an error if the rows cannot be told
    /// apart, or there are too many.
    fn read_all(
        definition: &Definition,
        parts: impl IntoIterator<Item = Result<(usize, recant_plan::Result<Framed>), Status>>,
        most_rows: usize,
    ) -> Result<Self, Status> {
        let (blocks, weights, work, rows, rejected, unread, warnings) = Default::default();
        let mut add = Self {
            sender: Sender::Anonymous,
            is_alone: false,
            excess: None,
            replaced: BTreeSet::new(),
            blocks,
            weights,
            work,
            tables: BTreeMap::new(),
            rows,
            rejected,
            unread,
            warnings,
        };
        let mut records = 0;
        for part in parts {
            let (source, framed) = part?;
            let framed = framed.map_err(|error| Status::invalid_argument(error.to_string()))?;
            records += framed.blocks.iter().map(|block| block.records()).sum::<usize>();
            if records > most_rows {
                return Err(Status::invalid_argument(format!(
                    "an add to this job may have at most {most_rows} rows; split it"
                )));
            }
            add.warnings.extend(framed.warnings.into_iter().take(MOST_REASONS.saturating_sub(add.warnings.len())));
            add.tables.entry(source).or_default().extend(framed.tables);
            for block in framed.blocks {
                let (mut decoded, table) = (block.decode(0), table_of(definition, &*block));
                decoded.bad.drain(..).for_each(|(origin, reason)| add.refuse(table, block.line(origin.record), reason));
                // A change event may give two rows.
                add.rows += decoded.batch.origins.chunk_by(PartialEq::eq).count();
                add.weights.iter_mut().zip(weigh(&decoded.batch.weights)).for_each(|(total, own)| *total += own);
                add.blocks.push(Arc::new(Ready { source, block, decoded }));
            }
        }
        let batches = Vec::from_iter(add.blocks.iter().map(|ready| (ready.source, &ready.decoded.batch)));
        add.work = Work::of(&definition.plan, &batches);
        Ok(add)
    }

    /// The number of rows, including the rejected ones.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Refuses it if applying it would take too much memory.
    pub fn check_work(&self) -> Result<(), Status> {
        self.work.check()
    }

    /// From now on, the job refuses the events of any table whose rows could be taken for this add's.
    pub fn admit_tables(&self, definition: &Definition) -> Result<(), Status> {
        let offers = self.tables.iter().map(|(&source, tables)| (&definition.readers[source], &tables[..]));
        BatchReader::admit(offers).map_err(|error| Status::invalid_argument(error.to_string()))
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
        if let Some(why) = self.excess.as_ref().filter(|_| !matches!(self.sender, Sender::Topic(_))) {
            return Some(Status::invalid_argument(why));
        }
        let is_whole = !definition.skips_bad_rows && !matches!(self.sender, Sender::Topic(_));
        let bad = self.rejected.iter().filter(|row| is_whole && row.kind() == RejectionKind::Refused);
        let RejectedRow { table, line, reason, .. } = bad.min_by_key(|row| row.line)?;
        let place = if *line == 0 {
            String::new()
        } else {
            format!("{}:{line}: ", if table.is_empty() { "rows" } else { table })
        };
        Some(Status::invalid_argument(format!(
            "{place}{reason}. None of this add's rows was applied; a job with on_error \"skip\" takes the others"
        )))
    }

    /// Counts one more row, which could not be read.
    pub fn refuse(&mut self, table: &str, line: u64, reason: String) {
        self.find(table, line, Cause::Bad(reason));
        (self.rows, self.unread) = (self.rows + 1, self.unread + 1);
    }

    pub(super) fn find(&mut self, table: &str, line: u64, cause: Cause) {
        let kind = match cause {
            Cause::ReplacesLateRow => RejectionKind::ReplacesLateRow,
            Cause::Rejected(Rejection::Late) => RejectionKind::Late,
            Cause::Rejected(Rejection::BetweenWindows) => RejectionKind::BetweenWindows,
            _ => RejectionKind::Refused,
        };
        self.rejected.push(RejectedRow { table: table.to_owned(), line, kind: kind.into(), reason: cause.to_string() });
    }

    /// Drops what was found by a logical time that is given up.
    pub(super) fn forget_findings(&mut self) {
        self.rejected.truncate(self.unread);
        self.excess = None;
    }

    pub(super) fn answer(&mut self, logical_time: u64) -> AddChangesResponse {
        let mut rejected = std::mem::take(&mut self.rejected);
        rejected.sort_by(|a, b| (&a.table, a.line).cmp(&(&b.table, b.line)));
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

fn frame(reader: &BatchReader, part: &TableRows) -> Result<Vec<recant_plan::Result<Framed>>, String> {
    let (retracts, mut before) = (part.operation() == Operation::Retract, part.rows_before);
    let read = |batch: RecordBatch| {
        let framed = reader.read_part(&batch, before, retracts);
        before = before.saturating_add(batch.num_rows() as u64);
        framed
    };
    match (&part.rows[..], &part.arrow[..]) {
        ([], []) => Ok(Vec::new()),
        ([], arrow) => Ok(ipc::read(arrow).map_err(|why| format!("arrow: {why}"))?.into_iter().map(read).collect()),
        (rows, []) if !retracts => Ok(vec![reader.read_offered(rows)]),
        _ => Err("a part has rows or arrow, and one that retracts has arrow".into()),
    }
}

/// The name of a block's table, if the job is a script.
pub(super) fn table_of<'b>(definition: &Definition, block: &'b dyn Block) -> &'b str {
    if definition.script.is_none() { "" } else { block.file() }
}

/// A block that is decoded already, since a bad row must refuse its add before any other is applied.
pub(super) struct Ready {
    pub source: usize,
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
