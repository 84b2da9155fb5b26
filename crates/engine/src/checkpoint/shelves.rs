//! A checkpoint's folder. Each shelf has entries that add up, in some runs, and a manifest lists the runs.
//!
//! Nothing here is synced, and no failure is an error: whatever cannot be read or written is done without.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::run::{Entries, Run};

const FOLDER: &str = "checkpoint";
const MANIFEST: &str = "manifest";
/// Smaller runs are joined once a shelf has so many of them.
const SMALL_BYTES: usize = 1 << 20;
const MOST_SMALL_RUNS: usize = 8;
/// Entries are never netted, so a checkpoint is made anew once it has doubled and grown by this much.
const LEAST_GROWTH: usize = 4 << 20;

/// A hash of all that must be the same for a checkpoint to fit.
pub type Mark = [u8; 32];

#[derive(Clone, Default, Serialize, Deserialize)]
struct Manifest {
    mark: Mark,
    /// The index of the source that it stands in for.
    source: usize,
    /// The size that it had when it was made.
    first_bytes: usize,
    runs: Vec<Run>,
}

pub struct Shelves {
    folder: PathBuf,
    /// As this run found it. Only that is read.
    found: Manifest,
    written: Mutex<Vec<Run>>,
    /// Entries that are too few for a run of their own yet, by their shelves.
    waiting: Mutex<Vec<Entries>>,
    is_unreadable: AtomicBool,
    is_unwritable: AtomicBool,
}

impl Shelves {
    /// Those in a `state`'s folder, if they have this `mark`.
    pub fn open(state: &Path, mark: Mark) -> Option<Self> {
        let bytes = fs::read(state.join(FOLDER).join(MANIFEST)).ok()?;
        let (_, bytes) =
            bytes.split_first_chunk::<32>().filter(|(checksum, bytes)| blake3::hash(bytes) == **checksum)?;
        let found: Manifest = postcard::from_bytes(bytes).ok()?;
        let fits = found.mark == mark && size(&found.runs) <= 2 * found.first_bytes + LEAST_GROWTH;
        fits.then(|| Self::new(state, found))
    }

    /// Empty ones, in place of any that are there.
    pub fn begin(state: &Path, source: usize) -> Self {
        Self::remove(state);
        Self::new(state, Manifest { source, ..Manifest::default() })
    }

    pub fn remove(state: &Path) {
        let _ = fs::remove_dir_all(state.join(FOLDER));
    }

    fn new(state: &Path, found: Manifest) -> Self {
        let (written, waiting, is_unreadable, is_unwritable) = Default::default();
        Self { folder: state.join(FOLDER), found, written, waiting, is_unreadable, is_unwritable }
    }

    pub fn source(&self) -> usize {
        self.found.source
    }

    /// Says that what has been computed from them cannot be trusted.
    pub fn give_up(&self) {
        self.is_unreadable.store(true, SeqCst);
    }

    pub fn is_given_up(&self) -> bool {
        self.is_unreadable.load(SeqCst)
    }

    /// The entries of a shelf that have one of these `hashes`.
    pub fn find<T: DeserializeOwned>(&self, shelf: usize, mut hashes: Vec<u64>) -> Vec<(u64, T)> {
        hashes.sort_unstable();
        let mut found = Vec::new();
        let mut each = |hash, value: &[u8]| found.extend(self.decoded(value).map(|value| (hash, value)));
        if self.runs(shelf).try_for_each(|run| run.find(&self.folder, &hashes, &mut each)).is_err() {
            self.give_up();
        }
        found
    }

    pub fn all<T: DeserializeOwned>(&self, shelf: usize) -> Vec<T> {
        let mut entries = Entries::default();
        if self.runs(shelf).try_for_each(|run| run.read(&self.folder, &mut entries)).is_err() {
            self.give_up();
        }
        entries.values().filter_map(|value| self.decoded(value)).collect()
    }

    pub fn add(&self, shelf: usize, entries: Entries) {
        if entries.bytes() < SMALL_BYTES {
            let mut waiting = lock(&self.waiting);
            let shelves = waiting.len().max(shelf + 1);
            waiting.resize_with(shelves, Entries::default);
            return waiting[shelf].append(&entries);
        }
        match self.write(shelf, entries) {
            Ok(run) => lock(&self.written).push(run),
            Err(_) => self.is_unwritable.store(true, SeqCst),
        }
    }

    /// Lets a later run that has this `mark` find all that was there and has been added.
    pub fn seal(&self, mark: Mark) {
        if self.is_unwritable.load(SeqCst) || self.is_given_up() || self.write_manifest(mark).is_err() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }

    fn write_manifest(&self, mark: Mark) -> io::Result<()> {
        let mut runs = [self.found.runs.clone(), mem::take(&mut lock(&self.written))].concat();
        for (shelf, mut entries) in mem::take(&mut *lock(&self.waiting)).into_iter().enumerate() {
            let is_small = |run: &Run| run.shelf == shelf && run.bytes < SMALL_BYTES;
            if runs.iter().filter(|run| is_small(run)).count() >= MOST_SMALL_RUNS {
                runs.extract_if(.., |run| is_small(run)).try_for_each(|run| run.read(&self.folder, &mut entries))?;
            }
            runs.extend((entries.bytes() > 0).then(|| self.write(shelf, entries)).transpose()?);
        }
        let first_bytes = if self.found.runs.is_empty() { size(&runs) } else { self.found.first_bytes };
        let kept = Vec::from_iter(runs.iter().map(|run| Run::path(run.id, &self.folder)));
        let bytes = postcard::to_stdvec(&Manifest { mark, source: self.found.source, first_bytes, runs });
        let (bytes, manifest) = (bytes.map_err(io::Error::other)?, self.folder.join(MANIFEST));
        self.create(&manifest)?.write_all(&[blake3::hash(&bytes).as_bytes(), &bytes[..]].concat())?;
        for entry in fs::read_dir(&self.folder)? {
            Some(entry?.path())
                .filter(|path| *path != manifest && !kept.contains(path))
                .map(fs::remove_file)
                .transpose()?;
        }
        Ok(())
    }

    fn write(&self, shelf: usize, entries: Entries) -> io::Result<Run> {
        let id = RandomState::new().hash_one(shelf);
        Run::write(self.create(&Run::path(id, &self.folder))?, id, shelf, entries)
    }

    /// Entries are made of the input, so only their owner may read them.
    fn create(&self, path: &Path) -> io::Result<File> {
        let (mut folders, mut files) = (DirBuilder::new(), File::options());
        #[cfg(unix)]
        {
            std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
            std::os::unix::fs::OpenOptionsExt::mode(&mut files, 0o600);
        }
        folders.recursive(true).create(&self.folder)?;
        files.write(true).create(true).truncate(true).open(path)
    }

    fn runs(&self, shelf: usize) -> impl Iterator<Item = &Run> {
        self.found.runs.iter().filter(move |run| run.shelf == shelf)
    }

    fn decoded<T: DeserializeOwned>(&self, value: &[u8]) -> Option<T> {
        postcard::from_bytes(value).inspect_err(|_| self.give_up()).ok()
    }
}

fn size(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.bytes).sum()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
