//! What becomes of the rows that do not reach the result: an error, or a count and a line in the rejects file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::mem;
use std::sync::Arc;

use recant::{Change, Peers, Rejection};
use recant_formats::input::Block;
use recant_formats::output::{Destination, Purpose};
use recant_formats::row::Origin;

use crate::cli::args::{OnError, RunArgs};
use crate::cli::intake::{Finding, add_weight, fits};
use crate::cli::job::{Report, ReportKind};
use crate::failure::{Failure, Result};

const CANNOT_CORRECT: &str = "an earlier row would have to be taken back, which --append-only rules out";

/// What the positive and the negative diffs add up to.
type Weights = [u128; 2];

pub struct Rejects {
    on_error: OnError,
    diff_column: String,
    has_lateness: bool,
    purpose: Purpose,
    file: Option<BufWriter<Destination>>,
    late: u64,
    between_windows: u64,
    skipped: u64,
    first_skipped: Option<String>,
    /// Those of all the rows that were not refused.
    pub weights: Weights,
}

impl Rejects {
    pub fn open(report: &Report, args: &RunArgs) -> Result<Self> {
        let purpose = if args.state.is_some() { Purpose::Sequel } else { args.purpose() };
        let file = args.rejects.as_deref().map(|path| Destination::open(Some(path), purpose)).transpose()?;
        Ok(Self {
            on_error: args.on_error,
            diff_column: args.input.diff.clone().unwrap_or_default(),
            has_lateness: matches!(report.kind, ReportKind::Windows { has_lateness: true, .. }),
            purpose,
            file: file.map(BufWriter::new),
            late: 0,
            between_windows: 0,
            skipped: 0,
            first_skipped: None,
            weights: [0; 2],
        })
    }

    pub fn late(&self) -> u64 {
        self.late
    }

    /// Deals with one logical time's findings in the order of the input. They are about rows in `blocks`, or
    /// about stored rows that a snapshot lacks.
    pub fn take(&mut self, mut findings: Vec<Change<(Origin, Finding)>>, blocks: &[Arc<Block>]) -> Result<()> {
        findings.sort_unstable();
        let mut refused = BTreeMap::new();
        for Change { payload: (origin, finding), diff, .. } in findings {
            // Its insert was reported. If an upsert made this retraction, the row's block is long gone.
            if finding == Finding::Rejected(Rejection::BetweenWindows) && diff < 0 {
                continue;
            }
            if origin == Origin::STORED {
                self.take_stored(finding, diff)?;
                continue;
            }
            let block = &blocks[origin.block as usize];
            match finding {
                Finding::Weights(weights) if diff < 0 => {
                    let own = refused.entry(origin).or_default();
                    *own = plus(*own, weights.map(|weight| weight * diff.unsigned_abs() as u128));
                }
                Finding::Weights(weights) => self.weigh(block, origin.block, weights, &mem::take(&mut refused))?,
                Finding::Bad(reason) => self.bad(block, origin, &reason)?,
                Finding::Rejected(why @ Rejection::BetweenWindows) => {
                    self.between_windows += 1;
                    self.save(block, origin, &why.to_string())?;
                }
                Finding::ReplacesLateRow => {
                    self.late += 1;
                    self.save(block, origin, "late: the row that it replaces stays in a window that has closed")?;
                }
                Finding::Rejected(Rejection::Late) => {
                    self.late += 1;
                    self.save(block, origin, "late")?;
                }
                Finding::Rejected(why @ Rejection::Unmatched) => {
                    let mend = "make it repeat the inserted row's values, or pass --trust-diffs";
                    self.bad(
                        block,
                        origin,
                        &format!("column {:?}: {why}, by a diff of {diff}; {mend}", self.diff_column),
                    )?;
                }
                Finding::Rejected(Rejection::Retraction) if self.diff_column.is_empty() => {
                    return Err(Failure::Run(format!("{}: {CANNOT_CORRECT}", place(block, origin))));
                }
                Finding::Rejected(why @ Rejection::Retraction) => {
                    self.bad(block, origin, &format!("column {:?}: {why}; leave out --append-only", self.diff_column))?;
                }
                Finding::Rejected(why) => self.bad(block, origin, &why.to_string())?,
            }
        }
        Ok(())
    }

    /// A row that is gone from a snapshot has no place in any file.
    fn take_stored(&mut self, finding: Finding, diff: isize) -> Result<()> {
        match finding {
            Finding::Rejected(Rejection::Late) | Finding::ReplacesLateRow => {
                self.late += diff.unsigned_abs() as u64;
                let reason = "late: a row that is gone from the snapshot stays in a window that has closed";
                self.write(format_args!(r#"{{"file":null,"line":null,"reason":"{reason}","row":null}}"#))
            }
            Finding::Rejected(Rejection::Retraction) => Err(Failure::Run(format!("--snapshot: {CANNOT_CORRECT}"))),
            Finding::Rejected(why) => Err(Failure::Run(format!("--snapshot: a row that is gone: {why}"))),
            Finding::Bad(reason) => Err(Failure::Run(format!("--snapshot: a row that is gone: {reason}"))),
            Finding::Weights(_) => Ok(()),
        }
    }

    /// Waits until every process has taken its findings without an error, so that nothing is written after one.
    pub fn confirm(&self, peers: &Peers) -> Result<()> {
        let all = peers.all_gather(&self.weights)?;
        if fits([0, 1].map(|sign| all.iter().map(|weights| weights[sign]).sum())) {
            return Ok(());
        }
        let column = &self.diff_column;
        Err(Failure::Run(format!("column {column:?}: the diffs of the processes add up past 2^63; use smaller ones")))
    }

    fn bad(&mut self, block: &Block, origin: Origin, reason: &str) -> Result<()> {
        if self.on_error == OnError::Fail {
            return Err(Failure::Run(format!("{}: {reason}", place(block, origin))));
        }
        self.skipped += 1;
        self.first_skipped.get_or_insert_with(|| format!("{}: {reason}", place(block, origin)));
        self.save(block, origin, reason)
    }

    /// Adds the `weights` of the block with this `number`, less what was `refused` of its rows.
    fn weigh(
        &mut self,
        block: &Block,
        number: u32,
        weights: Weights,
        refused: &BTreeMap<Origin, Weights>,
    ) -> Result<()> {
        let mut running = self.weights;
        self.weights = refused.values().copied().fold(plus(running, weights), minus);
        if fits(self.weights) {
            return Ok(());
        }
        let mut culprit = None;
        block.parse(number, |parsed| {
            if let Ok(((_, (_, values)), diff)) = parsed {
                add_weight(&mut running, diff);
                running = minus(running, refused.get(&values.origin).copied().unwrap_or_default());
                culprit = culprit.or((!fits(running)).then_some((values.origin, diff)));
            }
        });
        let (origin, diff) = culprit.unwrap_or_default();
        let (place, column) = (place(block, origin), &self.diff_column);
        Err(Failure::Run(format!(
            "{place}: column {column:?}: with {diff}, the diffs add up past 2^63; use smaller ones"
        )))
    }

    fn save(&mut self, block: &Block, origin: Origin, reason: &str) -> Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        let (name, reason) = (serde_json::Value::from(block.file()), serde_json::Value::from(reason));
        let (line, row) = (block.line(origin.record), block.row_json(origin.record));
        self.write(format_args!(r#"{{"file":{name},"line":{line},"reason":{reason},"row":{row}}}"#))
    }

    fn write(&mut self, line: fmt::Arguments) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        writeln!(file, "{line}").map_err(|error| unwritable(file, error))
    }

    /// Leaves an older file of rejects as it is. That of a state only grows, and its rows have been taken.
    pub fn forgo_file(&mut self) {
        self.file.take_if(|_| self.purpose != Purpose::Sequel);
    }

    pub fn flush(&mut self) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.flush().map_err(|error| unwritable(file, error))
    }

    /// Completes the file, and returns notes for standard error.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        self.flush()?;
        let hint = if self.file.is_none() && self.late > 0 { "; --rejects FILE saves them" } else { "" };
        self.file.take().map(|file| file.into_parts().0.finish()).transpose()?;
        let rows = |count: u64, kind| format!("{count} {kind}{}", if count == 1 { "row" } else { "rows" });
        let notes = [
            self.has_lateness.then(|| format!("{}{hint}", rows(self.late, "late "))),
            self.first_skipped.as_ref().map(|first| format!("{} skipped, from {first}", rows(self.skipped, "bad "))),
            (self.between_windows > 0).then(|| format!("{} fell between windows", rows(self.between_windows, ""))),
        ];
        Ok(notes.into_iter().flatten().collect())
    }
}

fn plus(a: Weights, b: Weights) -> Weights {
    [0, 1].map(|sign| a[sign] + b[sign])
}

fn minus(a: Weights, b: Weights) -> Weights {
    [0, 1].map(|sign| a[sign].saturating_sub(b[sign]))
}

/// Even a closed pipe is an error here: it would lose rows, and nobody has lost interest in the result.
fn unwritable(file: &BufWriter<Destination>, error: io::Error) -> Failure {
    Failure::Run(format!("{}: {error}", file.get_ref().name()))
}

fn place(block: &Block, origin: Origin) -> String {
    format!("{}:{}", block.file(), block.line(origin.record))
}
