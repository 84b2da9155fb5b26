//! A chart's scale, for values that are finite and not negative.

const MOST_STEPS: usize = 7;
/// Values that are this many times apart get a logarithmic scale.
const WIDE: f64 = 30.0;

pub(super) struct Axis {
    /// At least two, rising. The first and the last are the ends.
    pub(super) ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Axis {
    /// A linear scale starts at zero, and its ticks are at least `least_step` apart.
    pub(super) fn covering(values: impl Iterator<Item = f64>, least_step: f64) -> Self {
        let (low, high) = values.fold((f64::MAX, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        if low > 0.0 && high / low >= WIDE {
            let first = low.log10().floor() as i32;
            let decades = (high.log10().ceil() as i32 - first) as usize;
            let stride = decades.div_ceil(MOST_STEPS);
            let ticks = (0..=decades.div_ceil(stride)).map(|step| 10_f64.powi(first + (step * stride) as i32));
            return Self { ticks: ticks.collect(), is_logarithmic: true };
        }
        let high = if high > 0.0 { high } else { 1.0 };
        let rough = (high / MOST_STEPS as f64).max(least_step);
        let unit = 10_f64.powi(rough.log10().floor() as i32);
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| unit * factor >= rough).unwrap_or(10.0);
        let ticks = (0..=(high / step).ceil() as u32).map(|index| f64::from(index) * step);
        Self { ticks: ticks.collect(), is_logarithmic: false }
    }

    /// The pixel of `value`, where the ends are at `start` and `end`.
    pub(super) fn place(&self, value: f64, start: i32, end: i32) -> i32 {
        let scaled = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let [low, high, value] = [self.ticks[0], self.ticks[self.ticks.len() - 1], value].map(scaled);
        start + (f64::from(end - start) * (value - low) / (high - low)).round() as i32
    }
}

pub(super) fn label(tick: f64) -> String {
    let units = [(1e18, "E"), (1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, suffix) = units.into_iter().find(|&(unit, _)| tick >= unit).unwrap_or((1.0, ""));
    // The narrower float drops the noise of 3 * 0.1.
    format!("{}{suffix}", (tick / unit) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(values: &[f64], least_step: f64) -> String {
        let ticks = Axis::covering(values.iter().copied(), least_step).ticks;
        ticks.into_iter().map(label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(&[0.03, 2000.0], 0.0), "0.01 0.1 1 10 100 1k 10k");
        assert_eq!(labels(&[0.2, 0.38], 0.0), "0 0.1 0.2 0.3 0.4");
        assert_eq!(labels(&[0.0, 1100.0], 0.0), "0 200 400 600 800 1k 1.2k");
        assert_eq!(labels(&[1.0, 2.0], 1.0), "0 1 2");
        assert_eq!(labels(&[1.0, u64::MAX as f64], 1.0), "1 1k 1M 1G 1T 1P 1E 1000E");
        assert_eq!([labels(&[], 1.0), labels(&[0.0], 1.0)], ["0 1", "0 1"]);
    }

    #[test]
    fn values_are_placed_by_their_scale() {
        assert_eq!(Axis::covering([1.0, 100.0].into_iter(), 1.0).place(10.0, 300, 100), 200);
        assert_eq!(Axis::covering([1.0, 4.0].into_iter(), 1.0).place(1.0, 100, 300), 150);
    }
}
