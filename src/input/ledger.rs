//! Knows files by their bytes, so that none of their rows is taken twice.

use std::io::{self, Read};

use blake3::Hasher;

use super::pending::Pending;
use super::position::Taken;

const HEAD_BYTES: u64 = 4096;

pub struct Ledger {
    files: Vec<Taken>,
    /// The file being read. A pipe is never in the ledger.
    open: Option<Open>,
}

struct Open {
    hasher: Hasher,
    head_hash: Option<[u8; 32]>,
    /// The entry in `files` that stands for this file so far.
    entry: Option<usize>,
    /// Whether that entry may be overwritten, being no earlier file in full.
    owns_entry: bool,
}

impl Ledger {
    pub fn new(files: Vec<Taken>) -> Self {
        Self { files, open: None }
    }

    pub fn files(&self) -> &[Taken] {
        &self.files
    }

    /// Starts on a file, and returns the length of the longest start of it that has been taken.
    pub fn open(&mut self, mut file: impl Read) -> io::Result<u64> {
        let mut head = Vec::new();
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let head_hash = (head.len() as u64 == HEAD_BYTES).then(|| blake3::hash(&head).into());
        let mut candidates: Vec<_> = self.files.iter().enumerate().collect();
        candidates.retain(|(_, taken)| taken.head_hash.is_none() || taken.head_hash == head_hash);
        candidates.sort_by_key(|(_, taken)| taken.length);

        let mut open = Open { hasher: Hasher::new(), head_hash, entry: None, owns_entry: false };
        let (mut bytes, mut hasher) = (head.as_slice().chain(file), Hasher::new());
        for alike in candidates.chunk_by(|a, b| a.1.length == b.1.length) {
            hasher.update_reader(bytes.by_ref().take(alike[0].1.length - hasher.count()))?;
            let hash = hasher.finalize();
            if let Some(&(index, taken)) = alike.iter().find(|(_, taken)| hash == taken.hash) {
                open = Open { hasher: hasher.clone(), head_hash, entry: Some(index), owns_entry: taken.is_midway };
            }
        }
        Ok(self.open.insert(open).hasher.count())
    }

    /// Enters the rows that have been taken from the open file.
    pub fn enter(&mut self, file: &Pending) {
        let Some(open) = self.open.as_mut().filter(|open| open.hasher.count() < file.taken) else { return };
        open.hasher.update(file.between(open.hasher.count(), file.taken));
        let taken = Taken {
            length: file.taken,
            hash: open.hasher.finalize().into(),
            head_hash: open.head_hash.filter(|_| file.taken >= HEAD_BYTES),
            is_midway: file.between(file.taken, file.arrived()).iter().any(u8::is_ascii_alphanumeric),
        };
        match open.entry.filter(|_| open.owns_entry) {
            Some(index) => self.files[index] = taken,
            None => {
                (open.entry, open.owns_entry) = (Some(self.files.len()), true);
                self.files.push(taken);
            }
        }
    }

    /// Must see the bytes that have been scanned before they are discarded.
    pub fn keep_up(&mut self, file: &Pending) {
        self.enter(file);
        if let Some(open) = self.open.as_mut().filter(|open| open.hasher.count() < file.scanned()) {
            open.hasher.update(file.between(open.hasher.count(), file.scanned()));
        }
    }

    /// The open file has been read to its end.
    pub fn close(&mut self) {
        if let Some(index) = self.open.take().and_then(|open| open.entry) {
            self.files[index].is_midway = false;
        }
    }
}
