//! The operator and the plain structure against the model.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::correlate::{CorrelateRows, Correlator, Marked};

use super::model::{ALPHABET, Model, Sequence};
use crate::generate::{Random, changes, pick, scattered, seeds, undo};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};

/// (key, (position, symbol)). Keys 0 and 1 are for training, and 1 and 2 are repaired.
type Row = (u8, (usize, Option<char>));
type Output = (u8, (usize, Marked<char>));

const LENGTH: usize = 24;

fn dataflow(model: Model) -> Dataflow<Row, Output> {
    Dataflow::new(move |rows: Rows<Row>| {
        rows.clone().filter(|row| row.0 > 0).repair(model.rule(), rows.filter(|row| row.0 < 2))
    })
}

/// What the model gives, once the plain structure is seen to agree with it.
fn expected(model: Model, past: &[Batch<Row>]) -> Batch<Output> {
    let mut lines = [(); 3].map(|()| BTreeMap::new());
    for ((key, (position, symbol)), _) in net(past).into_iter().filter(|row| row.1 > 0) {
        lines[usize::from(key)].insert(position, symbol);
    }
    let sequences: Vec<Sequence> = lines.iter().map(|line| line.values().copied().collect()).collect();
    let mut plain = Correlator::new(model.rule());
    sequences[..2].iter().for_each(|sequence| plain.learn(sequence.clone()));
    inserts([1, 2].into_iter().flat_map(|key: usize| {
        let marks = model.repair(&sequences[..2], &sequences[key]);
        assert_eq!(plain.repair(sequences[key].clone()), marks);
        lines[key].keys().copied().zip(marks).map(move |row| (key as u8, row))
    }))
}

/// A cycle on each key, with a few rows damaged, then stray rows and retractions, then the removal of everything.
fn history(random: &mut Random, hold: usize) -> Vec<Batch<Row>> {
    let any = |random: &mut Random| random.random_bool(0.7).then(|| pick(random, &ALPHABET));
    let mut rows = Batch::new();
    for (key, at) in (0..3).flat_map(|key| (0..LENGTH).map(move |at| (key, at))) {
        let symbol = if random.random_bool(0.1) { any(random) } else { Some(ALPHABET[at / hold % 3]) };
        rows.push(((key, (at, symbol)), 1));
    }
    let mut edits =
        changes(random, 12, |random, _| (random.random_range(0..3), (random.random_range(0..LENGTH), any(random))));
    edits.extend((0..5).map(|_| (pick(random, &rows).0, -1)));
    let mut history = [scattered(random, &rows, 3), scattered(random, &edits, 5)].concat();
    history.push(undo(&history));
    history
}

#[test]
fn every_logical_time_is_a_fresh_run() {
    for on_change in [false, true] {
        let mut marks = Vec::new();
        for (mut random, (width, support, percent)) in seeds(6).zip([(2, 1, 60), (3, 2, 75), (4, 1, 90)].repeat(2)) {
            let model = Model { width, support, percent, on_change };
            let history = history(&mut random, if on_change { 1 + support % 2 } else { 1 });
            dataflow(model).check(&history, |past| expected(model, past));
            let run = dataflow(model).run(SETUPS[0], &history);
            assert!(run.peak_bytes > 0 && run.bytes.last() == Some(&0));
            marks.extend(run.changes.concat().into_iter().map(|((_, (_, mark)), _)| mark));
        }
        assert!(marks.iter().any(|mark| matches!(mark, Marked::Repaired { .. })));
        assert!(marks.iter().any(|mark| matches!(mark, Marked::Completed(_))));
    }
}

#[test]
fn the_greatest_symbol_at_a_position_counts_once() {
    let model = Model { width: 2, support: 1, percent: 90, on_change: false };
    let row = |symbol| (2, (0, symbol));
    let history = [vec![(row(None), 1)], vec![(row(Some('b')), 5), (row(Some('a')), 1)], vec![(row(Some('b')), -6)]];
    let outputs = [Marked::Gap, Marked::Observed('b'), Marked::Observed('a')].map(|mark| vec![(2, (0, mark))]);
    dataflow(model).expect(&history, &outputs);
}
