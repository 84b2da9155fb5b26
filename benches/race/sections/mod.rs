//! The parts of the race, each of which prints its own tables.

mod file;
mod flights;
mod footprint;
mod history;
mod memory;
mod nexmark;
mod overlap;
mod processes;
mod profile;
#[cfg(feature = "serve")]
mod service;
mod similar;
mod sketches;
mod sql;
mod state;
mod throughput;
mod tpch;

pub use footprint::run_one as run_for_footprint;

use crate::contestants::nexmark::QUERIES;
use crate::{Options, Result, report};

pub fn job_names() -> Vec<&'static str> {
    throughput::job_names().chain(QUERIES.map(|query| query.name)).collect()
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Section {
    /// Changes a second, corrections and latency, against stock differential and dbsp
    Throughput,
    /// Nine queries of Nexmark, against dbsp
    Nexmark,
    /// The same in SQL against Rust, and one correction through a session
    Sql,
    /// A refresh of TPC-H, against DuckDB running each query again
    Tpch,
    /// The memory of a join against stock differential's, and of Nexmark at ten times the events
    Footprint,
    /// One correction at ten times the history
    History,
    /// The latency and the state of sum, p99 and HyperLogLog together
    Sketches,
    /// 300 windows for a row against 5
    Overlap,
    /// Two processes against two threads
    Processes,
    /// The command against DuckDB and Polars, from CSV to CSV
    File,
    /// The command's peak memory at ten times the rows, and against the state that it reports
    Memory,
    /// A profile against DuckDB's, and one correction against a fresh run
    Profile,
    /// The command with `--state` against none
    State,
    /// A stored query that takes corrections to a year of flights, against DuckDB from scratch
    Flights,
    /// Durable adds to the service, against `--state` from a file
    #[cfg(feature = "serve")]
    Service,
    /// The time to cluster near-duplicates at ten times the documents
    Similar,
}

impl Section {
    pub fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Throughput => throughput::run(options),
            Self::Nexmark => nexmark::run(options),
            Self::Sql => sql::run(options),
            Self::Tpch => tpch::run(options),
            Self::Footprint => footprint::run(options),
            Self::History => history::run(options),
            Self::Sketches => sketches::run(options),
            Self::Overlap => overlap::run(options),
            Self::Processes => processes::run(options),
            Self::File => file::run(options),
            Self::Memory => memory::run(options),
            Self::Profile => profile::run(options),
            Self::Flights => flights::run(options),
            Self::State => state::run(options),
            #[cfg(feature = "serve")]
            Self::Service => service::run(options),
            Self::Similar => similar::run(options),
        }?;
        report::line("");
        Ok(())
    }
}
