//! The rows that do not reach the result, with their places in the input.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use recant_operators::{Change, Rejection};
use recant_plan::{Block, Origin};

use crate::findings::{Finding, Weights, fits, weigh};

#[derive(Clone, Debug)]
pub struct Rejected {
    /// A row has none if an operator made it, or if an earlier run stored it and it is gone from this run's snapshot.
    pub place: Option<Place>,
    pub cause: Cause,
    /// As much of its diff as was turned away.
    pub diff: isize,
}

#[derive(Clone)]
pub struct Place {
    pub block: Arc<dyn Block>,
    /// That of the block among those that were pushed in its logical time.
    pub index: usize,
    pub record: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It cannot be read. The text has the column, the value, the cause and the mend.
    Bad(String),
    /// An expression cannot take it. The text has the cause and the values.
    Failed(String),
    Rejected(Rejection),
    /// It is taken, but the row that it replaces stays in a window that has closed.
    ReplacesLateRow,
    /// With it, the diffs add up past 2^63. Counts may have overflowed, so the session cannot go on.
    Overflow,
}

impl Rejected {
    pub fn is_late(&self) -> bool {
        matches!(self.cause, Cause::Rejected(Rejection::Late) | Cause::ReplacesLateRow)
    }

    /// Whether something is wrong with it, other than that no open window has it.
    pub fn is_bad(&self) -> bool {
        !self.is_late() && self.cause != Cause::Rejected(Rejection::BetweenWindows)
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        self.cause.fmt(f)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bad(reason) | Self::Failed(reason) => f.write_str(reason),
            Self::Rejected(why) => why.fmt(f),
            Self::ReplacesLateRow => f.write_str("the row that it replaces is late"),
            Self::Overflow => f.write_str("the diffs add up past 2^63; use smaller ones"),
        }
    }
}

/// The file and the line.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.block.file(), self.block.line(self.record))
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Goes through one logical time's findings about the rows of this process's `blocks`, and adds to the `weights`.
pub(super) fn explain(
    mut findings: Vec<Change<(Origin, Finding)>>,
    blocks: &[Arc<dyn Block>],
    processes: u32,
    weights: &mut Weights,
) -> Vec<Rejected> {
    findings.sort_unstable();
    let place = |origin: Origin| {
        let index = (origin != Origin::NONE).then_some((origin.block / processes) as usize)?;
        Some(Place { block: blocks.get(index)?.clone(), index, record: origin.record })
    };
    let (mut rejected, mut refused) = (Vec::new(), BTreeMap::<Origin, Weights>::new());
    for Change { payload: (origin, finding), diff, .. } in findings {
        let cause = match finding {
            // Its insert was reported. If an upsert made this retraction, the row's block is long gone.
            Finding::Rejected(Rejection::BetweenWindows) if diff < 0 => continue,
            Finding::Unweighed => {
                let own = refused.entry(origin).or_default();
                *own = plus(*own, weigh(&[diff]));
                continue;
            }
            Finding::Weights(added) => {
                let (before, refused) = (*weights, std::mem::take(&mut refused));
                *weights = refused.values().copied().fold(plus(before, added), minus);
                if let Some(end) = place(origin).filter(|_| !fits(*weights)) {
                    let (culprit, diff) = culprit(&*end.block, origin.block, before, &refused);
                    rejected.push(Rejected { place: place(culprit), cause: Cause::Overflow, diff });
                    break;
                }
                continue;
            }
            Finding::Bad(reason) => Cause::Bad(reason),
            Finding::Rejected(why) => Cause::Rejected(why),
            Finding::ReplacesLateRow => Cause::ReplacesLateRow,
        };
        rejected.push(Rejected { place: place(origin), cause, diff });
    }
    rejected
}

/// The row of a block with which the `running` weights no longer fit, and its diff.
fn culprit(
    block: &dyn Block,
    number: u32,
    mut running: Weights,
    refused: &BTreeMap<Origin, Weights>,
) -> (Origin, isize) {
    let batch = block.decode(number).batch;
    let found = batch.changes().map(|(index, diff)| (batch.origins[index], diff)).find(|(origin, diff)| {
        running = minus(plus(running, weigh(&[*diff])), refused.get(origin).copied().unwrap_or_default());
        !fits(running)
    });
    found.unwrap_or((Origin { block: number, record: 0 }, 0))
}

fn plus(a: Weights, b: Weights) -> Weights {
    [0, 1].map(|sign| a[sign] + b[sign])
}

fn minus(a: Weights, b: Weights) -> Weights {
    [0, 1].map(|sign| a[sign].saturating_sub(b[sign]))
}
