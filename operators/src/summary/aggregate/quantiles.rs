//! Aggregates that estimate quantiles with a sketch.

use super::{Aggregate, Context, Summary};
use crate::base::quantile::{all_quantiles, read_all};
use crate::sketch::{DdSketch, HdrHistogram, Sketch, TDigest};
use crate::{Number, Numeric, Quantile, Result};

/// Declares the configuration: which quantiles to read, and an empty sketch with its one parameter.
macro_rules! sketched_quantiles {
    ($(#[$doc:meta])* $name:ident, $sketch:ident, $parameter:ident: $type:ty) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name<const N: usize> {
            quantiles: [Quantile; N],
            empty: $sketch,
        }

        impl<const N: usize> $name<N> {
            /// Refuses a fraction outside 0 to 1.
            pub fn new(fractions: [f64; N]) -> Result<Self> {
                Ok(Self { quantiles: all_quantiles(fractions)?, empty: $sketch::default() })
            }

            #[doc = concat!("Sets `", stringify!($parameter), "`, as [`", stringify!($sketch), "::new`] does.")]
            pub fn $parameter(self, $parameter: $type) -> Result<Self> {
                Ok(Self { empty: $sketch::new($parameter)?, ..self })
            }
        }
    };
}

sketched_quantiles! {
    /// Quantiles within a relative error, 1% unless set, from one [`DdSketch`]. NaN is left out.
    ///
    /// A change costs O(1), and a changed result O(buckets). An unmatched retraction counts as negative weight.
    Quantiles, DdSketch, accuracy: f64
}

sketched_quantiles! {
    /// Quantiles to a number of significant digits, 3 unless set, from one [`HdrHistogram`].
    ///
    /// It takes integers. What the histogram does not [hold](HdrHistogram::holds), such as 0.12, NaN or a negative
    /// value, is left out and counted in the state, so a group of only such values gives `None`. Use [`Quantiles`] for
    /// fractions. A change costs O(1), and a changed result O(buckets). An unmatched retraction counts as negative
    /// weight.
    ///
    /// ```
    /// use recant_operators::aggregate::HdrQuantiles;
    /// use recant_operators::prelude::*;
    ///
    /// let slowest = HdrQuantiles::new([1.0])?.of(|micros: &u64| *micros);
    /// let mut state = slowest.make();
    /// for (micros, diff) in [(120, 5), (900, 1), (900, -1)] {
    ///     slowest.update(&mut state, &micros, diff);
    /// }
    /// assert_eq!(slowest.read(&state, &Default::default()), Some([120.into()]));
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    HdrQuantiles, HdrHistogram, digits: u8
}

sketched_quantiles! {
    /// Quantiles from one [`TDigest`], with k = 200 unless set. NaN is left out.
    ///
    /// It is a [`Summary`]: [`Rebuilt`](super::Rebuilt) makes it take retractions, and
    /// [`AppendOnly`](super::AppendOnly) keeps its state at O(k). An insert costs O(log k), whatever its count.
    ///
    /// ```
    /// use recant_operators::aggregate::{Rebuilt, TDigestQuantiles};
    /// use recant_operators::prelude::*;
    ///
    /// let greatest = Rebuilt(TDigestQuantiles::new([1.0])?).of(|value: &f64| *value);
    /// let mut state = greatest.make();
    /// for (value, diff) in [(0.9, 200), (50.0, 1), (50.0, -1)] {
    ///     greatest.update(&mut state, &value, diff);
    /// }
    /// assert_eq!(greatest.read(&state, &Default::default()), Some([0.9.into()]));
    /// # Ok::<(), recant_operators::Error>(())
    /// ```
    TDigestQuantiles, TDigest, k: u16
}

/// What [`Aggregate`] and [`Summary`] have in common, for a state that is a sketch.
macro_rules! sketch_state {
    ($sketch:ident) => {
        type State = $sketch;
        type Output = Option<[Number; N]>;

        fn make(&self) -> $sketch {
            self.empty.clone()
        }

        #[inline]
        fn merge(&self, state: &mut $sketch, other: &$sketch) {
            state.merge(other).expect("states made by one aggregate are alike");
        }

        #[inline]
        fn heap_bytes(&self, state: &$sketch) -> usize {
            state.heap_bytes()
        }
    };
}

macro_rules! retracting {
    ($name:ident, $sketch:ident) => {
        impl<V: Numeric, const N: usize> Aggregate<V> for $name<N> {
            sketch_state!($sketch);

            #[inline(always)]
            fn update(&self, state: &mut $sketch, value: &V, diff: isize) {
                if let Some(number) = value.number() {
                    state.update(number, diff);
                }
            }

            fn is_zero(&self, state: &$sketch) -> bool {
                state.is_zero()
            }

            fn read(&self, state: &$sketch, _: &Context) -> Self::Output {
                read_all(&self.quantiles, |q| state.quantile(q))
            }
        }
    };
}
retracting!(Quantiles, DdSketch);
retracting!(HdrQuantiles, HdrHistogram);

impl<V: Numeric, const N: usize> Summary<V> for TDigestQuantiles<N> {
    type Item = Number;
    sketch_state!(TDigest);

    #[inline]
    fn item(&self, value: &V) -> Option<Number> {
        value.number()
    }

    #[inline]
    fn insert(&self, state: &mut TDigest, item: &Number, count: u64) {
        state.update(*item, count);
    }

    fn read(&self, state: &TDigest, _: &Context) -> Self::Output {
        let settled = state.settled();
        read_all(&self.quantiles, |q| settled.quantile(q))
    }
}
