//! The operators, and the schemas that they give their outputs.

use super::Plan;
use crate::error::{Error, Result};
use crate::operators::{
    Aggregate, Calculate, Compare, Drift, FieldPairs, Join, Motifs, Outliers, Output, Over, Profile, Repair, Similar,
    Top, Trajectory, Values,
};
use crate::schema::{Field, Schema};
use crate::source::Source;

/// An operator names the columns of its inputs by their indexes.
#[derive(Clone)]
pub enum Operator {
    Source(Box<Source>),
    Values(Values),
    /// These columns, in this order.
    Project(Vec<usize>),
    Calculate(Calculate),
    /// All the rows of all its inputs.
    Union,
    Aggregate(Aggregate),
    Join(Join),
    Top(Top),
    Over(Over),
    /// Each row, until the watermark of the column `time` is this `lifetime` past it.
    Expire {
        time: usize,
        lifetime: u64,
    },
    /// Its first input, and what its second makes of that, and so on for at most so many `rounds`.
    Recursion {
        is_distinct: bool,
        rounds: u64,
    },
    /// Within the second input of a recursion, the rows of the round before.
    LastRound(Vec<Field>),

    Compare(Box<Compare>),
    Drift(Drift),
    FieldPairs(FieldPairs),
    Motifs(Motifs),
    Outliers(Outliers),
    Profile(Profile),
    Repair(Repair),
    Similar(Similar),
    Trajectory(Trajectory),

    Output(Output),
    /// A job with several outputs, which have these names. Its own schema is that of the last.
    Views(Vec<String>),
}

impl Operator {
    pub(super) fn schema(&self, plans: &[Plan]) -> Result<Schema> {
        let schemas: Vec<_> = plans.iter().map(Plan::schema).collect();
        let are_as_wide = schemas.iter().all(|schema| schema.fields.len() == schemas[0].fields.len());
        match (self, &schemas[..]) {
            _ if plans.iter().any(|plan| matches!(plan.operator(), Self::Views(_))) => {
                Err(Error::usage("no operator can read several views at once"))
            }
            (Self::Source(source), []) => source.rules.check().map(|()| source.schema()),
            (Self::Values(Values { fields, .. }) | Self::LastRound(fields), []) => Ok(Schema::of(fields.clone())),
            (Self::Project(columns), [input]) => input.pick(columns).map(Schema::of),
            (Self::Calculate(it), [_]) => Ok(Schema::of(it.columns.iter().map(|(field, _)| field.clone()).collect())),
            (Self::Union, [first, ..]) | (Self::Expire { .. }, [first]) if are_as_wide => {
                Ok(Schema::of(first.fields.clone()))
            }
            (Self::Recursion { .. }, [first, _]) if are_as_wide => {
                check_round(&plans[1]).map(|_| Schema::of(first.fields.clone()))
            }
            (Self::Aggregate(aggregate), [input]) => aggregate.schema(input, plans[0].as_source()),
            (Self::Join(join), [left, right]) => {
                Ok(join.layout([left, right], [0, 1].map(|side| plans[side].shown()))?.schema)
            }
            (Self::Top(top), [input]) => top.schema(input),
            (Self::Over(over), [input]) => over.schema(input),
            (Self::Compare(compare), [input] | [input, _]) => compare.schema(input, schemas.get(1).copied()),
            (Self::Drift(drift), inputs) => drift.schema(inputs),
            (Self::FieldPairs(pairs), [input]) => pairs.schema(input),
            (Self::Motifs(motifs), [input]) => motifs.schema(input),
            (Self::Outliers(outliers), [input]) => outliers.schema(input),
            (Self::Profile(profile), [input]) => profile.schema(input),
            (Self::Repair(repair), [input] | [input, _]) => repair.schema(input, schemas.get(1).copied()),
            (Self::Similar(similar), [input]) => similar.schema(input),
            (Self::Trajectory(trajectory), [input]) => trajectory.schema(input),
            (Self::Output(output), [input]) => output.schema(input),
            (Self::Views(names), [.., last]) if names.len() == schemas.len() => Ok((*last).clone()),
            _ => Err(Error::Usage(format!("this operator does not take these {} inputs", plans.len()))),
        }
    }
}

/// What a round makes of two rows must be the sum of what it makes of each, so that rounds need not be kept apart.
fn check_round(plan: &Plan) -> Result<()> {
    use crate::operators::JoinKind::{Anti, Inner, Left, Right, Semi};
    use crate::operators::Matching::Equal;
    let recurring: Vec<_> = (0..plan.inputs().len()).filter(|&at| plan.inputs()[at].recurs()).collect();
    match (plan.operator(), &recurring[..]) {
        (_, []) => Ok(()),
        (Operator::Project(_) | Operator::Calculate(_), &[at])
        | (Operator::Join(Join { matching: Equal(Inner), shows_all: true, .. }), &[at])
        | (Operator::Join(Join { matching: Equal(Left | Semi | Anti), shows_all: true, .. }), &[at @ 0])
        | (Operator::Join(Join { matching: Equal(Right), shows_all: true, .. }), &[at @ 1]) => {
            check_round(&plan.inputs()[at])
        }
        _ => Err(Error::usage(
            "a recursive query may read itself once, and only filter that, calculate from it and join it to other tables",
        )),
    }
}
