//! Markdown tables of figures, ratios and verdicts.

use std::fmt::Display;
use std::sync::Mutex;

use crate::checksum::Checksum;
use crate::rounds::median;

/// All that has been printed.
static TABLES: Mutex<String> = Mutex::new(String::new());

/// Something to read from a run of type `T`.
pub struct Measure<T> {
    pub unit: &'static str,
    pub read: fn(&T) -> f64,
}

impl<T> Measure<T> {
    pub fn median(&self, runs: &[T]) -> f64 {
        median(runs.iter().map(self.read))
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
    Between(f64, f64),
    None,
}

impl Target {
    /// The cells for the target and the verdict.
    pub fn judge(self, figure: f64, unit: &str) -> [String; 2] {
        let (relation, bound, met) = match self {
            Self::Between(least, most) => (&*format!("{least} to"), most, (least..=most).contains(&figure)),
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

    /// Prints both medians, and the median of left over right within a round. A series that was not run has no row.
    pub fn row(&self, job: &str, left: &[T], right: &[T], target: Target) {
        if left.is_empty() || right.is_empty() {
            return;
        }
        let read = self.measure.read;
        let ratio = median(left.iter().zip(right).map(|(left, right)| read(left) / read(right)));
        let [left, right] = [left, right].map(|runs| figure(self.measure.median(runs)));
        let [target, verdict] = target.judge(ratio, "x");
        row(&[job, &left, &right, &format!("{}x", figure(ratio)), &target, &verdict]);
    }
}

pub fn line(text: impl Display) {
    println!("{text}");
    *TABLES.lock().expect("nothing panics while it is held") += &format!("{text}\n");
}

pub fn tables() -> String {
    TABLES.lock().expect("nothing panics while it is held").clone()
}

pub fn heading(title: &str, columns: &[&str]) {
    line(format_args!("\n### {title}\n"));
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[&str]) {
    line(format_args!("| {} |", cells.join(" | ")));
}

pub fn agreement(job: &str, checksum: Checksum) {
    line(format_args!("- All runs of {job} agree on the checksum `{checksum:?}`."));
}

/// Three significant digits, which is already more than the noise allows.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}
