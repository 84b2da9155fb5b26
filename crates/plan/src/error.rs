//! Why a job stops.

use std::fmt::Display;
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The options make no sense, whatever the input holds.
    #[error("{0}")]
    Usage(String),
    /// Bad data, or a file that cannot be read or written.
    #[error("{0}")]
    Run(String),
    /// A file that a stored job cannot take unless it is told what the file is.
    #[error("{0}")]
    Unclear(String),
    /// The job has done its work, and its result is past a limit that the user has set.
    #[error("{0}")]
    Exceeded(String),
    /// The signal with this number has ended the run, with this `outcome` for its output.
    #[error("stopped by a signal; {outcome}")]
    Signal { number: u8, outcome: &'static str },
    /// Whoever read the output has stopped reading.
    #[error("the output was closed")]
    PipeClosed,
}

impl Error {
    pub fn usage(why: impl Display) -> Self {
        Self::Usage(why.to_string())
    }

    pub fn run(why: impl Display) -> Self {
        Self::Run(why.to_string())
    }

    /// An I/O error at `place`, such as a file's name.
    pub fn io(place: impl Display, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::PipeClosed,
            _ => Self::Run(format!("{place}: {error}")),
        }
    }
}

/// The operators refuse parameters, and those come from options.
impl From<recant_operators::Error> for Error {
    fn from(error: recant_operators::Error) -> Self {
        Self::Usage(error.to_string())
    }
}
