//! Outliers against judging every value afresh.

mod baseline;
mod model;

use rand::RngExt;
use recant_operators::outliers::Scores;
use recant_operators::prelude::*;

use crate::generate::{Random, history, number_of_kind, pick, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use model::{Finding, findings};

type Row = (u8, Option<Number>);

fn operator(threshold: f64) -> Dataflow<Row, (u8, Finding)> {
    Dataflow::new(move |rows: Rows<Row>| {
        let found = rows.outliers(ModifiedZ::new(threshold).unwrap());
        let unscored = found.unscored.map(|(key, unscored)| (key, unscored.into()));
        found.results.map(|(key, outlier)| (key, outlier.into())).concat(unscored)
    })
}

fn values_of(rows: &Batch<Row>, key: u8) -> Batch<Number> {
    rows.iter().filter_map(|&((own, value), count)| Some((value.filter(|_| own == key)?, count))).collect()
}

fn model(past: &[Batch<Row>], threshold: f64) -> Batch<(u8, Finding)> {
    let rows = net(past);
    inserts((0..2).flat_map(|key| findings(&values_of(&rows, key), threshold).into_iter().map(move |row| (key, row))))
}

/// Small integers, tenths of both forms, the largest floats, or integers that floats cannot tell apart, and strays.
fn row(random: &mut Random, seed: usize) -> Row {
    let value = match random.random_range(0..20) {
        0 => None,
        1 => Some(pick(random, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 5000.0, -5000.0]).into()),
        _ if seed % 5 == 4 => Some(((1_i128 << 100) + random.random_range(0..4_i128).pow(3)).into()),
        _ => Some(number_of_kind(random, [0, 11, 4, 5][seed % 5])),
    };
    (random.random_range(0..2), value)
}

/// A diff of 10^12 makes the MAD 0, so most histories go without.
fn histories(count: u64) -> impl Iterator<Item = Vec<Batch<Row>>> {
    seeds(count).enumerate().map(|(seed, mut random)| {
        let mut history = history(&mut random, |random, _| row(random, seed));
        history.iter_mut().flatten().filter(|_| seed % 4 != 3).for_each(|change| change.1 = change.1.clamp(-3, 3));
        history
    })
}

fn of(values: impl IntoIterator<Item = impl Into<Number>>, diff: isize) -> Batch<Row> {
    values.into_iter().map(|value| ((0, Some(value.into())), diff)).collect()
}

fn flagged(history: &[Batch<Row>]) -> Vec<(Number, f64)> {
    let found = net(&operator(3.5).run(SETUPS[0], history).changes).into_iter();
    found
        .filter_map(
            |((_, row), _)| if let Finding::Outlier { value, z, .. } = row { Some((value, z.to_f64())) } else { None },
        )
        .collect()
}

#[test]
fn outliers_follow_the_median_through_inserts_and_retractions() {
    let mut outliers = 0;
    for (history, threshold) in histories(15).zip([0.0, 1.0, 3.5].into_iter().cycle()) {
        operator(threshold).check(&history, |past| model(past, threshold));
        outliers += model(&history, threshold).iter().filter(|row| matches!(row.0.1, Finding::Outlier { .. })).count();
    }
    assert!(outliers > 50, "only {outliers} outliers were tried");
}

#[test]
fn the_aggregate_finds_the_same() {
    let rule = ModifiedZ::new(1.0).unwrap().of(|value: &Number| *value);
    for values in histories(60).map(|history| values_of(&net(&history), 0)) {
        let mut state = rule.make();
        values.iter().for_each(|(value, count)| rule.update(&mut state, value, *count));
        let Scores { outliers, unscored, .. } = rule.read(&state, &Default::default());
        assert!(outliers.is_sorted());
        let found = inserts(outliers.into_iter().map(Finding::from).chain(unscored.into_iter().map(Finding::from)));
        assert_eq!(net(&[found]), net(&[inserts(findings(&values, 1.0))]), "{values:?}");
    }
}

#[test]
fn the_rows_themselves_are_flagged() {
    type Tagged = (u8, (Option<Number>, bool));
    let dataflow =
        Dataflow::new(|rows: Rows<Tagged>| rows.outlying_rows(ModifiedZ::new(1.0).unwrap(), |row| row.0).results);
    for mut random in seeds(3) {
        let mut history = history(&mut random, |random, _| {
            let (key, value) = row(random, 0);
            (key, (value, random.random()))
        });
        history.iter_mut().flatten().for_each(|change| change.1 = change.1.clamp(-3, 3));
        dataflow.check(&history, |past| {
            let untagged = net(past).into_iter().map(|((key, (value, _)), count)| ((key, value), count)).collect();
            let found = model(&[untagged], 1.0);
            let z = |row: Tagged| {
                found.iter().find_map(|((key, finding), _)| match *finding {
                    Finding::Outlier { value, z, .. } if (*key, Some(value)) == (row.0, row.1.0) => Some(z),
                    _ => None,
                })
            };
            net(past).into_iter().filter_map(|(row, count)| Some(((row.0, (row.1, z(row)?)), count.max(0)))).collect()
        });
    }
}

#[test]
fn the_mean_distance_stands_in_for_a_mad_of_zero_until_the_values_spread() {
    let z = (85.0 / 17.0 / 1.253314).into();
    let zero_mad = (0, Finding::Outlier { value: 90.into(), count: 1, z, median: 5.into(), mad: 0.into() });
    let z = (0.6745 * 85.0).into();
    let outlier = (0, Finding::Outlier { value: 90.into(), count: 1, z, median: 5.into(), mad: 1.into() });
    let history = [of([5], 4), of([90], 1), [of([5], -2), of([4, 6], 1)].concat()];
    operator(3.5).expect(&history, &[vec![], vec![zero_mad], vec![outlier]]);
}

#[test]
fn the_threshold_itself_is_not_outlying() {
    let history = [of([1, 2, 3, 4, 13], 1)];
    assert_eq!([6.744, 6.745].map(|threshold| operator(threshold).run(SETUPS[0], &history).changes[0].len()), [1, 0]);
    assert!([-1.0, f64::NAN, f64::INFINITY].into_iter().all(|threshold| ModifiedZ::new(threshold).is_err()));
}

#[test]
fn scores_do_not_depend_on_the_size_of_values_or_diffs() {
    let around = |base: i64, diff| flagged(&[of([0, 1, 2, 3, 4, 30].map(|offset| base + offset), diff)]);
    let z = 0.6745 * (27.5 / 1.5);
    assert_eq!(around(0, 1), [(30.into(), z)]);
    assert_eq!(around(1 << 60, 1_000_000_000_000), [(((1_i64 << 60) + 30).into(), z)]);

    let unit = f64::MAX / 8.0;
    let [(_, z)] = flagged(&[of([-8.0, -7.0, -6.0, -5.0, 8.0].map(|times| times * unit), 1)])[..] else { panic!() };
    assert!((z - 0.6745 * 14.0).abs() < 1e-12, "{z}");
}

#[test]
fn a_change_that_leaves_the_median_and_the_mad_touches_one_outlier() {
    let history = [[of([-1, 0, 1], 10_000), of(100..1100, 1)].concat(), of([500], 1), of([0], 1)];
    let changes = operator(3.5).run(SETUPS[0], &history).changes;
    assert_eq!(changes.iter().map(Vec::len).collect::<Vec<_>>(), [1000, 2, 0]);
}

#[test]
fn retracting_everything_frees_the_state() {
    for mut history in histories(4) {
        history.push(undo(&history));
        operator(1.0).assert_ends_empty(&history);
    }
}
