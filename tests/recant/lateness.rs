//! The watermark, from the command line.

use crate::command::{Folder, recant};

const TUMBLE: &str = "window --time t --size 10 --agg count --batch 1";

#[test]
fn only_rows_of_closed_windows_are_late_and_they_are_saved() {
    let folder = Folder::new();
    let run = folder.run(&format!("{TUMBLE} --lateness 0 --rejects r.jsonl"), "t\n20\n20\n19\n");
    assert_eq!(run.says(&["1 late row"]).rows(), ["20,30,2"]);
    assert_eq!(
        folder.read("r.jsonl"),
        "{\"file\":\"<stdin>\",\"line\":4,\"reason\":\"late\",\"row\":{\"t\":\"19\"}}\n"
    );
}

#[test]
fn a_stray_future_row_makes_nothing_late_under_a_maximum_jump() {
    for times in ["41 42 42000 43 44", "42000 41 42 43 44"] {
        let input = format!("t\n{}", times.replace(' ', "\n"));
        let run = recant(&format!("{TUMBLE} --lateness 5 --max-jump 1000"), &input);
        assert_eq!(run.says(&["0 late rows"]).rows(), ["40,50,4", "42000,42010,1"]);
    }
    let real_gap = recant(&format!("{TUMBLE} --lateness 5 --max-jump 1000"), "t\n41\n42\n42000\n42001\n43\n");
    assert_eq!(real_gap.says(&["1 late row"]).rows(), ["40,50,2", "42000,42010,2"]);
}

#[test]
fn a_late_retraction_is_late_and_not_unmatched() {
    let run = recant(&format!("{TUMBLE} --lateness 0 --diff d"), "t,d\n3,1\n25,1\n3,-1\n4,-1\n");
    assert_eq!(run.says(&["2 late rows"]).rows(), ["0,10,1", "20,30,1"]);
}

#[test]
fn closed_windows_come_in_the_order_of_closing() {
    let run = recant(&format!("{TUMBLE} --key k --lateness 0 --emit closed"), "t,k\n1,z\n12,a\n25,m\n");
    assert_eq!(run.rows(), ["z,0,10,1", "a,10,20,1", "m,20,30,1"]);
}
