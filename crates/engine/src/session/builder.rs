//! From a plan and some settings to a running session.

use differential_dataflow::collection::concatenate;
use recant_plan::{Error, Plan, Result};
use recant_runtime::{Connected, Flow, Runner};

use super::{Ports, Session};
use crate::admission::Holds;
use crate::edge::{Edge, Level};
use crate::render::{Emit, Renderer, check, sorted, window_rows};
use crate::store::Storage;

#[must_use]
pub struct SessionBuilder {
    plan: Plan,
    emit: Emit,
    workers: usize,
    connected: Option<Connected>,
    storage: Option<Storage>,
    skips_bad_rows: bool,
    is_held: bool,
    reports_closed: bool,
}

impl SessionBuilder {
    pub(super) fn new(plan: Plan) -> Self {
        let (emit, connected, storage, skips_bad_rows, is_held, reports_closed) = Default::default();
        Self { plan, emit, workers: 1, connected, storage, skips_bad_rows, is_held, reports_closed }
    }

    /// The number of threads, which never changes the output.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    pub fn emit(self, emit: Emit) -> Self {
        Self { emit, ..self }
    }

    /// Returns bad rows from a commit as it does late ones, and goes on without them.
    pub fn skip_bad_rows(self) -> Self {
        Self { skips_bad_rows: true, ..self }
    }

    /// Runs on workers that have met their peers or opened their store already. `storage` goes with a store.
    pub fn on(self, connected: Connected, storage: Option<Storage>) -> Self {
        Self { connected: Some(connected), storage, ..self }
    }

    /// Lets the slowest of several feeds [hold](Session::hold) the watermark back.
    pub fn held(self, is_held: bool) -> Self {
        Self { is_held, ..self }
    }

    /// Also reports the windows that have [closed](Session::closed).
    pub fn with_closed(self) -> Self {
        Self { reports_closed: true, ..self }
    }

    pub fn build(self) -> Result<Session> {
        Ok(self.build_with(|_, _| ())?.0)
    }

    /// Also hands the plan's output to a dataflow of your own, which returns handles as for a [`Runner`].
    pub fn build_with<H: Send + 'static>(
        self,
        dataflow: impl for<'s> Fn(&mut Flow<'s>, Edge<'s>) -> H + Send + Sync + 'static,
    ) -> Result<(Session, H)> {
        let Self { plan, emit, workers, connected, storage, skips_bad_rows, is_held, reports_closed } = self;
        if emit == Emit::Closed && !plan.closes() {
            return Err(Error::usage("--emit closed is for windows; use result or changes"));
        }
        check(&plan)?;
        let connected = connected.map_or_else(|| Runner::with_workers(workers).connect(), Ok).map_err(Error::run)?;
        let weights = storage.as_ref().map_or([0; 2], |storage| storage.weights);
        let (processes, rendered_plan) = (connected.peers().processes(), plan.clone());
        let built = connected.build(move |flow| {
            let (holds, held) = is_held
                .then(|| (flow.input(), flow.input()))
                .map(|(open, times)| ([open.0, times.0], Holds { open: open.1, times: times.1 }))
                .unzip();
            let rendered = Renderer::new(flow, emit, storage.as_ref(), held).render(&rendered_plan, processes);
            let (scope, bounds) = (flow.scope(), rendered_plan.schema().bounds);
            let closing = reports_closed.then(|| {
                let closed = sorted(window_rows(concatenate(scope, rendered.closed), bounds));
                (flow.output(closed), flow.output(concatenate(scope, rendered.watermark.as_ref().map(Level::levels))))
            });
            let (mut edges, shown): (Vec<_>, Vec<_>) = rendered.results.into_iter().unzip();
            let handles = dataflow(flow, edges.pop().expect("a plan has an output"));
            let ports = Ports {
                sources: rendered.inputs,
                holds,
                results: shown.into_iter().map(|chunks| flow.output(sorted(chunks))).collect(),
                closing,
                findings: flow.output_on(rendered.findings, |(origin, _)| origin.block as usize),
                notices: flow.output(rendered.notices),
            };
            (ports, handles)
        });
        let (runner, (ports, handles)) = built.map_err(Error::run)?;
        let (open, notices, unreported, time_style, failure) = Default::default();
        Ok((
            Session {
                plan,
                emit,
                skips_bad_rows,
                runner,
                ports,
                open,
                weights,
                notices,
                unreported,
                time_style,
                failure,
            },
            handles,
        ))
    }
}
