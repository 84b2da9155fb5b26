//! The commands. Each turns its flags into a [`job::Job`], which [`drive`] runs from the input to the output.

mod aggregates;
mod args;
mod canon;
mod compare;
mod documents;
mod drift;
mod drive;
mod flags;
mod grid;
mod group;
mod holds;
#[cfg(feature = "serve")]
pub mod hosted;
mod inputs;
mod intake;
mod job;
pub mod job_text;
mod join;
mod journals;
mod offers;
mod outliers;
mod peers;
mod preview;
mod profile;
mod recognize;
mod similar;
mod snapshot;
mod ties;
mod trajectory;
mod upgrade;
mod window;
pub mod zone;

use crate::failure::Result;
use drive::Launch;

#[derive(clap::Subcommand)]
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
    pub fn run(self) -> Result<()> {
        match self {
            Self::Window(mut args) => {
                let launch = Launch::new(&mut args.run)?;
                upgrade::keep_sketches(&args.run, &mut args.aggregates);
                upgrade::keep_windows(&args.run, &mut args.offset, &mut args.max_jump);
                launch.run(args.aggregation()?.reading(&args.run)?, &args.run)
            }
            Self::Group(mut args) => {
                let launch = Launch::new(&mut args.run)?;
                upgrade::keep_sketches(&args.run, &mut args.aggregates);
                launch.run(args.aggregation()?.reading(&args.run)?, &args.run)
            }
            Self::Join(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Compare(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Profile(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Outliers(mut args) => Launch::new(&mut args.run)?.run(args.job()?, &args.run),
            Self::Drift(mut args) => {
                let launch = Launch::new(&mut args.run)?;
                upgrade::keep_windows(&args.run, &mut args.offset, &mut args.max_jump);
                launch.run(args.job()?, &args.run)
            }
            Self::Similar(args) => args.run(),
            Self::Canon(args) => args.run(),
            Self::Trajectory(args) => args.run(),
            Self::Recognize(args) => args.run(),
        }
    }
}
