//! Markdown tables of figures, ratios and verdicts.

use crate::checksum::Checksum;
use crate::rounds::median;

/// Something to read from a run of type `T`.
pub struct Measure<T> {
    pub unit: &'static str,
    pub read: fn(&T) -> f64,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
    None,
}

impl Target {
    /// The cells for the target and the verdict.
    pub fn judge(self, figure: f64, unit: &str) -> [String; 2] {
        let (relation, bound, met) = match self {
            Self::AtLeast(bound) => ("at least", bound, figure >= bound),
            Self::AtMost(bound) => ("at most", bound, figure <= bound),
            Self::Under(bound) => ("under", bound, figure < bound),
            Self::None => return ["none".into(), String::new()],
        };
        [format!("{relation} {bound}{unit}"), if met { "met" } else { "**missed**" }.into()]
    }
}

/// A table that sets one series of runs against another in each row.
pub struct Comparison<T> {
    measure: Measure<T>,
}

impl<T> Comparison<T> {
    /// Prints the heading.
    pub fn begin(title: &str, [left, right]: [&str; 2], measure: Measure<T>) -> Self {
        heading(&format!("{title} ({})", measure.unit), &["Job", left, right, "Ratio", "Target", "Verdict"]);
        Self { measure }
    }

    /// Prints both medians, and the median of left over right within a round.
    pub fn row(&self, job: &str, left: &[T], right: &[T], target: Target) {
        let read = self.measure.read;
        let ratio = median(left.iter().zip(right).map(|(left, right)| read(left) / read(right)));
        let [left, right] = [left, right].map(|runs| figure(median(runs.iter().map(read))));
        let [target, verdict] = target.judge(ratio, "x");
        row(&[job, &left, &right, &format!("{ratio:.2}x"), &target, &verdict]);
    }
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n");
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

pub fn agreement(job: &str, checksum: Checksum) {
    println!("- All runs of {job} agree on the checksum `{checksum:?}`.");
}

/// Three significant digits, which is already more than the noise allows.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
