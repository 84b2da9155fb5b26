//! The harness that measures a dataflow against runs from scratch.

use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use recant::RunError;
use recant::aggregate::Context;
use recant::differential_dataflow::AsCollection;
use recant::experiment::{Experiment, ExperimentError, Measurement, Setting, check_aggregate, write_csv, write_svg};
use recant::prelude::*;
use recant::timely::dataflow::operators::vec::Filter;

type Timed = (char, (i64, ()));

fn log<D>(changes: impl IntoIterator<Item = (D, u64, isize)>) -> Vec<Change<D>> {
    changes.into_iter().map(Change::from).collect()
}

fn timed(changes: &[(i64, u64, isize)]) -> Vec<Change<Timed>> {
    log(changes.iter().map(|&(event_time, time, diff)| (('a', (event_time, ())), time, diff)))
}

fn totals(name: &str) -> Experiment<(char, i64), (char, Option<Number>)> {
    Experiment::<(char, i64), _>::new(name, |rows, _| rows.group(Sum).results)
}

fn sales() -> Vec<Change<(char, i64)>> {
    log([
        (('a', 1), 0, 1),
        (('b', 2), 0, 1),
        (('a', 5), 3, 1),
        (('a', 6), 3, 1),
        (('a', 0), 4, 1),
        (('b', 2), 9, -1),
        (('c', 7), 9, 1_000_000_000),
    ])
}

fn counts(run: &Measurement) -> [usize; 4] {
    [run.times(), run.changes_in(), run.changes_late(), run.changes_out()]
}

fn mismatch(outcome: Result<Measurement, ExperimentError>) -> (u64, String, isize, isize) {
    match outcome {
        Err(ExperimentError::Mismatch { time, row, incremental, from_scratch, .. }) => {
            (time, row, incremental, from_scratch)
        }
        other => panic!("not a mismatch: {other:?}"),
    }
}

fn deaf_to_retractions() -> Experiment<char, char> {
    Experiment::new("deaf", |rows, _| rows.inner.filter(|update| update.2 > 0).as_collection())
}

#[test]
fn a_dataflow_that_depends_on_its_history_is_caught_at_the_logs_own_time() {
    let changes = log([('x', 10, 1), ('y', 10, 2), ('z', 20, 1), ('z', 30, -1), ('y', 30, -1), ('w', 40, 1)]);
    for workers in 1..=3 {
        assert_eq!(
            deaf_to_retractions().workers(workers).run(&changes).unwrap_err().to_string(),
            format!(
                "deaf (history 0, workers {workers}): at logical time 30, the count of 'y' is 2, but 1 from scratch"
            )
        );
    }
    assert_eq!(mismatch(deaf_to_retractions().history(5).run(&changes)), (30, "'y'".into(), 2, 1));
    assert_eq!(mismatch(deaf_to_retractions().history(2).change_size(1).run(&changes)), (12, "'z'".into(), 1, 0));
    assert_eq!(deaf_to_retractions().times(2).run(&changes).unwrap().times(), 2);
}

#[test]
fn a_row_that_is_missing_for_one_logical_time_is_caught() {
    let changes = log([('x', 0, -1), ('x', 1, 2), ('x', 2, -1)]);
    let only_retractions = Experiment::<char, _>::new("", |rows, _| rows.inner.filter(|row| row.2 < 0).as_collection());
    assert_eq!(mismatch(only_retractions.run(&changes)), (1, "'x'".into(), -1, 0));

    let changes = log([('x', 0, 1), ('x', 1, 1), ('x', 2, -2)]);
    let only_pairs = Experiment::<char, _>::new("", |rows, _| rows.inner.filter(|row| row.2 == 2).as_collection());
    assert_eq!(mismatch(only_pairs.run(&changes)), (1, "'x'".into(), 0, 2));
}

#[test]
fn counts_cover_the_logical_times_after_the_history() {
    assert_eq!(counts(&totals("").run(&sales()).unwrap()), [4, 7, 0, 6]);
    assert_eq!(counts(&totals("").times(2).run(&sales()).unwrap()), [2, 4, 0, 4]);
    let run = totals("").history(2).run(&sales()).unwrap();
    assert_eq!((counts(&run), run.changes_out_per_change_in()), ([3, 5, 0, 4], 0.8));
}

#[test]
fn a_sweep_varies_one_setting_and_keeps_the_others() {
    let sweep = |setting, values: [u64; 2]| {
        let runs = totals("").history(2).change_size(1).sweep(setting, values, &sales()).unwrap();
        assert_eq!(runs.iter().map(|run| run.setting(setting)).collect::<Vec<_>>(), values.map(Some));
        runs.iter().map(counts).collect::<Vec<_>>()
    };
    assert_eq!(sweep(Setting::ChangeSize, [1, 2]), [[5, 5, 0, 6], [2, 4, 0, 3]]);
    assert_eq!(sweep(Setting::History, [0, 6]), [[7, 7, 0, 8], [1, 1, 0, 1]]);
    assert_eq!(sweep(Setting::Workers, [1, 3]), [[5, 5, 0, 6]; 2]);
}

#[test]
fn every_run_has_the_workers_and_from_scratch_gets_only_net_rows() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let shared = seen.clone();
    let spy = Experiment::<char, _>::new("", move |rows, _| {
        let (seen, workers) = (shared.clone(), rows.scope().peers());
        rows.inspect(move |&(row, _, diff)| seen.lock().unwrap().push((row, diff, workers)))
    });
    spy.workers(3).run(&log([('x', 0, 1), ('x', 1, -1), ('y', 2, 1), ('y', 2, 1)])).unwrap();
    let (replay, from_scratch) = ([('x', 1, 3), ('x', -1, 3), ('y', 1, 3), ('y', 1, 3)], [('x', 1, 3), ('y', 2, 3)]);
    let other_workers_and_end = [('y', 2, 1), ('y', 2, 3), ('y', 2, 1)];
    assert_eq!(*seen.lock().unwrap(), [&replay[..], &from_scratch, &other_workers_and_end].concat());
}

#[test]
fn late_changes_are_counted_and_kept_from_the_run_from_scratch() {
    let spec = Tumbling::new(10).unwrap();
    let windows = Experiment::<Timed, _>::new("", move |rows, mark| rows.window_with(spec, Count, mark).results);
    let changes = timed(&[(50, 0, 1), (5, 0, 1), (45, 1, 1), (44, 1, 1), (5, 2, -1)]);
    for workers in 1..=3 {
        let windows = windows.clone().workers(workers).lateness(0, |row| row.1.0);
        let runs = windows.sweep(Setting::Lateness, [0, 5, u64::MAX], &changes).unwrap();
        assert_eq!(runs.iter().map(counts).collect::<Vec<_>>(), [[3, 5, 3, 2], [3, 5, 2, 3], [3, 5, 0, 4]]);
    }
}

#[test]
fn the_same_windows_close_from_scratch_when_the_latest_row_is_retracted() {
    let spec = Tumbling::new(10).unwrap();
    let closed = Experiment::<Timed, _>::new("", move |rows, mark| rows.window_final(spec, Count, mark).closed);
    let run = closed.lateness(0, |row| row.1.0).run(&timed(&[(5, 0, 1), (50, 1, 1), (50, 2, -1)])).unwrap();
    assert_eq!(counts(&run), [3, 3, 0, 1]);
}

#[test]
fn a_dataflow_that_admits_a_late_row_is_caught() {
    let heedless = Experiment::<Timed, _>::new("", |rows, _| rows.map(|row| row.1.0)).lateness(0, |row| row.1.0);
    assert_eq!(mismatch(heedless.run(&timed(&[(50, 0, 1), (49, 1, 1)]))), (1, "49".into(), 1, 0));
}

#[test]
fn windows_that_close_only_at_the_end_are_checked_too() {
    let deaf = Experiment::<Timed, _>::new("", |rows, mark| {
        let inserts = rows.inner.filter(|update| update.2 > 0).as_collection();
        inserts.window_final(Tumbling::new(10).unwrap(), Count, mark).closed.map(|(_, (_, count))| count)
    });
    assert_eq!(mismatch(deaf.run(&timed(&[(1, 0, 1), (2, 0, 1), (1, 1, -1)]))), (2, "1".into(), 0, 1));
}

#[test]
fn a_dataflow_that_depends_on_the_workers_is_caught() {
    let counts_workers = Experiment::<char, _>::new("", |rows, _| {
        let workers = rows.scope().peers();
        rows.map(move |_| workers)
    });
    for (workers, counts) in [(1, (1, 0)), (2, (0, 1))] {
        assert_eq!(
            mismatch(counts_workers.clone().workers(workers).run(&log([('x', 4, 1)]))),
            (4, "1".into(), counts.0, counts.1)
        );
    }
}

#[test]
fn an_oracle_catches_a_dataflow_that_is_always_wrong() {
    let closed = |size| {
        let counts = Experiment::<Timed, _>::new("closed", move |rows, mark| {
            rows.window_final(Tumbling::new(size).unwrap(), Count, mark).closed.map(|(_, (_, count))| count)
        });
        let all = |rows: &[(Timed, isize)], level| Vec::from_iter((level >= 10).then_some((rows.len() as i64, 1)));
        counts.oracle(all).run(&timed(&[(1, 0, 1), (7, 1, 1)]))
    };
    assert_eq!(closed(10).unwrap().times(), 2);
    assert_eq!(
        closed(5).unwrap_err().to_string(),
        "closed (history 0, workers 1): at logical time 2, the count of 1 is 2, but 0 by the oracle"
    );
}

/// A sum of floats as it is mostly written.
#[derive(Clone)]
struct PlainSum;

impl Aggregate<f64> for PlainSum {
    type State = f64;
    type Output = Number;

    fn make(&self) -> f64 {
        0.0
    }

    fn update(&self, state: &mut f64, value: &f64, diff: isize) {
        *state += value * diff as f64;
    }

    fn merge(&self, state: &mut f64, other: &f64) {
        *state += other;
    }

    fn is_zero(&self, state: &f64) -> bool {
        *state == 0.0
    }

    fn read(&self, state: &f64, _: &Context) -> Number {
        (*state).into()
    }
}

#[test]
fn the_laws_of_an_aggregate_are_checked() {
    assert_eq!(check_aggregate(PlainSum, &[1.0, 2.0, -3.0, 2.0]), Ok(()));
    assert_eq!(
        check_aggregate(PlainSum, &[0.5, 1e30]).unwrap_err().to_string(),
        "the aggregate breaks a law, that a retraction leaves no trace: of [0.5] it reads 0, not 0.5"
    );
    let values = [0.5, 1e30, -0.1, 0.5, 7.0];
    assert_eq!(check_aggregate((Sum, Variance, Median, AppendOnly(recant::aggregate::Extremes)), &values), Ok(()));
    assert_eq!(check_aggregate((Mean, Mad, Quantiles::new([0.9]).unwrap()), &values), Ok(()));
}

#[test]
fn state_follows_the_open_windows() {
    let spec = Tumbling::new(1).unwrap();
    let windows = Experiment::<Timed, _>::new("", move |rows, mark| rows.window_with(spec, Count, mark).results);
    let changes = log((0..1000).map(|time| (('a', (time, ())), time as u64 / 10, 1)));
    let runs = windows.history(990).lateness(0, |row| row.1.0).sweep(Setting::Lateness, [1, 1000], &changes).unwrap();
    assert!(runs[0].state_bytes() > 0 && runs[1].state_bytes() > 10 * runs[0].state_bytes(), "{runs:?}");
}

#[test]
fn what_cannot_be_measured_is_an_error() {
    let refusal = |experiment: Experiment<_, _>, log: &[_]| experiment.run(log).unwrap_err().to_string();
    assert!(refusal(totals("t"), &[]).ends_with("needs a log of 1 changes or more, not 0"));
    assert!(refusal(totals("t").history(5).change_size(3), &sales()).ends_with("of 8 changes or more, not 7"));
    assert!(refusal(totals("t").history(usize::MAX), &sales()).ends_with("not 7"));
    assert!(refusal(totals("t").change_size(0), &sales()).ends_with("at least 1"));
    assert!(refusal(totals("t").times(0), &sales()).ends_with("at least 1"));
    assert!(refusal(totals("t").workers(0), &sales()).starts_with("cannot start the workers"));
    assert!(refusal(totals("t"), &log([(('a', 1), 2, 1), (('a', 1), 1, 1)])).ends_with("from 2 to 1 at index 1"));
    assert!(matches!(totals("t").sweep(Setting::Lateness, [1], &sales()), Err(ExperimentError::Setup(_))));

    let panics = Experiment::<char, char>::new("", |rows, _| rows.map(|_| panic!("on purpose")));
    assert_eq!(panics.run(&log([('x', 0, 1)])).unwrap_err(), RunError::Panic("on purpose".into()).into());
}

fn csv(runs: &[Measurement]) -> String {
    let mut bytes = Vec::new();
    write_csv(runs, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn csv_has_the_settings_and_the_figures() {
    let runs = [totals("sums").history(2).workers(2).run(&sales()).unwrap()];
    let (run, text) = (&runs[0], csv(&runs));
    let times = [0.5, 0.95, 0.99, 1.0].map(|quantile| run.latency(quantile).unwrap()).into_iter();
    let times = times.chain([run.from_scratch()]).map(|time| format!("{:.1}", time.as_secs_f64() * 1e6));
    let (times, state, speed_up) = (times.collect::<Vec<_>>().join(","), run.state_bytes(), run.speed_up());
    let header = "name,change_size,history,lateness,workers,times,changes_in,changes_late,changes_out,out_per_in,\
                  state_bytes,p50_us,p95_us,p99_us,max_us,from_scratch_us,speed_up";
    assert_eq!(text, format!("{header}\nsums,,2,,2,3,5,0,4,0.8,{state},{times},{speed_up:.3}\n"));
}

#[test]
fn a_name_stays_one_cell_of_text() {
    for (name, cell) in [("=1+1", "'=1+1"), ("a,\"b\"\nc", "\"a,\"\"b\"\"\nc\""), ("@a;=b", "\"'@a;=b\"")] {
        let text = csv(&[totals(name).run(&sales()).unwrap()]);
        assert!(text.split_once('\n').unwrap().1.starts_with(&format!("{cell},,0,,1,4,")), "{text}");
    }
}

fn svg(runs: &[Measurement], setting: Setting) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    write_svg(runs, setting, &mut bytes).map(|()| String::from_utf8(bytes).unwrap())
}

#[test]
fn svg_has_a_line_for_each_name_and_a_dot_for_each_figure() {
    let sweep = |name| totals(name).sweep(Setting::ChangeSize, [7, 1, 2], &sales()).unwrap();
    let text = svg(&[sweep("plain"), sweep("<b>&\u{0}\u{ffff}")].concat(), Setting::ChangeSize).unwrap();
    assert!(text.starts_with("<svg") && text.ends_with("</svg>\n"));
    for (part, count) in [("plain", 1), ("&lt;b&gt;&amp;\u{fffd}\u{fffd}", 1), ("change size", 4), ("<circle", 30)] {
        assert_eq!(text.matches(part).count(), count, "{part}");
    }

    // Sizes 1, 2 and 7 give 8/7, 5/6 and 2/7 changes out for each change in. That panel comes after 18 dots.
    let attribute = |dot: &str, name| dot.split(name).nth(1).unwrap().split('"').nth(1).unwrap().parse().unwrap();
    let dots = text.split("<circle").skip(1 + 18).take(3).map(|dot| (attribute(dot, "cx"), attribute(dot, "cy")));
    let dots: Vec<(i32, i32)> = dots.collect();
    assert!(dots.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1), "{dots:?}");
}

#[test]
fn svg_takes_no_measurements_or_one_but_not_a_setting_without_a_value() {
    let runs = [deaf_to_retractions().run(&log([('x', 0, 1)])).unwrap()];
    assert_eq!(svg(&[], Setting::Workers).unwrap().matches("<circle").count(), 0);
    assert_eq!(svg(&runs, Setting::History).unwrap().matches("<circle").count(), 5);
    assert_eq!(svg(&runs, Setting::Lateness).unwrap_err().kind(), ErrorKind::InvalidInput);
}
