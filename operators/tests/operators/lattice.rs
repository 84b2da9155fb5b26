//! Groups and joins where logical time has two dimensions.

use std::sync::{Arc, Mutex};

use rand::RngExt;
use recant_operators::differential_dataflow::AsCollection;
use recant_operators::exact::ExactSum;
use recant_operators::prelude::*;
use recant_operators::timely::dataflow::operators::ToStream;
use recant_operators::timely::{self, order::Product};

use crate::generate::{changes, seeds};
use crate::harness::{Batch, net};

type Time = Product<u64, u64>;
/// (whether on the left, key, value).
type Row = (bool, u8, i64);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Joined(u8, Option<i64>, Option<i64>),
    Unmatched(u8, i64),
    Grouped(u8, i64, Option<Number>),
    Weighed(u8, Option<Number>),
}

fn model(rows: &Batch<Row>) -> Batch<Output> {
    let (live, mut outputs) =
        (|side, key| rows.iter().filter(move |(row, n)| (row.0, row.1) == (side, key) && *n > 0), Batch::new());
    for key in 0..4 {
        let [no_left, no_right] = [true, false].map(|side| live(side, key).next().is_none());
        for &((.., left), count) in live(true, key) {
            outputs.extend(
                live(false, key).map(|&((.., right), n)| (Output::Joined(key, Some(left), Some(right)), count * n)),
            );
            outputs.extend(
                [Output::Joined(key, Some(left), None), Output::Unmatched(key, left)]
                    .map(|row| (row, count * isize::from(no_right))),
            );
        }
        outputs.extend(
            live(false, key)
                .map(|&((.., right), n)| (Output::Joined(key, None, Some(right)), n * isize::from(no_left))),
        );
        let own = || rows.iter().filter(|(row, _)| row.0 && row.1 == key);
        let (count, sum) =
            (own().map(|row| row.1 as i64).sum::<i64>(), own().map(|(row, n)| row.2 * *n as i64).sum::<i64>());
        let least = live(true, key).map(|(row, _)| row.2.into()).min();
        outputs.extend((count > 0).then_some((Output::Grouped(key, count, least), 1)));
        outputs.extend(
            ((count, sum) != (0, 0))
                .then(|| (Output::Weighed(key, (count != 0).then(|| Number::decimal(sum.into(), -1))), 1)),
        );
    }
    outputs
}

#[test]
fn groups_outer_joins_and_exact_weights_are_right_at_every_pair_of_times() {
    for (mut random, workers) in seeds(4).zip([1, 3].repeat(2)) {
        let changes = changes(&mut random, 50, |random, _| {
            (random.random(), random.random_range(0..4), random.random_range(0..4))
        });
        let mut time = || Time::new(random.random_range(0..4), random.random_range(0..4));
        let updates: Vec<(Row, Time, isize)> =
            changes.into_iter().map(|(row, diff)| (row, time(), diff.clamp(-999, 999))).collect();
        let emitted = Arc::new(Mutex::new(Vec::new()));
        let shared = (updates.clone(), emitted.clone());
        let guards = timely::execute(timely::Config::process(workers), move |worker| {
            let (index, emitted) = (worker.index(), shared.1.clone());
            let share: Vec<_> = shared.0.iter().skip(index).step_by(workers).cloned().collect();
            worker.dataflow::<u64, _, _>(|outer| {
                outer.iterative::<u64, _, _>(|scope| {
                    let rows = share.to_stream(scope).container::<Vec<_>>().as_collection();
                    let side = |wanted| {
                        rows.clone().flat_map(move |(side, key, value)| (side == wanted).then_some((key, value)))
                    };
                    let tenths = side(true)
                        .explode(|(key, value)| Some((key, ExactSum::from(Number::decimal(value.into(), -1)))));
                    let outputs = side(true)
                        .full_join(side(false))
                        .map(|(key, (left, right))| Output::Joined(key, left, right))
                        .concatenate([
                            side(true).anti_join(side(false)).map(|(key, left)| Output::Unmatched(key, left)),
                            side(true)
                                .group((Count, Min))
                                .results
                                .map(|(key, (count, least))| Output::Grouped(key, count, least)),
                            tenths.count().map(|(key, sum)| Output::Weighed(key, sum.sum())),
                        ]);
                    outputs.inspect(move |update| emitted.lock().unwrap().push(update.clone()));
                })
            });
        });
        guards.unwrap().join().into_iter().for_each(|worker| worker.unwrap());

        fn as_of<D: Clone + Ord>(updates: &[(D, Time, isize)], (outer, inner): (u64, u64)) -> Batch<D> {
            let seen = updates.iter().filter(|(_, time, _)| time.outer <= outer && time.inner <= inner);
            net(&[seen.map(|(row, _, diff)| (row.clone(), *diff)).collect()])
        }
        for time in (0..16).map(|time| (time / 4, time % 4)) {
            assert_eq!(as_of(&emitted.lock().unwrap(), time), net(&[model(&as_of(&updates, time))]), "at {time:?}");
        }
    }
}
