//! Cheaper or dearer ways to compute an item, and the conditions for each.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::base::error::require;
use crate::compare::{Op, Overflow, Pattern, Place, When};
use crate::exact::{ExactSum, Keep};
use crate::{Result, Value};

/// A way to compute an item. Any `Fn(&Value) -> Option<Value>` is one, at the default cost.
pub trait Model: Send + Sync + 'static {
    /// What the later stages read in place of `item`, or `None` to leave it unknown. Anything but the item itself has
    /// the status estimated.
    fn compute(&self, item: &Value) -> Option<Value>;

    /// What that takes from the budget: by default the item's [size](Value::size), in which a reference counts as one.
    fn cost(&self, item: &Value) -> u64 {
        item.size()
    }
}

impl<F: Fn(&Value) -> Option<Value> + Send + Sync + 'static> Model for F {
    fn compute(&self, item: &Value) -> Option<Value> {
        self(item)
    }
}

/// The built-in models. Each costs the number of values that it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compute {
    /// The item itself.
    Exact,
    /// A list of so many evenly spaced children, or the item if it has no more than that.
    Sample(NonZeroUsize),
    /// The sum of such a sample, scaled up to all the children. It is unknown if the sample has no sum.
    Extrapolate(NonZeroUsize),
    /// This value.
    Constant(Value),
    /// The item is not processed, and is unknown.
    Skip,
}

impl Model for Compute {
    fn compute(&self, item: &Value) -> Option<Value> {
        let length = item.children().len();
        match self {
            Self::Sample(count) if count.get() < length => Value::list(sample(item, *count).cloned()).ok(),
            Self::Extrapolate(count) if count.get() < length => {
                let sum = Op::Sum.reduce(&Self::Sample(*count).compute(item)?, Overflow::Float).ok()?;
                Some(ExactSum::of([(sum, length as isize)]).divided_by(count.get() as i64, Keep::Decimal).into())
            }
            Self::Exact | Self::Sample(_) | Self::Extrapolate(_) => Some(item.clone()),
            Self::Constant(value) => Some(value.clone()),
            Self::Skip => None,
        }
    }

    fn cost(&self, item: &Value) -> u64 {
        match self {
            Self::Exact => item.size(),
            Self::Sample(count) | Self::Extrapolate(count) => {
                sample(item, *count).map(Value::size).fold(1, u64::saturating_add)
            }
            Self::Constant(_) | Self::Skip => 0,
        }
    }
}

fn sample(item: &Value, count: NonZeroUsize) -> impl Iterator<Item = &Value> {
    let children = item.children();
    let count = count.get().min(children.len());
    (0..count).map(move |index| &children[index * children.len() / count])
}

/// A model, with the conditions under which it is chosen. Its cost must also be within the budget.
#[derive(Clone)]
pub struct Candidate {
    pub(in crate::analytics::compare) id: String,
    pub(in crate::analytics::compare) model: Arc<dyn Model>,
    pattern: Arc<dyn Pattern>,
    min_confidence: f64,
    is_for_parts: bool,
}

impl Candidate {
    /// A model for any item. The id appears in traces.
    pub fn new(id: impl Into<String>, model: impl Model) -> Self {
        Self {
            id: id.into(),
            model: Arc::new(model),
            pattern: Arc::new(When::Always),
            min_confidence: 0.0,
            is_for_parts: false,
        }
    }

    /// For the lists and objects inside an item, from the top down, and not for the item itself. No rule or model is tried
    /// on what it gives. Where no model qualifies, the part's own parts are tried.
    pub fn for_parts(self) -> Self {
        Self { is_for_parts: true, ..self }
    }

    pub(in crate::analytics::compare) fn serves(&self, place: Place<'_>) -> bool {
        self.is_for_parts == (place.level > 0)
    }

    /// Only for items that match.
    pub fn when(self, pattern: impl Pattern) -> Self {
        Self { pattern: Arc::new(pattern), ..self }
    }

    /// Only for items whose [confidence](crate::compare::Confidence), at their own depth or the depth limit, is at
    /// least this. Fails unless it is from 0 to 1.
    pub fn min_confidence(self, min_confidence: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&min_confidence), "the least confidence", min_confidence, "from 0 to 1")?;
        Ok(Self { min_confidence, ..self })
    }

    /// The cost, if this candidate qualifies.
    pub(in crate::analytics::compare) fn bid(
        &self,
        item: &Value,
        place: Place<'_>,
        confidence: f64,
        budget: Option<u64>,
    ) -> Option<u64> {
        let suits = self.serves(place) && confidence >= self.min_confidence && self.pattern.matches(item, place);
        suits.then(|| self.model.cost(item)).filter(|cost| budget.is_none_or(|budget| *cost <= budget))
    }
}
