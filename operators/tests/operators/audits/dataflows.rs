//! The exact aggregates, through `group` and `window`.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::aggregate::{Entropy, Ewma, ExactDistinct, Extremes, Mad, Reading, Rebuilt, TopK};
use recant_operators::exact::{FrequentItems, ItemEntropy};
use recant_operators::prelude::*;

use super::model;
use crate::generate::{history, number_of_kind, seeds, undo, wild_number};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::{ranks, time::Grid};

type Value = Option<Number>;
type Timed = (i64, Value);
type Items = (i64, Vec<(Number, i64)>, Vec<(Number, i64)>, Value);
type Audit = ((Items, Value, Option<(Number, Number)>), Value);

fn everything() -> impl Aggregate<Timed, Output = Audit> {
    let top = TopK::new(3).unwrap();
    let items = (ExactDistinct, top, Reading(top, |items: &FrequentItems<Number>| items.top(1)), Entropy);
    ((items, Mad, Rebuilt(Extremes)).of(|row: &Timed| row.1), Ewma::new(3).unwrap())
}

fn audit(rows: &[(Timed, isize)]) -> Option<Audit> {
    let timed: Vec<_> = rows.iter().filter_map(|&((time, value), count)| Some(((time, value?), count))).collect();
    let values = net(&[timed.iter().map(|&((_, value), count)| (value, count)).collect()]);
    let ranking = model::by_frequency(&values);
    let top = |k| ranking.iter().copied().take(k).collect();
    // Its accuracy has its own test. Here it must have the bits of one that saw only the positive net counts.
    let mut fresh = ItemEntropy::default();
    ranking.iter().for_each(|(value, count)| fresh.update(value, *count as isize));
    let items = (ranking.len() as i64, top(3), top(1), fresh.entropy());
    let extremes = ranks::nth(&values, 0).zip(ranks::nth(&values, ranks::live(&values) - 1));
    let exists = rows.iter().map(|row| row.1).sum::<isize>() > 0;
    exists.then(|| ((items, model::mad(&values), extremes), model::decayed_mean(&timed, 3)))
}

#[test]
fn exact_aggregates_equal_their_models_in_groups_and_windows() {
    let grid = Grid { size: 7, slide: 4, offset: 1 };
    let dataflow = Dataflow::new(move |rows: Rows<(u8, Timed)>| {
        let groups = rows.clone().group(everything()).results;
        let windows = rows.map(|(key, row)| (key, (row.0, row))).window(grid.spec(), everything()).results;
        windows.map(|(key, (window, all))| (key, Some(window), all)).concat(groups.map(|(key, all)| (key, None, all)))
    });
    for (mut random, wild_share) in seeds(4).zip([0.0, 0.1, 0.5, 1.0]) {
        let mut history = history(&mut random, |random, _| {
            let number = if random.random_bool(wild_share) { wild_number(random) } else { number_of_kind(random, 0) };
            (random.random_range(0..2), (random.random_range(-4..4), random.random_bool(0.8).then_some(number)))
        });
        history.push(undo(&history[..5]));
        history.push(undo(&history));
        dataflow.check(&history, |past| {
            let mut groups = BTreeMap::<_, Batch<Timed>>::new();
            for ((key, row), count) in net(past) {
                for window in grid.windows(row.0).unwrap().into_iter().map(Some).chain([None]) {
                    groups.entry((key, window)).or_default().push((row, count));
                }
            }
            inserts(groups.iter().filter_map(|(&(key, window), rows)| Some((key, window, audit(rows)?))))
        });
    }
}
