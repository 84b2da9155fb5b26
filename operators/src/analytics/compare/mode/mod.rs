//! The ways to compare: what each makes of an item, and how it relates two of those.

mod measure;
mod order;
mod product;
mod reduce;
mod structure;

pub use measure::Metric;
pub(super) use measure::norm;
pub use order::Unequal;
pub use reduce::{Op, Overflow};

use super::{Event, Outcome, Relation};
use crate::{Value, ValueKind};

/// How items are compared. Unless a mode says otherwise, an item evaluates to itself, as it was seen.
///
/// Scalars of one kind compare in their order, and symbolic references are stable if their ids are equal. NaN and
/// values of different kinds are incomparable. A vector that is kept counts as a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// By one number, the aggregate of all the numbers in the item.
    Aggregate(Op),
    /// Stable if the shapes are the same, and otherwise incomparable. The shape of a scalar is null, that of a list of
    /// scalars is its length, and anything else has the shapes of its children: `[[5,2],[9,1,3]]` has `[2,3]`.
    ///
    /// The measure is the structural distance: how many places only one item has, or at which the two differ in being a
    /// scalar, a list or an object. A [threshold](super::Evaluator::threshold) applies to that.
    Structure,
    /// By [`Value::depth`].
    Depth,
    /// By all the scalars in corresponding places: mixed if some rise and some fall, incomparable if any pair is.
    Elementwise(Unequal),
    /// By the first pair of scalars that is not stable. A list comes before those that it is the start of. Objects
    /// must have the same keys.
    Lexicographic,
    /// Element-wise at each level above the last, by the aggregates of the parts there. `[[5,2],[9,1]]` evaluates to
    /// `[[17],[7,10]]` for sums. A level is incomparable unless both items have as many parts at it.
    Levels(Op),
    /// By the sets of children, with their keys: a superset is increasing and a subset decreasing. Other sets are mixed
    /// if they overlap, and incomparable if they do not. Scalars are incomparable.
    Set,
    /// By a distance or a similarity. It orders nothing, so the relation is incomparable unless there is a
    /// [threshold](super::Evaluator::threshold).
    Measure(Metric),
}

impl Default for Mode {
    fn default() -> Self {
        Self::Aggregate(Op::Sum)
    }
}

impl Mode {
    /// What is compared. Shared parts can make `seen` huge, so it is only spelled out if it is within `max_size`.
    pub(super) fn represent(self, seen: Value, overflow: Overflow, max_size: u64) -> Result<Value, Event> {
        let represented = match self {
            Self::Aggregate(op) => return op.reduce(&seen, overflow).map(Value::from),
            Self::Depth => return Ok(seen.depth().into()),
            _ if seen.size() > max_size => return Err(Event::OutOfSteps),
            Self::Structure => structure::shape(&seen),
            Self::Levels(op) => Value::list(op.by_level(&seen, overflow)?).ok(),
            Self::Set | Self::Measure(Metric::Jaccard)
                if matches!(seen.kind(), ValueKind::List | ValueKind::Vector) =>
            {
                Value::list(measure::members(&seen).into_iter().map(|(_, member)| member.clone())).ok()
            }
            _ => Some(seen),
        };
        represented.ok_or(Event::TooDeep)
    }

    /// Also fills in the `details` that this mode has.
    pub(super) fn relate(
        self,
        previous: &Value,
        current: &Value,
        overflow: Overflow,
        threshold: Option<f64>,
        details: &mut Outcome,
    ) -> Relation {
        if matches!(self, Self::Elementwise(_) | Self::Lexicographic) && (previous.is_nested() || current.is_nested()) {
            details.differs_at = structure::first_difference(previous, current);
        }
        match self {
            Self::Aggregate(_) | Self::Depth => order::scalars(previous, current),
            Self::Structure => {
                let [previous, current] = [previous, current].map(structure::spelled_out);
                let distance = structure::distance(&previous, &current);
                details.measure = Some(distance.into());
                details.differs_at = structure::first_difference(&previous, &current);
                match threshold {
                    _ if distance as f64 <= threshold.unwrap_or(0.0) => Relation::Stable,
                    Some(_) => Relation::Mixed,
                    None => Relation::Incomparable,
                }
            }
            Self::Elementwise(unequal) => order::elementwise(previous, current, unequal, overflow),
            Self::Lexicographic => order::lexicographic(previous, current),
            Self::Levels(_) => {
                let levels = order::pairs(previous, current).map(|pair| match pair {
                    (Some(previous), Some(current)) => {
                        order::elementwise(previous, current, Unequal::Incomparable, overflow)
                    }
                    _ => Relation::Incomparable,
                });
                details.levels = levels.collect();
                details.levels.iter().copied().fold(Relation::Stable, Relation::and)
            }
            Self::Set => measure::Overlap::of(previous, current).map_or(Relation::Incomparable, |overlap| {
                details.measure = Some(overlap.shared.into());
                overlap.relation()
            }),
            Self::Measure(metric) => {
                let measure = metric.between(previous, current);
                details.measure = measure.map(Into::into);
                match measure.zip(threshold) {
                    Some((measure, threshold)) if metric.is_near(measure, threshold) => Relation::Stable,
                    Some(_) => Relation::Mixed,
                    None => Relation::Incomparable,
                }
            }
        }
    }
}
