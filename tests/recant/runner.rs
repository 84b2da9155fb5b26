//! The library's `Runner`.

use recant::RunError;
use recant::prelude::*;

#[test]
fn inputs_and_outputs_of_any_types_stay_apart() {
    for workers in 1..=3 {
        let (mut run, (words, numbers, lengths, doubled)) = Runner::with_workers(workers)
            .build(|flow| {
                let ((words, word_rows), (numbers, number_rows)) = (flow.input::<String>(), flow.input::<u32>());
                (words, numbers, flow.output(word_rows.map(|w| w.len())), flow.snapshot(number_rows.map(|n| 2 * n)))
            })
            .unwrap();
        words.insert("one".into());
        words.insert("two".into());
        numbers.update_all((0..5000).map(|number| (number, 1)));
        run.feed().unwrap();
        numbers.update_all((2..5000).map(|number| (number, -1)));
        assert_eq!(run.commit(), Ok(0));
        words.insert("a".into());
        words.retract("two".into());
        assert_eq!(run.commit(), Ok(1));
        assert_eq!(lengths.changes(), [(3, 0, 2).into(), (3, 1, -1).into(), (1, 1, 1).into()]);
        assert_eq!((lengths.changes(), doubled.rows()), (vec![], vec![(0, 1), (2, 1)]));
    }
}

#[test]
fn finish_closes_windows_at_a_time_of_its_own_and_frees_them() {
    let (spec, lateness) = (Tumbling::new(10).unwrap(), Lateness::new(0).unwrap());
    let (mut run, (rows, closed, rejected)) = Runner::with_workers(3)
        .build(move |flow| {
            let (input, rows) = flow.input::<((), (i64, ()))>();
            let watermark = rows.watermark(lateness.clone()).max(flow.end_of_input());
            let windows = rows.window_final(spec, Count, &watermark);
            let starts = windows.closed.map(|(_, (window, _))| window.start);
            (input, flow.output(starts), flow.output(windows.rejected.map(|(_, why)| why)))
        })
        .unwrap();
    rows.update_all([3, 15].map(|time| (((), (time, ())), 1)));
    run.feed().unwrap();
    assert_eq!(run.finish(), Ok(1));
    assert_eq!(closed.changes(), [(0, 0, 1).into(), (10, 1, 1).into()]);
    assert!(run.state().bytes() == 0 && run.state().peak_bytes() > 0);

    rows.insert(((), (99, ())));
    run.commit().unwrap();
    assert_eq!((closed.changes(), rejected.changes()), (vec![], vec![(Rejection::Late, 2, 1).into()]));
}

#[test]
fn a_panic_in_a_worker_comes_back_as_an_error_for_good() {
    for workers in [1, 3] {
        let (mut run, (numbers, _)) = Runner::with_workers(workers)
            .build(|flow| {
                let (input, rows) = flow.input::<u32>();
                (input, flow.output(rows.map(|n| if n == 13 { panic!("unlucky") } else { n })))
            })
            .unwrap();
        numbers.update_all((0..100).map(|number| (number, 1)));
        assert_eq!(run.commit(), Err(RunError::Panic("unlucky".into())));
        assert_eq!(run.finish(), Err(RunError::Panic("unlucky".into())));
    }
}

#[test]
fn a_dataflow_that_cannot_start_is_an_error() {
    let failure = Runner::with_workers(3).build(|flow| assert!(flow.scope().index() != 1, "only here")).err();
    assert_eq!(failure, Some(RunError::Panic("only here".into())));
    assert!(matches!(Runner::with_workers(0).build(|_| ()), Err(RunError::Start(_))));
}

#[test]
fn outputs_show_only_the_logical_times_that_are_committed() {
    for workers in [1, 3] {
        let (mut run, (input, recent, changes)) = Runner::with_workers(workers)
            .build(|flow| {
                let (input, rows) = flow.input::<u8>();
                let recent = rows.clone().concat(rows.delay(|time| time + 3).negate());
                (input, flow.snapshot(recent.clone()), flow.output(recent))
            })
            .unwrap();
        input.insert(7);
        run.feed().unwrap();
        assert_eq!((recent.rows(), changes.changes()), (vec![], vec![]));
        for (count, diff) in [(1, Some(1)), (1, None), (1, None), (0, Some(-1))] {
            let time = run.commit().unwrap();
            assert_eq!(
                (recent.count(&7), changes.changes()),
                (count, Vec::from_iter(diff.map(|diff| (7, time, diff).into())))
            );
        }
    }
}

#[test]
fn another_thread_sees_whole_commits_in_a_snapshot_and_in_its_subscription() {
    let (mut run, (input, balances)) = Runner::with_workers(3)
        .build(|flow| {
            let (input, rows) = flow.input::<(u8, i64)>();
            (
                input,
                flow.snapshot(rows.group(Sum).results.map(|(account, sum)| (account, sum.unwrap().to_i64().unwrap()))),
            )
        })
        .unwrap();
    let (shared, updates) = (balances.clone(), balances.subscribe());
    let reader = std::thread::spawn(move || {
        let mut copy = recant::NetCounts::default();
        for changes in updates {
            copy.extend(changes.into_iter().map(|change| (change.payload, change.diff)));
            for rows in [copy.iter().map(|(row, count)| (*row, count)).collect(), shared.rows()] {
                assert!(
                    rows.iter().all(|row| row.1 == 1) && rows.iter().map(|row| row.0.1).sum::<i64>() == 0,
                    "{rows:?}"
                );
            }
        }
        copy.iter().map(|(row, count)| (*row, count)).collect::<Vec<_>>()
    });
    for round in 1..300 {
        input.insert_all((0..40).map(|account| (account, if account % 2 == 0 { round } else { -round })));
        run.commit().unwrap();
    }
    drop(run);
    assert_eq!(reader.join().unwrap(), balances.rows());
    assert_eq!((balances.get(&3), balances.get(&77)), (vec![(-44_850, 1)], vec![]));
    assert_eq!(balances.range(38..).len() + balances.range(..=2).len() + balances.range(5..5).len(), 5);
}

type Chain<'s> = Timed<'s, u64, (), i64>;
type Operator = fn(Chain) -> Chain;

#[test]
fn a_rejection_that_nothing_reads_ends_the_run_unless_that_is_waived() {
    let operators: [(_, Operator); 5] = [
        ("Window", |rows| rows.window(Tumbling::new(10).unwrap(), Count).map(|key, (_, count)| (key, count))),
        ("Session", |rows| rows.window(Session::new(10).unwrap(), Count).map(|key, (_, count)| (key, count))),
        ("Lag", |rows| rows.lag(1).map(|key, (value, _)| (key, value))),
        ("Top", |rows| rows.top_by(1, |value| *value)),
        ("Checked", |rows| rows.checked()),
    ];
    for ((name, operator), workers) in operators.into_iter().zip([1, 3].repeat(3)) {
        let outcome = |runner: recant::RunnerBuilder, reads: bool| {
            let (mut run, (input, ..)) = runner.build(move |flow| {
                let (input, rows) = flow.timed_input(&Lateness::new(0).unwrap());
                let rows = operator(rows);
                (input, flow.output(rows.rows()), reads.then(|| flow.output(rows.rejected())))
            })?;
            input.insert(((), (50, 1)));
            run.commit().unwrap();
            input.insert(((), (5, 1)));
            run.commit()
        };
        let error = outcome(Runner::with_workers(workers), false).unwrap_err();
        assert!(
            matches!(error, RunError::Rejected { operator, why: Rejection::Late, .. } if operator == name),
            "{error}"
        );
        assert_eq!(outcome(Runner::with_workers(workers), true), Ok(1));
        assert_eq!(outcome(Runner::with_workers(workers).ignore_rejections(), false), Ok(1));
    }
}

#[test]
fn a_row_between_windows_is_no_error() {
    let (mut run, (input, counts)) = Runner::with_workers(2)
        .build(|flow| {
            let (input, rows) = flow.input::<((), (i64, ()))>();
            (input, flow.snapshot(rows.window(Sliding::new(5, 10).unwrap(), Count).results))
        })
        .unwrap();
    input.insert_all([3, 7].map(|time| ((), (time, ()))));
    assert_eq!((run.commit(), counts.get(&())), (Ok(0), vec![((Window { start: 0, end: 5 }, 1), 1)]));
}
