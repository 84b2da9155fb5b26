//! Runs a job: blocks from the reader go to the workers, and each logical time's changes to the writer.

mod console;
mod parse;
mod rejects;
mod results;
mod stats;

use std::sync::Arc;
use std::time::Instant;

use recant::differential_dataflow::collection::concatenate;
use recant::{Input, Output, Runner};

use super::args::{Emit, RunArgs};
use super::job::{Job, Rejections};
use crate::failure::Result;
use crate::input::{Block, Event, Reader};
use crate::output::Purpose;
use crate::row::Record;
use console::Console;
use parse::{Finding, parse};
use rejects::Rejects;
use results::Results;
use stats::Stats;

/// So many blocks keep every worker busy for a while, and bound what waits in memory.
const BLOCKS_PER_ROUND: usize = 64;

pub fn run(job: Job, args: &RunArgs) -> Result<()> {
    args.check_paths()?;
    let live = args.emit != Emit::Result;
    // Where the division into logical times cannot be seen, larger ones save waiting for each other.
    let cuts = live || job.has_lateness || job.append_only || args.checks_diffs() || args.stats;
    let purpose = if live { Purpose::Log } else { Purpose::Result };
    let results = Results::open(&job, args, purpose)?;
    let rejects = Rejects::open(&job, args, purpose)?;
    let reader = Reader::open(&args.input, job.schema.clone(), live, cuts)?;

    let (runner, (blocks, records, findings)) = Runner::with_workers(args.workers()).build(move |flow| {
        let (blocks, raw) = flow.input();
        let (rows, findings) = parse(raw, job.window_times.clone());
        let mut rejections = Rejections::default();
        let records = (job.dataflow)(flow, rows, &mut rejections);
        let rejected = concatenate(flow.scope(), rejections.0).map(|(origin, why)| (origin, Finding::Rejected(why)));
        (blocks, flow.output(records), flow.output(findings.concat(rejected)))
    })?;
    let console = Console::new(reader.total_bytes());
    let (open, stats) = (Vec::new(), Stats::start());
    Driver { reader, runner, blocks, records, findings, open, results, rejects, stats, console }.drive(cuts, args.stats)
}

struct Driver {
    reader: Reader,
    runner: Runner,
    blocks: Input<Arc<Block>>,
    records: Output<Record>,
    findings: Output<(crate::row::Origin, Finding)>,
    /// The blocks of the open logical time, which reports quote from.
    open: Vec<Arc<Block>>,
    results: Results,
    rejects: Rejects,
    stats: Stats,
    console: Console,
}

impl Driver {
    fn drive(mut self, cuts: bool, show_stats: bool) -> Result<()> {
        while let Some(event) = self.next_event()? {
            match event {
                Event::Block(block) => self.take(block, cuts)?,
                Event::EndOfTime { epoch } => self.commit(epoch)?,
                Event::Note(note) => self.console.note(&note),
            }
        }
        if !self.open.is_empty() {
            self.commit(0)?;
        }
        self.runner.finish()?;
        self.results.take(0, self.records.changes(), self.reader.time_style())?;

        self.console.end_progress();
        let late = self.rejects.late();
        let notes = [self.rejects.finish()?, self.results.finish(self.reader.time_style())?].concat();
        notes.iter().for_each(|note| self.console.note(note));
        if show_stats {
            self.console.print(&self.stats.report(late, self.runner.state().peak_bytes()));
        }
        Ok(())
    }

    /// When reading fails, a bad row before that place is the earlier error, and the one to report.
    fn next_event(&mut self) -> Result<Option<Event>> {
        self.reader.next().or_else(|failure| {
            self.runner.commit()?;
            let mut findings = self.findings.changes();
            // The logical time was cut short, so a retraction may only seem to be unmatched.
            findings.retain(|finding| !matches!(finding.payload.1, Finding::Rejected(_)));
            self.rejects.take(findings, &self.open).and(Err(failure))
        })
    }

    fn take(&mut self, block: Arc<Block>, cuts: bool) -> Result<()> {
        self.stats.count_rows(block.records());
        self.console.show_progress(self.reader.bytes_read(), self.stats.rows());
        self.blocks.insert(block.clone());
        self.open.push(block);
        match self.open.len() % BLOCKS_PER_ROUND {
            0 if cuts => Ok(self.runner.feed()?),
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
        self.console.aside(|| self.results.take(epoch, self.records.changes(), self.reader.time_style()))?;
        self.rejects.flush()?;
        self.stats.count_time(began.elapsed());
        Ok(())
    }
}
