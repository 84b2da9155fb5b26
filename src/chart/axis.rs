//! From values and times to pixels, and round numbers to mark on the way.

use std::ops::Range;

/// A spread below this share of the values would need labels too long to read.
const LEAST_RELATIVE_SPREAD: f64 = 1e-7;
/// Keeps the step between ticks a normal float.
const LEAST_SPREAD: f64 = 1e-300;

/// A scale that covers some finite values. Its arithmetic works on halves, whose differences cannot overflow.
pub struct ValueAxis {
    low: f64,
    high: f64,
    pub ticks: Vec<f64>,
}

impl ValueAxis {
    pub fn covering(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = readable_range(values);
        let rough_step = (high / 2.0 - low / 2.0) / 3.0;
        let exponent = rough_step.log10().floor();
        // Parsing gives the float nearest to 0.3, which 3 × 0.1 is not.
        let scaled = |digits: i64| format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN);
        let digit = [1, 2, 5].into_iter().find(|&digit| scaled(digit) >= rough_step).unwrap_or(10);
        let steps = (low / scaled(digit)).floor() as i64..=(high / scaled(digit)).ceil() as i64;
        let ticks: Vec<f64> = steps.map(|step| scaled(step * digit)).filter(|tick| tick.is_finite()).collect();
        Self { low: ticks.iter().copied().fold(low, f64::min), high: ticks.iter().copied().fold(high, f64::max), ticks }
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.low, self.high)
    }

    /// The lowest value is at `pixels.start`, which may be the greater end.
    pub fn place(&self, value: f64, pixels: &Range<i32>) -> i32 {
        along(pixels, (value / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0))
    }
}

/// A range with some width, which takes in zero if that is near or the values are as good as constant.
fn readable_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (mut low, mut high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let (spread, magnitude) = (high - low, low.abs().max(high.abs()));
    if spread > magnitude / 2.0 || spread < magnitude * LEAST_RELATIVE_SPREAD {
        (low, high) = (low.min(0.0), high.max(0.0));
    }
    if high - low < LEAST_SPREAD { (0.0, 1.0) } else { (low, high) }
}

pub struct TimeAxis {
    /// Sorted and distinct.
    times: Vec<i64>,
    pixels: Range<i32>,
}

impl TimeAxis {
    pub fn covering(times: impl Iterator<Item = i64>, pixels: Range<i32>) -> Self {
        let mut times: Vec<i64> = times.collect();
        times.sort_unstable();
        times.dedup();
        Self { times, pixels }
    }

    pub fn place(&self, time: i64) -> i32 {
        let fraction = match self.times[..] {
            [first, .., last] => time.abs_diff(first) as f64 / last.abs_diff(first) as f64,
            _ => 0.5,
        };
        along(&self.pixels, fraction)
    }

    /// Times from the data, at least `gap` pixels apart. A window's start is round in whatever unit times have.
    pub fn ticks(&self, gap: i32) -> Vec<i64> {
        let mut ticks = self.times.clone();
        ticks.dedup_by(|next, kept| self.place(*next) - self.place(*kept) < gap);
        ticks
    }
}

fn along(pixels: &Range<i32>, fraction: f64) -> i32 {
    pixels.start + (f64::from(pixels.end - pixels.start) * fraction).round() as i32
}

/// A value to `digits` significant digits, or to the unit if that is finer and still short.
pub fn label(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().ok().filter(|r: &f64| r.is_finite()).unwrap_or(value);
    if value != 0.0 && !(1e-4..1e12).contains(&value.abs()) {
        format!("{rounded:e}")
    } else if value.abs() >= 10_f64.powi(digits as i32) {
        format!("{value:.0}")
    } else {
        rounded.to_string()
    }
}
