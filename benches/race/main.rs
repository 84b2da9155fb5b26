//! Recant side by side with its peers, as Markdown tables.
//!
//! ```text
//! cargo bench --bench race [-- SECTION... --job NAME --changes N --rounds N]
//! ```
//!
//! One figure can move by 40% between runs on a shared machine, so targets are ratios: contestants take turns, and a
//! ratio is the median over the rounds of the ratio within a round. A missed target is only reported, but contestants
//! whose outputs differ fail the run.
//!
//! The `file`, `profile` and `memory` sections need GNU time as `time` on the path. The first two also need a Python
//! that has `duckdb`: the one that `PYTHON` names, or else `python3`.

mod buckets;
mod checksum;
mod command;
mod contestants;
mod driver;
mod files;
mod load;
mod report;
mod rounds;
mod sections;
#[path = "../../examples/generate/workload.rs"]
mod workload;

use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use sections::Section;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS_TO_TRUST: usize = 5;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Races Recant against its peers.
#[derive(Parser)]
struct Options {
    /// What to measure [default: all]
    sections: Vec<Section>,
    /// In the throughput section, run only this job
    #[arg(long, value_parser = sections::job_names())]
    job: Option<String>,
    /// Changes in a dataflow's load. The files grow and shrink with it
    #[arg(long, default_value_t = 2_000_000, value_parser = RangedU64ValueParser::<usize>::new().range(10_000..))]
    changes: usize,
    /// Turns for each contestant
    #[arg(long, default_value_t = ROUNDS_TO_TRUST, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    rounds: usize,
    /// The addresses of a run whose second process this is
    #[arg(long, value_delimiter = ',', hide = true)]
    second_of: Vec<String>,
    /// Passed by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs benchmarks too, with no arguments, and a whole race unoptimized is far too slow.
    if std::env::args_os().len() == 1 {
        return ExitCode::SUCCESS;
    }
    let options = Options::parse();
    if cfg!(debug_assertions) || options.rounds < ROUNDS_TO_TRUST {
        println!("**A trial run:** verdicts need an optimized build and at least {ROUNDS_TO_TRUST} rounds.\n");
    }
    let sections = if options.sections.is_empty() { Section::value_variants() } else { &options.sections };
    match sections.iter().try_for_each(|section| section.run(&options)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("race: {error}");
            ExitCode::FAILURE
        }
    }
}
