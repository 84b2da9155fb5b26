//! SQL, from Rust and from the command line.

mod command;
mod database;
mod library;
mod watermarks;
mod windows;

use std::fs;

use database::Database;

fn run_cases(workers: usize) {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recant/sql/cases")).unwrap();
    let (mut failures, mut count) = (Vec::new(), 0);
    for file in files {
        let mut runner = sqllogictest::Runner::new(|| async { Ok(Database::new(workers)) });
        for record in sqllogictest::parse_file(file.unwrap().path()).unwrap() {
            failures.extend(runner.run(record).err().map(|error| error.display(false).to_string()));
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_cases_pass_at_once_and_in_pieces_on_one_worker() {
    run_cases(1);
}

#[test]
fn the_cases_pass_at_once_and_in_pieces_on_three_workers() {
    run_cases(3);
}
