//! The exponentially weighted mean.

use super::{Aggregate, Context};
use crate::exact::DecayedMean;
use crate::{Number, Numeric, Result};

/// The mean of rows (event time, value), in which a row weighs half as much as one that is a half-life later.
///
/// Rows of equal times weigh the same, and nulls are skipped. It keeps a [`DecayedMean`], which states the costs. It
/// retracts exactly, and an unmatched retraction counts as negative weight.
///
/// ```
/// use recant_operators::aggregate::{Aggregate, Ewma};
///
/// let ewma = Ewma::new(10)?.of(|row: &(i64, f64)| *row);
/// let mut state = ewma.make();
/// ewma.update(&mut state, &(5, 1.0), 1);
/// ewma.update(&mut state, &(15, 4.0), 2);
/// ewma.update(&mut state, &(15, 4.0), -1);
/// assert_eq!(ewma.read(&state, &Default::default()), Some(3.into()));
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ewma {
    empty: DecayedMean,
}

impl Ewma {
    /// Refuses a half-life that is not positive. It is in the unit of the event times.
    pub fn new(half_life: i64) -> Result<Self> {
        Ok(Self { empty: DecayedMean::new(half_life)? })
    }
}

impl<V: Numeric> Aggregate<(i64, V)> for Ewma {
    type State = DecayedMean;
    type Output = Option<Number>;

    fn make(&self) -> DecayedMean {
        self.empty.clone()
    }

    fn update(&self, state: &mut DecayedMean, (time, value): &(i64, V), diff: isize) {
        if let Some(number) = value.number() {
            state.update(*time, number, diff);
        }
    }

    fn merge(&self, state: &mut DecayedMean, other: &DecayedMean) {
        state.merge(other).expect("states made by one aggregate are alike");
    }

    fn is_zero(&self, state: &DecayedMean) -> bool {
        state.is_zero()
    }

    fn read(&self, state: &DecayedMean, _: &Context) -> Option<Number> {
        state.mean()
    }

    fn heap_bytes(&self, state: &DecayedMean) -> usize {
        state.heap_bytes()
    }
}
