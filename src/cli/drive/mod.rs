//! Runs a job: blocks from the reader go to the workers, and each logical time's changes to the writer.

mod connect;
mod console;
mod parse;
mod plot;
mod rejects;
mod remarks;
mod results;
mod schedule;
mod stats;

use std::sync::Arc;
use std::time::Instant;

use recant::differential_dataflow::collection::concatenate;
use recant::{Change, Connected, Input, Output, Runner};

use super::args::RunArgs;
use super::inputs::Step;
use super::intake::{Finding, Intake};
use super::job::{Job, Report, ReportKind};
use crate::failure::Result;
use crate::input::{Block, TimeStyle};
use crate::output::Purpose;
use crate::row::{Origin, Record};
use connect::connect;
use console::Console;
use parse::parse;
use rejects::Rejects;
use results::Results;
use schedule::{BLOCKS_PER_ROUND, Schedule};
use stats::Stats;

/// Where a job's records go.
pub trait Sink {
    /// Takes one logical time's changes.
    fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()>;

    /// Completes the output, and returns notes for standard error.
    fn finish(self, style: TimeStyle) -> Result<Vec<String>>;
}

pub fn run(job: Job, args: &RunArgs) -> Result<()> {
    run_into(job, args, |report| Results::open(report, args, purpose(args)))
}

/// For a command that has no rows to drive.
pub fn print_notes(notes: impl IntoIterator<Item = String>) {
    let console = Console::new(None);
    notes.into_iter().for_each(|note| console.note(&note));
}

fn purpose(args: &RunArgs) -> Purpose {
    if args.is_live() { Purpose::Log } else { Purpose::Result }
}

/// Only process 0 opens its sink.
pub fn run_into<S: Sink>(job: Job, args: &RunArgs, open_sink: impl FnOnce(&Report) -> Result<S>) -> Result<()> {
    let console = Console::new(job.inputs.total_bytes());
    let connected = connect(args, &job.inputs, &console)?;
    let peers = connected.peers().clone();
    let abort = |failure: &_| peers.abort(failure);
    let results = (peers.process() == 0).then(|| open_sink(&job.report)).transpose().inspect_err(abort)?;
    let mut driver = Driver::start(job, args, connected, console).inspect_err(abort)?;
    // The others must hear why this process stops before they see its workers go.
    driver.drive(results, args).inspect_err(abort)
}

struct Driver {
    schedule: Schedule,
    runner: Runner,
    blocks: Vec<Input<(u32, Arc<Block>)>>,
    records: Output<Record>,
    findings: Output<(Origin, Finding)>,
    /// The blocks of the open logical time, which reports quote from.
    open: Vec<Arc<Block>>,
    rejects: Rejects,
    stats: Stats,
    console: Console,
}

impl Driver {
    fn start(job: Job, args: &RunArgs, connected: Connected, console: Console) -> Result<Self> {
        let Job { inputs, report, dataflow } = job;
        let rejects = Rejects::open(&report, args, purpose(args))?;

        let admissions = inputs.admissions();
        let times = if let ReportKind::Windows { times, .. } = report.kind { times } else { i64::MIN..=i64::MAX };
        let (runner, (blocks, records, findings)) = connected.build(move |flow| {
            let (blocks, raw): (Vec<_>, Vec<_>) = admissions.iter().map(|_| flow.input()).unzip();
            let (rows, findings): (Vec<_>, _) = raw.into_iter().map(|raw| parse(raw, times.clone())).unzip();
            let mut intake = Intake::new(rows.into_iter().zip(admissions.iter().copied()).collect(), findings);
            let records = dataflow(flow, &mut intake);
            let findings = concatenate(flow.scope(), intake.findings);
            (blocks, flow.output(records), flow.output_on(findings, |(origin, _)| origin.block as usize))
        })?;
        let (schedule, open, stats) = (Schedule::new(inputs, runner.peers().clone()), Vec::new(), Stats::start());
        Ok(Self { schedule, runner, blocks, records, findings, open, rejects, stats, console })
    }

    fn drive(&mut self, mut results: Option<impl Sink>, args: &RunArgs) -> Result<()> {
        while let Some(step) = self.next_step()? {
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::EndOfTime(epoch) => self.commit(epoch, &mut results)?,
                Step::Note(note) => self.console.note(&note),
                Step::Lull => self.runner.peers().check()?,
            }
        }
        self.runner.finish()?;
        self.console.end_progress();
        self.write(0, &mut results)?;

        let (style, mut notes) = (self.schedule.time_style()?, self.rejects.finish()?);
        // No result stands without everybody's rejects, and nobody succeeds without the result.
        self.runner.peers().all_gather(&())?;
        notes.extend(results.map_or(Ok(Vec::new()), |results| results.finish(style))?);
        self.runner.peers().all_gather(&())?;
        notes.iter().for_each(|note| self.console.note(note));
        if args.stats {
            self.console.print(&self.stats.report(self.rejects.late(), self.runner.state().peak_bytes()));
        }
        Ok(())
    }

    /// When reading fails, a bad row before that place is the earlier error, and the one to report.
    fn next_step(&mut self) -> Result<Option<Step>> {
        self.schedule.next().or_else(|failure| {
            self.runner.commit().map_err(|_| failure.clone())?;
            let mut findings = self.own_findings();
            // The logical time was cut short, so a retraction may only seem to be unmatched.
            findings.retain(|finding| !matches!(finding.payload.1, Finding::Rejected(_)));
            self.rejects.take(findings, &self.open).and(Err(failure))
        })
    }

    fn take(&mut self, side: usize, block: Arc<Block>) -> Result<()> {
        let (inputs, peers) = (&self.schedule.inputs, self.runner.peers());
        self.stats.count_rows(block.records());
        self.console.show_progress(inputs.bytes_read(), self.stats.rows());
        self.blocks[side].insert(((self.open.len() * peers.processes() + peers.process()) as u32, block.clone()));
        self.open.push(block);
        if inputs.cuts && self.open.len().is_multiple_of(BLOCKS_PER_ROUND) {
            self.runner.feed()?;
        }
        Ok(())
    }

    fn commit(&mut self, epoch: i64, results: &mut Option<impl Sink>) -> Result<()> {
        let began = Instant::now();
        self.runner.commit()?;
        self.rejects.take(self.own_findings(), &self.open)?;
        self.rejects.confirm(self.runner.peers())?;
        self.open.clear();
        self.write(epoch, results)?;
        self.rejects.flush()?;
        self.stats.count_time(began.elapsed());
        Ok(())
    }

    /// Their origins are made indexes into `open`.
    fn own_findings(&self) -> Vec<Change<(Origin, Finding)>> {
        let (mut findings, processes) = (self.findings.changes(), self.runner.peers().processes() as u32);
        findings.iter_mut().for_each(|finding| finding.payload.0.block /= processes);
        findings
    }

    fn write(&self, epoch: i64, results: &mut Option<impl Sink>) -> Result<()> {
        let (Some(results), style) = (results, self.schedule.time_style()?) else { return Ok(()) };
        self.console.aside(|| results.take(epoch, self.records.changes(), style))
    }
}
