//! Builds a plan's dataflow, one operator after another, from the sources up.

mod aggregate;
mod calculate;
mod compare;
mod drift;
mod join;
mod outliers;
mod output;
mod over;
mod pile;
mod profile;
mod recursion;
mod repair;
mod similar;
mod sort;
mod top;
mod trajectory;
mod tuples;

use std::collections::HashMap;

use differential_dataflow::collection::concatenate;
use recant_operators::document::Document;
use recant_operators::{Number, Rejection, Watermark};
use recant_plan::{Batch, Bound, Cell, Operator, Origin, Plan, Row, Stride};
use recant_runtime::{Flow, Input};

pub use output::{is_ordered, unordered};
pub use sort::sorted;
pub use trajectory::events as trajectory_events;

use crate::admission::{Admission, Findings, Holds, Parcel};
use crate::checkpoint::Cache;
use crate::edge::{Changes, Chunks, Edge, Level, packed, unbatched};
use crate::findings::{Finding, Notice};
use crate::store::Storage;
use crate::store::journals::{Expiry, Journals, WindowResult};

/// What a job's output is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    /// What each logical time changed.
    #[default]
    Changes,
    /// Each window once, when it closes.
    Closed,
    /// Changes that add up to the result only once the input has ended. Nobody sees the logical times, so that is faster.
    Result,
    /// What each logical time changed, and beside that the [result](crate::Session::result_of) as it stands.
    Standing,
}

/// What a dataflow must know of the run that it is part of.
#[derive(Default)]
pub struct Setting<'a, 's> {
    pub emit: Emit,
    pub storage: Option<&'a Storage>,
    /// Those of the first source that has a watermark.
    pub holds: Option<Holds<'s>>,
    pub cache: Option<Cache<'s>>,
    /// Whether the windows that have [closed](Rendered::closed) are wanted.
    pub reports_closed: bool,
    /// Whether the rows that [cause](Rendered::causes) the changes are wanted.
    pub has_causes: bool,
    /// Whether any source may be corrected, although none says so.
    pub has_corrections: bool,
}

pub struct Renderer<'a, 's> {
    flow: &'a mut Flow<'s>,
    /// What the operators emit, and what a session shows of that.
    emit: Emit,
    shown: Emit,
    storage: Option<&'a Storage>,
    cache: Option<Cache<'s>>,
    reports_closed: bool,
    has_causes: bool,
    has_corrections: bool,
    journals: Option<Journals<'s>>,
    holds: Option<Holds<'s>>,
    /// The names of the sources so far, and the inputs of those that take blocks.
    sources: Vec<String>,
    inputs: Vec<Input<Parcel>>,
    /// By the ids of their plans.
    edges: HashMap<usize, Edge<'s>>,
    readers: HashMap<usize, usize>,
    strides: HashMap<usize, Stride>,
    /// The watermarks of the sources that have barriers, by their names.
    barriers: HashMap<String, Level<'s>>,
    findings: Vec<Findings<'s>>,
    notices: Vec<Changes<'s, Notice>>,
    /// The windows of the operator that was rendered last, each as it closes.
    closed: Option<Changes<'s, WindowResult>>,
    watermark: Option<Level<'s>>,
}

pub struct Rendered<'s> {
    pub inputs: Vec<Input<Parcel>>,
    /// One for each output, and what a session shows of it.
    pub results: Vec<(Edge<'s>, Chunks<'s>)>,
    pub closed: Option<Changes<'s, WindowResult>>,
    /// The input and the output of the [last aggregate](Plan::last_aggregate).
    pub causes: Option<[Chunks<'s>; 2]>,
    /// The one that follows a source's rows.
    pub watermark: Option<Level<'s>>,
    pub findings: Findings<'s>,
    pub notices: Changes<'s, Notice>,
}

/// What an operator with windows makes: the results as they stand if those are to be shown, and the closed ones.
struct Windowed<'s> {
    standing: Option<Changes<'s, WindowResult>>,
    closed: Changes<'s, WindowResult>,
    expiry: Expiry<'s>,
}

impl<'a, 's> Renderer<'a, 's> {
    pub fn new(flow: &'a mut Flow<'s>, setting: Setting<'a, 's>) -> Self {
        let Setting { emit: shown, storage, holds, cache, reports_closed, has_causes, has_corrections } = setting;
        let is_live = shown == Emit::Standing || cache.as_ref().is_some_and(Cache::is_read);
        let (journals, sources, inputs, edges, barriers, findings, notices, closed, watermark) = Default::default();
        Self {
            flow,
            emit: if is_live { Emit::Changes } else { shown },
            shown,
            storage,
            cache,
            reports_closed,
            has_causes,
            has_corrections: has_corrections || storage.is_some_and(|storage| storage.has_corrections),
            journals,
            holds,
            sources,
            inputs,
            edges,
            readers: HashMap::new(),
            strides: HashMap::new(),
            barriers,
            findings,
            notices,
            closed,
            watermark,
        }
    }

    /// Gives a `source` these rows, in place of an input that takes blocks.
    pub fn supply(&mut self, source: &Plan, rows: Edge<'s>) {
        self.edges.insert(source.id(), rows);
    }

    pub fn render(mut self, plan: &Plan, processes: usize) -> Rendered<'s> {
        (self.readers, self.strides) = (plan.readers(), plan.strides());
        let cached = self.cache.as_ref().filter(|cache| cache.is_read()).map(|cache| cache.checkpoint.shelves.source());
        self.journals = self.storage.map(|storage| Journals::new(self.flow, plan, storage, cached, processes));
        plan.leaves().iter().for_each(|source| drop(self.edge(source)));
        let results = plan.outputs().iter().map(|output| (self.edge(output), self.shown(output))).collect();
        let aggregate = plan.last_aggregate().filter(|_| self.has_causes);
        let causes = aggregate.map(|(own, _)| [&own.inputs()[0], own].map(|plan| self.edge(plan).chunks()));
        if let Some((journals, storage)) = self.journals.zip(self.storage) {
            self.watermark.iter().zip(storage.retention).for_each(|(level, span)| journals.forget_closed(level, span));
            journals.complete();
        }
        let scope = self.flow.scope();
        let (findings, notices) = (concatenate(scope, self.findings), concatenate(scope, self.notices));
        let closed = self.closed.filter(|_| plan.windowing().is_some());
        Rendered { inputs: self.inputs, results, closed, causes, watermark: self.watermark, findings, notices }
    }

    fn edge(&mut self, plan: &Plan) -> Edge<'s> {
        if let Some(edge) = self.edges.get(&plan.id()) {
            return edge.clone();
        }
        let edge = if let Operator::Project(columns) = plan.operator()
            && let Some(edge) = self.projected_join(&plan.inputs()[0], columns)
        {
            edge
        } else {
            let inputs = plan.inputs().iter().filter(|input| !input.recurs()).map(|input| self.edge(input)).collect();
            self.operator(plan, inputs)
        };
        self.edges.entry(plan.id()).or_insert(edge).clone()
    }

    fn operator(&mut self, plan: &Plan, inputs: Vec<Edge<'s>>) -> Edge<'s> {
        let (mut inputs, plans) = (inputs.into_iter(), plan.inputs());
        let mut input = || inputs.next().expect("the plan has checked its inputs");
        let chunks = match plan.operator() {
            Operator::Source(_) => return self.source(plan),
            Operator::Values(values) => calculate::values(values, self.flow.scope()),
            Operator::Project(columns) => return input().project(columns.clone()),
            Operator::Output(output) => return input().project((0..output.names.len()).collect()),
            Operator::Calculate(calculate) => return self.calculate(calculate, input()),
            Operator::Union => {
                let first = input();
                return inputs.fold(first, Edge::concat);
            }
            Operator::Aggregate(aggregate) => self.aggregate(aggregate, plan, input()),
            Operator::Join(join) => return self.join(join, plan, [input(), input()]),
            Operator::Top(top) => return Edge::of_batches(self.top(top, plan, input())),
            Operator::Over(over) => self.over(over, plan, input()),
            &Operator::Expire { time, lifetime } => {
                return Edge::of_batches(self.expire(&plans[0], input(), time, lifetime));
            }
            &Operator::Recursion { is_distinct, rounds } => self.recursion(input(), &plans[1], is_distinct, rounds),
            Operator::Compare(compare) => self.compare(compare, &plans[0], input(), inputs.next()),
            Operator::Drift(drift) => self.drift(drift, &plans[0], input(), inputs.next()),
            Operator::FieldPairs(pairs) => self.field_pairs(pairs, input()),
            Operator::Motifs(motifs) => profile::motifs(motifs, input()),
            Operator::Outliers(outliers) => self.outliers(outliers, input()),
            Operator::Profile(profile) => self.profile(profile, plan, input()),
            Operator::Repair(repair) => self.repair(repair, input(), inputs.next()),
            Operator::Similar(similar) => self.similar(similar, input()),
            Operator::Trajectory(trajectory) => trajectory::render(trajectory, input()),
            Operator::LastRound(_) | Operator::Views(_) => unreachable!("a session has checked its plan"),
        };
        Edge::of_chunks(chunks, plan.schema().fields.len())
    }

    fn source(&mut self, plan: &Plan) -> Edge<'s> {
        let ((input, parcels), index, source) = (self.flow.input(), self.inputs.len(), plan.sources()[0]);
        self.inputs.push(input);
        self.sources.push(source.name.clone());
        let holds = self.holds.take_if(|_| source.timing.lateness.is_some());
        let journals = self.journals.as_mut().map(|journals| &mut journals.sources[index]);
        let cache = self.cache.clone().filter(|cache| cache.checkpoint.shelves.source() == index);
        let admission =
            Admission::new(plan, self.strides.get(&plan.id()).copied(), journals, cache, &mut self.findings);
        let (mut batches, watermark) = admission.admit(parcels, holds);
        if let Some(cache) =
            self.cache.as_ref().filter(|it| it.is_read() && it.checkpoint.cover.tables.contains(&plan.id()))
        {
            batches = cache.guarded(batches);
        }
        let mut edge = Edge::of_batches(batches);
        match watermark {
            Some(level) if source.timing.barrier.is_some() => drop(self.barriers.insert(source.name.clone(), level)),
            Some(level) => (self.watermark, edge.watermark) = (Some(level.clone()), Some(level)),
            None => {}
        }
        edge
    }

    /// The watermark of one `column` of a plan's output, if it has one.
    fn level(&self, plan: &Plan, column: usize) -> Option<Level<'s>> {
        plan.bound(column).map(|bound| self.level_of(bound))
    }

    fn level_of(&self, bound: &Bound) -> Level<'s> {
        match bound {
            Bound::Source(name) => self.barriers[name].clone(),
            &Bound::Moved(ref bound, by @ ..0) => self.level_of(bound).earlier_by(by.unsigned_abs()),
            &Bound::Moved(ref bound, by) => {
                // Only the end of the input may bring a watermark to the greatest time.
                let later = move |level: i64| level.saturating_add(by).min(i64::MAX - 1).max(level);
                Watermark::from_levels(self.level_of(bound).levels().map(later))
            }
            Bound::Open(bound, windows) => windows.earliest_open(&self.level_of(bound)),
            Bound::Least(bounds) => {
                bounds.iter().map(|bound| self.level_of(bound)).reduce(Watermark::min).expect("there is one")
            }
        }
    }

    /// For an operator that goes by event time where there is a `level`, and otherwise frees nothing.
    fn or_never(&self, level: Option<Level<'s>>) -> Level<'s> {
        level.unwrap_or_else(|| Watermark::from_levels(concatenate(self.flow.scope(), [])))
    }

    /// Whether anybody sees the output before the input ends.
    fn is_live(&self) -> bool {
        self.emit != Emit::Result
    }

    /// What closes the windows over an `input`.
    fn closing(&mut self, input: &Edge<'s>) -> Level<'s> {
        input.watermark.clone().into_iter().fold(self.flow.end_of_input(), Watermark::max)
    }

    /// The output of windows over an `input`.
    fn window_results(&mut self, input: &Plan, windowed: Windowed<'s>) -> Changes<'s, WindowResult> {
        let Windowed { standing, closed, expiry } = windowed;
        let Some(kept) = self.keep_closed(input, closed.clone(), || expiry) else { return standing.unwrap_or(closed) };
        kept.concatenate(standing.map(|standing| standing.concat(closed.negate())))
    }

    /// A store may keep the `closed` windows over an `input` in place of their rows. If so, these are all that it has.
    fn keep_closed(
        &mut self,
        input: &Plan,
        closed: Changes<'s, WindowResult>,
        expiry: impl FnOnce() -> Expiry<'s>,
    ) -> Option<Changes<'s, WindowResult>> {
        self.closed = Some(closed.clone());
        let source = input.as_source().filter(|it| it.timing.lateness.is_some() && it.timing.barrier.is_none())?;
        let index = self.sources.iter().position(|name| *name == source.name)?;
        Some(self.journals.as_mut()?.keep_closed(index, closed, expiry()))
    }

    /// Reports what windows have turned away of their `input`. With each row is whether it still counts in some window.
    fn reject(&mut self, input: &Plan, rejected: Changes<'s, (Origin, Rejection, bool)>) {
        if input.as_source().is_none_or(|source| source.timing.length.is_none()) {
            // Only a source that knows of the windows has weighed just these rows.
            let (between, others) = (rejected.clone(), rejected);
            let is_between = |(_, why, _): &(Origin, Rejection, bool)| *why == Rejection::BetweenWindows;
            self.findings.push(between.filter(is_between).map(|(origin, why, _)| (origin, Finding::Rejected(why))));
            let failure = |(_, why, _)| Notice::Failure(format!("a row has no window: {why}"));
            return self.notices.push(others.filter(move |row| !is_between(row)).map(failure));
        }
        let is_upsert = input.as_source().is_some_and(|source| !source.identity().is_empty());
        self.findings.push(rejected.flat_map(move |(origin, why, counts)| {
            // An upsert has reported the late changes, since only it knows which of them retracts a row.
            let rejection = (!is_upsert || why != Rejection::Late).then_some(Finding::Rejected(why));
            let refusal = (!is_upsert && !counts).then_some(Finding::Unweighed);
            rejection.into_iter().chain(refusal).map(move |finding| (origin, finding))
        }));
    }
}

/// Refuses what only a whole plan can be faulted for.
pub fn check(plan: &Plan) -> recant_plan::Result<()> {
    for source in plan.sources() {
        if source.key_lifetime()?.is_some() && source.timing.lateness.is_none() {
            return Err(recant_plan::Error::usage("keys expire by the watermark, so their source needs a lateness"));
        }
    }
    if plan.recurs() { Err(recant_plan::Error::usage("the last round is read outside a recursion")) } else { Ok(()) }
}

/// A row for each key and its values.
fn keyed_rows(results: Changes<'_, (Row, Vec<Cell>)>) -> Chunks<'_> {
    packed(results, |rows, (key, values)| {
        rows.push_cells(key.as_ref());
        values.iter().for_each(|cell| rows.push_cell(cell));
    })
}

/// A row for each key and window, with so many of its `bounds`.
pub fn window_rows(results: Changes<'_, WindowResult>, bounds: usize) -> Chunks<'_> {
    packed(results, move |rows, (key, (window, values))| {
        rows.push_cells(key.as_ref());
        [window.start, window.end][..bounds].iter().for_each(|&bound| rows.push_cell(&bound.into()));
        rows.push_cells(values.as_ref());
    })
}

fn document(batch: &Batch, column: usize, index: usize) -> Option<Document> {
    if let Cell::Document(document) = batch.cell(column, index) { Some(document) } else { None }
}

fn documents(input: Edge<'_>, column: usize) -> Changes<'_, Document> {
    unbatched(input.batches(), move |batch, index| document(batch, column, index))
}

fn texts<const N: usize>(texts: [&str; N]) -> Row {
    texts.into_iter().map(Cell::from).collect()
}

fn number(number: impl Into<Number>) -> Cell {
    Cell::Number(number.into())
}
