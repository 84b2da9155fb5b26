//! The slowest process sets the watermark, until it has ended or is idle.

use std::io::{BufRead, BufReader, Write};

use super::{run, start};
use crate::command::{Folder, Run};

const JOB: &str = "window --time t --size 10 --lateness 0 --max-jump none --epoch e --agg count --emit closed";

#[test]
fn a_process_that_is_behind_has_no_late_row() {
    let rows = |step: i64| (0..10).fold("e,t\n".to_owned(), |text, epoch| format!("{text}{epoch},{}\n", epoch * step));
    let folder = Folder::new().with("0.csv", rows(10)).with("1.csv", rows(2));
    let runs = run(&folder, &[&*format!("{JOB} #.csv"); 2]);
    assert_eq!(runs[0].rows()[..3], ["0,10,6", "10,20,6", "20,30,1"]);
    runs.iter().for_each(|run| assert_eq!(run.says(&["note: 0 late rows"]).code, Some(0)));
}

#[test]
fn a_silent_process_holds_the_watermark_until_it_is_idle() {
    let folder = Folder::new().with("0.csv", "e,t\n0,1\n1,15\n2,25\n");
    let mut children = start(&folder, &[&format!("{JOB} 0.csv"), &format!("{JOB} --idle 1s")]);
    let mut silent = children[1].stdin.take().unwrap();
    silent.write_all(b"e,t\n0,2\n").unwrap();
    let mut closed = BufReader::new(children[0].stdout.take().unwrap()).lines().map(Result::unwrap).skip(1);
    assert_eq!(closed.by_ref().take(2).collect::<Vec<_>>(), ["0,10,2", "10,20,1"]);

    silent.write_all(b"1,3\n1,26\n").unwrap();
    drop(silent);
    assert_eq!(closed.collect::<Vec<_>>(), ["20,30,2"]);
    let runs: Vec<Run> = children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect();
    assert_eq!((runs[0].code, runs[1].says(&["note: 1 late row"]).code), (Some(0), Some(0)));
}
