//! Each quantile sketch against the item that its own rank rule names.

use std::fmt::{self, Display};

use recant_operators::aggregate::{HdrQuantiles, Quantiles, TDigestQuantiles};
use recant_operators::sketch::{DdSketch, ErrorBound, HdrHistogram, Sketch};
use recant_operators::{Number, Result};

use crate::data::{Case, Data};
use crate::report::{Faults, or_refused, percent, row, table};

const QUANTILES: usize = 108;
/// A value on a bucket's edge meets the bound exactly, and its estimate is then rounded to a float.
const ROUNDING: f64 = 1e-12;

/// Every percentile from 1 to 99, and then 99.1 to 99.9.
fn thousandths() -> [u64; QUANTILES] {
    std::array::from_fn(|index| if index < 99 { 10 * (index as u64 + 1) } else { 991 + (index as u64 - 99) })
}

fn fraction(thousandths: u64) -> f64 {
    thousandths as f64 / 1e3
}

/// The zero-based rank of a quantile, given in thousandths, among n items.
type RankRule = fn(u64, u64) -> u64;
const NEAREST_RANK: RankRule = |q, n| (q * n).div_ceil(1000).max(1) - 1;
const TDIGEST_RANK: RankRule = |q, n| (fraction(q) * n as f64) as u64;

struct Worst {
    error: f64,
    at: u64,
}

impl Worst {
    fn of(case: &Case, rule: RankRule, estimates: Option<[Number; QUANTILES]>) -> Self {
        let (mut rising, mut item, mut passed) = (case.counts.iter(), 0, 0);
        let errors = thousandths().into_iter().zip(estimates.expect("there are live events")).map(|(at, estimate)| {
            while passed <= rule(at, case.total()) {
                let &(value, count) = rising.next().expect("a rank is below the total");
                (item, passed) = (value, passed + count);
            }
            Self { error: (estimate.to_f64() / item as f64 - 1.0).abs(), at }
        });
        errors.max_by(|a, b| a.error.total_cmp(&b.error)).expect("there are quantiles")
    }

    fn keeps(&self, bound: ErrorBound) -> bool {
        matches!(bound, ErrorBound::Relative(bound) if self.error <= bound + ROUNDING)
    }
}

impl Display for Worst {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {}", percent(self.error), fraction(self.at))
    }
}

pub fn compare(all: &[Data], faults: &mut Faults) -> Result<()> {
    let legend = format!("The worst relative error of {QUANTILES} quantiles from 0.01 to 0.999, and where it is.");
    table("Quantiles", &legend, &["Data", "DDSketch", "HDR", "t-digest, append-only", "t-digest, rebuilt"]);
    let fractions = thousandths().map(fraction);
    let digest = TDigestQuantiles::new(fractions)?;
    for case in all.iter().flat_map(Data::cases) {
        let dd = Worst::of(&case, NEAREST_RANK, case.streamed(Quantiles::new(fractions)?).output);
        let hdr = Worst::of(&case, NEAREST_RANK, case.streamed(HdrQuantiles::new(fractions)?).output);
        let appended = case.appended(digest.clone()).map(|got| Worst::of(&case, TDIGEST_RANK, got.output).to_string());
        let rebuilt = Worst::of(&case, TDIGEST_RANK, case.rebuilt(digest.clone()).output);
        let name = &case.name;
        row(name, &[dd.to_string(), hdr.to_string(), or_refused(appended), rebuilt.to_string()]);
        faults.require(dd.keeps(DdSketch::default().error_bound()), format!("{name}: DDSketch is off by {dd}"));
        faults.require(hdr.keeps(HdrHistogram::default().error_bound()), format!("{name}: HDR is off by {hdr}"));
    }
    Ok(())
}
