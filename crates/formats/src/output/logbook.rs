//! Gets each row into a log file exactly once, however often the runs that write it are killed.
//!
//! A run writes and syncs its rows first, and then saves the file's [`LogMark`] with its state. The next run cuts off
//! whatever follows the mark, and writes it again.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::destination::regular_file;
use recant_plan::{Error, Result};

/// What a log held at a save. This is part of the stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogMark {
    /// What its rows are, and how they are written.
    kind: String,
    length: u64,
    /// Of those bytes. Every file begins with none, so an empty log has the hash of its path.
    hash: [u8; 32],
}

impl LogMark {
    /// Whether this is the claim of a log at `path` that has no saved row yet.
    pub fn is_empty_at(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| hash_of_path(&path) == self.hash)
    }
}

fn hash_of_path(path: &Path) -> blake3::Hash {
    blake3::hash(path.as_os_str().as_encoded_bytes())
}

/// Follows a log that is written through a [`Destination`](super::Destination).
pub struct Logbook {
    path: PathBuf,
    kind: String,
    /// Read up to the mark.
    file: File,
    hasher: blake3::Hasher,
}

impl Logbook {
    /// Checks that the file is empty, or begins with what was `committed`. A pipe or a device has no logbook.
    pub fn open(path: &Path, kind: String, committed: Option<&LogMark>) -> Result<Option<Self>> {
        let io_failure = |error| Error::io(path.display(), error);
        let Some(target) = regular_file(path).map_err(io_failure)? else { return Ok(None) };
        let mut logbook = Self::create(&target, kind).map_err(io_failure)?;
        if logbook.file.metadata().map_err(io_failure)?.len() == 0 {
            return Ok(Some(logbook));
        }
        logbook.read(committed.map_or(0, |mark| mark.length)).map_err(io_failure)?;
        let found = logbook.mark();
        let why = match committed {
            Some(mark) if *mark == found => return Ok(Some(logbook)),
            Some(mark) if mark.hash == found.hash => format!("holds {}, not {}", mark.kind, found.kind),
            Some(_) => "does not begin with what this state has written".to_owned(),
            None => "is not empty, and is not a log that this state was writing".to_owned(),
        };
        Err(Error::Run(format!("{}: the file {why}; name a new file, which gets only the new rows", path.display())))
    }

    fn create(path: &Path, kind: String) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let path = path.canonicalize()?;
        // A log whose name was lost in a power cut would pass for a new one.
        if let Some(folder) = path.parent().filter(|_| cfg!(unix)) {
            File::open(folder)?.sync_all()?;
        }
        Ok(Self { path, kind, file, hasher: blake3::Hasher::new() })
    }

    pub fn mark(&self) -> LogMark {
        let length = self.hasher.count();
        let hash = match length {
            0 => hash_of_path(&self.path),
            _ => self.hasher.finalize(),
        };
        LogMark { kind: self.kind.clone(), length, hash: hash.into() }
    }

    /// Cuts off what a killed run wrote after the mark.
    pub fn rewind(&mut self) -> Result<()> {
        self.file.set_len(self.hasher.count()).map_err(|error| Error::io(self.path.display(), error))
    }

    /// Moves the mark to the end of the file, once that is on the disk.
    pub fn sync(&mut self) -> Result<()> {
        let synced = self.read(u64::MAX).and_then(|grown| if grown > 0 { self.file.sync_data() } else { Ok(()) });
        synced.map_err(|error| Error::io(self.path.display(), error))
    }

    fn read(&mut self, most: u64) -> io::Result<u64> {
        let before = self.hasher.count();
        Ok(self.hasher.update_reader((&self.file).take(most))?.count() - before)
    }
}
