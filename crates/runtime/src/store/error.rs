//! What can be wrong with a store.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// Why a [`Store`](super::Store) cannot be opened or written. What it held before is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {kind}", folder.display())]
#[non_exhaustive]
pub struct StoreError {
    /// The store's folder.
    pub folder: PathBuf,
    /// What is wrong with it.
    pub kind: StoreErrorKind,
}

/// The cause of a [`StoreError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreErrorKind {
    /// Another [`Store`](super::Store), in this process or another, has the folder open.
    #[error("another run is using this state; wait for it to end, or use another folder")]
    InUse,
    /// The store was written by another job, or by a dataflow with other journals or types of row.
    #[error("this state belongs to another job: {0}; run that job, or use another folder")]
    OtherJob(String),
    /// The stores of a cluster's processes do not belong together.
    #[error("this state does not fit the other processes: {0}; give each process the folder that it had before")]
    OtherRun(String),
    /// The store has this format version, which is later than any that this release knows.
    #[error("this state has format version {0}, which is too new; open it with a later release of Recant")]
    NewerFormat(u32),
    /// Part of the store is missing or has changed.
    #[error("the state is damaged ({0}); restore a copy, or start again in another folder")]
    Damaged(String),
    /// The disk is full or failing, or the folder cannot be used.
    #[error("cannot read or write the state ({0}); it still holds what was saved before")]
    Io(String),
    /// The dataflow cannot be stored as it is written.
    #[error("cannot store the dataflow: {0}")]
    Dataflow(String),
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// An error that does not know its folder yet. Its conversions keep SQLite's types out of the public API.
#[derive(Clone, Debug)]
pub(crate) struct Fault(pub(crate) StoreErrorKind);

impl Fault {
    pub(crate) fn damaged(how: impl ToString) -> Self {
        Self(StoreErrorKind::Damaged(how.to_string()))
    }

    pub(crate) fn within(self, folder: &Path) -> StoreError {
        StoreError { folder: folder.to_owned(), kind: self.0 }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self(StoreErrorKind::Io(error.to_string()))
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked) => Self(StoreErrorKind::InUse),
            Some(DiskFull | SystemIoFailure | CannotOpen | ReadOnly | PermissionDenied | OutOfMemory | TooBig) => {
                Self(StoreErrorKind::Io(error.to_string()))
            }
            // The statements are fixed, so any other failure comes from a file that is not as it was written.
            _ => Self::damaged(error),
        }
    }
}
