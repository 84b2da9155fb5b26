//! A window inside a plain differential dataflow, before a `join`.
//!
//! Each host's slowest request in each minute is joined with the team that owns the host. A wrong measurement is
//! then corrected, and only that host's row changes.

use std::cell::RefCell;
use std::rc::Rc;

use recant::differential_dataflow::input::Input;
use recant::prelude::*;

fn main() -> recant::Result<()> {
    run()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn run() -> recant::Result<Vec<String>> {
    let minutes = Tumbling::new(60_000)?;
    Ok(recant::timely::execute_directly(move |worker| {
        let log = Rc::new(RefCell::new(Vec::new()));
        let lines = log.clone();
        let (mut requests, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, requests) = scope.new_collection::<(u32, (i64, u32)), isize>();
            let (_, owners) = scope.new_collection_from([(1, "checkout".to_owned()), (2, "search".to_owned())]);

            let report = requests.window(minutes, (Count, Max)).results.join(owners).consolidate();

            let report = report.inspect(move |((host, ((window, (count, slowest)), team)), time, diff)| {
                let slowest = slowest.unwrap_or_default();
                let line = format!("time {time}: {diff:+} {team}, host {host}, {window}: {count} up to {slowest} ms");
                lines.borrow_mut().push(line);
            });
            (input, report.probe().0)
        });

        let arrivals = [((1, (2_000, 35)), 1), ((1, (9_000, 90_000)), 1), ((2, (5_000, 48)), 1)];
        let correction = [((1, (9_000, 90_000)), -1), ((1, (9_000, 90)), 1)];
        for changes in [&arrivals[..], &correction] {
            changes.iter().for_each(|&(row, diff)| requests.update(row, diff));
            requests.advance_to(requests.time() + 1);
            requests.flush();
            worker.step_while(|| probe.less_than(requests.time()));
        }
        log.take()
    }))
}

#[test]
fn a_correction_changes_only_its_own_row() {
    let expected = [
        "time 0: +1 checkout, host 1, [0, 60000): 2 up to 90000 ms",
        "time 0: +1 search, host 2, [0, 60000): 1 up to 48 ms",
        "time 1: +1 checkout, host 1, [0, 60000): 2 up to 90 ms",
        "time 1: -1 checkout, host 1, [0, 60000): 2 up to 90000 ms",
    ];
    assert_eq!(run().unwrap(), expected);
}
