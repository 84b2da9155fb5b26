//! A plan as text: on one line, which names the job, and as a tree that says what each operator keeps.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::{Operator, Plan};
use crate::names::word;
use crate::operators::{Function, Join, Measure, listed};

/// A line of the tree shows so much of its operator.
const MOST_CHARACTERS: usize = 200;

/// The labels of the plans that several operators read. Each gets its number where it is first written.
struct Labels {
    readers: HashMap<usize, usize>,
    numbers: HashMap<usize, usize>,
}

enum Label {
    None,
    New(usize),
    Known(usize),
}

impl Labels {
    fn of(plan: &Plan) -> Self {
        Self { readers: plan.readers(), numbers: HashMap::new() }
    }

    fn meet(&mut self, plan: &Plan) -> Label {
        let next = self.numbers.len() + 1;
        match self.numbers.get(&plan.id()) {
            Some(&number) => Label::Known(number),
            None if self.readers[&plan.id()] == 1 => Label::None,
            None => Label::New(*self.numbers.entry(plan.id()).or_insert(next)),
        }
    }
}

impl Plan {
    /// A line for each operator, with its inputs indented below it.
    pub fn explain(&self) -> String {
        let mut text = String::new();
        self.write_tree(0, &mut Labels::of(self), &mut text).expect("a string takes any text");
        text
    }

    fn write_tree(&self, depth: usize, labels: &mut Labels, out: &mut String) -> fmt::Result {
        write!(out, "{:1$}", "", 2 * depth)?;
        match labels.meet(self) {
            Label::Known(number) => return writeln!(out, "${number}"),
            Label::New(number) => write!(out, "${number} = ")?,
            Label::None => {}
        }
        let step = self.step();
        write!(
            out,
            "{step:.MOST_CHARACTERS$}{}",
            if step.chars().nth(MOST_CHARACTERS).is_some() { "..." } else { "" }
        )?;
        self.keeps().into_iter().try_for_each(|(what, is_bounded)| {
            write!(out, "  -- keeps {what}, {}", if is_bounded { "until the watermark passes" } else { "for ever" })
        })?;
        out.push('\n');
        self.inputs().iter().try_for_each(|input| input.write_tree(depth + 1, labels, out))
    }

    fn write_line(&self, labels: &mut Labels, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = labels.meet(self);
        if let Label::Known(number) = label {
            return write!(f, "${number}");
        }
        let is_list = self.inputs().len() > 1;
        for (index, input) in self.inputs().iter().enumerate() {
            f.write_str(if index > 0 { "; " } else { &"["[..is_list.into()] })?;
            input.write_line(labels, f)?;
        }
        write!(f, "{}{}", ["", " | ", "] | "][self.inputs().len().min(2)], self.step())?;
        if let Label::New(number) = label { write!(f, " as ${number}") } else { Ok(()) }
    }

    /// Its own operator.
    fn step(&self) -> String {
        let input = self.inputs().first().map_or(self.schema(), Self::schema);
        match self.operator() {
            Operator::Source(source) => source.to_string(),
            Operator::Values(values) => values.to_string(),
            Operator::Project(columns) => format!("select {}", listed(input, columns)),
            Operator::Calculate(calculate) => calculate.calculation.to_string(),
            Operator::Union => "union".to_owned(),
            Operator::Aggregate(aggregate) => aggregate.describe(input),
            Operator::Join(join) => join.describe([input, self.inputs()[1].schema()]),
            Operator::Top(top) => top.describe(input),
            Operator::Over(over) => over.describe(input),
            Operator::Expire { time, lifetime } => format!("expire {} after {lifetime}", listed(input, &[*time])),
            Operator::Recursion { is_distinct, rounds } => {
                format!("{}recursion of at most {rounds} rounds", if *is_distinct { "distinct " } else { "" })
            }
            Operator::LastRound(_) => "last round".to_owned(),
            Operator::Compare(compare) => compare.describe(input),
            Operator::Drift(drift) => drift.describe(input),
            Operator::FieldPairs(pairs) => pairs.describe(),
            Operator::Motifs(motifs) => motifs.describe(),
            Operator::Outliers(outliers) => outliers.describe(input),
            Operator::Profile(profile) => profile.describe(),
            Operator::Repair(repair) => repair.describe(input),
            Operator::Similar(similar) => similar.describe(input),
            Operator::Trajectory(trajectory) => trajectory.describe(input),
            Operator::Output(output) => output.describe(input),
            Operator::Views(names) => format!("views {}", Vec::from_iter(names.iter().map(|it| word(it))).join(",")),
        }
    }

    /// What its own operator keeps, and whether a watermark frees that.
    fn keeps(&self) -> Option<(&'static str, bool)> {
        let is_bounded = !self.bounds().is_empty();
        Some(match self.operator() {
            Operator::Source(source) if !source.identity().is_empty() => ("a row for each key", false),
            Operator::Source(source) if source.is_checked() => ("a fingerprint of each row", is_bounded),
            Operator::Source(_)
            | Operator::Values(_)
            | Operator::Project(_)
            | Operator::Calculate(_)
            | Operator::Union
            | Operator::LastRound(_)
            | Operator::Output(_)
            | Operator::Views(_) => return None,
            Operator::Aggregate(aggregate) => match &aggregate.windowing {
                Some(windowing) if windowing.fixed().is_none() => ("the rows of each session", is_bounded),
                _ if aggregate.measures.iter().any(keeps_values) => ("the distinct values of each group", is_bounded),
                _ => ("a small state for each group", is_bounded),
            },
            Operator::Join(Join { band, .. }) => ("both sides", band.is_some()),
            Operator::Recursion { .. } => ("the rows of every round", false),
            _ => ("its rows", is_bounded),
        })
    }
}

fn keeps_values(measure: &Measure) -> bool {
    use Function::*;
    !matches!(
        measure.function,
        Count | Sum | Mean | Variance | StdDev | SketchedQuantile { .. } | DdSketch { .. } | Custom(_)
    )
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_line(&mut Labels::of(self), f)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({self})")
    }
}
