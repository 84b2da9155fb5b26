//! What a run's files are to the rows that a state already holds.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct KnownOptions {
    /// Whether the files are the whole table.
    pub is_snapshot: bool,
    /// Whether they are new rows, even if they look like earlier ones.
    pub is_appended: bool,
    /// The state's folder, from which files are named.
    pub folder: PathBuf,
}
