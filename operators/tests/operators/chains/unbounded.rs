//! Top-n and rolling aggregates with no watermark, where any row can be corrected.

use rand::RngExt;
use recant_operators::aggregate::Extremes;
use recant_operators::prelude::*;

use crate::generate::{batched, changes, history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::time::Row;

/// (form, key, rank, value), where the forms are plain, ranked and with ties.
type Ranked = (u8, u8, usize, (i64, i64));

#[test]
fn the_first_rows_are_those_of_a_sort_whatever_their_counts() {
    for (mut random, count) in seeds(5).zip([0, 1, 2, 5, 70]) {
        let order = |row: &(i64, i64)| std::cmp::Reverse(row.1);
        let dataflow = Dataflow::new(move |rows: Rows<Row>| {
            rows.clone().top_by(count, order).map(|(key, row)| (0, key, 0, row)).concatenate([
                rows.clone().ranked_top_by(count, order).map(|(key, (rank, row))| (1, key, rank, row)),
                rows.top_with_ties_by(count, order).map(|(key, row)| (2, key, 0, row)),
            ])
        });
        let mut changes = changes(&mut random, 400, |random, _| {
            (random.random_range(0..2), (random.random_range(0..9), random.random_range(0..30)))
        });
        changes.iter_mut().filter(|_| count > 5).for_each(|(_, diff)| *diff = (*diff).clamp(-3, 3));
        let mut history = batched(&mut random, &changes, 12);
        history.push(undo(&history));
        dataflow.check(&history, |past| {
            let (mut live, mut first): (Batch<Row>, Batch<Ranked>) =
                (net(past).into_iter().filter(|row| row.1 > 0).collect(), vec![]);
            live.sort_by_key(|((key, row), _)| (*key, -row.1, *row));
            for (index, &((key, row), copies)) in live.iter().enumerate() {
                let before = || live[..index].iter().filter(|(other, _)| other.0 == key);
                let ranks = (before().map(|other| other.1 as usize).sum::<usize>() + 1..=count).take(copies as usize);
                first.extend(ranks.flat_map(|rank| [((0, key, 0, row), 1), ((1, key, rank, row), 1)]));
                let better: isize = before().filter(|(other, _)| other.1.1 > row.1).map(|other| other.1).sum();
                first.extend((better < count as isize).then_some(((2, key, 0, row), copies)));
            }
            first
        });
        dataflow.assert_ends_empty(&history);
    }
}

#[test]
fn rows_that_come_and_go_below_the_first_do_not_pile_up() {
    let latest = Dataflow::new(|rows: Rows<Row>| rows.dedup_by(|row| row.1));
    let history = |times| {
        (0..times).map(|time| vec![((0, (0, 0)), 1), ((0, (time, 5)), 1), ((0, (time - 1, 5)), -1)]).collect::<Vec<_>>()
    };
    let [short, long] = [40, 400].map(|times| latest.run(SETUPS[0], &history(times)).peak_bytes);
    assert!(0 < short && short == long, "{short} bytes grew to {long}");
}

/// The median doubled, the number of distinct values, and the 90th percentile.
fn ranks(mut values: Vec<i64>) -> [i64; 3] {
    values.sort_unstable();
    let (n, distinct) = (values.len(), values.chunk_by(|a, b| a == b).count());
    [values[(n - 1) / 2] + values[n / 2], distinct as i64, values[(9 * n).div_ceil(10) - 1]]
}

fn frames() -> [(Frame, Option<usize>, i64); 5] {
    let (rows, span) =
        (|count| (Frame::rows(count).unwrap(), Some(count), 999), |span| (Frame::span(span).unwrap(), None, span));
    [rows(1), rows(7), span(0), span(12), (Frame::RUNNING, None, 999)]
}

/// Each copy of each row, with what `read` makes of its frame.
fn rolled<O>(past: &[Batch<Row>], count: Option<usize>, span: i64, read: fn(Vec<i64>) -> O) -> Batch<(Row, O)> {
    let rows: Vec<Row> = net(past).into_iter().flat_map(|(row, copies)| vec![row; copies as usize]).collect();
    let frame = |index: usize| {
        let (key, (time, _)) = rows[index];
        let candidates = rows[..count.map_or(rows.len(), |_| index + 1)].iter().rev();
        let frame = candidates.filter(|row| row.0 == key && (time - span..=time).contains(&row.1.0));
        frame.take(count.unwrap_or(usize::MAX)).map(|row| row.1.1).collect()
    };
    inserts((0..rows.len()).map(|index| (rows[index], read(frame(index)))))
}

#[test]
fn a_rolling_median_distinct_count_and_percentile_take_corrections() {
    for (mut random, (frame, count, span)) in seeds(5).zip(frames()) {
        let (mut live, mut changes) = (Vec::<Row>::new(), Batch::new());
        for _ in 0..300 {
            changes.push(match live.len() > 3 && random.random_bool(0.3) {
                true => (live.swap_remove(random.random_range(0..live.len())), -1),
                false => (
                    *live
                        .push_mut((random.random_range(0..2), (random.random_range(0..90), random.random_range(0..9)))),
                    1,
                ),
            });
        }
        let mut history = batched(&mut random, &changes, 9);
        history.push(undo(&history));
        let exact = Dataflow::new(move |rows: Rows<Row>| {
            let results = rows.rolling(frame, (Median, ExactDistinct, ExactQuantiles::new([0.9]).unwrap()));
            results.map(|(key, (time, (value, (median, distinct, p90))))| {
                (
                    (key, (time, value)),
                    [(2.0 * median.unwrap().to_f64()) as i64, distinct, p90.unwrap()[0].to_i64().unwrap()],
                )
            })
        });
        exact.check(&history, |past| rolled(past, count, span, ranks));
        exact.assert_ends_empty(&history);

        let append_only = Dataflow::new(move |rows: Rows<Row>| {
            let results = rows.rolling(frame, AppendOnly(Extremes));
            results.map(|(key, (time, (value, range)))| ((key, (time, value)), range))
        });
        append_only.check(&history, |past| {
            rolled(past, count, span, |values| Some(((*values.iter().min()?).into(), (*values.iter().max()?).into())))
        });
    }
}

#[test]
fn a_trillion_copies_of_a_row_cost_one_frame() {
    let sums = Dataflow::new(|rows: Rows<Row>| {
        rows.rolling(Frame::rows(3).unwrap(), Sum).map(|(_, (_, (_, sum)))| sum.unwrap())
    });
    let history = [vec![((0, (1, 10)), 1), ((0, (2, 1)), 1 << 40)]];
    sums.check(&history, |_| vec![(10.into(), 1), (11.into(), 1), (12.into(), 1), (3.into(), (1 << 40) - 2)]);
    assert!(Frame::rows(0).is_err() && Frame::span(-1).is_err());
}

#[test]
fn times_at_the_ends_of_the_range_neither_wrap_nor_panic() {
    for (mut random, span) in seeds(3).zip([0, 5, i64::MAX]) {
        let mut history = history(&mut random, |random, position| {
            let edge = random.random_range(0..9);
            (0, ([i64::MIN + edge, edge - 4, i64::MAX - edge][position as usize % 3], 1))
        });
        history.iter_mut().flatten().for_each(|(_, diff)| *diff = (*diff).clamp(-2, 2));
        let counts = Dataflow::new(move |rows: Rows<Row>| {
            let timed = Timed::new(rows.clone(), Watermark::from_levels(rows.clone().flat_map(|_| None)));
            let pairs = timed.clone().interval_join(timed, -span..=0).rows().map(|(_, (time, _))| (time, None));
            rows.rolling(Frame::span(span).unwrap(), Count)
                .map(|(_, (time, (_, count)))| (time, Some(count)))
                .concat(pairs)
        });
        let model = |past: &[Batch<Row>]| {
            let rows = net(past);
            let frame = |time: i64| {
                rows.iter()
                    .filter(move |(row, _)| row.1.0 <= time && time.abs_diff(row.1.0) <= span as u64)
                    .map(|row| row.1)
            };
            let of_row = |&((_, (time, _)), count): &(Row, isize)| {
                [
                    ((time, Some(frame(time).sum::<isize>() as i64)), count),
                    ((time, None), count * frame(time).map(|n| n.max(0)).sum::<isize>()),
                ]
            };
            rows.iter().filter(|row| row.1 > 0).flat_map(of_row).collect()
        };
        counts.check_where(&history, model, |output| output.1.is_some());
    }
}
