//! The operator that each aggregate function stands for.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use recant_operators::aggregate::*;
use recant_operators::exact::ValueCounts;
use recant_operators::sketch::{CountingHyperLogLog, DdSketch, HdrHistogram, HyperLogLog, Sketch, TDigest};
use recant_operators::{Number, Quantile, Result};
use recant_plan::Cell;
use recant_plan::operators::{Function, HEAVY_CAPACITY};

use super::amounts::Amounts;
use super::bag::{Bag, Selection};
use super::custom::Erased;
use super::part::{Part, Shortcut, Shown, Variant};
use super::total::{Total, Totalled};

/// Past this, sliding one tree over the panes costs less than selecting among each window's values.
const MOST_SELECTIONS: u64 = 8;

/// What decides which of several states with the same result serves best.
pub struct Settings {
    pub is_append_only: bool,
    /// Whether any retraction can reach an aggregate.
    pub retracts: bool,
    /// In how many results a row is ever read, if that is known.
    pub reads_of_a_row: Option<u64>,
}

/// It is never given a null. A plan has checked the function's parameters.
pub fn part(function: &Function, settings: &Settings) -> Result<Arc<dyn Part>> {
    let first = |values: Option<[Number; 1]>| values.map(|[value]| value).into();
    let selects = settings.reads_of_a_row.is_some_and(|reads| reads <= MOST_SELECTIONS);
    Ok(match *function {
        Function::Count => shown(Count, Cell::from),
        Function::Sum => quick(Totalled(Total::sum), Cell::from, Total::add_all),
        Function::Mean => quick(Totalled(|total| total.exact().mean()), Cell::from, Total::add_all),
        Function::Variance => shown(Variance, Cell::from),
        Function::StdDev => shown(StdDev, Cell::from),
        Function::Mad => shown(Mad, Cell::from),
        Function::Entropy => shown(Entropy, Cell::from),
        Function::Distinct => {
            let integers = ExactDistinct.of(Cell::integer);
            let others = ExactDistinct.filter(|cell: &Cell| cell.integer().is_none());
            shown((integers, others), |(integers, others)| (integers + others).into())
        }
        Function::Least => shown(First, |least| least.unwrap_or(Cell::Null)),
        Function::Greatest => shown(Last, |greatest| greatest.unwrap_or(Cell::Null)),
        Function::Interpolated(quantile) => {
            shown(Reading(Median, move |values: &ValueCounts<Number>| interpolated(values, quantile)), Cell::from)
        }
        Function::Custom(ref custom) => shown(Erased(custom.clone()), |cell| cell),

        Function::Median if selects => quick(Selection::Median, Cell::from, Bag::add_all),
        Function::Median => shown(Median, Cell::from),
        Function::Quantile(quantile) if selects => {
            quick(Selection::Quantile(Quantile::new(quantile)?), Cell::from, Bag::add_all)
        }
        Function::Quantile(quantile) => shown(ExactQuantiles::new([quantile])?, first),

        // Where nothing can be retracted, a far smaller state gives the same result.
        Function::Min if settings.retracts && selects => quick(Selection::Min, Cell::from, Bag::add_all),
        Function::Min if settings.retracts => shown(Min, Cell::from),
        Function::Min => shown(AppendOnly(Extremes), |ends| ends.map(|(least, _)| least).into()),
        Function::Max if settings.retracts && selects => quick(Selection::Max, Cell::from, Bag::add_all),
        Function::Max if settings.retracts => shown(Max, Cell::from),
        Function::Max => shown(AppendOnly(Extremes), |ends| ends.map(|(_, greatest)| greatest).into()),
        Function::SketchedDistinct if settings.retracts => shown(Distinct::default(), Cell::from),
        Function::SketchedDistinct => shown(AppendOnly(PlainDistinct::default()), Cell::from),
        Function::HyperLogLog if settings.retracts => {
            shown(Reading(Distinct::default(), CountingHyperLogLog::to_bytes), base64)
        }
        Function::HyperLogLog => shown(AppendOnly(Reading(PlainDistinct::default(), HyperLogLog::to_bytes)), base64),

        Function::SketchedQuantile { quantile, accuracy } => {
            quick(Quantiles::new([quantile])?.accuracy(accuracy)?, first, add_to_sketches)
        }
        Function::HdrQuantile(quantile) => shown(HdrQuantiles::new([quantile])?, first),
        Function::DigestQuantile(quantile) => summary(TDigestQuantiles::new([quantile])?, settings, first),
        Function::DdSketch { accuracy } => {
            shown(Reading(Quantiles::new([])?.accuracy(accuracy)?, DdSketch::to_bytes), base64)
        }
        Function::HdrHistogram => shown(Reading(HdrQuantiles::new([])?, HdrHistogram::to_bytes), base64),
        Function::TDigest => summary(Reading(TDigestQuantiles::new([])?, TDigest::to_bytes), settings, base64),

        Function::Top(length) => shown(TopK::new(length)?, |top| {
            json_array(top.into_iter().map(|(value, count)| format!("[{},{count}]", value.json())))
        }),
        Function::Heavy(length) => summary(HeavyHitters::new(length, HEAVY_CAPACITY)?, settings, |top| {
            json_array(top.into_iter().map(|(value, count, error)| format!("[{},{count},{error}]", value.json())))
        }),
        Function::Ewma { half_life } => {
            Arc::new(Shown::<_, (i64, Option<Number>)>::new(Ewma::new(half_life)?, Cell::from, None))
        }
    })
}

fn shown<A>(aggregate: A, show: fn(A::Output) -> Cell) -> Arc<dyn Part>
where
    A: Aggregate<Cell, State: Variant> + Send + Sync,
{
    Arc::new(Shown::<_, Cell>::new(aggregate, show, None))
}

fn quick<A>(aggregate: A, show: fn(A::Output) -> Cell, shortcut: Shortcut<A::State>) -> Arc<dyn Part>
where
    A: Aggregate<Cell, State: Variant> + Send + Sync,
{
    Arc::new(Shown::<_, Cell>::new(aggregate, show, Some(shortcut)))
}

fn add_to_sketches(amounts: Amounts, sketches: &mut [DdSketch]) {
    amounts.add_to(
        sketches,
        #[inline(always)]
        |sketch, millionths, weight| match millionths.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
            // Both are floats, so the division is the only rounding.
            true => sketch.update_float(millionths as f64 / 1e6, weight),
            false => sketch.update(Number::millionths(millionths), weight),
        },
    );
}

fn summary<S>(summary: S, settings: &Settings, show: fn(S::Output) -> Cell) -> Arc<dyn Part>
where
    S: Summary<Cell> + Send + Sync,
    AppendOnly<S>: Aggregate<Cell, State: Variant, Output = S::Output>,
    Rebuilt<S>: Aggregate<Cell, State: Variant, Output = S::Output>,
{
    if settings.is_append_only { shown(AppendOnly(summary), show) } else { shown(Rebuilt(summary), show) }
}

fn interpolated(values: &ValueCounts<Number>, quantile: f64) -> Option<Number> {
    let last = Some(values.count() - 1).filter(|last| *last >= 0)?;
    let place = quantile * last as f64;
    let [low, high] = [place.floor(), place.ceil()].map(|rank| values.nth((rank as i64).min(last)).copied());
    let (low, high) = (low?.to_f64(), high?.to_f64());
    Some(if low == high { low } else { low + (high - low) * place.fract() }.into())
}

fn base64(bytes: Vec<u8>) -> Cell {
    Cell::Text(BASE64_STANDARD.encode(bytes).into())
}

fn json_array(items: impl Iterator<Item = String>) -> Cell {
    Cell::Json(format!("[{}]", items.collect::<Vec<_>>().join(",")).into())
}
