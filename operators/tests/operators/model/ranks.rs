//! Order statistics of a sorted list of (value, net count).

use recant_operators::Number;

use super::arithmetic::midpoint;

pub fn live<D>(values: &[(D, isize)]) -> i64 {
    values.iter().map(|value| value.1.max(0) as i64).sum()
}

pub fn nth<D: Copy>(values: &[(D, isize)], rank: i64) -> Option<D> {
    let mut seen = 0;
    let found = values.iter().find(|value| {
        seen += value.1.max(0) as i64;
        seen > rank
    });
    found.filter(|_| rank >= 0).map(|value| value.0)
}

fn without_nan(values: &[(Number, isize)]) -> Vec<(Number, isize)> {
    values.iter().copied().filter(|value| !value.0.is_nan()).collect()
}

pub fn percentile(values: &[(Number, isize)], percent: i64) -> Option<Number> {
    let values = without_nan(values);
    let (mut seen, all) = (0, live(&values));
    let mut present = values.iter().filter(|value| value.1 > 0);
    let reaches_the_share = |value: &&(Number, isize)| {
        seen += value.1 as i64;
        100 * i128::from(seen) >= i128::from(percent) * i128::from(all)
    };
    present.find(reaches_the_share).map(|value| value.0)
}

pub fn median(values: &[(Number, isize)]) -> Option<Number> {
    let values = without_nan(values);
    Some(midpoint(percentile(&values, 50)?, nth(&values, live(&values) / 2)?))
}
