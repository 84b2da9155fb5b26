//! Figures, rounded for reading.

use crate::Number;
use indicatif::HumanCount;

use crate::chart::label;

const DIGITS: usize = 5;
const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn count(count: i64) -> String {
    format!("{}{}", if count < 0 { "-" } else { "" }, HumanCount(count.unsigned_abs()))
}

pub fn counted(how_many: i64, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// An integer is printed whole, since it may be a time or an identifier.
pub fn figure(number: impl Into<Number>) -> String {
    let number = number.into();
    number.to_i64().map_or_else(|| label(number.to_f64(), DIGITS), |integer| integer.to_string())
}

/// It reads 0% or 100% only if it is.
pub fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        percent => format!("{percent}%"),
    }
}

/// Blank for none.
pub fn share(part: i64, whole: i64) -> String {
    if part == 0 || whole <= 0 { String::new() } else { percent(part as f64 / whole as f64) }
}

/// A block for each count, and a space for none.
pub fn sparkline(counts: &[i64]) -> String {
    let most = counts.iter().copied().max().unwrap_or(0) as f64;
    let block = |count: i64| BLOCKS[(count as f64 / most * (BLOCKS.len() - 1) as f64).round() as usize];
    counts.iter().map(|&count| if count > 0 { block(count) } else { ' ' }).collect()
}
