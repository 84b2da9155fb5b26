//! The one driver: it takes blocks of records, commits logical times, and hands over what changed.

mod builder;
mod rejected;
mod replacing;
mod resuming;

use std::any::Any;
use std::sync::Arc;

use recant_operators::{Change, NetCounts};
use recant_plan::{Block, Clock, Error, Origin, Plan, Result, Row, RowList, Tally, TimeStyle};
use recant_runtime::{Input, Output, Runner};

use builder::Options;
pub use builder::SessionBuilder;
pub use rejected::{Cause, Place, Rejected};

use crate::admission::Parcel;
use crate::checkpoint::Checkpoint;
use crate::findings::{Finding, Notice, Weights};
use crate::render::{Emit, is_ordered, unordered};

/// A running [`Plan`]. Push blocks to its sources, [`commit`](Self::commit), and take its [`changes`](Self::changes).
pub struct Session {
    plan: Plan,
    options: Options,
    runner: Runner,
    ports: Ports,
    checkpoint: Option<Arc<Checkpoint>>,
    /// The blocks of the open logical time, which reports quote from, each with the index of its source.
    open: Vec<(usize, Arc<dyn Block>)>,
    /// For each source, its [reader](Self::reader).
    readers: Vec<Option<Arc<dyn Any + Send + Sync>>>,
    /// For each output, the rows that are to come with its next changes.
    owed: Vec<RowList>,
    /// For each output, what its changes add up to, if the session keeps that.
    standing: Vec<Tally>,
    weights: Weights,
    notices: NetCounts<Notice>,
    /// The failures that no commit has returned yet.
    unreported: NetCounts<String>,
    time_style: TimeStyle,
    /// A bad row is not undone, so a session that has refused one stays failed.
    failure: Option<Error>,
}

struct Ports {
    sources: Vec<Input<Parcel>>,
    /// The feeds that are open, and the event times that they have reached.
    holds: Option<[Input<(u64, i64)>; 2]>,
    seal: Option<Input<i64>>,
    /// One for each output of the plan.
    results: Vec<Output<RowList>>,
    /// The closed windows, and the levels of the watermark.
    closing: Option<(Output<RowList>, Output<i64>)>,
    causes: Option<[Output<RowList>; 2]>,
    findings: Output<(Origin, Finding)>,
    notices: Output<Notice>,
}

impl Session {
    /// On one worker, with the changes of each logical time, unless the builder is told otherwise.
    pub fn builder(plan: Plan) -> SessionBuilder {
        SessionBuilder::new(plan, Options::default())
    }

    fn new(plan: Plan, options: Options, runner: Runner, ports: Ports, checkpoint: Option<Arc<Checkpoint>>) -> Self {
        let (open, owed, notices, unreported, time_style, failure) = Default::default();
        let standing =
            ports.results.iter().filter(|_| options.emit == Emit::Standing).map(|_| Tally::default()).collect();
        let weights = options.storage.as_ref().map_or([0; 2], |storage| storage.weights);
        Self {
            readers: vec![None; ports.sources.len()],
            plan,
            options,
            runner,
            ports,
            checkpoint,
            open,
            owed,
            standing,
            weights,
            notices,
            unreported,
            time_style,
            failure,
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The index of the source with this name.
    pub fn source(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.plan.sources().into_iter().map(|source| &source.name).collect();
        let index = names.iter().position(|own| *own == name);
        index.ok_or_else(|| Error::Usage(format!("there is no source {name:?} among {names:?}")))
    }

    /// Adds a block to the open logical time. The workers decode it. `feed` is as in [`hold`](Self::hold).
    pub fn push(&mut self, source: usize, block: Arc<dyn Block>, feed: Option<u64>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if self.runner.is_finished() {
            return Err(Error::usage("the session's input has ended"));
        }
        let input =
            self.ports.sources.get(source).ok_or_else(|| Error::Usage(format!("there is no source {source}")))?;
        let peers = self.runner.peers();
        let number = (self.open.len() * peers.processes() + peers.process()) as u32;
        input.insert(Parcel { number, feed, block: block.clone() });
        self.open.push((source, block));
        Ok(())
    }

    /// Keeps whatever makes the blocks of one `source` from one push to the next. It is made when first asked for.
    pub fn reader<R: Any + Send + Sync>(
        &mut self,
        source: usize,
        make: impl FnOnce(&Self) -> Result<R>,
    ) -> Result<Arc<R>> {
        let kept = self.readers.get(source).cloned().flatten().and_then(|reader| reader.downcast().ok());
        let reader = kept.map_or_else(|| make(self).map(Arc::new), Ok)?;
        self.readers.get_mut(source).into_iter().for_each(|place| *place = Some(reader.clone()));
        Ok(reader)
    }

    /// Counts a block that another process pushes. The blocks that all of them count first keep their order.
    pub fn pass(&mut self, source: usize, block: Arc<dyn Block>) {
        self.open.push((source, block));
    }

    /// How many blocks the open logical time has.
    pub fn open_blocks(&self) -> usize {
        self.open.len()
    }

    /// Lists the feeds, such as files or partitions, of which the slowest holds the watermark back, and adds event
    /// times that they have reached. See [`SessionBuilder::held`] and [`held_by_slowest`](recant_operators::Watermark::held_by_slowest).
    pub fn hold(&self, open: &[(u64, i64)], times: &[(u64, i64)]) {
        for (input, entries) in self.ports.holds.iter().flatten().zip([open, times]) {
            input.insert_all(entries.iter().copied());
        }
    }

    /// Ends the open logical time, and returns the rows that it turned away, in the order of the input.
    ///
    /// A bad row is an error, unless the session [skips](SessionBuilder::skip_bad_rows) those. A late row is not.
    pub fn commit(&mut self) -> Result<Vec<Rejected>> {
        self.advance(false)
    }

    /// As [`commit`](Self::commit), and ends the input: every window closes.
    pub fn finish(&mut self) -> Result<Vec<Rejected>> {
        self.advance(true)
    }

    fn advance(&mut self, finishes: bool) -> Result<Vec<Rejected>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.step(finishes)?;
        let (findings, processes) = (self.ports.findings.changes(), self.runner.peers().processes() as u32);
        let blocks = Vec::from_iter(self.open.drain(..).map(|(_, block)| block));
        let mut rejected = rejected::explain(findings, &blocks, processes, &mut self.weights);
        let is_fatal = |row: &&Rejected| row.cause == Cause::Overflow || (row.is_bad() && !self.options.skips_bad_rows);
        self.failure = rejected.iter().find(is_fatal).map(Error::run);
        self.follow_notices();
        if self.is_seen() {
            let failures = std::mem::take(&mut self.unreported);
            let failed = |(why, diff): (&String, _)| Rejected { place: None, cause: Cause::Failed(why.clone()), diff };
            rejected.extend(failures.live().filter(|_| self.options.skips_bad_rows).map(failed));
        }
        self.failure.clone().filter(|_| !self.options.skips_bad_rows).map_or(Ok(rejected), Err)
    }

    /// The net changes to the result since the last call, sorted. With several processes, only the first gets any.
    ///
    /// Unless the session skips bad rows, this is an error for as long as a row stands that an expression cannot take.
    /// The changes wait until it has been retracted.
    pub fn changes(&mut self) -> Result<RowList> {
        self.changes_of(self.ports.results.len() - 1)
    }

    /// As [`changes`](Self::changes), for one of the plan's [outputs](Plan::outputs).
    pub fn changes_of(&mut self, output: usize) -> Result<RowList> {
        self.follow_notices();
        let first = self.notices.live().next().map(|(notice, _)| notice.clone());
        match &first {
            Some(Notice::Stop(why)) => Err(Error::run(why)),
            Some(Notice::Tie(key, position, remedy)) if self.is_seen() => {
                let of_key = if *key == Row::default() { String::new() } else { format!(" of the key {key}") };
                let are_times = self.plan.sources().iter().any(|source| source.time().is_some());
                let cell = if are_times { Clock::time_cell } else { Clock::position_cell };
                Err(Error::Run(format!(
                    "different rows{of_key} tie at {}, and this run cannot go by their lines; {remedy}",
                    cell(&self.plan.clock(), *position, self.time_style).json()
                )))
            }
            Some(Notice::Failure(why)) if self.is_seen() && !self.options.skips_bad_rows => Err(Error::run(why)),
            _ => {
                let port = self
                    .ports
                    .results
                    .get(output)
                    .ok_or_else(|| Error::Usage(format!("there is no output {output}")))?;
                let owed = self.owed.get_mut(output).map(std::mem::take).unwrap_or_default();
                let changes = RowList::merged(vec![owed, merged(port.changes())]);
                Ok(self.shown(output, changes))
            }
        }
    }

    /// Each output as earlier runs left it in the store. They are handed over once.
    pub fn recovered(&mut self) -> Vec<RowList> {
        self.ports.closing.iter().for_each(|(closed, _)| drop(closed.recovered()));
        self.ports.causes.iter().flatten().for_each(|port| drop(port.recovered()));
        let rows = |port: &Output<RowList>| port.recovered().into_iter().map(|(run, count)| run.times(count)).collect();
        let all = Vec::from_iter(self.ports.results.iter().map(|port| RowList::merged(rows(port))));
        all.into_iter().enumerate().map(|(output, rows)| self.shown(output, rows)).collect()
    }

    /// An output in its own order, as of the changes that have been taken. The session must emit [`Emit::Standing`].
    pub fn result_of(&mut self, output: usize) -> Result<RowList> {
        let rows = self.standing.get_mut(output).map(|tally| tally.total().clone());
        let rows = rows.ok_or_else(|| Error::Usage(format!("the session keeps no result {output}")))?;
        Ok(if is_ordered(&self.plan.outputs()[output], self.options.emit) { unordered(rows) } else { rows })
    }

    fn shown(&mut self, output: usize, rows: RowList) -> RowList {
        let tally = self.standing.get_mut(output).map(|tally| tally.add(rows.clone()));
        match (is_ordered(&self.plan.outputs()[output], self.options.emit), tally) {
            (false, _) => rows,
            (true, None) => unordered(rows),
            (true, Some(())) => RowList::consolidated(unordered(rows).into_chunks().collect()),
        }
    }

    /// The changes since the last call to the input and to the output of the plan's
    /// [last aggregate](Plan::last_aggregate). See [`SessionBuilder::with_causes`].
    pub fn causes(&self) -> [RowList; 2] {
        self.ports
            .causes
            .as_ref()
            .map_or_else(Default::default, |both| both.each_ref().map(|port| merged(port.changes())))
    }

    /// Whether the result as it stands is one that anybody sees.
    fn is_seen(&self) -> bool {
        self.options.emit != Emit::Result || self.runner.is_finished()
    }

    /// The windows that have closed since the last call, and the level that the watermark has risen to meanwhile.
    /// See [`SessionBuilder::with_closed`].
    pub fn closed(&self) -> (RowList, Option<i64>) {
        let Some((closed, levels)) = &self.ports.closing else { return Default::default() };
        (merged(closed.changes()), levels.changes().into_iter().map(|level| level.payload).max())
    }

    /// What the user should know of the result as it stands.
    pub fn notes(&mut self) -> impl Iterator<Item = &str> {
        self.follow_notices();
        self.notices
            .live()
            .filter_map(|(notice, _)| if let Notice::Note(_, text) = notice { Some(&**text) } else { None })
    }

    /// Why an expression cannot take some row that stands, even if it was an earlier run that stored the row.
    pub fn failure(&mut self) -> Option<&str> {
        self.follow_notices();
        self.notices.live().find_map(|(notice, _)| if let Notice::Failure(why) = notice { Some(&**why) } else { None })
    }

    /// Why it has no results for now, if its rows ask more of an operator than that allows.
    pub fn limit_passed(&mut self) -> Option<&str> {
        self.follow_notices();
        self.notices.live().find_map(|(notice, _)| if let Notice::Stop(why) = notice { Some(&**why) } else { None })
    }

    /// What the positive and the negative diffs of the rows that were taken add up to.
    pub fn weights(&self) -> Weights {
        self.weights
    }

    /// How the input wrote its times, which is how messages and results show them.
    pub fn time_style(&self) -> TimeStyle {
        self.time_style
    }

    pub fn set_time_style(&mut self, style: TimeStyle) {
        self.time_style = style;
    }

    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// For saving, and for feeding the workers within a long logical time.
    pub fn runner_mut(&mut self) -> &mut Runner {
        &mut self.runner
    }

    fn follow_notices(&mut self) {
        let earlier =
            self.ports.notices.recovered().into_iter().map(|change| (change, self.options.emit == Emit::Result));
        let fresh = self.ports.notices.changes().into_iter().map(|change| ((change.payload, change.diff), true));
        for ((notice, diff), is_news) in earlier.chain(fresh) {
            if let (Notice::Failure(why), true) = (&notice, is_news) {
                self.unreported.update(why.clone(), diff);
            }
            self.notices.update(notice, diff);
        }
    }
}

fn merged(runs: Vec<Change<RowList>>) -> RowList {
    RowList::merged(runs.into_iter().map(|run| run.payload.times(run.diff)).collect())
}
