//! Where each key's comparisons point.

use std::hash::Hash;

use differential_dataflow::{ExchangeData, VecCollection};
use serde::{Deserialize, Serialize};

use super::Comparison;
use crate::aggregate::{Aggregate, Context};
use crate::compare::Relation;
use crate::sealed::Sealed;
use crate::{GroupRows, LogicalTime};

/// Sums up comparisons, or rows of the form (key, relation).
pub trait TrendRows<'s, T: LogicalTime, K: 'static>: Sealed {
    /// One row for each key that has a comparison, so none for a key with one item.
    ///
    /// A retracted comparison is taken off its count, and duplicates all count. Six counts are kept for each key, and a
    /// change costs O(1).
    ///
    /// ```
    /// use recant_operators::compare::Relation::Increasing;
    /// use recant_operators::differential_dataflow::input::Input;
    /// use recant_operators::prelude::*;
    ///
    /// recant_operators::timely::example(|scope| {
    ///     let row = |(position, value): (u32, i32)| ('a', (position, Value::from(value)));
    ///     let readings = scope.new_collection_from([(1, 5), (2, 80), (3, 8), (4, 9)].map(row)).1;
    ///     let mistakes = scope.new_collection_from([(2, 80)].map(row)).1.negate();
    ///     let expected = scope.new_collection_from([(Increasing, 2)]).1;
    ///     let trends = readings.concat(mistakes).compare(Evaluator::default()).comparisons.trend();
    ///     trends.map(|(_, trend)| (trend.direction(), trend.count(Increasing))).assert_eq(expected);
    /// });
    /// ```
    fn trend(self) -> VecCollection<'s, T, (K, Trend)>;
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash, P: ExchangeData> TrendRows<'s, T, K>
    for VecCollection<'s, T, Comparison<K, P>>
{
    fn trend(self) -> VecCollection<'s, T, (K, Trend)> {
        self.map(|comparison| (comparison.key, comparison.outcome.relation)).trend()
    }
}

impl<'s, T: LogicalTime, K: ExchangeData + Hash> TrendRows<'s, T, K> for VecCollection<'s, T, (K, Relation)> {
    fn trend(self) -> VecCollection<'s, T, (K, Trend)> {
        self.group(CountRelations).results
    }
}

/// How many comparisons have each relation. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Trend([i64; Relation::ALL.len()]);

impl Trend {
    /// Increasing or decreasing if all the comparisons are. Otherwise mixed, also when all are stable or there are
    /// none.
    pub fn direction(&self) -> Relation {
        let mut present = Relation::ALL.into_iter().filter(|relation| self.count(*relation) != 0);
        match (present.next(), present.next()) {
            (Some(only @ (Relation::Increasing | Relation::Decreasing)), None) => only,
            _ => Relation::Mixed,
        }
    }

    /// How many comparisons have this relation.
    pub fn count(&self, relation: Relation) -> i64 {
        self.0[relation as usize]
    }
}

#[derive(Clone)]
struct CountRelations;

impl Aggregate<Relation> for CountRelations {
    type State = Trend;
    type Output = Trend;

    fn make(&self) -> Trend {
        Trend::default()
    }

    fn update(&self, state: &mut Trend, relation: &Relation, diff: isize) {
        state.0[*relation as usize] = state.count(*relation).wrapping_add(diff as i64);
    }

    fn merge(&self, state: &mut Trend, other: &Trend) {
        state.0.iter_mut().zip(other.0).for_each(|(count, more)| *count = count.wrapping_add(more));
    }

    fn is_zero(&self, state: &Trend) -> bool {
        *state == Trend::default()
    }

    fn read(&self, state: &Trend, _: &Context) -> Trend {
        *state
    }
}
