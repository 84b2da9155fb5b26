//! The first steps of a job's dataflow: applying upserts, checking retractions, and gathering what is turned away.

use std::hash::{Hash, Hasher};

use recant::differential_dataflow::{AsCollection, VecCollection};
use recant::prelude::*;
use recant::timely::dataflow::operators::core::OkErr;
use recant::timely::dataflow::operators::vec::Map;
use serde::{Deserialize, Serialize};

use crate::row::{Cell, Origin, Row, Values};

pub type Rows<'s, D = Row> = VecCollection<'s, u64, D>;

/// Something to report about a row.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Finding {
    /// What the positive and the negative diffs add up to in the block that starts with this row.
    Weights([u128; 2]),
    Bad(String),
    Rejected(Rejection),
    /// The row is admitted, but the one that it replaces is too late to be retracted.
    ReplacesLateRow,
}

/// How an input's rows become changes.
#[derive(Clone, Copy)]
pub enum Admission {
    Trusted,
    Checked,
    /// So many cells at the end of a row are its identity.
    Upsert(usize),
}

pub struct Intake<'s> {
    /// Each input's rows as they were read.
    offered: Vec<(Rows<'s>, Admission)>,
    pub findings: Vec<Rows<'s, (Origin, Finding)>>,
}

impl<'s> Intake<'s> {
    pub fn new(offered: Vec<(Rows<'s>, Admission)>, findings: Vec<Rows<'s, (Origin, Finding)>>) -> Self {
        Self { offered, findings }
    }

    /// The watermark of the next input's rows, as they were read.
    pub fn watermark(&self, lateness: Lateness) -> Watermark<'s, u64> {
        self.offered[0].0.watermark(lateness)
    }

    /// Leaves the next input's retractions to a job that rejects them all.
    pub fn skip_check(&mut self) {
        self.offered[0].1 = Admission::Trusted;
    }

    /// Rewrites the next input's rows before they are checked or upserted. An error is the reason for a bad row.
    /// `rewrite` sees the cells of the schema and no others, and must keep the origin.
    pub fn refine(&mut self, mut rewrite: impl FnMut(Row) -> Result<Row, String> + 'static) {
        let (rows, admission) = self.offered.remove(0);
        let hidden = if let Admission::Upsert(width) = admission { width } else { 0 };
        let (refined, bad) = rows.inner.ok_err(move |(mut row, time, diff)| {
            let Values { cells, origin } = &mut row.1.1;
            let (identity, origin): (Vec<_>, _) = (cells.drain(cells.len() - hidden..).collect(), *origin);
            match rewrite(row) {
                Ok(mut row) => {
                    row.1.1.cells.extend(identity);
                    Ok((row, time, diff))
                }
                Err(reason) => Err(((origin, Finding::Bad(reason)), time, 1)),
            }
        });
        self.offered.insert(0, (Rows::new(refined), admission));
        self.findings.push(Rows::new(bad));
    }

    /// Takes the next input, in the order in which the job opened them.
    pub fn next_input(&mut self, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        match self.offered.remove(0) {
            (rows, Admission::Trusted) => rows,
            (rows, Admission::Checked) => self.check(rows, watermark),
            (rows, Admission::Upsert(identity)) => self.upsert(rows, identity, watermark),
        }
    }

    pub fn reject(&mut self, rejected: Rows<'s, (Row, Rejection)>) {
        self.findings.push(rejected.map(|((_, (_, values)), why)| (values.origin, Finding::Rejected(why))));
    }

    fn check(&mut self, rows: Rows<'s>, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let rows = rows.map(|(key, (time, values))| (key, (time, InOrder(values.origin, values))));
        let checked = match watermark {
            Some(watermark) => rows.checked_with(watermark),
            None => rows.checked(),
        };
        self.findings
            .push(checked.rejected.map(|((_, (_, InOrder(origin, _))), why)| (origin, Finding::Rejected(why))));
        checked.rows.map(|(key, (time, InOrder(_, values)))| (key, (time, values)))
    }

    fn upsert(&mut self, rows: Rows<'s>, width: usize, watermark: Option<&Watermark<'s, u64>>) -> Rows<'s> {
        let offers = rows.map(move |(key, (time, mut values))| {
            let identity: Vec<Cell> = values.cells.drain(values.cells.len() - width..).collect();
            (identity, values.origin.into(), Some((key, (time, values))))
        });
        let upserted = match watermark {
            Some(watermark) => offers.upsert_with(watermark),
            None => offers.upsert(),
        };
        let findings = upserted.rejected.inner.map(|(((_, number, _), why), time, diff)| {
            ((number.into(), if diff < 0 { Finding::ReplacesLateRow } else { Finding::Rejected(why) }), time, 1)
        });
        self.findings.push(findings.as_collection());
        upserted.rows.map(|(_, row)| row)
    }
}

/// Matches as its values do, but sorts by origin, so that of two retractions of one row the later one is blamed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct InOrder(Origin, Values);

impl Hash for InOrder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}
