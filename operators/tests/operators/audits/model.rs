//! The exact aggregates of a sorted list of (value, net count), by sorting and in unbounded integers.

use num_bigint::BigInt;
use num_traits::Signed;
use recant_operators::Number;

use crate::model::arithmetic::{decimal_or_rounded, is_float, rounded, scaled, sum, whole_or_rounded};
use crate::model::ranks::{live, nth};

pub fn by_frequency<D: Clone + Ord>(values: &[(D, isize)]) -> Vec<(D, i64)> {
    let mut present: Vec<_> = values.iter().filter(|v| v.1 > 0).map(|v| (v.0.clone(), v.1 as i64)).collect();
    present.sort_by_key(|value| -value.1);
    present
}

/// Every term is positive and accurate, so the sum is good to a few units of the last place.
pub fn entropy<D>(values: &[(D, isize)]) -> Option<f64> {
    let total = live(values);
    let counts = values.iter().map(|value| value.1 as i64).filter(|&count| count > 0);
    let terms = counts.map(|count| ((count as f64 * ((total - count) as f64 / count as f64).ln_1p()).into(), 1));
    Some(sum(&terms.collect::<Vec<_>>())?.to_f64() / total as f64 / std::f64::consts::LN_2)
}

fn middle_two<D: Copy>(values: &[(D, isize)]) -> Option<[D; 2]> {
    Some([nth(values, (live(values) - 1) / 2)?, nth(values, live(values) / 2)?])
}

pub fn mad(values: &[(Number, isize)]) -> Option<Number> {
    let values: Vec<_> = values.iter().copied().filter(|value| !value.0.is_nan()).collect();
    let [low, high] = middle_two(&values)?;
    if !low.is_finite() || !high.is_finite() {
        return Some(Number::NAN);
    }
    let twice_median = scaled(low) + scaled(high);
    let doubled =
        |value: Number| if value.is_finite() { Ok((scaled(value) * 2_u8 - &twice_median).abs()) } else { Err(()) };
    let mut deviations: Vec<_> = values.iter().map(|&(value, count)| ((doubled(value), value), count)).collect();
    deviations.sort();
    Some(match middle_two(&deviations.iter().map(|(deviation, count)| (deviation, *count)).collect::<Vec<_>>())? {
        [(Ok(near), a), (Ok(far), b)] if [low, high, *a, *b].into_iter().any(is_float) => rounded(&(near + far), 4),
        [(Ok(near), _), (Ok(far), _)] => decimal_or_rounded(&(near + far), 4),
        _ => f64::INFINITY.into(),
    })
}

/// No row is too old for this one.
pub fn decayed_mean(rows: &[((i64, Number), isize)], half_life: i64) -> Option<Number> {
    let net = |special: f64| rows.iter().filter(|row| row.0.1 == special.into()).map(|row| row.1).sum::<isize>();
    let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().filter(|&special| net(special) > 0);
    if let Some(special) = specials.reduce(|a, b| a + b) {
        return Some(special.into());
    }
    let origin = rows.iter().map(|row| row.0.0).min()?.div_euclid(half_life);
    let (mut weighted, mut weights) = (BigInt::ZERO, BigInt::ZERO);
    for &((time, value), count) in rows.iter().filter(|row| row.0.1.is_finite()) {
        let within = libm::exp2(time.rem_euclid(half_life) as f64 / half_life as f64) * 2f64.powi(52);
        let weight = (BigInt::from(within as u64) * count) << (time.div_euclid(half_life) - origin);
        weighted += scaled(value) * &weight;
        weights += weight;
    }
    weights.is_positive().then(|| whole_or_rounded(&weighted, weights))
}
