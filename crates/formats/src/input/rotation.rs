//! The files that are followed, each with the older ones that its log has been rotated into.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use recant_plan::Result;

use super::{file_name, listing};

/// A file that has not been written to for so long is taken to be whole.
pub const SETTLING: Duration = Duration::from_secs(2);
const HEAD_BYTES: u64 = 4096;

#[derive(Clone, PartialEq, Eq)]
pub struct Found {
    pub path: PathBuf,
    /// It stays with the file when that is renamed.
    pub inode: u64,
    pub length: u64,
    pub modified: SystemTime,
    /// Whether it was asked for, and is not only a rotation of one that was.
    pub is_given: bool,
}

/// A log and its rotations, the oldest first.
pub struct Family {
    pub base: PathBuf,
    pub files: Vec<Found>,
}

impl Found {
    fn at(path: PathBuf, is_given: bool) -> Option<Self> {
        let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Some(Self { path, inode, length: metadata.len(), modified: metadata.modified().ok()?, is_given })
    }

    pub fn has_settled(&self) -> bool {
        self.modified.elapsed().unwrap_or_else(|ahead| ahead.duration()) >= SETTLING
    }

    /// Its first bytes, as they are stored.
    pub fn head(&self) -> Vec<u8> {
        let mut head = Vec::new();
        // A file that cannot be read gets its error when it is opened for its rows.
        let _ = File::open(&self.path).and_then(|file| file.take(HEAD_BYTES.min(self.length)).read_to_end(&mut head));
        head
    }
}

impl Family {
    /// Whether a file has been renamed, removed or cut since it was listed.
    pub fn has_moved(&self) -> bool {
        let is_there = |file: &Found| {
            Found::at(file.path.clone(), true).is_some_and(|now| now.inode == file.inode && now.length >= file.length)
        };
        !self.files.iter().all(is_there)
    }

    /// Whether its newest rotation is a copy of the log, which is about to be cut.
    pub fn is_being_copied(&self) -> bool {
        let [.., copy, log] = &self.files[..] else { return false };
        log.path == self.base && !copy.has_settled() && log.head().starts_with(&copy.head())
    }
}

/// In the order in which they are `given`. `known` are the logs that have been listed before, and may be missing just now.
pub fn families(given: &[PathBuf], known: &BTreeSet<PathBuf>) -> Result<Vec<Family>> {
    let mut paths = Vec::new();
    for path in given {
        paths.extend(if listing::is_list(path) { listing::files(path)? } else { vec![path.clone()] });
    }
    let listed = BTreeSet::from_iter(paths.iter().cloned());
    let base_of = |path: &Path| {
        let mut bases = file_name::bases(path.to_str()?).map(Path::new);
        bases.find(|base| listed.contains(*base) || known.contains(*base)).map(Path::to_owned)
    };
    for folder in BTreeSet::from_iter(listed.iter().chain(known).filter_map(|path| path.parent())) {
        let names = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let beside = names.map(|entry| folder.join(entry.file_name()));
        paths.extend(beside.filter(|path| !listed.contains(path) && base_of(path).is_some()));
    }
    let (mut families, mut places) = (Vec::new(), BTreeMap::new());
    for path in paths {
        let (base, is_given) = (base_of(&path).unwrap_or_else(|| path.clone()), listed.contains(&path));
        let place = *places.entry(base.clone()).or_insert(families.len());
        families.extend((place == families.len()).then_some(Family { base, files: Vec::new() }));
        families[place].files.extend(Found::at(path, is_given));
    }
    for Family { base, files } in &mut families {
        // Of two that were written in one tick of the clock, the one with the larger number is the older.
        let number = |file: &Found| file.path.extension()?.to_str()?.parse::<u16>().ok();
        files.sort_by_key(|file| {
            (file.path == *base, file.modified, std::cmp::Reverse(number(file)), file.path.clone())
        });
        files.dedup();
    }
    Ok(families)
}

/// Reads a file up to a length that may be raised, and then says that it would block.
pub struct Tail {
    pub file: File,
    pub read: u64,
    pub length: Arc<AtomicU64>,
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match (&self.file).take(self.length.load(Relaxed) - self.read).read(buffer)? {
            0 => Err(io::ErrorKind::WouldBlock.into()),
            count => {
                self.read += count as u64;
                Ok(count)
            }
        }
    }
}
