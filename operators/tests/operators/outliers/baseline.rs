//! Scores against looking through every earlier row.

use rand::RngExt;
use recant_operators::prelude::*;

use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, net};

type Row = (u8, (i64, Option<i64>));
/// Whether it is an outlier, its z in millionths, the median, and the number of rows.
type Figures = Option<(bool, i64, Number, i64)>;

fn score(value: i64, mut earlier: Vec<f64>) -> Figures {
    let median = |values: &mut Vec<f64>| {
        values.sort_by(f64::total_cmp);
        f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
    };
    let middle = (earlier.len() >= 5).then(|| median(&mut earlier))?;
    let mut distances = Vec::from_iter(earlier.iter().map(|other| (other - middle).abs()));
    let z = match (value as f64 - middle, median(&mut distances)) {
        (0.0, _) => 0.0,
        (above, 0.0) => above / (1.253314 * distances.iter().sum::<f64>() / distances.len() as f64),
        (above, mad) => 0.6745 * above / mad,
    };
    Some((z.abs() > 2.0, (z * 1e6).round() as i64, middle.into(), earlier.len() as i64))
}

fn model(past: &[Batch<Row>], span: i64, season: i64) -> Batch<(Row, Figures)> {
    let rows = net(past);
    let scored = |&(row @ (key, (time, value)), count): &(Row, isize)| {
        let is_before = |at: i64| (time - span..time).contains(&at) && (time - at) % season == 0;
        let earlier = rows.iter().filter(|((other, (at, _)), _)| *other == key && is_before(*at));
        let values = net(&[earlier.filter_map(|((_, (_, value)), count)| Some(((*value)?, *count))).collect()]);
        let values = values.into_iter().flat_map(|(value, count)| vec![value as f64; count.max(0) as usize]);
        ((row, value.and_then(|value| score(value, values.collect()))), count)
    };
    rows.iter().filter(|(_, count)| *count > 0).map(scored).collect()
}

#[test]
fn each_row_is_scored_by_its_past_alone() {
    let (settings, mut outliers) = ([(Some(9), 1), (None, 1), (Some(20), 2), (None, 3)], 0);
    for (mut random, (span, season)) in seeds(12).zip(settings.into_iter().cycle()) {
        let mut history = history(&mut random, |random, _| {
            let value = random.random_bool(0.9).then(|| random.random_range(0..5_i64).pow(3));
            (random.random_range(0..2), (random.random_range(-8..16), value))
        });
        history.iter_mut().flatten().for_each(|change| change.1 = change.1.clamp(-3, 3));
        let baseline = span.map_or(Baseline::ALL, |span| Baseline::span(span).unwrap()).season(season).unwrap();
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            rows.scored(ModifiedZ::new(2.0).unwrap(), baseline, |value| *value).map(|(key, (time, (value, score)))| {
                let figures = score.map(|it| (it.is_outlier, (it.z.to_f64() * 1e6).round() as i64, it.median, it.rows));
                ((key, (time, value)), figures)
            })
        });
        let model = |past: &[Batch<Row>]| model(past, span.unwrap_or(99), season);
        dataflow.check_where(&history, model, |_| false);
        outliers += model(&history).iter().filter(|((_, score), _)| score.is_some_and(|it| it.0)).count();
    }
    assert!(outliers > 10, "{outliers}");
}
