//! Modified z-scores from sorted lists of exact fractions.

use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};
use recant_operators::Number;
use recant_operators::outliers::{Outlier, Unscored};

use crate::model::arithmetic::scaled;
use crate::model::ranks::{live, median, nth};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Outlier { value: Number, count: i64, z: Number, median: Number, mad: Number },
    ZeroMad { count: i64, median: Number, deviation: Number },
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
            Unscored::ZeroMad { count, median, deviation, .. } => {
                Self::ZeroMad { count, median, deviation: deviation.to_f64().into() }
            }
            Unscored::InfiniteMad { count, .. } => Self::InfiniteMad(count),
            Unscored::Nan { count, .. } => Self::Nan(count),
            other => panic!("{other:?}"),
        }
    }
}

fn exact(number: Number) -> BigRational {
    BigRational::new_raw(scaled(number), scaled(1.into()))
}

fn half(fraction: BigRational) -> BigRational {
    fraction / exact(2.into())
}

/// The ranks of the middle two.
fn middle<D>(values: &[(D, isize)]) -> [i64; 2] {
    [(live(values) - 1) / 2, live(values) / 2]
}

/// `values` are sorted and distinct.
pub fn findings(values: &[(Number, isize)], threshold: f64) -> Vec<Finding> {
    let (nan, values): (Vec<_>, Vec<_>) = values.iter().filter(|value| value.1 > 0).partition(|value| value.0.is_nan());
    let nan = nan.iter().map(|&(_, count): &(Number, isize)| Finding::Nan(count as i64));
    nan.chain(if values.len() > 1 { judge(&values, threshold) } else { Vec::new() }).collect()
}

fn judge(values: &[(Number, isize)], threshold: f64) -> Vec<Finding> {
    let infinite = vec![Finding::InfiniteMad(live(values))];
    let [low, high] = middle(values).map(|rank| nth(values, rank).unwrap());
    if !low.is_finite() || !high.is_finite() {
        return infinite;
    }
    let (centre, median) = (half(exact(low) + exact(high)), median(values).unwrap());
    let deviation = |value: Number| value.is_finite().then(|| exact(value) - &centre);
    let distances: Vec<_> = values.iter().map(|&(value, _)| deviation(value).map(|d| d.abs())).collect();
    let mut nearest: Vec<_> =
        distances.iter().zip(values).map(|(distance, value)| (distance.as_ref(), value.1)).collect();
    nearest.sort_by_key(|&(distance, _)| (distance.is_none(), distance));
    let [Some(low), Some(high)] = middle(&nearest).map(|rank| nth(&nearest, rank).unwrap()) else { return infinite };
    let mad = half(low + high);
    if mad.is_zero() {
        let farthest = nearest.last().unwrap().0.map_or(f64::INFINITY, |distance| distance.to_f64().unwrap());
        return vec![Finding::ZeroMad { count: live(&nearest[1..]), median, deviation: farthest.into() }];
    }
    let whole = mad.is_integer().then(|| mad.to_integer().to_i128()).flatten();
    let mad = whole.map_or_else(|| mad.to_f64().unwrap().into(), Number::from);
    let outlier = |&(value, count): &(Number, isize)| {
        let halved = deviation(value).map_or(value.to_f64(), |deviation| half(deviation).to_f64().unwrap());
        let z = 0.6745 * (halved / mad.to_f64() * 2.0);
        (z.abs() > threshold).then(|| Finding::Outlier { value, count: count as i64, z: z.into(), median, mad })
    };
    values.iter().filter_map(outlier).collect()
}
