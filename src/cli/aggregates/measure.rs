//! One item of `--agg`, such as `p99:latency`.

use recant_formats::list;

use crate::failure::{Failure, Result};

pub struct Measure {
    /// As it was typed.
    item: String,
    /// The function's name up to its first digit, in lower case, and the rest of it.
    pub stem: String,
    pub digits: String,
    pub column: Option<String>,
}

impl Measure {
    pub fn parse(item: &str) -> Self {
        let (name, column) = item.split_once(':').map_or((item, None), |(name, column)| (name, Some(column)));
        let mut stem = name.trim().to_lowercase();
        let digits = stem.split_off(stem.find(|c: char| c.is_ascii_digit()).unwrap_or(stem.len()));
        Self { item: item.to_owned(), stem, digits, column: column.map(|column| list::column(column.trim())) }
    }

    /// The name of the output column.
    pub fn title(&self) -> String {
        let column = self.column.as_ref().map(|column| format!("_{column}")).unwrap_or_default();
        format!("{}{}{column}", self.stem, self.digits).replace([':', '-'], "_")
    }

    pub fn refuse(&self, why: impl std::fmt::Display) -> Failure {
        Failure::Usage(format!("--agg {:?}: {why}", self.item))
    }

    pub fn require_column(&self) -> Result<()> {
        let column = self.column.as_deref().filter(|column| !column.is_empty()).map(drop);
        column.ok_or_else(|| self.refuse(format_args!("name a column, as in {}{}:price", self.stem, self.digits)))
    }

    /// The digits as a percentile, from 0 to 1.
    pub fn fraction(&self) -> Result<[f64; 1]> {
        // Moving the point in the text, not dividing, keeps the decimal that was written.
        let fraction = format!("{}e-2", self.digits).parse().ok().filter(|fraction| (0.0..=1.0).contains(fraction));
        fraction.map(|fraction| [fraction]).ok_or_else(|| self.refuse("a percentile is from 0 to 100, as in p99.9"))
    }

    /// The digits as the length of a list.
    pub fn length(&self, most: usize) -> Result<usize> {
        let length = self.digits.parse().ok().filter(|length| (1..=most).contains(length));
        length.ok_or_else(|| self.refuse(format_args!("say how many, from 1 to {most}, as in {}5", self.stem)))
    }
}
