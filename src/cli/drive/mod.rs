//! Runs a job: blocks from the reader go to the workers, and each logical time's changes to the writer.

mod connect;
mod console;
mod launch;
mod parse;
mod plot;
mod rejects;
mod remarks;
mod results;
mod schedule;
mod state;
mod stats;

use std::sync::Arc;
use std::time::Instant;

use recant::differential_dataflow::collection::concatenate;
use recant::{Change, Connected, Input, Output, Runner};

use super::args::RunArgs;
use super::inputs::Step;
use super::intake::{Finding, Intake};
use super::job::Job;
use super::journals::Journals;
use crate::failure::{Failure, Result};
use crate::input::{Block, TimeStyle};
use crate::row::{Origin, Record};
use console::Console;
pub use launch::Launch;
use parse::parse;
use rejects::Rejects;
pub use results::Results;
use schedule::{BLOCKS_PER_ROUND, Schedule};
use state::State;
use stats::Stats;

/// Where a job's records go.
pub trait Sink {
    /// Takes one logical time's changes.
    fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()>;

    /// Takes what earlier runs have made of the result. A sink that prints changes must not print these again.
    fn recover(&mut self, rows: Vec<Change<Record>>) -> Result<()> {
        self.take(0, rows, TimeStyle::default())
    }

    /// Completes the output, and returns notes for standard error.
    fn finish(self, style: TimeStyle) -> Result<Vec<String>>;
}

/// For a command that has no rows to drive.
pub fn print_notes(notes: impl IntoIterator<Item = String>) {
    let console = Console::new();
    notes.into_iter().for_each(|note| console.note(&note));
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
    state: Option<State>,
    stats: Stats,
    console: Console,
}

impl Driver {
    fn start(job: Job, args: &RunArgs, connected: Connected, state: Option<State>, console: Console) -> Result<Self> {
        let Job { inputs, report, dataflow } = job;
        let mut rejects = Rejects::open(&report, args)?;
        rejects.weights = state.as_ref().map_or([0; 2], |state| state.saved.weights);

        let (admissions, is_durable, processes) = (inputs.admissions(), state.is_some(), connected.peers().processes());
        let times = report.kind.times();
        let (runner, (blocks, records, findings)) = connected.build(move |flow| {
            let (blocks, raw): (Vec<_>, Vec<_>) = admissions.iter().map(|_| flow.input()).unzip();
            let (rows, findings): (Vec<_>, _) = raw.into_iter().map(|raw| parse(raw, times.clone())).unzip();
            let journals = is_durable.then(|| Journals::new(flow, admissions.len(), processes));
            let mut intake =
                Intake::new(rows.into_iter().zip(admissions.iter().copied()).collect(), findings, journals);
            let records = dataflow(flow, &mut intake);
            let findings = concatenate(flow.scope(), intake.into_findings());
            (blocks, flow.output(records), flow.output_on(findings, |(origin, _)| origin.block as usize))
        })?;
        let (schedule, open, stats) = (Schedule::new(inputs, runner.peers().clone()), Vec::new(), Stats::start());
        Ok(Self { schedule, runner, blocks, records, findings, open, rejects, state, stats, console })
    }

    fn drive(&mut self, mut results: Option<impl Sink>, args: &RunArgs) -> Result<()> {
        if let Some(state) = &mut self.state {
            state.begin(&mut self.runner)?;
            let rows = self.records.recovered().into_iter().map(|(record, count)| (record, 0, count).into());
            results.as_mut().map_or(Ok(()), |results| results.recover(rows.collect()))?;
        }
        self.console.begin_progress(self.schedule.inputs.total_bytes());
        while let Some(step) = self.next_step()? {
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::EndOfTime(epoch) => self.commit(epoch, &mut results)?,
                Step::Note(note) => self.console.note(&note),
                Step::Lull => self.runner.peers().check()?,
            }
        }
        self.end_input(&mut results, args)?;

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

    /// A state that is not to be finished can still show its open windows in a result, by an end that is not saved.
    fn end_input(&mut self, results: &mut Option<impl Sink>, args: &RunArgs) -> Result<()> {
        let is_for_good = args.finish && !self.schedule.was_interrupted();
        if self.state.is_none() || is_for_good || !args.is_live() {
            self.runner.finish()?;
        }
        self.console.end_progress();
        self.write(0, results)?;
        if is_for_good { self.save() } else { Ok(()) }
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
        if self.runner.is_finished() && block.records() > 0 {
            let (file, line) = (block.file(), block.line(0));
            return Err(Failure::Run(format!(
                "{file}:{line}: --finish has ended this state's input; use another folder"
            )));
        }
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
        self.save()?;
        self.stats.count_time(began.elapsed());
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        state.save(&mut self.runner, self.schedule.position(), self.rejects.weights)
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
