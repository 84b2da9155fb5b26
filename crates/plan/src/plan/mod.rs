//! A graph of operators, with a schema on every edge.

mod bounds;
mod key;
mod operator;
mod strides;
mod text;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use bounds::Bound;
pub use operator::Operator;
pub use strides::Stride;

use crate::clock::{Clock, TimeUnit};
use crate::error::{Error, Result};
use crate::operators::{Aggregate, AggregateOptions, Drift, Join, JoinKind, Matching, WindowOptions, Windowing};
use crate::schema::Schema;
use crate::source::{Kind, Outline, Rules, Source};

/// Plans are walked by recursion, on threads with small stacks.
const MOST_DEPTH: usize = 250;

/// What a job computes. It is checked as it is built, so every plan can be run. Clones of a plan are one part of the
/// dataflow, however many operators read them.
///
/// Its text is canonical: two plans print alike if they are the same job, however their options were spelled. A store
/// is known by that text, which is therefore part of the stored format.
#[derive(Clone)]
pub struct Plan(Arc<Node>);

struct Node {
    operator: Operator,
    inputs: Vec<Plan>,
    schema: Schema,
    /// The sources below it, each once.
    leaves: Vec<Plan>,
    bounds: Vec<(usize, Bound)>,
    can_retract: bool,
    recurs: bool,
    depth: usize,
}

impl Plan {
    /// Refuses an operator that does not fit its inputs.
    pub fn new(operator: Operator, inputs: Vec<Self>) -> Result<Self> {
        let (schema, mut leaves) = (operator.schema(&inputs)?, Vec::<Self>::new());
        for leaf in inputs.iter().flat_map(Self::leaves) {
            leaves.extend(Some(leaf.clone()).filter(|leaf| leaves.iter().all(|known| known.id() != leaf.id())));
        }
        let can_retract = match &operator {
            Operator::Source(source) => source.can_retract(),
            Operator::Values(_) => false,
            Operator::Project(_) | Operator::Calculate(_) | Operator::Union => inputs.iter().any(Self::can_retract),
            _ => true,
        };
        let recurs = match operator {
            Operator::LastRound(_) => true,
            Operator::Recursion { .. } => inputs[0].recurs(),
            _ => inputs.iter().any(Self::recurs),
        };
        let depth = 1 + inputs.iter().map(|input| input.0.depth).max().unwrap_or(0);
        if depth > MOST_DEPTH {
            return Err(Error::Usage(format!("the plan is more than {MOST_DEPTH} operators deep")));
        }
        let bounds = bounds::of(&operator, &inputs)?;
        let plan = Self(Arc::new(Node { operator, inputs, schema, leaves, bounds, can_retract, recurs, depth }));
        plan.check_sources()?;
        Ok(plan)
    }

    pub fn source(source: Source) -> Result<Self> {
        Self::new(Operator::Source(source.into()), Vec::new())
    }

    /// Puts an operator of one input on top.
    pub fn then(self, operator: Operator) -> Result<Self> {
        Self::new(operator, vec![self])
    }

    /// Keeps these columns, in this order.
    pub fn select(self, names: &[&str]) -> Result<Self> {
        let columns = names.iter().map(|name| Ok(self.schema().positions(name)?[0])).collect::<Result<_>>()?;
        self.then(Operator::Project(columns))
    }

    /// One row for each key, with measures such as `count` and `p99:latency`.
    pub fn group(self, keys: &[&str], measures: &[&str]) -> Result<Self> {
        self.aggregate(&AggregateOptions::new(keys, measures))
    }

    /// As [`group`](Self::group), for each window of event time.
    pub fn window(self, windows: WindowOptions, keys: &[&str], measures: &[&str]) -> Result<Self> {
        self.aggregate(&AggregateOptions { windows: Some(windows), ..AggregateOptions::new(keys, measures) })
    }

    /// A group or a window with all its options. A watermark needs this plan to be a source.
    pub fn aggregate(mut self, options: &AggregateOptions) -> Result<Self> {
        let aggregate = options.resolve(self.schema(), &self.clock())?;
        if let (Some(windowing), Some(windows)) = (&aggregate.windowing, &options.windows) {
            self.time_by(windowing, windows, aggregate.reads_time())?;
        }
        self.then(Operator::Aggregate(aggregate))
    }

    /// An aggregate of a source that has just the columns which it needs.
    pub fn of_aggregate(options: &AggregateOptions, rules: Rules) -> Result<Self> {
        Self::source(options.source(rules)?)?.aggregate(options)
    }

    /// Compares each window's documents with those of the window before.
    pub fn window_drift(mut self, mut drift: Drift, windows: &WindowOptions) -> Result<Self> {
        let windowing = windows.resolve(self.schema(), &self.clock())?;
        self.time_by(&windowing, windows, false)?;
        drift.windowing = Some(windowing);
        self.then(Operator::Drift(drift))
    }

    /// Joins on pairs of a left column and a right column. Null keys never match.
    pub fn join(self, right: Self, kind: JoinKind, on: &[(&str, &str)]) -> Result<Self> {
        let keys = |plan: &Self, names: Vec<&str>| -> Result<Vec<_>> {
            names.into_iter().map(|name| Ok(plan.schema().positions(name)?[0])).collect()
        };
        let (left_names, right_names) = on.iter().copied().unzip();
        let join = Join::new([keys(&self, left_names)?, keys(&right, right_names)?], Matching::Equal(kind));
        Self::new(Operator::Join(join), vec![self, right])
    }

    /// The same job, with what the input of each of its [`sources`](Self::sources) has shown.
    pub fn bind(&self, outlines: impl IntoIterator<Item = Outline>) -> Result<Self> {
        let bound = self.sources().into_iter().zip(outlines);
        self.with_sources(bound.map(|(source, outline)| Source { outline: Some(outline), ..source.clone() }))
    }

    /// The same operators over other [`sources`](Self::sources), which have the same columns.
    pub fn with_sources(&self, sources: impl IntoIterator<Item = Source>) -> Result<Self> {
        let leaves = self.leaves().iter().zip(sources).map(|(leaf, source)| Ok((leaf.id(), Self::source(source)?)));
        self.rebuilt(&mut leaves.collect::<Result<_>>()?)
    }

    /// `done` has the replacements so far, by the ids of what they replace.
    fn rebuilt(&self, done: &mut HashMap<usize, Self>) -> Result<Self> {
        if let Some(plan) = done.get(&self.id()) {
            return Ok(plan.clone());
        }
        let inputs = self.inputs().iter().map(|input| input.rebuilt(done)).collect::<Result<_>>()?;
        Ok(done.entry(self.id()).or_insert(Self::new(self.operator().clone(), inputs)?).clone())
    }

    /// The same for its clones, and for no other plan while it lives.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// By the id of each of its parts, how often that is read.
    pub fn readers(&self) -> HashMap<usize, usize> {
        let mut readers = HashMap::from([(self.id(), 1)]);
        self.parts().flat_map(Self::inputs).for_each(|input| *readers.entry(input.id()).or_default() += 1);
        readers
    }

    /// Itself and all below it, each once, in an order that depends only on its shape.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let (mut seen, mut waiting) = (HashSet::new(), vec![self]);
        std::iter::from_fn(move || {
            let plan = waiting.pop()?;
            waiting.extend(plan.inputs().iter().filter(|input| seen.insert(input.id())));
            Some(plan)
        })
    }

    pub fn operator(&self) -> &Operator {
        &self.0.operator
    }

    pub fn inputs(&self) -> &[Self] {
        &self.0.inputs
    }

    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// What a job shows: this plan, or each of its [views](Operator::Views).
    pub fn outputs(&self) -> &[Self] {
        if let Operator::Views(_) = self.operator() { self.inputs() } else { std::slice::from_ref(self) }
    }

    /// From left to right, each once.
    pub fn sources(&self) -> Vec<&Source> {
        self.leaves().iter().filter_map(Self::as_source).collect()
    }

    /// The plans that are its [`sources`](Self::sources).
    pub fn leaves(&self) -> &[Self] {
        if self.as_source().is_some() { std::slice::from_ref(self) } else { &self.0.leaves }
    }

    pub fn as_source(&self) -> Option<&Source> {
        if let Operator::Source(source) = self.operator() { Some(source) } else { None }
    }

    /// What gives the times in its output their meaning.
    pub fn clock(&self) -> Clock {
        match (self.outputs()[0].operator(), self.sources().first()) {
            (Operator::Output(output), _) => Clock::new(TimeUnit::Us, output.zone.clone()),
            (_, Some(source)) => source.clock().expect("a source is checked when its plan is made"),
            (_, None) => Clock::default(),
        }
    }

    /// The windows of its output, if it has any.
    pub fn windowing(&self) -> Option<&Windowing> {
        match self.operator() {
            Operator::Aggregate(aggregate) => aggregate.windowing.as_ref(),
            Operator::Drift(drift) => drift.windowing.as_ref(),
            _ => None,
        }
    }

    /// The first aggregate on the way from its last output to the first of that one's sources.
    pub fn last_aggregate(&self) -> Option<(&Self, &Aggregate)> {
        match self.operator() {
            Operator::Aggregate(aggregate) => Some((self, aggregate)),
            Operator::Views(_) => self.inputs().last()?.last_aggregate(),
            _ => self.inputs().first()?.last_aggregate(),
        }
    }

    /// Whether a row that it has emitted may be taken back.
    pub fn can_retract(&self) -> bool {
        self.0.can_retract
    }

    /// Whether it depends on the [last round](Operator::LastRound) of a recursion above it.
    pub fn recurs(&self) -> bool {
        self.0.recurs
    }

    /// The columns that have a watermark. None of them is ever null.
    pub fn bounds(&self) -> &[(usize, Bound)] {
        &self.0.bounds
    }

    pub fn bound(&self, column: usize) -> Option<&Bound> {
        self.bounds().iter().find(|(own, _)| *own == column).map(|(_, bound)| bound)
    }

    /// The place among some `columns` of the first that has a watermark.
    pub fn bounded_among(&self, columns: &[usize]) -> Option<usize> {
        columns.iter().position(|&column| self.bound(column).is_some())
    }

    /// Whether each row of each output becomes final at some logical time, and so can be emitted just once.
    pub fn closes(&self) -> bool {
        self.outputs().iter().all(|output| output.windowing().is_some() || !output.bounds().is_empty())
    }

    /// The columns that a join passes on. Of a source that keeps them all, the others only serve to match its rows.
    pub fn shown(&self) -> Vec<usize> {
        let hidden = self.as_source().filter(|source| source.keeps_all).map_or(0, |source| source.columns.len());
        (hidden..self.schema().fields.len()).collect()
    }

    /// Tells a source of the windows over it.
    fn time_by(&mut self, windowing: &Windowing, options: &WindowOptions, is_exact: bool) -> Result<()> {
        let timing = options.timing(windowing, &self.clock(), is_exact)?;
        match self.as_source() {
            Some(source) if source.time() == Some(windowing.time) => {
                *self = Self::source(Source { timing, ..source.clone() })?;
            }
            _ if timing.lateness.is_some() => {
                return Err(Error::usage("only windows over the event time of a source can have a lateness"));
            }
            _ => {}
        }
        Ok(())
    }

    fn check_sources(&self) -> Result<()> {
        let sources = self.sources();
        let has_windows_above = |input: &Self| self.windowing().is_some() || input.as_source().is_none();
        // Without a barrier, it is the windows that turn the late rows away.
        let needs_windows = |source: &Source| source.timing.lateness.is_some() && source.timing.barrier.is_none();
        let has_watermark = |input: &Self| input.as_source().is_some_and(needs_windows);
        let untyped = sources.iter().filter(|it| !it.columns.iter().all(|own| matches!(own.kind, Kind::Typed { .. })));
        let units: Vec<_> = untyped.map(|source| source.rules.time_unit.unwrap_or_default()).collect();
        let times = |source: &Source| source.columns.iter().filter(|column| column.kind == Kind::Time).count();
        let faults = [
            (
                (1..sources.len()).any(|at| sources[..at].iter().any(|other| other.name == sources[at].name)),
                "two sources have one name",
            ),
            (units.iter().any(|unit| *unit != units[0]), "the sources' times have different units"),
            (sources.iter().any(|source| times(source) > 1), "a source has one event time at most"),
            (sources.iter().filter(|source| needs_windows(source)).count() > 1, "only one source can have a lateness"),
            (
                self.inputs().iter().any(|input| has_watermark(input) && !has_windows_above(input)),
                "a lateness needs windows",
            ),
            (
                sources.iter().any(|source| source.is_append_only && !source.rules.upsert.is_empty()),
                "an upsert cannot be append-only",
            ),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |(_, why)| Err(Error::usage(why)))
    }
}
