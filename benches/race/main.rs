//! Recant side by side with its peers, as Markdown tables and SVG charts.
//!
//! ```text
//! cargo bench --features serve --bench race [-- SECTION... --job NAME --changes N --rounds N]
//! ```
//!
//! One figure can move by 40% between runs on a shared machine, so targets are ratios: contestants take turns, and a
//! ratio is the median over the rounds of the ratio within a round. A missed target is only reported, but contestants
//! whose outputs differ fail the run.
//!
//! The sections that run the command need GNU time as `time` on the path. `file`, `profile` and `tpch` also need a Python
//! that has `duckdb` and `polars`: the one that `PYTHON` names, or else `python3`.

mod buckets;
mod chart;
mod checksum;
mod command;
mod contestants;
mod driver;
#[allow(dead_code, reason = "some queries are not raced")]
#[path = "../../examples/nexmark/events.rs"]
mod events;
mod files;
mod lap;
mod load;
mod measures;
#[path = "../../examples/nexmark/sql.rs"]
mod nexmark_sql;
#[allow(dead_code, reason = "some queries are not raced")]
#[path = "../../examples/nexmark/queries.rs"]
mod queries;
mod report;
mod rounds;
mod sections;
#[path = "../../examples/tpch/workload.rs"]
mod tpch;
#[path = "../../examples/generate/workload.rs"]
mod workload;

use std::fs;
use std::path::PathBuf;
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
    /// Of the jobs and the queries, run only this one
    #[arg(long, value_parser = sections::job_names())]
    job: Option<String>,
    /// Changes in a dataflow's load. The files grow and shrink with it
    #[arg(long, default_value_t = 2_000_000, value_parser = RangedU64ValueParser::<usize>::new().range(10_000..))]
    changes: usize,
    /// Turns for each contestant
    #[arg(long, default_value_t = ROUNDS_TO_TRUST, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    rounds: usize,
    /// Leave out dbsp, whose first build takes about ten minutes
    #[arg(long)]
    without_dbsp: bool,
    /// Where to write tables.md and the charts
    #[arg(long, value_name = "DIR", default_value = "target/race")]
    out: PathBuf,
    /// The addresses of a run whose second process this is
    #[arg(long, value_delimiter = ',', hide = true)]
    second_of: Vec<String>,
    /// Its links have a secret
    #[arg(long, hide = true)]
    sealed: bool,
    /// The dataflow whose memory this process is to show
    #[arg(long, hide = true)]
    footprint_of: Option<String>,
    /// Passed by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.job.as_deref().is_none_or(|job| job == name)
    }
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs benchmarks too, with no arguments, and a whole race unoptimized is far too slow.
    if std::env::args_os().len() == 1 {
        return ExitCode::SUCCESS;
    }
    match race(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("race: {error}");
            ExitCode::FAILURE
        }
    }
}

fn race(options: &Options) -> Result<()> {
    if !options.second_of.is_empty() {
        return Section::Processes.run(options);
    }
    if let Some(name) = &options.footprint_of {
        return sections::run_for_footprint(name, options.changes);
    }
    if cfg!(debug_assertions) || options.rounds < ROUNDS_TO_TRUST {
        report::line(format_args!("**A trial:** verdicts need an optimized build and {ROUNDS_TO_TRUST} rounds.\n"));
    }
    fs::create_dir_all(&options.out)?;
    for section in if options.sections.is_empty() { Section::value_variants() } else { &options.sections } {
        section.run(options)?;
        fs::write(options.out.join("tables.md"), report::tables())?;
    }
    Ok(())
}
