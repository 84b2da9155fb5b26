//! HyperLogLog against the exact number of distinct values: on the data, and in many independent trials.

use std::ops::Range;

use recant_operators::aggregate::{Distinct, PlainDistinct};
use recant_operators::sketch::{CountingHyperLogLog, HyperLogLog};

use crate::data::Data;
use crate::report::{Faults, or_refused, row, signed_percent, table};

const TOLERANCE: f64 = 0.015;
const CONFIDENCE: f64 = 0.98;
/// (distinct items, trials). At 60 items, two that share a register are enough to pass the tolerance.
const SIZES: [(u64, usize); 10] = [
    (10, 400),
    (60, 400),
    (100, 400),
    (1_000, 400),
    (10_000, 400),
    (100_000, 400),
    (300_000, 300),
    (1_000_000, 200),
    (3_000_000, 60),
    (10_000_000, 40),
];
/// Nine items for each register. The error has nearly levelled off there, at its largest.
const LARGE: u64 = 300_000;

fn error(estimate: f64, truth: u64) -> f64 {
    (estimate - truth as f64) / truth as f64
}

pub fn compare(all: &[Data]) {
    let columns = ["Data", "Counting HyperLogLog", "HyperLogLog, append-only", "HyperLogLog, rebuilt"];
    table("Distinct values", "The relative error.", &columns);
    for case in all.iter().flat_map(Data::cases) {
        let estimates = [
            Some(case.streamed(Distinct::default())),
            case.appended(PlainDistinct::default()),
            Some(case.rebuilt(PlainDistinct::default())),
        ];
        let show = |estimate: i64| signed_percent(error(estimate as f64, case.counts.len() as u64));
        row(&case.name, &estimates.map(|got| or_refused(got.map(|got| show(got.output)))));
    }
}

struct Trial {
    size: u64,
    /// Before and after the retractions.
    errors: [f64; 2],
    /// The same for the whole number that `Distinct` gives. At small sizes, rounding hides the estimator's own mean.
    rounded_errors: [f64; 2],
    /// Whether the plain sketch of the live items gave the counting sketch's estimate both times.
    agrees: bool,
}

impl Trial {
    /// Sketches see only hashes, so the first half of the items is as random as any other.
    fn run(items: Range<u64>) -> Self {
        let size = items.end - items.start;
        let (retracted, kept) = (items.start..items.end - size / 2, items.end - size / 2..items.end);
        let mut counting = CountingHyperLogLog::default();
        items.for_each(|item| counting.update(&item, 1));
        let before = counting.estimate();
        retracted.clone().for_each(|item| counting.update(&item, -1));
        let after = counting.estimate();

        let mut plain = HyperLogLog::default();
        kept.for_each(|item| plain.update(&item));
        let plain_after = plain.estimate();
        retracted.for_each(|item| plain.update(&item));
        let agrees = (plain.estimate(), plain_after) == (before, after);
        let errors = [error(before, size), error(after, size / 2)];
        let rounded_errors = [error(before.round(), size), error(after.round(), size / 2)];
        Self { size, errors, rounded_errors, agrees }
    }
}

pub fn run_trials(faults: &mut Faults) {
    let legend = "No two trials share an item. Each cell has the figure before and after half of the items are \
                  retracted. The share is of rounded estimates, as `Distinct` gives them, and the errors are of \
                  unrounded ones. The shares that must reach 98% are those of the last two rows.";
    let columns = ["Distinct items", "Trials", "Within 1.5%", "Mean error ± its standard error", "Root mean square"];
    table("HyperLogLog in independent trials", legend, &columns);
    let (mut trials, mut unused) = (Vec::new(), 0);
    for (size, repeats) in SIZES {
        for _ in 0..repeats {
            trials.push(Trial::run(unused..unused + size));
            unused += size;
        }
        summarize(&size.to_string(), &trials[trials.len() - repeats..]);
    }
    let large = &trials[trials.partition_point(|trial| trial.size < LARGE)..];
    for (label, trials) in [("all".to_owned(), &trials[..]), (format!("{LARGE} and more"), large)] {
        let holds = summarize(&label, trials).iter().all(|&within| within >= CONFIDENCE);
        faults.require(holds, format!("HyperLogLog is within 1.5% in under 98% of trials (sizes: {label})"));
    }
    faults.require(trials.iter().all(|trial| trial.agrees), "the plain and counting HyperLogLogs differ".to_owned());
}

/// Prints a row, and returns the share of trials within the tolerance, before and after the retractions.
fn summarize(label: &str, trials: &[Trial]) -> [f64; 2] {
    let count = trials.len() as f64;
    let mean = |of: fn(f64) -> f64| [0, 1].map(|at| trials.iter().map(|t| of(t.errors[at])).sum::<f64>() / count);
    let close = |at: usize| trials.iter().filter(|trial| trial.rounded_errors[at].abs() <= TOLERANCE).count();
    let within = [0, 1].map(|at| close(at) as f64 / count);
    let (bias, square) = (mean(|error| error), mean(|error| error * error));
    let noise = [0, 1].map(|at| ((square[at] - bias[at] * bias[at]) / (count - 1.0)).sqrt());
    let cells = [
        trials.len().to_string(),
        within.map(|share| format!("{:.1}%", 100.0 * share)).join("; "),
        [0, 1].map(|at| format!("{} ± {:.3}", signed_percent(bias[at]), 100.0 * noise[at])).join("; "),
        square.map(|square| format!("{:.2}%", 100.0 * square.sqrt())).join("; "),
    ];
    row(label, &cells);
    within
}
