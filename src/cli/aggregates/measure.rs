//! One item of `--agg`, such as `p99:latency`.

use recant::Quantile;

use crate::cli::list;
use crate::failure::{Failure, Result};

pub struct Measure {
    /// Of the output column.
    pub name: String,
    pub function: Function,
    pub column: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Count,
    Sum,
    Mean,
    Variance,
    StdDev,
    Min,
    Max,
    Median,
    ExactQuantile(Quantile),
    Quantile(Quantile),
}

const KNOWN: &str = "count, sum, mean, min, max, var, stddev, median, p99 and exact-p99";

impl Measure {
    pub fn parse(item: &str) -> Result<Self> {
        let refuse = |why: String| Failure::Usage(format!("--agg {item:?}: {why}"));
        let (name, column) = item.split_once(':').unwrap_or((item, ""));
        let (name, column) = (name.trim().to_lowercase(), list::column(column.trim()));
        let function = Function::named(&name).map_err(refuse)?;
        if column.is_empty() && (function != Function::Count || item.contains(':')) {
            return Err(refuse(format!("name a column, as in {name}:price")));
        }
        let column = (!column.is_empty()).then_some(column);
        let name = column.iter().fold(name, |name, column| format!("{name}_{column}")).replace([':', '-'], "_");
        Ok(Self { name, function, column })
    }
}

impl Function {
    fn named(name: &str) -> Result<Self, String> {
        let (stem, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        Ok(match (stem, digits) {
            ("count", "") => Self::Count,
            ("sum", "") => Self::Sum,
            ("mean", "") => Self::Mean,
            ("var", "") => Self::Variance,
            ("stddev", "") => Self::StdDev,
            ("min", "") => Self::Min,
            ("max", "") => Self::Max,
            ("median", "") => Self::Median,
            ("p", _) => Self::Quantile(percentile(digits)?),
            ("exact-p", _) => Self::ExactQuantile(percentile(digits)?),
            _ => return Err(format!("there is no such aggregate; there are {KNOWN}")),
        })
    }
}

fn percentile(digits: &str) -> Result<Quantile, String> {
    // Moving the point in the text, not dividing, keeps the decimal that was written.
    let fraction = format!("{digits}e-2").parse().ok();
    fraction.and_then(|q| Quantile::new(q).ok()).ok_or_else(|| "a percentile is from 0 to 100, as in p99.9".into())
}
