//! The three sketches as aggregates of sliding windows.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::Quantile;
use recant_operators::aggregate::{AppendOnly, HdrQuantiles, Reading, Rebuilt, TDigestQuantiles};
use recant_operators::prelude::*;
use recant_operators::sketch::{DdSketch, HdrHistogram, TDigest};

use super::value;
use crate::generate::{batched, history, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};
use crate::model::time::Grid;

const GRID: Grid = Grid { size: 6, slide: 3, offset: 0 };

type Row = (u8, (i64, Option<Number>));
type Three<T> = (T, T, T);

fn windows(rows: &[(Row, isize)]) -> BTreeMap<(u8, Window), Batch<Option<Number>>> {
    let mut windows = BTreeMap::<_, Batch<_>>::new();
    for &((key, (time, value)), count) in rows {
        for window in GRID.windows(time).unwrap() {
            windows.entry((key, window)).or_default().push((value, count));
        }
    }
    windows
}

fn numbers(rows: &[(Option<Number>, isize)]) -> Batch<Number> {
    net(&[rows.iter().filter_map(|&(value, count)| Some((value?, count))).collect()])
}

fn digest_quantiles() -> TDigestQuantiles<1> {
    TDigestQuantiles::new([0.5]).unwrap().k(10).unwrap()
}

/// What sketches give that saw only the net counts.
fn fresh(values: &[(Number, isize)]) -> (Three<Option<[Number; 1]>>, Three<Vec<u8>>) {
    let (mut dd, mut hdr) = (DdSketch::new(0.5).unwrap(), HdrHistogram::new(2).unwrap());
    let mut digest = TDigest::new(10).unwrap();
    for &(value, count) in values {
        dd.update(value, count);
        hdr.update(value, count);
        digest.update(value, count.max(0) as u64);
    }
    let medians = [dd.quantile(Quantile::MEDIAN), hdr.quantile(Quantile::MEDIAN), digest.quantile(Quantile::MEDIAN)];
    (medians.map(|median| median.map(|median| [median])).into(), (dd.to_bytes(), hdr.to_bytes(), digest.to_bytes()))
}

#[test]
fn retracted_rows_leave_no_trace_in_values_or_bytes() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        let dd = Quantiles::new([0.5]).unwrap().accuracy(0.5).unwrap();
        let hdr = HdrQuantiles::new([0.5]).unwrap().digits(2).unwrap();
        let bytes = (
            Reading(dd.clone(), DdSketch::to_bytes),
            Reading(hdr.clone(), HdrHistogram::to_bytes),
            Rebuilt(Reading(digest_quantiles(), TDigest::to_bytes)),
        );
        rows.window(GRID.spec(), ((dd, hdr, Rebuilt(digest_quantiles())), bytes)).results
    });
    for (mut random, wild_share) in seeds(2).zip([0.0, 0.5]) {
        let mut history = history(&mut random, |random, _| {
            let value = value(random, wild_share);
            (random.random_range(0..2), (random.random_range(0..5), random.random_bool(0.9).then_some(value)))
        });
        history.push(undo(&history));
        dataflow.check(&history, |past| {
            let live =
                windows(&net(past)).into_iter().filter(|(_, rows)| rows.iter().map(|row| row.1).sum::<isize>() > 0);
            inserts(live.map(|((key, window), rows)| (key, (window, fresh(&numbers(&rows))))))
        });
    }
}

#[test]
fn an_append_only_digest_is_the_same_on_any_number_of_workers() {
    let dataflow = Dataflow::new(|rows: Rows<Row>| {
        rows.window(GRID.spec(), AppendOnly(Reading(digest_quantiles(), TDigest::to_bytes))).results
    });
    for mut random in seeds(2) {
        let mut row = || (random.random_range(0..2), (random.random_range(0..5), Some(value(&mut random, 0.1))));
        let rows = inserts((0..600).map(|_| row()));
        dataflow.check(&batched(&mut random, &rows, 5), |past| {
            let mut digests = BTreeMap::new();
            for (place, rows) in past.iter().flat_map(|batch| windows(batch)) {
                let digest = digests.entry(place).or_insert_with(|| TDigest::new(10).unwrap());
                numbers(&rows).into_iter().for_each(|(value, count)| digest.update(value, count as u64));
            }
            inserts(digests.into_iter().map(|((key, window), digest)| (key, (window, digest.to_bytes()))))
        });
    }
}
