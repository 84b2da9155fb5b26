//! From a plan to a running job: the peers, the state, the inputs and the outputs, in that order.

mod causes;
mod connect;
mod driver;
mod ending;
mod holdings;
mod memory;
mod post;
mod rejects;
mod saved;
mod schedule;
mod sharing;
mod state;

use std::sync::Arc;

use recant_engine::store::Storage;
use recant_engine::{Checkpointing, Emit, Session};
use recant_formats::input::ReadOptions;
use recant_plan::{Error, Outline, Plan, Result};
use recant_runtime::Connected;

use crate::console::Console;
use crate::input::Inputs;
use crate::options::RunOptions;
use crate::results::Sink;
use crate::{session, zone};
use connect::{check_files, connect};
use driver::Driver;
use memory::Watchdog;
use saved::Saved;
use state::State;

/// A guess, by which a small change is told from a large one.
const ROW_BYTES: u64 = 32;

/// A plan whose inputs are open.
pub struct Job {
    plan: Plan,
    options: RunOptions,
    inputs: Inputs,
    console: Arc<dyn Console>,
    /// The processes meet before they open their inputs, to agree on a save and on who reads what.
    connected: Connected,
    saved: Option<Saved>,
}

impl Job {
    /// `plan` is told whether the job began in a store of version 1, and so must keep the defaults of that version.
    pub fn open(
        mut options: RunOptions,
        console: Arc<dyn Console>,
        plan: impl Fn(bool) -> Result<Plan>,
    ) -> Result<Self> {
        let unbound = plan(false)?;
        for (source, input) in unbound.sources().into_iter().zip(&mut options.inputs) {
            if !options.origins.contains_key(&source.name) {
                *input = ReadOptions::listed(input.clone())?;
            }
        }
        check(&unbound, &options)?;
        if options.emit == Emit::Result && (options.follows() || options.why.is_some()) {
            options.emit = Emit::Standing;
        }
        let connected = connect(&unbound, &options, &console)?;
        let opened = Self::open_inputs(unbound, plan, &mut options, &connected, &*console);
        let (plan, inputs, saved) = opened.inspect_err(|failure| connected.peers().abort(failure))?;
        Ok(Self { plan, options, inputs, console, connected, saved })
    }

    fn open_inputs(
        mut unbound: Plan,
        plan: impl Fn(bool) -> Result<Plan>,
        options: &mut RunOptions,
        connected: &Connected,
        console: &dyn Console,
    ) -> Result<(Plan, Inputs, Option<Saved>)> {
        let mut saved = options.state.is_some().then(|| resume(&unbound, options, connected)).transpose()?;
        if let Some(saved) = &mut saved {
            if saved.began_in_version_1 {
                unbound = plan(true)?;
            }
            let (fitted, note) = holdings::fit(&unbound, saved)?;
            note.iter().for_each(|note| console.note(note));
            options.inputs.iter_mut().for_each(|input| input.resume = Some(saved.position.clone()));
            unbound = fitted;
        }
        if options.has_peers() {
            sharing::divide(connected.peers(), &unbound, options)?;
        }
        let inputs = Inputs::open(&unbound, options)?;
        let mut outlines: Vec<Outline> = inputs.outlines().cloned().collect();
        if let Some(saved) = &mut saved {
            if saved.position.epoch.is_none() {
                saved.types = outlines.iter().map(|outline| outline.types.clone()).collect();
            }
            saved.types.resize(outlines.len(), Vec::new());
            outlines.iter_mut().zip(&saved.types).for_each(|(outline, types)| outline.types.clone_from(types));
        }
        Ok((unbound.bind(outlines)?, inputs, saved))
    }

    /// With what its inputs have shown.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn began_in_version_1(&self) -> bool {
        self.saved.as_ref().is_some_and(|saved| saved.began_in_version_1)
    }

    /// Only process 0 opens its sinks, one for each output of the plan, which it is given with its own `output` option.
    pub fn run<S: Sink>(self, open_sink: impl Fn(&Plan, &RunOptions) -> Result<S>) -> Result<()> {
        let Self { plan, options, inputs, console, connected, mut saved } = self;
        let watchdog = Watchdog::start(options.most_memory, console.clone())?;
        let peers = connected.peers().clone();
        check_files(&peers, &plan, &options)?;

        let (abort, writes_output) = (|failure: &Error| peers.abort(failure), peers.process() == 0);
        let storage = saved.as_mut().map(|saved| storage(&plan, &options, saved)).transpose().inspect_err(abort)?;
        let state =
            saved.map(|saved| State::open(saved, &options, &plan, writes_output)).transpose().inspect_err(abort)?;
        let (outputs, emit) =
            (Vec::from_iter(options.outputs()), if options.is_log() { options.emit } else { Emit::Result });
        let open = |at: usize| {
            open_sink(&plan.outputs()[at], &RunOptions { output: outputs[at].clone(), emit, ..options.clone() })
        };
        let sinks: Vec<_> =
            (0..outputs.len()).filter(|_| writes_output).map(open).collect::<Result<_>>().inspect_err(abort)?;
        let needs_result = sinks.iter().any(Sink::needs_result);
        let session = Session::builder(plan.clone())
            .emit(options.emit)
            .skip_bad_rows()
            .held(inputs.is_held)
            .corrected(options.follows())
            .with_causes(options.why.is_some())
            .checkpointed(
                state.as_ref().and_then(|state| checkpointing(&state.saved, &inputs, &options, needs_result)),
            );
        let driver = Driver::start(session.on(connected, storage), inputs, state, options.clone(), console);
        let mut driver = driver.inspect_err(abort)?;
        watchdog.ask(driver.session.runner().state());
        // The others must hear why this process stops before they see its workers go.
        let signal = driver.drive(sinks, &open).inspect_err(abort)?;
        signal.map_or(Ok(()), Err)
    }
}

/// A run that may never end, or that ends the job, has no use for a checkpoint.
fn checkpointing(saved: &Saved, inputs: &Inputs, options: &RunOptions, needs_result: bool) -> Option<Checkpointing> {
    let rows = |source| [saved.position.bookmark(source).rows, inputs.bytes_of(source).unwrap_or(0) / ROW_BYTES];
    let (rows, needs_result) = ((0..options.inputs.len()).map(rows).collect(), needs_result || saved.owes_result);
    let checkpointing =
        Checkpointing { folder: options.state.clone()?, build: options.build.clone(), rows, needs_result };
    if options.follows() || options.finishes || options.has_peers() {
        checkpointing.discard();
        return None;
    }
    Some(checkpointing)
}

fn check(plan: &Plan, options: &RunOptions) -> Result<()> {
    let sources = plan.sources();
    let timed = sources.iter().zip(&options.inputs).filter(|(source, _)| source.timing.lateness.is_some());
    let timed: Vec<_> = timed.map(|(_, input)| input).collect();
    let faults = [
        (options.inputs.len() != sources.len(), "each source of the plan needs one input"),
        (
            options.views.iter().any(|view| view.topic.is_none()) && options.is_live() && options.state.is_some(),
            "with --state, only a job with one output can keep a log; use --emit result",
        ),
        (options.outputs().count() != plan.outputs().len(), "each output of the plan needs one destination"),
        (
            timed.iter().skip(1).any(|input| input.files.len() > 1),
            "only the first input that has a lateness can be spread over several files",
        ),
        (
            options.outputs().any(|output| output.topic.is_some()) && !options.is_live(),
            "a topic takes changes; pass --emit changes, delta or closed",
        ),
        (
            (options.follows() && sources.len() > 1 || !options.origins.is_empty())
                && sources.iter().any(|it| it.rules.epoch.is_some()),
            "with a database, a topic or several inputs to follow, rows count as they come; leave out --epoch",
        ),
        (options.follows() && options.finishes, "an input that is followed has no end; leave out --finish"),
        (
            options.why.is_some() && plan.last_aggregate().is_none(),
            "--why explains an aggregate, and this job has none",
        ),
        (options.why.is_some() && options.emit == Emit::Closed, "--why explains changes; leave out --emit closed"),
        (options.emit == Emit::Closed && !plan.closes(), "--emit closed is for windows; use result or changes"),
    ];
    faults
        .into_iter()
        .find(|fault| fault.0)
        .map_or_else(|| sharing::check_pipes(plan, options), |(_, why)| Err(Error::usage(why)))
}

fn resume(plan: &Plan, options: &mut RunOptions, connected: &Connected) -> Result<Saved> {
    let mut saved = Saved::from_bookmark(connected.bookmark())?;
    zone::keep_rules(&mut saved.zone_rules, plan.clock().zone(), saved.position.epoch.is_some())?;

    let may_correct =
        saved.has_corrections || options.has_snapshot() || options.follows() || saved.position.has_unfinished_row();
    saved.has_corrections = connected.peers().all_gather(&may_correct).map_err(Error::run)?.contains(&true);
    for input in &mut options.inputs {
        // A float and its shortest decimal must stay one value, or a retraction would not find its row.
        input.floats_as_decimals = saved.began_in_version_1;
        input.known.folder = options.state.clone().unwrap_or_default();
    }
    Ok(saved)
}

fn storage(plan: &Plan, options: &RunOptions, saved: &mut Saved) -> Result<Storage> {
    let mut storage =
        Storage { has_corrections: saved.has_corrections, weights: saved.weights, ..session::storage(plan)? };
    storage
        .sources
        .iter_mut()
        .zip(&options.inputs)
        .for_each(|(source, input)| source.is_snapshot = input.known.is_snapshot);
    holdings::place(plan, saved, &mut storage).map(|()| storage)
}
