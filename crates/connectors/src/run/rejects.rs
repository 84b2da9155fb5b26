//! What becomes of the rows that do not reach the result: an error, or a count and a line in the rejects file.

use std::fmt;
use std::io::{self, BufWriter, Write};

use recant_engine::{Cause, Place, Rejected, Session, fits};
use recant_formats::output::{Destination, Purpose};
use recant_operators::Rejection;
use recant_plan::{Error, Plan, Result};

use crate::options::RunOptions;

const CANNOT_CORRECT: &str = "an earlier row would have to be taken back, which --append-only rules out";

pub struct Rejects {
    skips_bad_rows: bool,
    diff_column: String,
    has_lateness: bool,
    purpose: Purpose,
    file: Option<BufWriter<Destination>>,
    late: u64,
    between_windows: u64,
    skipped: u64,
    first_skipped: Option<String>,
}

impl Rejects {
    pub fn open(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let purpose = options.side_purpose();
        let file = options.rejects.as_deref().map(|path| Destination::open(Some(path), purpose)).transpose()?;
        Ok(Self {
            skips_bad_rows: options.skips_bad_rows,
            diff_column: plan.sources().iter().find_map(|source| source.rules.diff.clone()).unwrap_or_default(),
            has_lateness: plan.sources().iter().any(|source| source.timing.lateness.is_some()),
            purpose,
            file: file.map(BufWriter::new),
            late: 0,
            between_windows: 0,
            skipped: 0,
            first_skipped: None,
        })
    }

    pub fn late(&self) -> u64 {
        self.late
    }

    /// Deals with the rows that one logical time has turned away.
    pub fn take(&mut self, rejected: Vec<Rejected>) -> Result<()> {
        rejected.into_iter().try_for_each(|Rejected { place, cause, diff }| match place {
            Some(place) => self.take_row(&place, cause, diff),
            None => self.take_unplaced(cause, diff),
        })
    }

    fn take_row(&mut self, place: &Place, cause: Cause, diff: isize) -> Result<()> {
        let column = &self.diff_column;
        let reason = match cause {
            Cause::Rejected(why @ Rejection::BetweenWindows) => {
                self.between_windows += 1;
                return self.save(place, &why.to_string());
            }
            Cause::ReplacesLateRow => {
                self.late += 1;
                return self.save(place, "late: the row that it replaces stays in a window that has closed");
            }
            Cause::Rejected(Rejection::Late) => {
                self.late += 1;
                return self.save(place, "late");
            }
            Cause::Overflow => return Err(Error::Run(format!("{place}: column {column:?}: with {diff}, {cause}"))),
            Cause::Rejected(Rejection::Retraction) if column.is_empty() => {
                return Err(Error::Run(format!("{place}: {CANNOT_CORRECT}")));
            }
            Cause::Rejected(Rejection::Retraction) => format!("column {column:?}: {cause}; leave out --append-only"),
            Cause::Rejected(Rejection::Unmatched) => format!(
                "column {column:?}: {cause}, by a diff of {diff}; make it repeat the inserted row's values, or pass \
                 --trust-diffs"
            ),
            _ => cause.to_string(),
        };
        if !self.skips_bad_rows {
            return Err(Error::Run(format!("{place}: {reason}")));
        }
        self.skipped += 1;
        self.first_skipped.get_or_insert_with(|| format!("{place}: {reason}"));
        self.save(place, &reason)
    }

    /// A row that an operator has made, or that is gone from a snapshot, has no place in any file.
    fn take_unplaced(&mut self, cause: Cause, diff: isize) -> Result<()> {
        match cause {
            Cause::Failed(reason) if !self.skips_bad_rows => Err(Error::Run(reason)),
            Cause::Failed(reason) => {
                self.skipped += diff.unsigned_abs() as u64;
                self.first_skipped.get_or_insert_with(|| reason.clone());
                let reason = serde_json::Value::from(reason);
                self.write(format_args!(r#"{{"file":null,"line":null,"reason":{reason},"row":null}}"#))
            }
            Cause::Rejected(Rejection::Late) | Cause::ReplacesLateRow => {
                self.late += diff.unsigned_abs() as u64;
                let reason = "late: a row that is gone from the snapshot stays in a window that has closed";
                self.write(format_args!(r#"{{"file":null,"line":null,"reason":"{reason}","row":null}}"#))
            }
            Cause::Rejected(Rejection::Retraction) => Err(Error::Run(format!("--snapshot: {CANNOT_CORRECT}"))),
            _ => Err(Error::Run(format!("--snapshot: a row that is gone: {cause}"))),
        }
    }

    /// Waits until every process has taken its rejected rows without an error, so that nothing is written after one.
    pub fn confirm(&self, session: &Session) -> Result<()> {
        let all = session.runner().peers().all_gather(&session.weights()).map_err(Error::run)?;
        if fits([0, 1].map(|sign| all.iter().map(|weights| weights[sign]).sum())) {
            return Ok(());
        }
        let column = &self.diff_column;
        Err(Error::Run(format!("column {column:?}: the diffs of the processes add up past 2^63; use smaller ones")))
    }

    fn save(&mut self, Place { block, record, .. }: &Place, reason: &str) -> Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        let (name, reason) = (serde_json::Value::from(block.file()), serde_json::Value::from(reason));
        let (line, row) = (block.line(*record), block.to_json(*record));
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

/// Even a closed pipe is an error here: it would lose rows, and nobody has lost interest in the result.
fn unwritable(file: &BufWriter<Destination>, error: io::Error) -> Error {
    Error::Run(format!("{}: {error}", file.get_ref().name()))
}
