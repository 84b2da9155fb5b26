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
