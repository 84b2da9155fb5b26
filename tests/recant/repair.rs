//! `repair`. The library's tests have its model.

use crate::command::{Folder, recant};

fn letters(text: &str) -> String {
    let row = |(at, letter): (usize, char)| format!("{at},{}\n", letter.to_string().replace('_', ""));
    format!("at,letter\n{}", String::from_iter(text.chars().enumerate().map(row)))
}

fn marked<'a>(rows: &[&'a str]) -> Vec<&'a str> {
    rows.iter().copied().filter(|row| !row.contains("observed")).collect()
}

#[test]
fn it_learns_from_the_input_or_from_another_file() {
    let damaged = format!("{0}abxde{0}ab_de{0}", "abcde".repeat(4));
    let run = recant("repair --value letter --order at -w 3", &letters(&damaged));
    assert_eq!((run.rows().len(), marked(&run.rows())), (70, vec!["22,c,repaired,x", "47,c,completed,"]));

    let folder = Folder::new().with("clean.csv", letters(&"abcde".repeat(5)));
    assert_eq!(marked(&folder.run("repair --value letter", &letters("ab_de")).rows()), ["2,,gap,"]);
    assert_eq!(
        marked(&folder.run("repair --value letter --train clean.csv", &letters("ab_de")).rows()),
        ["2,c,completed,"]
    );
    folder.run("repair --value letter --width 1", "").fails(2, &["width"]);
}

#[test]
fn a_retraction_takes_a_repair_back_and_a_tie_loses_no_row() {
    let rows = letters(&format!("{}ab_de", "abcde".repeat(4)));
    let rows = String::from_iter(rows.lines().skip(1).map(|row| format!("0,1,{row}\n")));
    let job = "repair --value letter --order at --epoch e --diff diff --emit changes";
    let run = recant(job, &format!("e,diff,at,letter\n{rows}1,-1,2,c\n1,-1,7,c\n"));
    assert_eq!(marked(&run.rows()), ["0,1,22,c,completed,", "1,-1,22,c,completed,", "1,1,22,,gap,"]);

    assert_eq!(recant("repair --value letter --order at", "at,letter\n1,b\n1,a\n").rows().len(), 2);
    recant(job, "e,diff,at,letter\n0,1,1,b\n0,1,1,a\n").fails(1, &["tie", "--ties value"]);
}
