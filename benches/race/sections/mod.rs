//! The parts of the race, each of which prints its own tables.

mod file;
mod memory;
mod overlap;
mod processes;
mod profile;
mod similar;
mod state;
mod throughput;

pub use throughput::job_names;

use crate::{Options, Result};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Section {
    /// Changes a second, corrections and latency, against stock differential
    Throughput,
    /// 300 windows for a row against 5
    Overlap,
    /// Two processes against two threads
    Processes,
    /// The command against DuckDB, from CSV to CSV
    File,
    /// The command's peak memory at ten times the rows
    Memory,
    /// A profile against DuckDB's, and one correction against a fresh run
    Profile,
    /// The command with `--state` against none
    State,
    /// The time to cluster near-duplicates at ten times the documents
    Similar,
}

impl Section {
    pub fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Throughput => throughput::run(options),
            Self::Overlap => overlap::run(options),
            Self::Processes => processes::run(options),
            Self::File => file::run(options),
            Self::Memory => memory::run(options),
            Self::Profile => profile::run(options),
            Self::State => state::run(options),
            Self::Similar => similar::run(options),
        }?;
        println!();
        Ok(())
    }
}
