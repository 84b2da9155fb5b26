//! What each name in `--agg` stands for.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use recant::aggregate::*;
use recant::sketch::{CountingHyperLogLog, DdSketch, HdrHistogram, HyperLogLog, Sketch, TDigest};
use recant::{Number, Numeric};
use recant_formats::input::Kind;
use recant_formats::output::Role;
use recant_formats::row::{Cell, Values};

use super::measure::Measure;
use super::part::{Part, Shown, Variant};
use crate::failure::Result;

pub const HELP: &str = "\
What to compute, separated by commas:
  count, count:COL       rows; values that are not null
  sum:COL, mean:COL      exact, rounded once
  var:COL, stddev:COL    of a sample, exact
  min:COL, max:COL       exact; also median, mad, entropy (in bits)
  p99:COL, p99.9:COL     any percentile; exact, unless --accuracy is given
  distinct:COL           how many values; exact, unless --accuracy is given
  exact-p99:COL          exact even with --accuracy; also exact-distinct
  hdr-p99:COL            an estimate by HDR histogram; also tdigest-p99
  top5:COL, heavy5:COL   the commonest values: exact; by Space-Saving
  ewma:COL               in windows: the mean, decayed by --half-life
  ddsketch:COL, hll:COL  the sketch, as base64; also hdr and tdigest";

const KNOWN: &str = "count, sum, mean, min, max, var, stddev, median, mad, entropy, p99, exact-p99, hdr-p99, \
                     tdigest-p99, distinct, exact-distinct, top5, heavy5, ewma, ddsketch, hll, hdr and tdigest";
/// How many values Space-Saving watches, so that a count is too high by at most a thousandth of the rows.
const HEAVY_CAPACITY: usize = 1_000;
const LONGEST_TOP: usize = 1_000_000;
/// That of `ddsketch`, unless `--accuracy` gives another.
const DEFAULT_ACCURACY: f64 = 0.01;

/// The flags that aggregates depend on.
pub struct Settings {
    pub accuracy: Option<f64>,
    pub half_life: Option<i64>,
    pub append_only: bool,
    /// Whether any retraction can reach an aggregate.
    pub retracts: bool,
}

impl Settings {
    /// What a measure computes: `p` and `distinct` stand for their exact forms, unless an accuracy is given.
    fn function<'a>(&self, measure: &'a Measure) -> &'a str {
        match (measure.stem.as_str(), self.accuracy) {
            ("p", None) => "exact-p",
            ("distinct", None) => "exact-distinct",
            (stem, _) => stem,
        }
    }

    fn sketch_accuracy(&self) -> f64 {
        self.accuracy.unwrap_or(DEFAULT_ACCURACY)
    }
}

/// How a measure's column is read, and what its output holds.
pub fn kinds(measure: &Measure) -> (Kind, Role) {
    match measure.stem.as_str() {
        "count" | "distinct" | "exact-distinct" => (Kind::Item, Role::Plain),
        "entropy" => (Kind::Item, Role::Float),
        "mean" | "var" | "stddev" | "ewma" => (Kind::Number, Role::Float),
        "top" | "heavy" => (Kind::Item, Role::Json),
        "hll" => (Kind::Item, Role::HyperLogLog),
        "hdr-p" => (Kind::Magnitude, Role::Plain),
        "hdr" => (Kind::Magnitude, Role::HdrHistogram),
        "ddsketch" => (Kind::Number, Role::DdSketch),
        "tdigest" => (Kind::Number, Role::TDigest),
        _ => (Kind::Number, Role::Plain),
    }
}

/// The relative error that a measure may have: of its value, or for `heavy` of the rows. A t-digest has no bound, and
/// that of a HyperLogLog holds 98 times in 100.
pub fn error_bound(measure: &Measure, settings: &Settings) -> Result<Option<f64>> {
    Ok(match settings.function(measure) {
        "p" | "ddsketch" => Some(DdSketch::new(settings.sketch_accuracy())?.relative_error()),
        "distinct" | "hll" => Some(0.015),
        "hdr-p" | "hdr" => Some(0.001),
        "heavy" => Some(1.0 / HEAVY_CAPACITY as f64),
        "tdigest-p" | "tdigest" => None,
        _ => Some(0.0),
    })
}

/// The aggregate for `measure`, which reads the cell at `index` and is never given a null there.
pub fn part(measure: &Measure, index: usize, settings: &Settings) -> Result<Arc<dyn Part>> {
    let at = Source { index, append_only: settings.append_only };
    let first = |values: Option<[Number; 1]>| values.map(|[value]| value).into();
    Ok(match (settings.function(measure), measure.digits.as_str()) {
        ("count", "") => Arc::new(Shown(Count, whole)),
        ("sum", "") => at.aggregate(Sum, Cell::from),
        ("mean", "") => at.aggregate(Mean, Cell::from),
        ("var", "") => at.aggregate(Variance, Cell::from),
        ("stddev", "") => at.aggregate(StdDev, Cell::from),
        ("median", "") => at.aggregate(Median, Cell::from),
        ("mad", "") => at.aggregate(Mad, Cell::from),
        ("entropy", "") => at.aggregate(Entropy, Cell::from),
        ("exact-distinct", "") => at.aggregate(ExactDistinct, whole),

        // Where nothing can be retracted, a far smaller state gives the same result.
        ("min", "") if settings.retracts => at.aggregate(Min, Cell::from),
        ("min", "") => at.aggregate(AppendOnly(Extremes), |ends| ends.map(|(least, _)| least).into()),
        ("max", "") if settings.retracts => at.aggregate(Max, Cell::from),
        ("max", "") => at.aggregate(AppendOnly(Extremes), |ends| ends.map(|(_, greatest)| greatest).into()),
        ("distinct", "") if settings.retracts => at.aggregate(Distinct::default(), whole),
        ("distinct", "") => at.aggregate(AppendOnly(PlainDistinct::default()), whole),
        ("hll", "") if settings.retracts => {
            at.aggregate(Reading(Distinct::default(), CountingHyperLogLog::to_bytes), base64)
        }
        ("hll", "") => at.aggregate(AppendOnly(Reading(PlainDistinct::default(), HyperLogLog::to_bytes)), base64),

        ("p", _) => at.aggregate(Quantiles::new(measure.fraction()?)?.accuracy(settings.sketch_accuracy())?, first),
        ("exact-p", _) => at.aggregate(ExactQuantiles::new(measure.fraction()?)?, first),
        ("hdr-p", _) => at.aggregate(HdrQuantiles::new(measure.fraction()?)?, first),
        ("tdigest-p", _) => at.summary(TDigestQuantiles::new(measure.fraction()?)?, first),
        ("ddsketch", "") => {
            at.aggregate(Reading(Quantiles::new([])?.accuracy(settings.sketch_accuracy())?, DdSketch::to_bytes), base64)
        }
        ("hdr", "") => at.aggregate(Reading(HdrQuantiles::new([])?, HdrHistogram::to_bytes), base64),
        ("tdigest", "") => at.summary(Reading(TDigestQuantiles::new([])?, TDigest::to_bytes), base64),

        ("top", _) => at.aggregate(TopK::new(measure.length(LONGEST_TOP)?)?, |top| {
            json_array(top.into_iter().map(|(value, count)| format!("[{},{count}]", value.json())))
        }),
        ("heavy", _) => at.summary(HeavyHitters::new(measure.length(HEAVY_CAPACITY)?, HEAVY_CAPACITY)?, |top| {
            json_array(top.into_iter().map(|(value, count, error)| format!("[{},{count},{error}]", value.json())))
        }),
        ("ewma", "") => {
            let half_life = settings.half_life.ok_or_else(|| measure.refuse("it needs `window` and --half-life"))?;
            let timed = move |row: &Values| {
                let time = row.cells.last().and_then(Numeric::number).and_then(Number::to_i64);
                (time.unwrap_or_default(), row.cells[index].number())
            };
            Arc::new(Shown(Ewma::new(half_life)?.of(timed), Cell::from))
        }
        _ => return Err(measure.refuse(format_args!("there is no such aggregate; there are {KNOWN}"))),
    })
}

/// Points aggregates at one cell of the row.
#[derive(Clone, Copy)]
struct Source {
    index: usize,
    append_only: bool,
}

impl Source {
    fn aggregate<A>(self, aggregate: A, show: impl Fn(A::Output) -> Cell + Send + Sync + 'static) -> Arc<dyn Part>
    where
        A: Aggregate<Cell, State: Variant> + Send + Sync,
    {
        Arc::new(Shown(aggregate.of_ref(move |row: &Values| &row.cells[self.index]), show))
    }

    fn summary<S>(self, summary: S, show: impl Fn(S::Output) -> Cell + Send + Sync + 'static) -> Arc<dyn Part>
    where
        S: Summary<Cell> + Send + Sync,
        AppendOnly<S>: Aggregate<Cell, State: Variant, Output = S::Output>,
        Rebuilt<S>: Aggregate<Cell, State: Variant, Output = S::Output>,
    {
        if self.append_only {
            self.aggregate(AppendOnly(summary), show)
        } else {
            self.aggregate(Rebuilt(summary), show)
        }
    }
}

fn whole(count: i64) -> Cell {
    Cell::Number(count.into())
}

fn base64(bytes: Vec<u8>) -> Cell {
    Cell::Text(BASE64_STANDARD.encode(bytes).into())
}

fn json_array(items: impl Iterator<Item = String>) -> Cell {
    Cell::Json(format!("[{}]", items.collect::<Vec<_>>().join(",")).into())
}
