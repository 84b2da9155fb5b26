//! `Store` and `Journal`, against a runner that never stops.

use rand::RngExt;
use recant::prelude::*;
use recant::{Change, Input, Output, RunError, StoreErrorKind};

use super::workload::random;
use crate::command::Folder;

type Sums = (u8, (Window, Option<Number>));
type Handles = (Input<(u8, (i64, i64))>, Output<Sums>);

/// Its watermark judges rows by when they come, so its journal is not folded.
fn windows(workers: usize, store: Option<Store>) -> Result<(Runner, Handles), RunError> {
    let builder = store.into_iter().fold(Runner::with_workers(workers), |builder, store| builder.store(store));
    builder.ignore_rejections().build(|flow| {
        let (input, rows) = flow.input();
        let rows = flow.journal("rows").keep(rows);
        let watermark = rows.watermark(Lateness::new(5).unwrap()).max(flow.end_of_input());
        (input, flow.output(rows.window_with(Sliding::new(6, 3).unwrap(), Sum, &watermark).results))
    })
}

fn open(folder: &Folder) -> Store {
    Store::open(folder.path("state"), "test").unwrap()
}

fn kind<T>(outcome: Result<T, RunError>) -> StoreErrorKind {
    match outcome {
        Err(RunError::Store(error)) => error.kind,
        other => panic!("no error of the store, but {:?}", other.err()),
    }
}

#[test]
fn a_runner_that_is_dropped_and_resumed_emits_what_an_unbroken_one_does() {
    let (folder, mut random) = (Folder::new(), random(4));
    let (mut unbroken, (all_rows, all_sums)) = windows(1, None).unwrap();
    let (mut live, mut so_far) = (Vec::new(), Vec::<Change<Sums>>::new());
    for restart in 0..12 {
        let (mut run, (rows, sums)) = windows(1 + restart % 3, Some(open(&folder))).unwrap();
        assert_eq!(run.time(), unbroken.time());
        let mut expected: Vec<_> = so_far.iter().map(|change| (change.payload, change.diff)).collect();
        recant::differential_dataflow::consolidation::consolidate(&mut expected);
        assert_eq!(sums.recovered(), expected);

        for _ in 0..random.random_range(0..5) {
            for _ in 0..random.random_range(0..9) {
                let change = if !live.is_empty() && random.random_bool(0.3) {
                    (live.swap_remove(random.random_range(0..live.len())), -1)
                } else {
                    let time = 2 * run.time() as i64 + random.random_range(-9..3);
                    (*live.push_mut((random.random_range(0..3), (time, random.random_range(0..99)))), 1)
                };
                [&rows, &all_rows].iter().for_each(|input| input.update(change.0, change.1));
            }
            assert_eq!(run.commit(), unbroken.commit());
            let changes = sums.changes();
            assert_eq!(changes, all_sums.changes());
            so_far.extend(changes);
        }
        rows.insert((0, (1_000, 1)));
        run.feed().unwrap();
    }
    assert!(so_far.len() > 100);
}

#[test]
fn saving_by_hand_keeps_a_bookmark_and_nothing_after_it() {
    let folder = Folder::new();
    let (mut run, (rows, _)) = windows(2, Some(open(&folder).saved_by_hand())).unwrap();
    for time in 0..3 {
        rows.insert((0, (0, 1)));
        run.commit().unwrap();
        if time == 1 {
            run.save(b"offset 2").unwrap();
        }
    }
    drop(run);
    let (run, (_, sums)) = windows(1, Some(open(&folder))).unwrap();
    assert_eq!((run.time(), run.bookmark()), (2, &b"offset 2"[..]));
    assert_eq!(sums.recovered()[0].0.1.1, Some(2.into()));
}

#[test]
fn the_end_of_input_outlasts_a_restart() {
    let folder = Folder::new();
    windows(1, Some(open(&folder))).unwrap().0.finish().unwrap();
    let (mut run, (rows, sums)) = windows(1, Some(open(&folder))).unwrap();
    rows.insert((0, (0, 1)));
    run.commit().unwrap();
    assert!(run.is_finished() && sums.changes().is_empty());
}

#[test]
fn a_dataflow_that_does_not_fit_its_store_is_refused() {
    let folder = Folder::new();
    let (mut run, (rows, _)) = windows(1, Some(open(&folder))).unwrap();
    rows.insert((0, (0, 1)));
    run.commit().unwrap();
    drop(run);

    let with_journals = |names: &'static [&str]| {
        Runner::with_workers(2).store(open(&folder)).build(|flow| {
            names.iter().for_each(|name| drop(flow.journal::<(u8, (i64, i64), String)>(name).replayed()));
        })
    };
    assert!(matches!(kind(with_journals(&[])), StoreErrorKind::Dataflow(_)));
    assert!(matches!(kind(with_journals(&["rows", "rows"])), StoreErrorKind::Dataflow(_)));
    assert!(matches!(kind(with_journals(&["other"])), StoreErrorKind::OtherJob(_)));
    assert!(matches!(kind(with_journals(&["rows"])), StoreErrorKind::OtherJob(_)));
    assert_eq!(windows(1, Some(open(&folder))).unwrap().1.1.recovered().len(), 2);
}

#[test]
fn what_a_replay_rejects_is_no_error() {
    let folder = Folder::new();
    let start = |builder: recant::RunnerBuilder| {
        let built = builder.store(open(&folder)).build(|flow| {
            let (input, rows) = flow.input::<u8>();
            let rows = flow.journal("rows").keep(rows).checked().rows;
            (input, flow.snapshot(rows))
        });
        built.unwrap()
    };
    let (mut run, (input, _)) = start(Runner::with_workers(2).ignore_rejections());
    input.update_all([(1, 1), (2, -1)]);
    run.commit().unwrap();
    drop(run);
    let (mut run, (input, rows)) = start(Runner::with_workers(2));
    assert_eq!(rows.rows(), [(1, 1)]);
    input.retract(3);
    assert!(matches!(run.commit(), Err(RunError::Rejected { why: Rejection::Unmatched, .. })));
}

#[test]
fn a_queue_keeps_only_what_its_watermark_has_not_passed() {
    let folder = Folder::new();
    for (restart, workers) in [(0_i64, 1), (1, 3), (2, 1)] {
        let built = Runner::with_workers(workers).store(open(&folder)).build(|flow| {
            let ((input, rows), (levels, passed)) = (flow.input::<(i64, Vec<u8>)>(), flow.input());
            let journal = flow.journal("queue").folded();
            journal.forget_in_order(&Watermark::from_levels(passed), |(number, _)| *number);
            (input, levels, flow.output(journal.keep(rows).map(|(number, _)| number)))
        });
        let (mut run, (input, levels, numbers)) = built.unwrap();
        let (first, kept) = (40 * restart, Vec::from_iter(numbers.recovered().into_iter().map(|(number, _)| number)));
        // A save goes by the watermark of the one before.
        assert_eq!(kept, Vec::from_iter((first - 7).max(0)..first));
        for number in first..first + 40 {
            input.insert((number, vec![7; 20_000]));
            levels.insert(number - 5);
            run.commit().unwrap();
        }
    }
    assert!(folder.path("state/state.sqlite").metadata().unwrap().len() < 400_000);
}
