//! Knows the files of earlier runs by their names and their bytes, so that no row is taken twice or passed over.

mod prefixes;
mod recognize;

use blake3::Hasher;

use super::file::InputFile;
use super::file_name::FileName;
use super::options::KnownOptions;
use super::pending::Pending;
use super::position::{KnownFile, Status, Taken};
use prefixes::{HEAD_BYTES, Prefixes};
use recant_plan::{Error, Result};

/// Earlier contents of a name serve only to notice a copy of them, and a log that grows leaves one with each run.
const MOST_REPLACED: usize = 1000;

#[derive(Clone)]
pub struct KnownFiles {
    options: KnownOptions,
    files: Vec<KnownFile>,
    /// The file being read. A pipe is never known.
    open: Option<Open>,
}

#[derive(Clone)]
pub struct Open {
    name: FileName,
    hasher: Hasher,
    head_hash: Option<[u8; 32]>,
    /// The entry in `files` that stands for this file so far.
    entry: Option<usize>,
    /// Whether that entry may be overwritten, being no earlier file in full.
    owns_entry: bool,
}

impl KnownFiles {
    pub fn new(options: KnownOptions, mut files: Vec<KnownFile>) -> Self {
        if options.is_snapshot {
            // The rows of earlier files are about to go, so none is left to correct.
            files.iter_mut().for_each(|file| file.unfinished_row = None);
        }
        Self { options, files, open: None }
    }

    pub fn files(&self) -> &[KnownFile] {
        &self.files
    }

    /// Starts on one of the files of a `run`, and returns the length of the start of it that has been taken. Rows that
    /// `have_keys` replace each other, so they can be read again.
    pub fn open(&mut self, source: &InputFile, run: &[InputFile], have_keys: bool) -> Result<u64> {
        let Some(name) = self.name(source)? else { return Ok(0) };
        self.forget_oldest_replaced();
        let prefixes = Prefixes::find(source, if self.options.is_snapshot { &[] } else { &self.files })?;
        let same = self.same_file(&name, source, &prefixes);
        if same.is_none() && !self.options.is_snapshot && !self.options.is_appended && !have_keys {
            self.check_is_new(&name, source, run, &prefixes)?;
        }
        if let Some(own) = self.last_at(&name).filter(|&own| Some(own) != same) {
            self.displace(own, &name, run)?;
        }
        let entry = same.map(|same| self.rename(&name, same, &prefixes));
        let hasher = prefixes.found.into_iter().find(|found| Some(found.0) == same).map(|found| found.1);
        let owns_entry = entry.is_some_and(|index| self.files[index].taken.is_midway);
        let open = Open { name, hasher: hasher.unwrap_or_default(), head_hash: prefixes.head_hash, entry, owns_entry };
        Ok(self.open.insert(open).hasher.count())
    }

    /// The number of the last row that was taken from the open file, if it had no line break after it.
    pub fn unfinished_row(&self) -> Option<u64> {
        self.files[self.open.as_ref()?.entry?].unfinished_row
    }

    /// Enters the rows that have been taken from the open file, the last of which has the number `last_row`.
    pub fn enter(&mut self, file: &Pending, last_row: u64) {
        let Some(open) = self.open.as_mut().filter(|open| open.hasher.count() < file.taken) else { return };
        let (added, rest) = (file.between(open.hasher.count(), file.taken), file.between(file.taken, file.arrived()));
        let taken = Taken {
            length: file.taken,
            hash: open.hasher.update(added).finalize().into(),
            head_hash: open.head_hash.filter(|_| file.taken >= HEAD_BYTES),
            is_midway: rest.iter().any(u8::is_ascii_alphanumeric),
        };
        let is_unfinished = file.is_all && rest.is_empty() && !matches!(added.last(), Some(b'\n' | b'\r'));
        let unfinished_row = is_unfinished.then_some(last_row);
        let known = KnownFile { taken, name: Some(open.name.clone()), status: Status::Current, unfinished_row };
        match open.entry {
            Some(index) if open.owns_entry => self.files[index] = known,
            shorter => {
                shorter.into_iter().for_each(|index| self.files[index].replace());
                (open.entry, open.owns_entry) = (Some(self.files.len()), true);
                self.files.push(known);
            }
        }
    }

    /// Must see the bytes that have been scanned before they are discarded.
    pub fn keep_up(&mut self, file: &Pending, last_row: u64) {
        self.enter(file, last_row);
        if let Some(open) = self.open.as_mut().filter(|open| open.hasher.count() < file.scanned()) {
            open.hasher.update(file.between(open.hasher.count(), file.scanned()));
        }
    }

    /// The open file has been read to its end. It can be [taken up](Self::take_up) again if it grows.
    pub fn close(&mut self) -> Option<Open> {
        let open = self.open.take()?;
        open.entry.into_iter().for_each(|index| self.files[index].taken.is_midway = false);
        Some(open)
    }

    pub fn take_up(&mut self, open: Open) {
        self.open = Some(Open { entry: open.entry.and_then(|_| self.last_at(&open.name)), ..open });
    }

    /// Whether rows have been taken from this file, under any name.
    pub fn has(&self, source: &InputFile) -> Result<bool> {
        let Some(name) = self.name(source)? else { return Ok(false) };
        Ok(self.same_file(&name, source, &Prefixes::find(source, &self.files)?).is_some())
    }

    fn name(&self, source: &InputFile) -> Result<Option<FileName>> {
        let name = source.regular_file().map(|path| FileName::new(path, &self.options.folder));
        name.transpose().map_err(|error| Error::io(&source.name, error))
    }

    /// Records that `name` no longer holds the file of the entry `own`, which may come later in this `run`.
    fn displace(&mut self, own: usize, name: &FileName, run: &[InputFile]) -> Result<()> {
        let file = &self.files[own];
        if file.status == Status::Current && !self.options.is_snapshot && self.is_rotated(name, file, run)? {
            self.files[own].status = Status::Moved;
        } else {
            self.files[own].replace();
        }
        Ok(())
    }

    /// Records that `name` holds the known file `same`, and returns the entry for it.
    fn rename(&mut self, name: &FileName, same: usize, prefixes: &Prefixes) -> usize {
        if self.last_at(name) == Some(same) {
            return same;
        }
        let renamed = KnownFile { name: Some(name.clone()), status: Status::Current, ..self.files[same].clone() };
        for index in prefixes.indexes() {
            let file = &mut self.files[index];
            if file.name.is_none() {
                file.name = Some(name.clone());
                file.replace();
            } else if index == same && file.status == Status::Moved {
                file.replace();
            } else if index == same {
                file.status = Status::Rotated;
            }
        }
        self.files.push(renamed);
        self.files.len() - 1
    }

    fn forget_oldest_replaced(&mut self) {
        let replaced = self.files.iter().filter(|file| file.status == Status::Replaced).count();
        let mut excess = 0..replaced.saturating_sub(MOST_REPLACED);
        self.files.retain(|file| file.status != Status::Replaced || excess.next().is_none());
    }
}

impl KnownFile {
    fn replace(&mut self) {
        (self.status, self.unfinished_row) = (Status::Replaced, None);
    }
}
