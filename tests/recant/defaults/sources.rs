//! The slowest of a run's files sets the watermark.

use crate::command::Folder;

const JOB: &str = "window --time t --size 60 --lateness 10 --agg count --batch 50";

fn minutes(range: std::ops::Range<i64>) -> String {
    range.fold("t\n".into(), |text, minute| format!("{text}{minute}\n"))
}

fn hours(range: std::ops::Range<i64>, count: usize) -> Vec<String> {
    range.map(|hour| format!("{},{},{count}", hour * 60, hour * 60 + 60)).collect()
}

#[test]
fn two_files_of_one_day_have_no_late_row() {
    let folder = Folder::new().with("east.csv", minutes(0..1440)).with("west.csv", minutes(0..1440).replace('t', "T"));
    for rest in ["east.csv west.csv -w 1", "east.csv west.csv -w 3 --state state", "east.csv -"] {
        let run = folder.run(&format!("{JOB} {rest}"), &minutes(0..1440));
        assert_eq!(run.says(&["note: 0 late rows"]).rows(), hours(0..24, 120), "{rest}");
    }
}

#[test]
fn a_file_to_be_read_holds_the_watermark_at_its_first_time_and_no_earlier() {
    let east = minutes(0..1440) + "30\n700\n";
    for west in [minutes(720..780), minutes(720..780).replacen("720", "99999999\n720", 1)] {
        let folder = Folder::new().with("east.csv", &east).with("west.csv", west);
        let run = folder.run(&format!("{JOB} east.csv west.csv"), "");
        let rows = run.says(&["note: 1 late row"]).rows();
        assert_eq!([rows[0], rows[11], rows[12]], ["0,60,60", "660,720,61", "720,780,120"]);
    }
}

#[test]
fn a_file_that_has_ended_holds_nothing() {
    let folder = Folder::new().with("long.csv", minutes(0..600)).with("short.csv", minutes(1..2));
    for (state, files) in [("a", "long.csv short.csv"), ("b", "short.csv long.csv")] {
        let run = folder.run(&format!("{JOB} {files} --state {state} --emit closed"), "");
        assert_eq!(run.rows(), [hours(0..1, 61), hours(1..9, 60)].concat());
    }
}
