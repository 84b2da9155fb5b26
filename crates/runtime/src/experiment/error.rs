//! What can go wrong in an experiment.

use crate::RunError;

/// Why an [`Experiment`](super::Experiment) has no measurement.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {
    /// The settings or the log leave nothing to measure. The message says why.
    #[error("cannot run the experiment: {0}")]
    Setup(String),
    /// The workers could not start, or the dataflow panicked.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The dataflow's output depends on more than its accumulated input.
    #[error(
        "{experiment}: at logical time {time}, the count of {row} is {incremental}, but {from_scratch} from scratch"
    )]
    #[non_exhaustive]
    Mismatch {
        /// The experiment's name and settings.
        experiment: String,
        /// The first of the checked logical times at which the outputs differ.
        time: u64,
        /// The least row that differs, as `Debug` prints it.
        row: String,
        /// Its count in the replay's accumulated output.
        incremental: isize,
        /// Its count in the output from scratch.
        from_scratch: isize,
    },
    /// The dataflow's output is not what the [oracle](super::Experiment::oracle) says.
    #[error("{experiment}: at logical time {time}, the count of {row} is {actual}, but {expected} by the oracle")]
    #[non_exhaustive]
    Wrong {
        /// The experiment's name and settings.
        experiment: String,
        /// The first of the checked logical times at which they differ.
        time: u64,
        /// The least row that differs, as `Debug` prints it.
        row: String,
        /// Its count in the replay's accumulated output.
        actual: isize,
        /// Its count by the oracle.
        expected: isize,
    },
    /// An aggregate breaks a law that exact results rest on.
    #[error("the aggregate breaks a law, that {law}: of {values} it reads {actual}, not {expected}")]
    #[non_exhaustive]
    Law {
        /// What should hold.
        law: &'static str,
        /// The fewest first values for which it does not, as `Debug` prints them.
        values: String,
        /// What was read.
        actual: String,
        /// What plain inserts of those values give.
        expected: String,
    },
}
