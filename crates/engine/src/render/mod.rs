//! Builds a plan's dataflow, one operator after another, from the sources up.

mod aggregate;
mod compare;
mod drift;
mod join;
mod outliers;
mod profile;
mod similar;
mod sort;
mod trajectory;

use differential_dataflow::collection::concatenate;
use recant_operators::document::Document;
use recant_operators::{Number, Rejection, Watermark};
use recant_plan::{Batch, Cell, Operator, Origin, Plan, Row};
use recant_runtime::{Flow, Input};

pub use sort::sorted;
pub use trajectory::events as trajectory_events;

use crate::admission::{Admission, Findings, Holds, Parcel};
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
}

pub struct Renderer<'a, 's> {
    flow: &'a mut Flow<'s>,
    emit: Emit,
    storage: Option<&'a Storage>,
    journals: Option<Journals<'s>>,
    holds: Option<Holds<'s>>,
    /// One for each source so far.
    inputs: Vec<Input<Parcel>>,
    findings: Vec<Findings<'s>>,
    notices: Vec<Changes<'s, Notice>>,
    /// The windows of the operator that was rendered last, each as it closes.
    closed: Option<Changes<'s, WindowResult>>,
    watermark: Option<Level<'s>>,
}

pub struct Rendered<'s> {
    pub inputs: Vec<Input<Parcel>>,
    pub results: Edge<'s>,
    pub closed: Option<Changes<'s, WindowResult>>,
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
    pub fn new(
        flow: &'a mut Flow<'s>,
        emit: Emit,
        storage: Option<&'a Storage>,
        holds: Option<Holds<'s>>,
        processes: usize,
    ) -> Self {
        let journals = storage.map(|storage| Journals::new(flow, &storage.sources, processes));
        let (inputs, findings, notices, closed, watermark) = Default::default();
        Self { flow, emit, storage, journals, holds, inputs, findings, notices, closed, watermark }
    }

    pub fn render(mut self, plan: &Plan) -> Rendered<'s> {
        let (results, scope) = (self.edge(plan), self.flow.scope());
        if let Some((journals, storage)) = self.journals.zip(self.storage) {
            self.watermark.iter().zip(storage.retention).for_each(|(level, span)| journals.forget_closed(level, span));
            journals.complete();
        }
        let (findings, notices) = (concatenate(scope, self.findings), concatenate(scope, self.notices));
        let closed = self.closed.filter(|_| plan.windowing().is_some());
        Rendered { inputs: self.inputs, results, closed, watermark: self.watermark, findings, notices }
    }

    fn edge(&mut self, plan: &Plan) -> Edge<'s> {
        let mut inputs: Vec<_> = plan.inputs().iter().map(|input| self.edge(input)).collect();
        let Some(last) = inputs.pop() else { return self.source(plan) };
        let (input, second) = match inputs.pop() {
            Some(first) => (first, Some(last)),
            None => (last, None),
        };
        let chunks = match plan.operator() {
            Operator::Source(_) => unreachable!("a source has no input"),
            Operator::Project(columns) => {
                let columns = columns.clone();
                let pick = move |batch: &Batch| columns.iter().map(|&column| batch.columns[column].clone()).collect();
                return Edge::of_batches(input.batches().map(move |batch| Batch { columns: pick(&batch), ..batch }));
            }
            Operator::Aggregate(aggregate) => self.aggregate(aggregate, &plan.inputs()[0], input),
            Operator::Join(join) => self.join(join, plan.inputs(), [input, second.expect("a join has two inputs")]),
            Operator::Compare(compare) => self.compare(compare, input, second),
            Operator::Drift(drift) => self.drift(drift, &plan.inputs()[0], input, second),
            Operator::FieldPairs(pairs) => self.field_pairs(pairs, input),
            Operator::Motifs(motifs) => profile::motifs(motifs, input),
            Operator::Outliers(outliers) => self.outliers(outliers, input),
            Operator::Profile(profile) => self.profile(profile, plan, input),
            Operator::Similar(similar) => self.similar(similar, input),
            Operator::Trajectory(trajectory) => trajectory::render(trajectory, input),
        };
        Edge::of_chunks(chunks, plan.schema().fields.len())
    }

    fn source(&mut self, plan: &Plan) -> Edge<'s> {
        let ((input, parcels), index) = (self.flow.input(), self.inputs.len());
        self.inputs.push(input);
        let admission =
            Admission::new(plan, self.journals.as_mut().map(|journals| (journals, index)), &mut self.findings);
        let (batches, watermark) = admission.admit(parcels, self.holds.clone());
        self.watermark = watermark.clone().or(self.watermark.take());
        let mut edge = Edge::of_batches(batches);
        edge.watermark = watermark;
        edge
    }

    /// Whether anybody sees the output before the input ends.
    fn is_live(&self) -> bool {
        self.emit != Emit::Result
    }

    /// What closes the windows over an `input`.
    fn closing(&mut self, input: &Edge<'s>) -> Level<'s> {
        input.watermark.clone().into_iter().fold(self.flow.end_of_input(), Watermark::max)
    }

    /// The output of windows over the `input` that was rendered last. A store keeps the closed ones in place of their rows.
    fn window_results(&mut self, input: &Plan, windowed: Windowed<'s>) -> Changes<'s, WindowResult> {
        let Windowed { standing, closed, expiry } = windowed;
        self.closed = Some(closed.clone());
        let closes = input.as_source().is_some_and(|source| source.timing.lateness.is_some());
        let Some(journals) = self.journals.as_mut().filter(|_| closes) else { return standing.unwrap_or(closed) };
        let kept = journals.keep_closed(self.inputs.len() - 1, closed.clone(), expiry);
        kept.concatenate(standing.map(|standing| standing.concat(closed.negate())))
    }

    /// Reports what windows have turned away of their `input`. With each row is whether it still counts in some window.
    fn reject(&mut self, input: &Plan, rejected: Changes<'s, (Origin, Rejection, bool)>) {
        let is_upsert = input.as_source().is_some_and(|source| !source.identity().is_empty());
        self.findings.push(rejected.flat_map(move |(origin, why, counts)| {
            // An upsert has reported the late changes, since only it knows which of them retracts a row.
            let rejection = (!is_upsert || why != Rejection::Late).then_some(Finding::Rejected(why));
            let refusal = (!is_upsert && !counts).then_some(Finding::Unweighed);
            rejection.into_iter().chain(refusal).map(move |finding| (origin, finding))
        }));
    }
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
        values.iter().for_each(|cell| rows.push_cell(cell));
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
