//! Runs a job: blocks from the reader go to the workers, and each logical time's changes to the writer.

mod connect;
mod console;
mod ending;
mod launch;
mod parse;
mod plot;
mod rejects;
mod remarks;
mod results;
mod saved;
mod schedule;
mod state;
mod stats;
mod ties;

use std::sync::Arc;
use std::time::Instant;

use recant::differential_dataflow::collection::concatenate;
use recant::{Change, Connected, Input, Output, Runner};

use super::args::{Emit, RunArgs};
use super::holds::Holds;
use super::inputs::Step;
use super::intake::{Finding, Intake};
use super::job::Job;
use super::journals::{Journals, Sources};
use crate::failure::{Failure, Result};
use console::Console;
pub use launch::Launch;
use parse::{Parcel, parse};
use recant_formats::input::{Block, TimeStyle};
use recant_formats::row::{Origin, Record};
use rejects::Rejects;
pub use results::Results;
use schedule::{BLOCKS_PER_ROUND, Schedule};
use state::State;
use stats::Stats;
use ties::TieCheck;

const FINISHED: &str = "--finish has ended this state's input; use another folder";

/// Where a job's records go.
pub trait Sink {
    /// Takes one logical time's changes.
    fn take(&mut self, epoch: i64, changes: Vec<Change<Record>>, style: TimeStyle) -> Result<()>;

    /// Takes what earlier runs have made of the result. A sink that prints changes must not print these again.
    fn recover(&mut self, rows: Vec<Change<Record>>) -> Result<()> {
        self.take(0, rows, TimeStyle::default())
    }

    /// Leaves the file of `--plot` as it is.
    fn forgo_plot(&mut self) {}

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
    blocks: Vec<Input<Parcel>>,
    /// What holds the watermark back, if anything can.
    holds: Option<(Holds, Input<(u64, i64)>)>,
    records: Output<Record>,
    findings: Output<(Origin, Finding)>,
    /// The blocks of the open logical time, which reports quote from.
    open: Vec<Arc<Block>>,
    rejects: Rejects,
    ties: Option<TieCheck>,
    /// Whether each logical time is printed as it ends.
    is_live: bool,
    state: Option<State>,
    stats: Stats,
    console: Console,
}

impl Driver {
    fn start(job: Job, args: &RunArgs, connected: Connected, state: Option<State>, console: Console) -> Result<Self> {
        let Job { mut inputs, report, dataflow } = job;
        let mut rejects = Rejects::open(&report, args)?;
        rejects.weights = state.as_ref().map_or([0; 2], |state| state.saved.weights);

        let (admissions, is_durable, processes) = (inputs.admissions(), state.is_some(), connected.peers().processes());
        let (times, holds, stored) = (report.kind.times(), inputs.holds.take(), inputs.stored());
        let is_held = holds.is_some();
        let (runner, (blocks, listed, ties, records, findings)) = connected.build(move |flow| {
            let (blocks, raw): (Vec<_>, Vec<_>) = admissions.iter().map(|_| flow.input()).unzip();
            let (rows, findings, marks): (Vec<_>, _, Vec<_>) =
                raw.into_iter().map(|raw| parse(raw, times.clone())).collect();
            let journals = is_durable.then(|| Journals::new(flow, &stored, processes));
            let mut intake =
                Intake::new(rows.into_iter().zip(admissions.iter().copied()).collect(), findings, journals);
            let listed = is_held.then(|| {
                let (listed, open) = flow.input();
                intake.follow(Sources { open, times: concatenate(flow.scope(), marks) });
                listed
            });
            let records = dataflow(flow, &mut intake);
            let ties = intake.ties.take().map(|ties| (flow.output(ties.places), ties.flag));
            let findings = concatenate(flow.scope(), intake.into_findings());
            (blocks, listed, ties, flow.output(records), flow.output_on(findings, |(origin, _)| origin.block as usize))
        })?;
        let (schedule, open, stats) = (Schedule::new(inputs, runner.peers().clone()), Vec::new(), Stats::start());
        let clock = args.input.clock()?;
        Ok(Self {
            schedule,
            runner,
            blocks,
            holds: holds.zip(listed),
            records,
            findings,
            open,
            rejects,
            ties: ties.map(|(output, flag)| TieCheck::new(output, flag, clock)),
            is_live: args.is_live(),
            state,
            stats,
            console,
        })
    }

    /// Returns the failure for a signal, which all the processes have agreed on, if one ended the run.
    fn drive(&mut self, mut results: Option<impl Sink>, args: &RunArgs) -> Result<Option<Failure>> {
        self.resume(&mut results, args)?;
        self.console.begin_progress(self.schedule.inputs.total_bytes());
        while let Some(step) = self.next_step()? {
            match step {
                Step::Block(side, block) => self.take(side, block)?,
                Step::EndOfTime(epoch) => self.commit(epoch, false, &mut results)?,
                Step::Note(note) => self.console.note(&note),
                Step::Lull => self.runner.peers().check()?,
            }
        }
        self.end(results, args)
    }

    /// Hands `results` what earlier runs have made.
    fn resume(&mut self, results: &mut Option<impl Sink>, args: &RunArgs) -> Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        if self.runner.is_finished() && args.input.known.is_snapshot() {
            return Err(Failure::Run(format!("--snapshot: {FINISHED}")));
        }
        state.begin(&mut self.runner)?;
        let rows = self.records.recovered().into_iter().map(|(record, count)| (record, 0, count).into()).collect();
        if !state.saved.owes_result || args.emit != Emit::Changes {
            return results.as_mut().map_or(Ok(()), |results| results.recover(rows));
        }
        let (position, style) = (self.schedule.position(), self.schedule.time_style()?);
        results.as_mut().map_or(Ok(()), |results| results.take(position.epoch.unwrap_or(0), rows, style))?;
        state.saved.owes_result = false;
        state.amend(&mut self.runner, position)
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
            return Err(Failure::Run(format!("{}:{}: {FINISHED}", block.file(), block.line(0))));
        }
        let (inputs, peers) = (&self.schedule.inputs, self.runner.peers());
        self.stats.count_rows(block.records());
        self.console.show_progress(inputs.bytes_read(), self.stats.rows());
        let number = (self.open.len() * peers.processes() + peers.process()) as u32;
        let source = self.holds.as_ref().and_then(|(holds, _)| holds.source(block.source()));
        self.blocks[side].insert(Parcel { number, source, block: block.clone() });
        self.open.push(block);
        if inputs.cuts && self.open.len().is_multiple_of(BLOCKS_PER_ROUND) {
            self.runner.feed()?;
        }
        Ok(())
    }

    /// Once the input `has_ended`, no file holds the watermark back.
    fn commit(&mut self, epoch: i64, has_ended: bool, results: &mut Option<impl Sink>) -> Result<()> {
        let began = Instant::now();
        if let Some((holds, listed)) = &self.holds {
            listed.insert_all(holds.listed(self.schedule.reading().filter(|_| !has_ended)));
            self.state.iter_mut().for_each(|state| state.saved.has_holds = holds.has_several_sources() && !has_ended);
        }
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
        let origins = findings.iter_mut().map(|finding| &mut finding.payload.0);
        origins.filter(|origin| **origin != Origin::STORED).for_each(|origin| origin.block /= processes);
        findings
    }

    fn write(&mut self, epoch: i64, results: &mut Option<impl Sink>) -> Result<()> {
        let (Some(results), style) = (results, self.schedule.time_style()?) else { return Ok(()) };
        if let Some(ties) = &mut self.ties {
            ties.follow();
            if self.is_live || self.runner.is_finished() {
                ties.require_none(style)?;
            }
        }
        self.console.aside(|| results.take(epoch, self.records.changes(), style))
    }
}
