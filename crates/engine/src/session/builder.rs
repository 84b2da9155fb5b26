//! From a plan and some settings to a running session.

use std::sync::Arc;

use differential_dataflow::collection::concatenate;
use recant_operators::Watermark;
use recant_plan::{Error, Plan, Result};
use recant_runtime::{Connected, Flow, Runner};

use super::{Ports, Session};
use crate::admission::Holds;
use crate::checkpoint::{Cache, Checkpoint, Checkpointing};
use crate::edge::{Edge, Level};
use crate::render::{Emit, Renderer, Setting, check, sorted, window_rows};
use crate::store::Storage;

#[must_use]
pub struct SessionBuilder {
    pub(super) plan: Plan,
    pub(super) options: Options,
    workers: usize,
    connected: Option<Connected>,
}

#[derive(Clone, Default)]
pub(super) struct Options {
    pub emit: Emit,
    pub storage: Option<Storage>,
    pub checkpointing: Option<Checkpointing>,
    pub skips_bad_rows: bool,
    is_held: bool,
    reports_closed: bool,
    has_causes: bool,
    has_corrections: bool,
}

impl SessionBuilder {
    pub(super) fn new(plan: Plan, options: Options) -> Self {
        Self { plan, options, workers: 1, connected: None }
    }

    /// The number of threads, which never changes the output.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    pub fn emit(self, emit: Emit) -> Self {
        Self { options: Options { emit, ..self.options }, ..self }
    }

    /// Returns bad rows from a commit as it does late ones, and goes on without them.
    pub fn skip_bad_rows(self) -> Self {
        Self { options: Options { skips_bad_rows: true, ..self.options }, ..self }
    }

    /// Runs on workers that have met their peers or opened their store already. `storage` goes with a store.
    pub fn on(self, connected: Connected, storage: Option<Storage>) -> Self {
        Self { connected: Some(connected), options: Options { storage, ..self.options }, ..self }
    }

    /// Goes on from a checkpoint beside the store if one fits, and lets the session [write](Session::checkpoint) one.
    /// It is for one process, and a session with no dataflow of your own.
    pub fn checkpointed(self, checkpointing: Option<Checkpointing>) -> Self {
        Self { options: Options { checkpointing, ..self.options }, ..self }
    }

    /// Lets the slowest of several feeds [hold](Session::hold) the watermark back.
    pub fn held(self, is_held: bool) -> Self {
        Self { options: Options { is_held, ..self.options }, ..self }
    }

    /// Lets a block retract a row although its source announces no retractions.
    pub fn corrected(self, has_corrections: bool) -> Self {
        Self { options: Options { has_corrections, ..self.options }, ..self }
    }

    /// Also reports the windows that have [closed](Session::closed).
    pub fn with_closed(self) -> Self {
        Self { options: Options { reports_closed: true, ..self.options }, ..self }
    }

    /// Also reports the [causes](Session::causes) of the changes.
    pub fn with_causes(self, has_causes: bool) -> Self {
        Self { options: Options { has_causes, ..self.options }, ..self }
    }

    pub fn build(self) -> Result<Session> {
        Ok(self.build_with(|_, _| ())?.0)
    }

    /// Also hands the plan's output to a dataflow of your own, which returns handles as for a [`Runner`].
    pub fn build_with<H: Send + 'static>(
        self,
        dataflow: impl for<'s> Fn(&mut Flow<'s>, Edge<'s>) -> H + Send + Sync + 'static,
    ) -> Result<(Session, H)> {
        let Self { plan, options, workers, connected } = self;
        if options.emit == Emit::Closed && !plan.closes() {
            return Err(Error::usage("--emit closed is for windows; use result or changes"));
        }
        check(&plan)?;
        let connected = connected.map_or_else(|| Runner::with_workers(workers).connect(), Ok).map_err(Error::run)?;
        let stored =
            options.checkpointing.as_ref().zip(options.storage.as_ref()).filter(|_| options.emit != Emit::Closed);
        let checkpoint = stored.and_then(|(own, storage)| Checkpoint::open(own, &plan, storage, connected.stored()));
        let checkpoint = checkpoint.map(Arc::new);
        let (processes, own) = (connected.peers().processes(), (plan.clone(), options.clone(), checkpoint.clone()));
        let built = connected.build(move |flow| {
            let (ports, edge) = ports(flow, &own.0, &own.1, own.2.clone(), processes);
            (ports, dataflow(flow, edge))
        });
        let (runner, (ports, handles)) = built.map_err(Error::run)?;
        Ok((Session::new(plan, options, runner, ports, checkpoint), handles))
    }
}

/// Builds the dataflow. Also returns the plan's last output.
fn ports<'s>(
    flow: &mut Flow<'s>,
    plan: &Plan,
    options: &Options,
    checkpoint: Option<Arc<Checkpoint>>,
    processes: usize,
) -> (Ports, Edge<'s>) {
    let holds = options.is_held.then(|| (flow.input(), flow.input()));
    let (holds, held) = holds.map(|(open, times)| ([open.0, times.0], Holds { open: open.1, times: times.1 })).unzip();
    let cache = checkpoint.map(|checkpoint| {
        let (seal, levels) = flow.input();
        (seal, Cache { checkpoint, seal: Watermark::from_levels(levels), first_time: flow.first_time() })
    });
    let ((seal, cache), &Options { emit, reports_closed, has_causes, has_corrections, .. }) = (cache.unzip(), options);
    let setting = Setting {
        emit,
        storage: options.storage.as_ref(),
        holds: held,
        cache,
        reports_closed,
        has_causes,
        has_corrections,
    };
    let (rendered, scope) = (Renderer::new(flow, setting).render(plan, processes), flow.scope());
    let closing = reports_closed.then(|| {
        let closed = sorted(window_rows(concatenate(scope, rendered.closed), plan.schema().bounds));
        (flow.output(closed), flow.output(concatenate(scope, rendered.watermark.as_ref().map(Level::levels))))
    });
    let (mut edges, shown): (Vec<_>, Vec<_>) = rendered.results.into_iter().unzip();
    let ports = Ports {
        sources: rendered.inputs,
        holds,
        seal,
        results: shown.into_iter().map(|chunks| flow.output(sorted(chunks))).collect(),
        closing,
        causes: rendered.causes.map(|both| both.map(|chunks| flow.output(sorted(chunks)))),
        findings: flow.output_on(rendered.findings, |(origin, _)| origin.block as usize),
        notices: flow.output(rendered.notices),
    };
    (ports, edges.pop().expect("a plan has an output"))
}
