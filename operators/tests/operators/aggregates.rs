//! Every aggregate, through `group` and `window`.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::aggregate::Context;
use recant_operators::prelude::*;
use recant_operators::{Quantile, sketch::DdSketch};

use crate::generate::{history, number_of_kind, seeds, undo, wild_number};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::time::Grid;
use crate::model::{arithmetic, ranks};

type Value = Option<Number>;
type Row = (u8, (i64, Value));

/// A user's aggregate: the bytes of text, and the window in which they were read.
#[derive(Clone)]
struct TextBytes;

impl Aggregate<str> for TextBytes {
    type State = isize;
    type Output = (isize, Option<Window>);

    fn make(&self) -> isize {
        0
    }

    fn update(&self, state: &mut isize, text: &str, diff: isize) {
        *state += text.len() as isize * diff;
    }

    fn merge(&self, state: &mut isize, other: &isize) {
        *state += other;
    }

    fn is_zero(&self, state: &isize) -> bool {
        *state == 0
    }

    fn read(&self, state: &isize, context: &Context) -> Self::Output {
        (*state, context.window())
    }
}

fn label(value: &Value) -> &str {
    if value.is_some() { "number" } else { "null" }
}

type Linear = (i64, i64, Value, Value, (Value, Value));
type Ranked = (Value, Value, Value, Option<[Number; 2]>);
type Summary = (Linear, Ranked, Option<[Number; 1]>, Value, (isize, Option<Window>));

fn everything() -> impl Aggregate<Value, Output = Summary> {
    (
        (Count, CountValues, Sum, Mean, (Variance, StdDev)),
        (Min, Max, Median, ExactQuantiles::new([0.29, 1.0]).unwrap()),
        Quantiles::new([0.9]).unwrap().accuracy(0.05).unwrap(),
        Sum.of(|value: &Value| u8::from(value.is_none())),
        TextBytes.of_ref(label),
    )
}

fn summary(rows: &[(Value, isize)], window: Option<Window>) -> Option<Summary> {
    let values = net(&[rows.iter().filter_map(|&(value, count)| Some((value?, count))).collect()]);
    let (all, numbers) = (rows.iter().map(|row| row.1).sum::<isize>(), arithmetic::count(&values));
    // The sketch has its own tests. Here it must only equal one that saw the net counts.
    let mut sketch = DdSketch::new(0.05).unwrap();
    values.iter().for_each(|&(value, count)| sketch.update(value, count));
    let (sum, mean) = (arithmetic::sum(&values), arithmetic::mean(&values));
    let (min, max) = (ranks::nth(&values, 0), ranks::nth(&values, ranks::live(&values) - 1));
    let percentiles = ranks::percentile(&values, 29).zip(ranks::percentile(&values, 100));
    (all > 0).then(|| {
        (
            (all as i64, numbers as i64, sum, mean, arithmetic::spread(&values)),
            (min, max, ranks::median(&values), percentiles.map(Into::into)),
            sketch.quantile(Quantile::new(0.9).unwrap()).map(|estimate| [estimate]),
            Some((all - numbers).into()),
            (6 * numbers + 4 * (all - numbers), window),
        )
    })
}

#[test]
fn every_aggregate_equals_its_model_in_groups_and_windows() {
    let grid = Grid { size: 7, slide: 4, offset: 1 };
    let dataflow = Dataflow::new(move |rows: Rows<Row>| {
        let groups = rows.clone().map(|(key, (_, value))| (key, value)).group(everything()).results;
        let windows = rows.window(grid.spec(), everything()).results;
        windows.map(|(key, (window, all))| (key, Some(window), all)).concat(groups.map(|(key, all)| (key, None, all)))
    });
    for (mut random, wild_share) in seeds(4).zip([0.0, 0.1, 0.5, 1.0]) {
        let mut history = history(&mut random, |random, _| {
            let number = if random.random_bool(wild_share) { wild_number(random) } else { number_of_kind(random, 11) };
            (random.random_range(0..2), (random.random_range(-4..4), random.random_bool(0.8).then_some(number)))
        });
        history.push(undo(&history));
        dataflow.check(&history, |past| {
            let mut groups = BTreeMap::<_, Batch<Value>>::new();
            for ((key, (time, value)), count) in net(past) {
                for window in grid.windows(time).unwrap().into_iter().map(Some).chain([None]) {
                    groups.entry((key, window)).or_default().push((value, count));
                }
            }
            inserts(groups.iter().filter_map(|(&(key, window), rows)| Some((key, window, summary(rows, window)?))))
        });
    }
}

#[test]
fn final_groups_come_out_at_the_end_and_later_changes_are_late() {
    const END: (u8, i64) = (u8::MAX, i64::MAX);
    let dataflow = Dataflow::new(|rows: Rows<(u8, i64)>| {
        let watermark = Watermark::from_levels(rows.clone().map(|row| row.1));
        let groups = rows.filter(|row| *row != END).group_final(Count, &watermark);
        groups.closed.map(Ok).concat(groups.rejected.map(Err))
    });
    let history = [
        vec![((1, 5), 2), ((2, 9), 1), ((3, 0), -1)],
        vec![((2, 9), -1)],
        inserts([(1, 0), END]),
        inserts([(1, 7), END]),
    ];
    let late = Err(((1, 7), Rejection::Late));
    dataflow.expect(&history, &[vec![], vec![], vec![Ok((1, 3))], vec![Ok((1, 3)), late]]);
}

#[test]
fn first_last_min_by_max_by_and_filters_follow_retractions() {
    type Offer = (char, i8);
    let dataflow = Dataflow::new(|rows: Rows<Offer>| {
        let dear = Count.filter(|offer: &Offer| offer.1 > 1);
        rows.map(|offer| ((), offer))
            .group((First, Last, MinBy(|offer: &Offer| offer.1), MaxBy(|offer: &Offer| offer.1), dear))
            .results
    });
    for mut random in seeds(3) {
        dataflow.check(
            &history(&mut random, |random, _| (random.random_range('a'..'e'), random.random_range(0..4))),
            |past| {
                let rows = net(past);
                let live = || rows.iter().filter(|row| row.1 > 0).map(|row| row.0);
                let dear = rows.iter().filter(|row| row.0.1 > 1).map(|row| row.1 as i64).sum();
                let result = (
                    live().min(),
                    live().max(),
                    live().min_by_key(|offer| offer.1),
                    live().max_by_key(|offer| offer.1),
                    dear,
                );
                vec![(((), result), isize::from(rows.iter().map(|row| row.1).sum::<isize>() > 0))]
            },
        );
    }
}
