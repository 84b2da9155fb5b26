//! Modified z-scores from sorted lists of exact fractions.

use num_bigint::BigInt;
use num_traits::Signed;
use recant_operators::Number;
use recant_operators::outliers::{Outlier, Unscored};

use crate::audits::model::mad;
use crate::model::arithmetic::{rounded, scaled};
use crate::model::ranks::{live, median, nth};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Outlier { value: Number, count: i64, z: Number, median: Number, mad: Number },
    InfiniteMad(i64),
    Nan(i64),
}

impl From<Outlier> for Finding {
    fn from(Outlier { value, count, z, median, mad, .. }: Outlier) -> Self {
        Self::Outlier { value, count, z, median, mad }
    }
}

impl From<Unscored> for Finding {
    fn from(unscored: Unscored) -> Self {
        match unscored {
            Unscored::InfiniteMad { count, .. } => Self::InfiniteMad(count),
            Unscored::Nan { count, .. } => Self::Nan(count),
            other => panic!("{other:?}"),
        }
    }
}

/// `values` are sorted and distinct.
pub fn findings(values: &[(Number, isize)], threshold: f64) -> Vec<Finding> {
    let (nan, values): (Vec<_>, Vec<_>) = values.iter().filter(|value| value.1 > 0).partition(|value| value.0.is_nan());
    let nan = nan.iter().map(|&(_, count): &(Number, isize)| Finding::Nan(count as i64));
    nan.chain(if values.len() > 1 { judge(&values, threshold) } else { Vec::new() }).collect()
}

fn judge(values: &[(Number, isize)], threshold: f64) -> Vec<Finding> {
    let (median, mad) = (median(values).unwrap(), mad(values).unwrap());
    if !mad.is_finite() {
        return vec![Finding::InfiniteMad(live(values))];
    }
    let twice_median: BigInt =
        [live(values) - 1, live(values)].map(|twice| scaled(nth(values, twice / 2).unwrap())).into_iter().sum();
    let twice_deviation = |value: Number| scaled(value) * 2_u8 - &twice_median;
    let finite: Vec<_> = values.iter().copied().filter(|value| value.0.is_finite()).collect();
    let distances = finite.iter().map(|&(value, count)| twice_deviation(value).abs() * count).sum();
    let mean_distance = rounded(&distances, 2 * live(&finite)).to_f64();
    let outlier = |&(value, count): &(Number, isize)| {
        let halved = if value.is_finite() { rounded(&twice_deviation(value), 4) } else { value }.to_f64();
        let z = match mad == Number::ZERO {
            true => halved / mean_distance * 2.0 / 1.253314,
            false => 0.6745 * (halved / mad.to_f64() * 2.0),
        };
        (z.abs() > threshold).then(|| Finding::Outlier { value, count: count as i64, z: z.into(), median, mad })
    };
    values.iter().filter_map(outlier).collect()
}
