//! Compares every sketch with the exact answer, prints Markdown, and fails if a promise is broken.
//!
//! Run it with `cargo bench -p recant-operators --bench accuracy`. It is seeded, so every run finds the same errors.

mod data;
mod distinct;
mod frequencies;
mod memory;
mod quantiles;
mod report;

use std::process::ExitCode;

use recant_operators::Result;

use crate::data::Data;
use crate::report::Faults;

fn main() -> Result<ExitCode> {
    // `cargo test --all-targets` runs benchmarks too, unoptimized and with no arguments.
    if std::env::args_os().len() == 1 {
        return Ok(ExitCode::SUCCESS);
    }
    let all = [Data::uniform(), Data::lognormal(), Data::pareto(), Data::zipf()];
    let [_, lognormal, ..] = &all;
    let mut faults = Faults::default();
    println!("# Accuracy of the sketches");
    data::describe(&all);
    quantiles::compare(&all, &mut faults)?;
    frequencies::compare(&all, &mut faults)?;
    distinct::compare(&all);
    distinct::run_trials(&mut faults);
    memory::list_sizes(lognormal)?;
    memory::measure_window(&mut faults)?;
    Ok(faults.verdict())
}
