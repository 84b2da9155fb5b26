//! Aggregates that estimate quantiles with a sketch.

use super::{Aggregate, Context};
use crate::quantile::{all_quantiles, read_all};
use crate::sketch::DdSketch;
use crate::{Number, Numeric, Quantile, Result};

/// Quantiles within a relative error, 1% unless set, from one [`DdSketch`]. NaN is left out.
///
/// A change costs O(1), and a changed result O(buckets). An unmatched retraction counts as negative weight.
#[derive(Clone, Debug)]
pub struct Quantiles<const N: usize> {
    quantiles: [Quantile; N],
    empty: DdSketch,
}

impl<const N: usize> Quantiles<N> {
    /// Refuses a fraction outside 0 to 1.
    pub fn new(fractions: [f64; N]) -> Result<Self> {
        Ok(Self { quantiles: all_quantiles(fractions)?, empty: DdSketch::default() })
    }

    /// Sets the relative error, as [`DdSketch::new`] does.
    pub fn accuracy(self, accuracy: f64) -> Result<Self> {
        Ok(Self { empty: DdSketch::new(accuracy)?, ..self })
    }
}

impl<V: Numeric, const N: usize> Aggregate<V> for Quantiles<N> {
    type State = DdSketch;
    type Output = Option<[Number; N]>;

    fn make(&self) -> DdSketch {
        self.empty.clone()
    }

    #[inline]
    fn update(&self, state: &mut DdSketch, value: &V, diff: isize) {
        if let Some(number) = value.number() {
            state.update(number, diff);
        }
    }

    #[inline]
    fn merge(&self, state: &mut DdSketch, other: &DdSketch) {
        state.merge(other).expect("states made by one aggregate are alike");
    }

    fn is_zero(&self, state: &DdSketch) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &DdSketch, _: &Context) -> Self::Output {
        read_all(&self.quantiles, |q| state.quantile(q))
    }

    #[inline]
    fn heap_bytes(&self, state: &DdSketch) -> usize {
        state.heap_bytes()
    }
}
