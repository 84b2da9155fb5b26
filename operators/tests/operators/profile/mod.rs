//! Profiles against counting every path afresh.

mod approximate;
mod model;
mod numbers;
mod pairs;

use std::cmp::Reverse;

use recant_operators::Quantile;
use recant_operators::document::{Document, Path, Scalar};
use recant_operators::prelude::*;
use recant_operators::profile::PathProfile;

use crate::document::document;
use crate::generate::{history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};
use crate::model::ranks::{median, percentile};
use model::{entropy, random_document, rounded, tallies};

/// A profile's row, or a rejected change.
type Row = Result<(Path, PathProfile), (Document, Rejection)>;

/// In a history, it ends the input.
const END: &str = r#""end""#;

fn split_end(rows: Rows<'_, Document>) -> (Rows<'_, Document>, Watermark<'_, u64>) {
    let ends = rows.clone().filter(|row| *row == document(END));
    (rows.filter(|row| *row != document(END)), Watermark::from_levels(ends.map(|_| i64::MAX)))
}

fn operator(profiler: &Profiler, is_live: bool) -> Dataflow<Document, Row> {
    let profiler = profiler.clone();
    Dataflow::new(move |rows: Rows<Document>| {
        let (rows, end) = split_end(rows);
        let profiled =
            if is_live { rows.profile(profiler.clone()) } else { rows.profile_final(profiler.clone(), &end) };
        profiled.results.map(Ok).concat(profiled.rejected.map(Err))
    })
}

/// A run that gets all the documents at once.
fn fresh(profiler: &Profiler, documents: Batch<Document>) -> Batch<Row> {
    net(&operator(profiler, true).run(SETUPS[0], &[documents]).changes)
}

/// The figures of `$`, where each value is a document.
fn of_values<V: ToString>(profiler: &Profiler, values: impl IntoIterator<Item = (V, isize)>) -> PathProfile {
    let documents = values.into_iter().map(|(value, count)| (document(&value.to_string()), count));
    fresh(profiler, documents.collect()).remove(0).0.unwrap().1
}

fn exact() -> Profiler {
    Profiler::exact().top(3).unwrap().quantiles([Quantile::new(0.29).unwrap()])
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Figures {
    /// Values, nulls, empty ones, documents, absent and distinct.
    counts: [i64; 6],
    types: Vec<(usize, i64)>,
    entropies: Option<[i64; 2]>,
    top: Vec<(Scalar, i64)>,
    /// Min, median, max, MAD and p29.
    numbers: Option<[Number; 5]>,
    /// The mean and the standard deviation, in thousandths.
    moments: [Option<i64>; 2],
    times: Option<(i64, [String; 2])>,
}

fn thousandths(figure: f64) -> i64 {
    (figure * 1e3 + 0.123) as i64
}

fn figures(it: PathProfile) -> Figures {
    Figures {
        counts: [it.count, it.nulls, it.empty, it.documents, it.absent, it.distinct],
        types: it.types.iter().map(|&(json_type, count)| (json_type as usize, count)).collect(),
        entropies: it.entropy.zip(it.normalized_entropy).map(|(a, b)| [a, b].map(|bits| rounded(bits.to_f64()))),
        top: it.top,
        moments: it
            .numbers
            .as_ref()
            .map_or([None; 2], |n| [n.mean, n.std_dev])
            .map(|it| it.map(|it| thousandths(it.to_f64()))),
        times: it.times.map(|times| (times.count, [times.earliest, times.latest])),
        numbers: it.numbers.map(|n| [n.min, n.median, n.max, n.mad, n.quantiles[0]]),
    }
}

fn model(past: &[Batch<Document>]) -> Batch<(String, Figures)> {
    let all: isize = past.iter().flatten().map(|change| change.1).sum();
    inserts(tallies(&net(past)).into_iter().map(|(path, tally)| {
        let (count, distinct) = (tally.types.iter().sum(), tally.scalars.len() as isize);
        let (bits, numbers) = (entropy(&tally.scalars), tally.numbers());
        let normalized = if distinct > 1 { bits / (distinct as f64).log2() } else { 0.0 };
        let sum =
            |term: &dyn Fn(f64) -> f64| numbers.iter().map(|(n, count)| term(n.to_f64()) * *count as f64).sum::<f64>();
        let (how_many, mean) = (sum(&|_| 1.0), sum(&|n| n) / sum(&|_| 1.0));
        let deviation = (sum(&|n| (n - mean).powi(2)) / (how_many - 1.0)).sqrt();
        let times = [("2025/12/31 23:59", "2025-12-31T23:59:00"), ("2026-03-01", "2026-03-01")];
        let times = Vec::from_iter(
            times.iter().filter_map(|(text, time)| Some((tally.scalars.get(&Scalar::Text((*text).into()))?, time))),
        );
        let ends = times.first().zip(times.last()).map(|(first, last)| [first.1, last.1].map(ToString::to_string));
        let times = ends.map(|ends| (times.iter().map(|(count, _)| **count as i64).sum(), ends));
        let mut top: Vec<_> = tally.scalars.into_iter().map(|(value, count)| (value, count as i64)).collect();
        top.sort_by_key(|entry| Reverse(entry.1));
        top.truncate(3);
        let figures = Figures {
            counts: [count, tally.types[0], tally.empty, tally.documents, all - tally.documents, distinct]
                .map(|count| count as i64),
            types: tally.types.into_iter().map(|count| count as i64).enumerate().filter(|it| it.1 != 0).collect(),
            entropies: (distinct > 0).then(|| [bits, normalized].map(rounded)),
            top,
            moments: [(how_many > 0.0).then(|| thousandths(mean)), (how_many > 1.0).then(|| thousandths(deviation))],
            times,
            numbers: median(&numbers).map(|middle| {
                let deviations = numbers.iter().map(|(n, count)| ((n.to_f64() - middle.to_f64()).abs().into(), *count));
                let [min, max, p29] = [0, 100, 29].map(|percent| percentile(&numbers, percent).unwrap());
                [min, middle, max, median(&net(&[deviations.collect()])).unwrap(), p29]
            }),
        };
        (path, figures)
    }))
}

/// A diff of 10^12 drowns the other values, so most histories go without.
fn histories(count: u64) -> impl Iterator<Item = Vec<Batch<Document>>> {
    seeds(count).enumerate().map(|(seed, mut random)| {
        let mut history = history(&mut random, random_document);
        history.iter_mut().flatten().filter(|_| seed % 3 != 2).for_each(|change| change.1 = change.1.clamp(-9, 9));
        history
    })
}

#[test]
fn the_figures_follow_inserts_and_retractions() {
    let dataflow = Dataflow::new(|rows: Rows<Document>| {
        rows.profile(exact()).results.map(|(path, profile)| (path.to_string(), figures(profile)))
    });
    // Rows that differ only in what is rounded or left out here look needless. The next test checks whole rows.
    histories(6).for_each(|history| dataflow.check_where(&history, model, |_| false));
}

#[test]
fn history_leaves_no_trace_in_any_bit() {
    for (history, profiler) in histories(6).zip([exact(), Profiler::approximate()].iter().cycle()) {
        operator(profiler, true).check(&history, |past| fresh(profiler, net(past)));
    }
}

#[test]
fn the_final_form_reads_once_and_rejects_what_follows() {
    for (mut history, profiler) in histories(4).zip([exact(), Profiler::approximate()].iter().cycle()) {
        let closed: Vec<_> = fresh(profiler, net(&history)).into_iter().map(|row| row.0).collect();
        let with_late = [closed.clone(), vec![Err((document("1"), Rejection::Late))]].concat();
        let outputs = [vec![vec![]; history.len()], vec![closed, with_late]].concat();
        history.extend([inserts([document(END)]), inserts([document("1")])]);
        operator(profiler, false).expect(&history, &outputs);
    }
}

#[test]
fn retracting_everything_frees_the_state() {
    for (mut history, profiler) in histories(4).zip([exact(), Profiler::approximate()].iter().cycle()) {
        history.push(undo(&history));
        operator(profiler, true).assert_ends_empty(&history);
    }
}

#[test]
fn a_correction_touches_only_the_paths_that_differ() {
    let order = |id: i64, total: i64| document(&format!(r#"{{"id":{id},"total":{total}}}"#));
    let history = [inserts((0..10_000).map(|id| order(id, id % 7))), vec![(order(8, 1), -1), (order(8, 2), 1)]];
    let changes = operator(&exact(), true).run(SETUPS[0], &history).changes.remove(1);
    let paths: Vec<_> = changes.into_iter().map(|(row, diff)| (row.unwrap().0.to_string(), diff)).collect();
    assert_eq!(paths, [("$.total".to_owned(), -1), ("$.total".to_owned(), 1)]);
}

#[test]
fn a_large_first_load_can_be_changed() {
    let values = |range: std::ops::Range<i64>, step, diff| -> Batch<Document> {
        range.step_by(step).map(|n| (document(&format!(r#"[{0},"{0}"]"#, n * n % 9973)), diff)).collect()
    };
    let history = [values(0..6000, 1, 1), values(0..6000, 3, -1), values(-900..900, 1, 2)];
    let rows = net(&operator(&exact(), true).run(SETUPS[2], &history).changes).into_iter();
    let rows = rows.map(|(row, _)| row.map(|(path, profile)| (path.to_string(), figures(profile))).unwrap());
    assert_eq!(inserts(rows), model(&history));
}

#[test]
fn large_integers_stay_distinct_and_one_value_has_no_entropy() {
    let ids = of_values(&exact(), [(1_i64 << 60, 1), ((1 << 60) + 1, 1)]);
    assert_eq!((ids.distinct, ids.normalized_entropy), (2, Some(1.into())));
    let constant = of_values(&exact(), [("0.0", 2), ("-0.0", 3)]);
    assert_eq!((constant.distinct, constant.entropy, constant.normalized_entropy), (1, Some(0.into()), Some(0.into())));
}

#[test]
fn a_count_that_an_array_multiplies_past_64_bits_stops_there() {
    for profiler in [exact(), Profiler::approximate(), Profiler::approximate_append_only()] {
        let (_, elements) = fresh(&profiler, vec![(document("[1,1,2,3,3,3]"), 1 << 62)]).remove(1).0.unwrap();
        assert_eq!((elements.count, elements.documents, elements.entropy), (i64::MAX, 1 << 62, None));
    }
}

#[test]
fn the_places_of_short_arrays_show_only_while_all_have_one_length() {
    let [a, b, long, none] =
        [r#"{"at": [1, "x"]}"#, r#"{"at": [2, null]}"#, r#"{"at": [1, 2, 3]}"#, "{}"].map(document);
    let history = [inserts([a, b]), inserts([none]), inserts([long.clone()]), vec![(long, -1)]];
    let paths = |times| model(&history[..times]).len();
    assert_eq!([1, 2, 3, 4].map(paths), [5, 5, 3, 5]);
    Dataflow::new(move |rows: Rows<Document>| {
        rows.profile(exact()).results.map(|(path, it)| (path.to_string(), figures(it)))
    })
    .check(&history, model);
}
