//! SQL, from Rust and from the command line.

mod command;
mod database;
mod library;
mod watermarks;

use std::fs;

use database::{Arrival, Database};

fn run_cases(workers: usize, arrival: Arrival) {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recant/sql/cases")).unwrap();
    let (mut failures, mut count) = (Vec::new(), 0);
    for file in files {
        let mut runner = sqllogictest::Runner::new(|| async { Ok(Database::new(workers, arrival)) });
        for record in sqllogictest::parse_file(file.unwrap().path()).unwrap() {
            failures.extend(runner.run(record).err().map(|error| error.display(false).to_string()));
            count += 1;
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_cases_pass_on_one_worker() {
    run_cases(1, Arrival::AtOnce);
}

#[test]
fn the_cases_pass_on_three_workers() {
    run_cases(3, Arrival::AtOnce);
}

#[test]
fn the_cases_pass_with_their_rows_in_pieces_among_others_that_are_retracted() {
    run_cases(1, Arrival::InPieces);
    run_cases(3, Arrival::InPieces);
}
