//! The rules by which a file is a known one, a new one, or unclear.

use std::slice;

use super::prefixes::Prefixes;
use super::{FileName, KnownFiles};
use crate::input::file::{InputFile, Shape};
use crate::input::position::{KnownFile, Status};
use recant_plan::{Error, Result};

impl KnownFiles {
    /// The entry of what `name` held when it was last read.
    pub(super) fn last_at(&self, name: &FileName) -> Option<usize> {
        let is_there = |file: &KnownFile| file.name.as_ref().is_some_and(|known| known.is(name));
        self.files.iter().rposition(|file| matches!(file.status, Status::Current | Status::Rotated) && is_there(file))
    }

    /// The entry of the file that this one is, though it may have grown or been rotated since.
    pub(super) fn same_file(&self, name: &FileName, source: &InputFile, prefixes: &Prefixes) -> Option<usize> {
        let own = self.last_at(name).filter(|&own| prefixes.indexes().any(|index| index == own));
        let bases = self.bases(name);
        prefixes.indexes().rfind(|&index| match &self.files[index] {
            KnownFile { status: Status::Replaced, .. } => false,
            KnownFile { name: None, .. } => source.shape != Shape::Parquet,
            // A log that is copied before it is cut may be read first under the copy's name.
            KnownFile { name: Some(known), .. } => {
                own.is_some_and(|own| own == index || known.is_rotation_of(name))
                    || bases.iter().any(|base| known.is(base) || known.is_rotation_of(base))
            }
        })
    }

    /// Refuses a file that is no known one, but may hold the rows of one.
    pub(super) fn check_is_new(
        &self,
        name: &FileName,
        file: &InputFile,
        run: &[InputFile],
        starts: &Prefixes,
    ) -> Result<()> {
        let nameless = || self.files.iter().filter(|known| known.name.is_none());
        let doubt = if let Some(own) = self.last_at(name)
            && !self.is_rotated(name, &self.files[own], run)?
        {
            "has changed since the state took its rows, other than by growing".to_owned()
        } else if file.shape == Shape::Parquet && nameless().next().is_some() {
            "may have been read before, which a state of the first version cannot tell".to_owned()
        } else if let Some(known) = starts.indexes().rev().find_map(|index| self.files[index].name.as_ref()) {
            format!("begins with all the rows that the state took from {}", known.shown())
        } else if starts.head_hash.is_some() && nameless().any(|known| known.taken.head_hash == starts.head_hash) {
            "begins as a file that the state has taken, and then differs".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Unclear(format!(
            "{}: the file {doubt}; pass --snapshot if this run's files are the whole table, or --append if they are new \
             rows",
            file.name
        )))
    }

    /// The known names of which `name` is a rotation.
    fn bases(&self, name: &FileName) -> Vec<&FileName> {
        let mut bases: Vec<_> = self.files.iter().filter_map(|file| file.name.as_ref()).collect();
        bases.retain(|base| name.is_rotation_of(base));
        bases.dedup();
        bases
    }

    /// Whether the file that was at `name` has been given under a rotated name, in this `run` or before. One that only
    /// lies in the folder may be the backup of a file that was then edited.
    pub(super) fn is_rotated(&self, name: &FileName, file: &KnownFile, run: &[InputFile]) -> Result<bool> {
        if file.status == Status::Rotated {
            return Ok(true);
        }
        let bases = [self.bases(name), vec![name]].concat();
        for other in run {
            if self.name(other)?.is_some_and(|other| bases.iter().any(|base| other.is_rotation_of(base)))
                && !Prefixes::find(other, slice::from_ref(file))?.found.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
