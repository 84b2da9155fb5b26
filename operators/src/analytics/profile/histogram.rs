//! The shape of a distribution, in bins with round edges.

use serde::{Deserialize, Serialize};

use crate::Number;
use crate::exact::ValueCounts;

/// Rounding the ends outwards can add two.
const MOST_BINS: f64 = 20.0;
/// Positive numbers that span this factor would crowd into the first of equal bins.
const LOGARITHMIC_SPAN: f64 = 1_000.0;

/// How a path's numbers are spread, in at most 22 equal bins. Each holds its lower edge and not its upper.
///
/// The bins cover the numbers other than the least and the greatest 1%, so that a few wild ones do not squeeze the rest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Histogram {
    /// The first bin's lower edge.
    pub from: Number,
    /// The last bin's upper edge.
    pub to: Number,
    /// Whether the bins are equal in ratio, rather than in width.
    pub is_logarithmic: bool,
    /// How many numbers are in each bin.
    pub counts: Vec<i64>,
}

impl Histogram {
    pub(super) fn of(numbers: &ValueCounts<Number>) -> Option<Self> {
        let ends = |skipped: i64| Some([*numbers.nth(skipped)?, *numbers.nth(numbers.count() - 1 - skipped)?]);
        let ends = [numbers.count() / 100, 0].into_iter().filter_map(ends).find(|[low, high]| low < high)?;
        let [low, high] = ends.map(Number::to_f64);
        let is_logarithmic = low > 0.0 && high >= LOGARITHMIC_SPAN * low;
        let edges: Vec<f64> = if is_logarithmic {
            round_edges(libm::log10(low), libm::log10(high), 0.0)?.into_iter().map(libm::exp10).collect()
        } else {
            // Narrower bins would leave gaps between whole numbers.
            let least_width = if low.fract() == 0.0 && high.fract() == 0.0 && high - low > 1.0 { 1.0 } else { 0.0 };
            round_edges(low, high, least_width)?
        };
        // An edge is the decimal that it prints as, so that 0.1 falls in the bin that starts at 0.1.
        let mut edges: Vec<_> = edges.into_iter().map(Number::shortest).collect();
        // As a float, the least number may have been rounded up to an edge.
        *edges.first_mut()? = ends[0].min(*edges.first()?);
        let ranks: Vec<_> = edges.iter().map(|edge| numbers.rank(edge)).collect();
        let counts = ranks.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        let (from, to) = (*edges.first()?, *edges.last()?);
        (from.is_finite() && to.is_finite()).then_some(Self { from, to, is_logarithmic, counts })
    }
}

/// The multiples of 1, 2 or 5 times a power of ten, from the last at or below `low` to the first above `high`. There
/// are none for a range that floats cannot divide.
fn round_edges(low: f64, high: f64, least_width: f64) -> Option<Vec<f64>> {
    let rough = ((high - low) / MOST_BINS).max(least_width);
    if !rough.is_normal() || rough < low.abs().max(high.abs()) * 1e-14 {
        return None;
    }
    let exponent = libm::log10(rough).floor();
    // Parsing gives the float nearest to 0.3, which 3 × 0.1 is not.
    let scaled = |digits: i64| format!("{digits}e{exponent}").parse().unwrap_or(f64::INFINITY);
    let width = [1, 2, 5].into_iter().find(|&digit| scaled(digit) >= rough).unwrap_or(10);
    let mut edges = Vec::new();
    for edge in ((low / scaled(width)).floor() as i64 - 1..).map(|step| scaled(step * width)) {
        if edge <= low {
            edges.clear();
        }
        edges.push(edge);
        if edge > high {
            break;
        }
    }
    Some(edges)
}
