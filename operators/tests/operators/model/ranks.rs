//! Order statistics of a sorted list of (value, net count).

use recant_operators::Number;

use super::arithmetic::mean;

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
    nth(&values, (percent * (live(&values) - 1)).div_euclid(100))
}

pub fn median(values: &[(Number, isize)]) -> Option<Number> {
    let values = without_nan(values);
    mean(&[(percentile(&values, 50)?, 1), (nth(&values, live(&values) / 2)?, 1)])
}
