//! Runs a job: blocks from the reader go to the workers, and each logical time's changes to the writer.

mod console;
mod parse;
mod plot;
mod rejects;
mod remarks;
mod results;
mod stats;

use std::sync::Arc;
use std::time::Instant;

use recant::differential_dataflow::collection::concatenate;
use recant::{Change, Input, Output, Runner};

use super::args::RunArgs;
use super::inputs::{Inputs, Step};
use super::intake::{Finding, Intake};
use super::job::{Job, ReportKind};
use crate::failure::Result;
use crate::input::{Block, TimeStyle};
use crate::output::Purpose;
use crate::row::{Origin, Record};
use console::Console;
use parse::parse;
use rejects::Rejects;
use results::Results;
use stats::Stats;

/// So many blocks keep every worker busy for a while, and bound what waits in memory.
const BLOCKS_PER_ROUND: usize = 64;

/// Where a job's records go.
pub trait Sink {
    /// Takes one logical time's changes.
    fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()>;

    /// Completes the output, and returns notes for standard error.
    fn finish(self, style: TimeStyle) -> Result<Vec<String>>;
}

pub fn run(job: Job, args: &RunArgs) -> Result<()> {
    let results = Results::open(&job.report, args, purpose(args))?;
    run_into(job, args, results)
}

/// For a command that has no rows to drive.
pub fn print_notes(notes: impl IntoIterator<Item = String>) {
    let console = Console::new(None);
    notes.into_iter().for_each(|note| console.note(&note));
}

fn purpose(args: &RunArgs) -> Purpose {
    if args.is_live() { Purpose::Log } else { Purpose::Result }
}

pub fn run_into(Job { inputs, report, dataflow }: Job, args: &RunArgs, results: impl Sink) -> Result<()> {
    let rejects = Rejects::open(&report, args, purpose(args))?;

    let admissions = inputs.admissions();
    let times = if let ReportKind::Windows { times, .. } = report.kind { times } else { i64::MIN..=i64::MAX };
    let (runner, (blocks, records, findings)) = Runner::with_workers(args.workers()).build(move |flow| {
        let (blocks, raw): (Vec<_>, Vec<_>) = admissions.iter().map(|_| flow.input()).unzip();
        let (rows, findings): (Vec<_>, _) = raw.into_iter().map(|raw| parse(raw, times.clone())).unzip();
        let mut intake = Intake::new(rows.into_iter().zip(admissions.iter().copied()).collect(), findings);
        let records = dataflow(flow, &mut intake);
        (blocks, flow.output(records), flow.output(concatenate(flow.scope(), intake.findings)))
    })?;
    let console = Console::new(inputs.total_bytes());
    let (open, stats) = (Vec::new(), Stats::start());
    Driver { inputs, runner, blocks, records, findings, open, results, rejects, stats, console }.drive(args.stats)
}

struct Driver<S> {
    inputs: Inputs,
    runner: Runner,
    blocks: Vec<Input<(u32, Arc<Block>)>>,
    records: Output<Record>,
    findings: Output<(Origin, Finding)>,
    /// The blocks of the open logical time, which reports quote from.
    open: Vec<Arc<Block>>,
    results: S,
    rejects: Rejects,
    stats: Stats,
    console: Console,
}

impl<S: Sink> Driver<S> {
    fn drive(mut self, show_stats: bool) -> Result<()> {
        while let Some(step) = self.next_step()? {
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::EndOfTime(epoch) => self.commit(epoch)?,
                Step::Note(note) => self.console.note(&note),
            }
        }
        if !self.open.is_empty() {
            self.commit(0)?;
        }
        self.runner.finish()?;
        self.console.end_progress();
        let (style, late) = (self.inputs.time_style()?, self.rejects.late());
        self.results.take(0, self.records.changes(), style)?;

        let notes = [self.rejects.finish()?, self.results.finish(style)?].concat();
        notes.iter().for_each(|note| self.console.note(note));
        if show_stats {
            self.console.print(&self.stats.report(late, self.runner.state().peak_bytes()));
        }
        Ok(())
    }

    /// When reading fails, a bad row before that place is the earlier error, and the one to report.
    fn next_step(&mut self) -> Result<Option<Step>> {
        self.inputs.next().or_else(|failure| {
            self.runner.commit()?;
            let mut findings = self.findings.changes();
            // The logical time was cut short, so a retraction may only seem to be unmatched.
            findings.retain(|finding| !matches!(finding.payload.1, Finding::Rejected(_)));
            self.rejects.take(findings, &self.open).and(Err(failure))
        })
    }

    fn take(&mut self, side: usize, block: Arc<Block>) -> Result<()> {
        self.stats.count_rows(block.records());
        self.console.show_progress(self.inputs.bytes_read(), self.stats.rows());
        self.blocks[side].insert((self.open.len() as u32, block.clone()));
        self.open.push(block);
        match self.open.len() % BLOCKS_PER_ROUND {
            0 if self.inputs.cuts => Ok(self.runner.feed()?),
            0 => self.commit(0),
            _ => Ok(()),
        }
    }

    /// Only a change log shows the epoch.
    fn commit(&mut self, epoch: i64) -> Result<()> {
        let began = Instant::now();
        self.runner.commit()?;
        self.rejects.take(self.findings.changes(), &self.open)?;
        self.open.clear();
        let style = self.inputs.time_style()?;
        self.console.aside(|| self.results.take(epoch, self.records.changes(), style))?;
        self.rejects.flush()?;
        self.stats.count_time(began.elapsed());
        Ok(())
    }
}
