//! The commands. Each turns its flags into a [`Plan`](recant_plan::Plan), and some have a view or a chart of its result.

mod aggregates;
mod args;
mod canon;
mod compare;
mod console;
mod drift;
mod flags;
mod group;
pub mod job_text;
mod join;
mod order;
mod outliers;
mod peers;
mod profile;
mod recognize;
mod repair;
#[cfg(feature = "serve")]
pub mod serve;
mod similar;
#[cfg(feature = "sql")]
mod sql;
mod ties;
mod trajectory;
mod window;

use std::path::PathBuf;
use std::sync::OnceLock;

use recant_plan::Result;

/// The file that this code was loaded from. A process has one, and the flags cannot carry it.
pub static BUILD: OnceLock<Option<PathBuf>> = OnceLock::new();

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a query, and keep its result exact under corrections
    #[cfg(feature = "sql")]
    #[command(after_help = sql::EXAMPLES)]
    Sql(sql::SqlArgs),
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
    /// Fill the gaps in a stream of symbols, and replace the odd ones, by its usual patterns
    #[command(after_help = repair::EXAMPLES)]
    Repair(repair::RepairArgs),
    /// Learn letters from a folder of images, and read others
    #[command(after_help = recognize::EXAMPLES)]
    Recognize(recognize::RecognizeArgs),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            #[cfg(feature = "sql")]
            Self::Sql(args) => args.run(),
            Self::Window(args) => args.run(),
            Self::Group(args) => args.run(),
            Self::Join(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Profile(args) => args.run(),
            Self::Outliers(args) => args.run(),
            Self::Drift(args) => args.run(),
            Self::Similar(args) => args.run(),
            Self::Canon(args) => args.run(),
            Self::Trajectory(args) => args.run(),
            Self::Repair(args) => args.run(),
            Self::Recognize(args) => args.run(),
        }
    }
}
