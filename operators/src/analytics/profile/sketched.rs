//! The values of one path in sketches, and what can be proved from them.

use super::benford::Digits;
use super::label::Label;
use super::profiler::LONGEST_TOP;
use super::{Bounds, NumberProfile, PathProfile, Profiler, TimeProfile};
use crate::Number;
use crate::base::written_time::WrittenTime;
use crate::document::Scalar;
use crate::exact::{LogSum, Moments, ValueCounts};
use crate::sketch::{CountMin, CountingHyperLogLog, DdSketch, ErrorBound, Sketch, SpaceSaving};

const STANDARD_ERRORS: f64 = 3.0;
/// A cell this many times the median one is taken to hold one frequent value, and not many rare ones.
const HEAVY: i64 = 4;

#[derive(Default)]
pub(super) struct Sketched {
    distinct: CountingHyperLogLog,
    frequencies: CountMin,
    numbers: DdSketch,
    digits: Digits,
    moments: Moments,
    dates: ValueCounts<WrittenTime>,
    top: Option<SpaceSaving<Scalar>>,
}

impl Sketched {
    pub(super) fn new(is_append_only: bool) -> Self {
        Self { top: SpaceSaving::new(LONGEST_TOP).ok().filter(|_| is_append_only), ..Self::default() }
    }

    /// Both lists are sorted and netted, so Space-Saving sees the same order for any number of workers.
    pub(super) fn apply(&mut self, numbers: Vec<(Number, i64)>, labels: Vec<(Label, i64)>) {
        for (number, diff) in numbers {
            self.numbers.update(number, diff as isize);
            self.digits.update(number, diff);
            self.moments.update(number, diff as isize);
            self.count(&Scalar::Number(number), diff);
        }
        for (label, diff) in labels {
            label.time().into_iter().for_each(|time| self.dates.update(time.date(), diff as isize));
            self.count(&(&label).into(), diff);
        }
    }

    fn count(&mut self, value: &Scalar, diff: i64) {
        self.distinct.update(value, diff as isize);
        self.frequencies.update(value, diff as isize);
        self.top.iter_mut().for_each(|top| top.update(value, diff as u64));
    }

    /// The figures of the values, and no others.
    pub(super) fn read(&self, profiler: &Profiler) -> PathProfile {
        let cells = self.best_row();
        let mut logs = LogSum::default();
        cells.iter().for_each(|&count| logs.update(0, count));
        let Some(least_entropy) = logs.entropy().map(Number::to_f64) else { return PathProfile::default() };

        let error = if let ErrorBound::StandardError(error) = self.distinct.error_bound() { error } else { 1.0 };
        let [fewest, distinct, most] = [-STANDARD_ERRORS, 0.0, STANDARD_ERRORS].map(|errors| {
            let estimate = (self.distinct.estimate() / (1.0 - errors * error)).round() as i64;
            estimate.min(logs.total()).max(logs.items())
        });
        let most_entropy = least_entropy + hidden_bits(&cells, most) / logs.total() as f64;
        let light = cells.partition_point(|&count| count / HEAVY <= cells[cells.len() / 2]);
        let likely_bits = hidden_bits(&cells[..light], distinct - (cells.len() - light) as i64);
        let entropy = (least_entropy + likely_bits / logs.total() as f64).min(most_entropy);

        let (top, errors) = (self.top.iter().flat_map(|top| top.top(profiler.top)))
            .map(|(value, count, error)| ((value, count as i64), error as i64))
            .unzip();
        let rounded = ValueCounts::from_sorted(self.numbers.estimates());
        let numbers = NumberProfile::of(&rounded, &self.moments, &self.digits, &profiler.quantiles);
        let bounds = Bounds {
            distinct: [fewest, most],
            entropy: [least_entropy.into(), most_entropy.into()],
            top: errors,
            relative_error: self.numbers.relative_error().into(),
            mad_error: numbers.as_ref().and_then(|numbers| self.mad_error(&rounded, numbers.mad)),
        };
        let normalized = match distinct == logs.items() {
            true => logs.normalized_entropy(),
            false => Some((entropy / libm::log2(distinct as f64)).min(1.0).into()),
        };
        let (entropy, bounds) = (Some(entropy.into()), Some(Box::new(bounds)));
        PathProfile {
            distinct,
            entropy,
            normalized_entropy: normalized,
            top,
            numbers,
            times: TimeProfile::of(&self.dates),
            bounds,
            ..Default::default()
        }
    }

    /// The positive cells, in rising order, of the Count-Min row that has merged values least. Merging can only lower
    /// entropy and the number of distinct values, so those of any row are lower bounds.
    fn best_row(&self) -> Vec<i64> {
        let squares = |row: &[i64]| row.iter().fold(0, |sum: i128, &n| sum.saturating_add(i128::from(n).pow(2)));
        let mut rows = self.frequencies.positive_cells();
        rows.iter_mut().for_each(|row| row.sort_unstable());
        rows.into_iter().min_by_key(|row| squares(row)).unwrap_or_default()
    }

    /// A number that is d from the median m is within a (|m| + d) of its estimate, and the median within a |m|.
    fn mad_error(&self, rounded: &ValueCounts<Number>, mad: Number) -> Option<Number> {
        let [lower, upper] = [rounded.count() - 1, rounded.count()].map(|twice| rounded.nth(twice / 2));
        let (error, twice_median) = (self.numbers.relative_error(), lower?.to_f64().abs() + upper?.to_f64().abs());
        Some((error / (1.0 - error) * (twice_median + mad.to_f64())).into())
    }

    pub(super) fn is_zero(&self) -> bool {
        self.frequencies.is_zero()
            && self.distinct.is_zero()
            && self.numbers.is_zero()
            && self.moments.is_zero()
            && self.dates.is_zero()
            && self.digits == Digits::default()
    }

    pub(super) fn bytes(&self) -> usize {
        let linear = self.distinct.heap_bytes() + self.frequencies.heap_bytes() + self.numbers.heap_bytes();
        size_of::<Self>()
            + linear
            + self.moments.heap_bytes()
            + self.dates.heap_bytes()
            + self.top.as_ref().map_or(0, Sketch::heap_bytes)
    }
}

/// The most bits, over all the values in `cells`, that are lost by not knowing which of `distinct` values each one is.
///
/// A cell of d different values hides at most log2 d bits of each. The sum is greatest when d is in proportion to the
/// cell's count, but each cell has at least one.
fn hidden_bits(mut cells: &[i64], distinct: i64) -> f64 {
    let mut count: i128 = cells.iter().copied().map(i128::from).sum();
    let mut distinct = count.min(distinct.into());
    while let [least, rest @ ..] = cells
        && distinct * i128::from(*least) <= count
    {
        (cells, count, distinct) = (rest, count - i128::from(*least), distinct - 1);
    }
    cells.iter().fold(0.0, |bits, &cell| bits + cell as f64 * libm::log2(cell as f64 * distinct as f64 / count as f64))
}
