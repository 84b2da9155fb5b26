//! What goes wrong, as the package's own exceptions.

use arrow_schema::ArrowError;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use recant_engine::Rejected;
use recant_plan::Error;
use recant_runtime::{RunError, StoreError};
use tonic::{Code, Status};

pyo3::import_exception!(recant._errors, UsageError);
pyo3::import_exception!(recant._errors, DataError);
pyo3::import_exception!(recant._errors, StateError);
pyo3::import_exception!(recant._errors, ServiceError);

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    Usage(String),
    /// With the table and the number of the row, if it has a place.
    Data(String, Option<(String, u64)>),
    State(String),
    Service(Box<Status>),
    Interrupted,
    Python(PyErr),
}

impl Failure {
    pub fn usage(why: impl ToString) -> Self {
        Self::Usage(why.to_string())
    }

    /// What the service refuses as an argument, as this process would have refused it.
    pub fn of_usage(self) -> Self {
        match self {
            Self::Service(status) if status.code() == Code::InvalidArgument => Self::usage(status.message()),
            other => other,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if let Error::Usage(why) = error { Self::Usage(why) } else { Self::Data(error.to_string(), None) }
    }
}

impl From<&Rejected> for Failure {
    fn from(row: &Rejected) -> Self {
        Self::Data(row.to_string(), row.place.as_ref().map(|it| (it.block.file().to_owned(), it.block.line(it.record))))
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        Self::Data(error.to_string(), None)
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::State(error.to_string())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::State(error.to_string())
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Service(status.into())
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Usage(why) => UsageError::new_err(why),
            Failure::Data(why, place) => {
                let (table, row) = place.unzip();
                DataError::new_err((why, table, row))
            }
            Failure::State(why) => StateError::new_err(why),
            Failure::Service(status) => {
                ServiceError::new_err((status.message().to_owned(), format!("{:?}", status.code())))
            }
            Failure::Interrupted => PyKeyboardInterrupt::new_err(()),
            Failure::Python(error) => error,
        }
    }
}
