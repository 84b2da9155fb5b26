//! Results that must not be replaced by less, and text that a spreadsheet would run.

use std::fs::File;
use std::process::Command;

use crate::command::{Folder, RECANT};

const FORMULAS: &str = "k\n=cmd()\n+49 30 1234\n@home\n";

#[test]
fn an_input_with_no_bytes_leaves_an_older_result_whole() {
    let folder = Folder::new().with("out.csv", "older").with("empty.csv", "");
    for rest in ["", "empty.csv empty.csv", "empty.csv --emit changes"] {
        folder.run(&format!("group --agg count -o out.csv {rest}"), "").fails(1, &["empty", "out.csv"]);
        assert_eq!(folder.read("out.csv"), "older");
    }
    for (rest, input) in [("", "k\n"), ("--state state", "")] {
        let folder = Folder::new().with("out.csv", "older");
        folder.run(&format!("group --agg count -o out.csv {rest}"), input).rows();
        assert_eq!(folder.read("out.csv"), "count\n0\n");
    }
}

#[test]
fn formulas_are_escaped_in_a_regular_file_only() {
    let (folder, line) = (Folder::new().with("in.csv", FORMULAS), "group in.csv --key k --agg count");
    let escaped = "k,count\n+49 30 1234,1\n'=cmd(),1\n'@home,1\n";
    folder.run(&format!("{line} -o out.csv"), "").says(&["--verbatim"]);
    assert_eq!(folder.read("out.csv"), escaped);
    if cfg!(unix) {
        let redirected = File::create(folder.path("redirected.csv")).unwrap();
        Command::new(RECANT).args(line.split(' ')).current_dir(folder.path("")).stdout(redirected).output().unwrap();
        assert_eq!(folder.read("redirected.csv"), escaped);
    }

    folder.run(&format!("{line} -o log.csv --emit changes"), "").rows();
    assert!(!folder.read("log.csv").contains('\''));
    let piped = folder.run(line, "").stdout;
    assert_eq!(folder.run("join - in.csv --on k", &piped).rows(), ["+49 30 1234,1", "=cmd(),1", "@home,1"]);
}
