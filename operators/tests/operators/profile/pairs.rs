//! Field pairs against counting every pair afresh.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use recant_operators::document::{Document, Scalar};
use recant_operators::prelude::*;
use recant_operators::profile::Dependence;

use super::model::{Counts, entropy, rounded, scalar, values};
use super::{END, histories, split_end};
use crate::document::document;
use crate::generate::undo;
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Row<D> {
    Pair(String, String, D),
    LeftOut(usize),
    Late(Document),
}

/// Documents, distinct x, H(Y) and H(Y|X); then the associations, each with its count and PMI.
type Figures = ([i64; 4], Vec<(Scalar, Scalar, i64, i64)>);

fn operator(fields: usize, is_live: bool) -> Dataflow<Document, Row<Dependence>> {
    Dataflow::new(move |rows: Rows<Document>| {
        let ((rows, end), pairs) = (split_end(rows), FieldPairs::default().max_fields(fields).unwrap().top(3));
        let paired = if is_live { rows.field_pairs(pairs) } else { rows.field_pairs_final(pairs, &end) };
        let results = paired.results.map(|((x, y), it)| Row::Pair(x.to_string(), y.to_string(), it));
        results.concat(paired.left_out.map(Row::LeftOut)).concat(paired.rejected.map(|(late, _)| Row::Late(late)))
    })
}

fn fresh(fields: usize, documents: Batch<Document>) -> Batch<Row<Dependence>> {
    net(&operator(fields, true).run(SETUPS[0], &[documents]).changes)
}

fn figures(row: Row<Dependence>) -> Row<Figures> {
    let bits = |figure: Number| rounded(figure.to_f64());
    match row {
        Row::Pair(x, y, it) => {
            let associations = it.associations.into_iter().map(|it| (it.x, it.y, it.count, bits(it.pmi))).collect();
            Row::Pair(x, y, ([it.count, it.distinct_x, bits(it.entropy_y), bits(it.conditional_entropy)], associations))
        }
        Row::LeftOut(fields) => Row::LeftOut(fields),
        Row::Late(document) => Row::Late(document),
    }
}

fn count<V: Ord>(items: impl Iterator<Item = (V, isize)>) -> Counts<V> {
    let mut counts = Counts::new();
    items.for_each(|(item, count)| *counts.entry(item).or_default() += count);
    counts
}

fn model(documents: Batch<Document>, max_fields: usize) -> Batch<Row<Figures>> {
    let fields = |document| -> BTreeMap<String, Scalar> {
        let outside_arrays = values(document).into_iter().filter(|(path, _)| {
            path != "$" && !path.contains("[*]") && !path.trim_end_matches(']').ends_with(char::is_numeric)
        });
        outside_arrays.filter_map(|(path, value)| Some((path, scalar(&value)?))).collect()
    };
    let rows: Vec<_> = documents.iter().filter(|row| row.1 > 0).map(|(document, n)| (fields(document), *n)).collect();
    let mut common = Vec::from_iter(count(rows.iter().flat_map(|(row, n)| row.keys().map(|path| (path, *n)))));
    common.sort_by_key(|field| Reverse(field.1));
    let (chosen, left_out) = common.split_at(common.len().min(max_fields));

    let mut results = Vec::from_iter((!left_out.is_empty()).then_some(Row::LeftOut(left_out.len())));
    for (x, y) in chosen.iter().flat_map(|x| chosen.iter().map(|y| (x.0, y.0))).filter(|(x, y)| x != y) {
        let cells = count(rows.iter().filter_map(|(row, n)| Some(([row.get(x)?, row.get(y)?], *n))));
        let [xs, ys] = [0, 1].map(|side| count(cells.iter().map(|(cell, n)| (cell[side], *n))));
        let total: isize = cells.values().sum();
        let lift = |[x, y]: [&Scalar; 2], n: isize| {
            (n as i128 * total as i128) as f64 / (xs[x] as i128 * ys[y] as i128) as f64
        };
        let mut ranked: Vec<_> = cells.iter().filter(|&(_, &n)| n >= 2 && n * 1000 >= total).collect();
        ranked.sort_by_key(|&(&cell, &n)| Reverse((Number::from(lift(cell, n)), n)));
        let associations = (ranked.into_iter().take(3))
            .map(|(&[x, y], &n)| (x.clone(), y.clone(), n as i64, rounded(lift([x, y], n).log2())));
        let counts = [total as i64, xs.len() as i64, rounded(entropy(&ys)), rounded(entropy(&cells) - entropy(&xs))];
        results.extend((total > 0).then(|| Row::Pair(x.clone(), y.clone(), (counts, associations.collect()))));
    }
    net(&[inserts(results)])
}

#[test]
fn pairs_follow_inserts_and_retractions_as_fields_come_and_go() {
    for (history, fields) in histories(6).zip([3, 6].into_iter().cycle()) {
        operator(fields, true).check(&history, |past| {
            let rows = fresh(fields, net(past));
            assert_eq!(inserts(rows.iter().map(|row| figures(row.0.clone()))), model(net(past), fields));
            rows
        });
    }
}

#[test]
fn the_final_form_reads_once_and_rejects_what_follows() {
    for mut history in histories(2) {
        let closed: Vec<_> = fresh(4, net(&history)).into_iter().map(|row| row.0).collect();
        let with_late = [closed.clone(), vec![Row::Late(document("1"))]].concat();
        let outputs = [vec![vec![]; history.len()], vec![closed, with_late]].concat();
        history.extend([inserts([document(END)]), inserts([document("1")])]);
        operator(4, false).expect(&history, &outputs);
    }
}

#[test]
fn retracting_everything_frees_the_state() {
    for mut history in histories(3) {
        history.push(undo(&history));
        operator(4, true).assert_ends_empty(&history);
    }
}

#[test]
fn a_field_that_determines_another_leaves_exactly_nothing_open() {
    let rows = (0..300).map(|n| (document(&format!(r#"{{"city":{},"land":{}}}"#, n % 35, n % 7)), 1 + n % 11));
    let rows = fresh(2, rows.collect());
    let [(Row::Pair(_, _, land), 1), (Row::Pair(_, _, city), 1)] = &rows[..] else { panic!("{rows:?}") };
    assert!(land.conditional_entropy == 0.into() && city.conditional_entropy > 2.into());
    assert!([1, 257].into_iter().all(|fields| FieldPairs::default().max_fields(fields).is_err()));
}
