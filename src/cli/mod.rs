//! The commands. Each turns its flags into a [`job::Job`], which [`drive`] runs from the input to the output.

mod aggregates;
mod args;
mod canon;
mod compare;
#[allow(dead_code)]
mod documents;
mod drift;
mod drive;
mod group;
mod help;
mod inputs;
mod intake;
mod job;
mod job_text;
mod join;
mod journals;
mod outliers;
mod peers;
mod profile;
mod recognize;
mod similar;
mod trajectory;
mod window;

use clap::{CommandFactory, FromArgMatches};

use crate::failure::Result;
use drive::Launch;

const EXAMPLES: &str = "\
Examples:
  recant window requests.csv --time time --key host --size 5m --slide 1m --agg count,p99:latency_ms
  recant group sales.csv --epoch day --diff diff --key shop --agg sum:amount --emit changes

Exit codes: 0 for success, 1 for bad data or I/O, 2 for bad usage.";

/// Exact windows and aggregates over streams with late rows, corrections and retractions
#[derive(clap::Parser)]
#[command(name = "recant", version, after_help = EXAMPLES, max_term_width = 120)]
#[command(mut_subcommands = help::keep_examples_whole)]
pub enum Command {
    /// Aggregate rows in windows of event time
    #[command(after_help = window::EXAMPLES)]
    Window(window::WindowArgs),
    /// Aggregate rows by key
    #[command(after_help = group::EXAMPLES)]
    Group(group::GroupArgs),
    /// Join two inputs on equal keys, or on keys and the latest time
    #[command(after_help = join::EXAMPLES)]
    Join(join::JoinArgs),
    /// Compare each number or nested value with the one before it
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::CompareArgs),
    /// Learn the shape of JSON or CSV, and the figures of each path
    #[command(after_help = profile::EXAMPLES)]
    Profile(profile::ProfileArgs),
    /// Find the numbers that are far from the median of their key
    #[command(after_help = outliers::EXAMPLES)]
    Outliers(outliers::OutliersArgs),
    /// Measure how the values differ between two files, or from window to window
    #[command(after_help = drift::EXAMPLES)]
    Drift(drift::DriftArgs),
    /// Find the documents that are near-duplicates of each other
    #[command(after_help = similar::EXAMPLES)]
    Similar(similar::SimilarArgs),
    /// Print each JSON document as canonical text (RFC 8785), or its hash
    #[command(after_help = canon::EXAMPLES)]
    Canon(canon::CanonArgs),
    /// Trace how the strokes of a picture appear, split, merge and disappear
    #[command(after_help = trajectory::EXAMPLES)]
    Trajectory(trajectory::TrajectoryArgs),
    /// Learn letters from a folder of images, and read others
    #[command(after_help = recognize::EXAMPLES)]
    Recognize(recognize::RecognizeArgs),
}

impl Command {
    /// Exits for bad usage, and for `--help`.
    pub fn from_command_line() -> Self {
        let mut program = Self::command();
        let matches = program.get_matches_mut();
        job_text::record(&program, &matches);
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit())
    }

    pub fn run(self) -> Result<()> {
        match self {
            Self::Window(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Group(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Join(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Compare(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Profile(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Outliers(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Drift(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Similar(args) => args.run(),
            Self::Canon(args) => args.run(),
            Self::Trajectory(args) => args.run(),
            Self::Recognize(args) => args.run(),
        }
    }
}
