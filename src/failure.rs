//! Why a command stops, and the exit code that says so.

use std::fmt::Display;
use std::io;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The flags make no sense, whatever the input holds.
    #[error("{0}")]
    Usage(String),
    /// Bad data, or a file that cannot be read or written.
    #[error("{0}")]
    Run(String),
    /// The signal with this number has ended the run, with this `outcome` for its output.
    #[error("stopped by a signal; {outcome}")]
    Signal { number: u8, outcome: &'static str },
    /// Whoever read the output has stopped reading, which ends the run quietly.
    #[error("the output was closed")]
    PipeClosed,
}

impl Failure {
    /// An I/O error at `place`, such as a file's name.
    pub fn io(place: impl Display, error: io::Error) -> Self {
        recant_formats::Error::io(place, error).into()
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::PipeClosed => 0,
            Self::Run(_) => 1,
            Self::Usage(_) => 2,
            Self::Signal { number, .. } => 128 + number,
        }
    }
}

impl From<recant_formats::Error> for Failure {
    fn from(error: recant_formats::Error) -> Self {
        use recant_formats::Error;
        match error {
            Error::Usage(why) => Self::Usage(why),
            Error::Run(why) | Error::Unclear(why) => Self::Run(why),
            Error::PipeClosed => Self::PipeClosed,
        }
    }
}

/// The library refuses parameters, and those come from flags.
impl From<recant::Error> for Failure {
    fn from(error: recant::Error) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<recant::StoreError> for Failure {
    fn from(error: recant::StoreError) -> Self {
        Self::Run(error.to_string())
    }
}

impl From<recant::RunError> for Failure {
    fn from(error: recant::RunError) -> Self {
        Self::Run(error.to_string())
    }
}
