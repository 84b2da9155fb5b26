//! A tree of operators, with a schema on every edge.

use std::fmt;

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::operators::{
    Aggregate, AggregateOptions, Compare, Drift, FieldPairs, Join, JoinKind, Motifs, Outliers, Profile, Similar,
    Trajectory, WindowOptions, Windowing, listed,
};
use crate::schema::Schema;
use crate::source::{Kind, Outline, Rules, Source};

/// What a job computes. It is checked as it is built, so every plan can be run.
///
/// Its text is canonical: two plans print alike if they are the same job, however their options were spelled. A store
/// is known by that text, which is therefore part of the stored format.
#[derive(Clone)]
pub struct Plan {
    operator: Operator,
    inputs: Vec<Plan>,
    schema: Schema,
}

/// An operator names the columns of its inputs by their indexes.
#[derive(Clone)]
pub enum Operator {
    Source(Box<Source>),
    /// These columns, in this order.
    Project(Vec<usize>),
    Aggregate(Aggregate),
    Join(Join),
    Compare(Box<Compare>),
    Drift(Drift),
    FieldPairs(FieldPairs),
    Motifs(Motifs),
    Outliers(Outliers),
    Profile(Profile),
    Similar(Similar),
    Trajectory(Trajectory),
}

impl Plan {
    /// Refuses an operator that does not fit its inputs.
    pub fn new(operator: Operator, inputs: Vec<Self>) -> Result<Self> {
        let schemas: Vec<_> = inputs.iter().map(Self::schema).collect();
        let schema = match (&operator, &schemas[..]) {
            (Operator::Source(source), []) => {
                source.rules.check()?;
                source.schema()
            }
            (Operator::Project(columns), [input]) => Schema::new(Vec::new(), 0, input.pick(columns)?),
            (Operator::Aggregate(aggregate), [input]) => aggregate.schema(input, inputs[0].as_source())?,
            (Operator::Join(join), [left, right]) => {
                join.layout([left, right], [0, 1].map(|side| inputs[side].shown()))?.schema
            }
            (Operator::Compare(compare), [input] | [input, _]) => compare.schema(input, schemas.get(1).copied())?,
            (Operator::Drift(drift), inputs) => drift.schema(inputs)?,
            (Operator::FieldPairs(pairs), [input]) => pairs.schema(input)?,
            (Operator::Motifs(motifs), [input]) => motifs.schema(input)?,
            (Operator::Outliers(outliers), [input]) => outliers.schema(input)?,
            (Operator::Profile(profile), [input]) => profile.schema(input)?,
            (Operator::Similar(similar), [input]) => similar.schema(input)?,
            (Operator::Trajectory(trajectory), [input]) => trajectory.schema(input)?,
            _ => return Err(Error::Usage(format!("this operator does not take {} inputs", inputs.len()))),
        };
        let plan = Self { operator, inputs, schema };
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
        let columns = names.iter().map(|name| Ok(self.schema.positions(name)?[0])).collect::<Result<_>>()?;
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
        let aggregate = options.resolve(&self.schema, &self.clock())?;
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
        let windowing = windows.resolve(&self.schema, &self.clock())?;
        self.time_by(&windowing, windows, false)?;
        drift.windowing = Some(windowing);
        self.then(Operator::Drift(drift))
    }

    /// Joins on pairs of a left column and a right column. Null keys never match.
    pub fn join(self, right: Self, kind: JoinKind, on: &[(&str, &str)]) -> Result<Self> {
        let keys = |plan: &Self, names: Vec<&str>| -> Result<Vec<_>> {
            names.into_iter().map(|name| Ok(plan.schema.positions(name)?[0])).collect()
        };
        let (left_names, right_names) = on.iter().copied().unzip();
        let join = Join::on_equal_keys(kind, [keys(&self, left_names)?, keys(&right, right_names)?]);
        Self::new(Operator::Join(join), vec![self, right])
    }

    /// The same job, with what the input of each of its [`sources`](Self::sources) has shown.
    pub fn bind(&self, outlines: &mut impl Iterator<Item = Outline>) -> Result<Self> {
        let mut operator = self.operator.clone();
        if let Operator::Source(source) = &mut operator {
            source.outline = outlines.next();
        }
        Self::new(operator, self.inputs.iter().map(|input| input.bind(outlines)).collect::<Result<_>>()?)
    }

    pub fn operator(&self) -> &Operator {
        &self.operator
    }

    pub fn inputs(&self) -> &[Self] {
        &self.inputs
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// From left to right. There is at least one.
    pub fn sources(&self) -> Vec<&Source> {
        self.as_source().into_iter().chain(self.inputs.iter().flat_map(Self::sources)).collect()
    }

    pub fn as_source(&self) -> Option<&Source> {
        if let Operator::Source(source) = &self.operator { Some(source) } else { None }
    }

    /// What gives its event times their meaning. All its sources have the same unit.
    pub fn clock(&self) -> Clock {
        self.sources()[0].clock().expect("a source is checked when its plan is made")
    }

    /// The windows of its output, if it has any.
    pub fn windowing(&self) -> Option<&Windowing> {
        match &self.operator {
            Operator::Aggregate(aggregate) => aggregate.windowing.as_ref(),
            Operator::Drift(drift) => drift.windowing.as_ref(),
            _ => None,
        }
    }

    /// Whether a row that it has emitted may be taken back.
    pub fn can_retract(&self) -> bool {
        match &self.operator {
            Operator::Source(source) => source.can_retract(),
            Operator::Project(_) => self.inputs[0].can_retract(),
            _ => true,
        }
    }

    /// The columns that a join passes on. Of a source that keeps them all, the others only serve to match its rows.
    pub fn shown(&self) -> Vec<usize> {
        let hidden = self.as_source().filter(|source| source.keeps_all).map_or(0, |source| source.columns.len());
        (hidden..self.schema.fields.len()).collect()
    }

    /// Tells a source of the windows over it.
    fn time_by(&mut self, windowing: &Windowing, options: &WindowOptions, is_exact: bool) -> Result<()> {
        let timing = options.timing(windowing, &self.clock(), is_exact)?;
        match &mut self.operator {
            Operator::Source(source) if source.time() == Some(windowing.time) => source.timing = timing,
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
        let has_watermark = |input: &Self| input.as_source().is_some_and(|source| source.timing.lateness.is_some());
        let unit = |source: &Source| source.rules.time_unit.unwrap_or_default();
        let times = |source: &Source| source.columns.iter().filter(|column| column.kind == Kind::Time).count();
        let faults = [
            (
                (1..sources.len()).any(|at| sources[..at].iter().any(|other| other.name == sources[at].name)),
                "two sources have one name",
            ),
            (sources.iter().any(|source| unit(source) != unit(sources[0])), "the sources' times have different units"),
            (sources.iter().any(|source| times(source) > 1), "a source has one event time at most"),
            (
                sources.iter().filter(|source| source.timing.lateness.is_some()).count() > 1,
                "only one source can have a lateness",
            ),
            (
                self.inputs.iter().any(|input| has_watermark(input) && !has_windows_above(input)),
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

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = self.inputs.first().map_or(&self.schema, Self::schema);
        let operator = match &self.operator {
            Operator::Source(source) => return source.fmt(f),
            Operator::Project(columns) => format!("select {}", listed(input, columns)),
            Operator::Aggregate(aggregate) => aggregate.describe(input),
            Operator::Join(join) => join.describe([input, &self.inputs[1].schema]),
            Operator::Compare(compare) => compare.describe(input),
            Operator::Drift(drift) => drift.describe(input),
            Operator::FieldPairs(pairs) => pairs.describe(),
            Operator::Motifs(motifs) => motifs.describe(),
            Operator::Outliers(outliers) => outliers.describe(input),
            Operator::Profile(profile) => profile.describe(),
            Operator::Similar(similar) => similar.describe(input),
            Operator::Trajectory(trajectory) => trajectory.describe(input),
        };
        match &self.inputs[..] {
            [input] => write!(f, "{input} | {operator}"),
            inputs => write!(f, "[{}] | {operator}", inputs.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")),
        }
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({self})")
    }
}
