//! Segments that wait on the disk, in numbered parts, while a journal is written anew.

use std::io::{Read, Seek, SeekFrom, Write};
use std::mem;
use std::path::Path;

use tempfile::SpooledTempFile;

use super::error::Result;
use super::segment::{Segment, Segments};

/// So much waits in memory.
const SPOOLED_BYTES: usize = 4 << 20;

pub(crate) struct Spill {
    file: SpooledTempFile,
    /// Each segment without its bytes, and with their offset and length.
    parts: Vec<Vec<(Segment, u64, usize)>>,
}

impl Spill {
    /// Its file has no name, and is in the store's `folder` because a temporary one may be memory.
    pub(super) fn new(folder: &Path, parts: usize) -> Self {
        Self {
            file: tempfile::spooled_tempfile_in(SPOOLED_BYTES, folder),
            parts: (0..parts).map(|_| Vec::new()).collect(),
        }
    }

    pub(super) fn put(&mut self, part: usize, mut segment: Segment) -> Result<()> {
        let (bytes, offset) = (mem::take(&mut segment.bytes), self.file.seek(SeekFrom::End(0))?);
        self.parts[part].push((segment, offset, bytes.len()));
        Ok(self.file.write_all(&bytes)?)
    }

    /// Moves all but so many last `segments` to the first part.
    pub(crate) fn put_all_but(&mut self, last: usize, segments: &mut Segments) -> Result<()> {
        segments.0.drain(..segments.0.len().saturating_sub(last)).try_for_each(|segment| self.put(0, segment))
    }

    /// In the order in which they were put.
    pub(super) fn take(&mut self, part: usize) -> impl Iterator<Item = Result<Segment>> {
        mem::take(&mut self.parts[part]).into_iter().map(|(segment, offset, length)| {
            let mut bytes = vec![0; length];
            self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut bytes))?;
            Ok(Segment { bytes, ..segment })
        })
    }
}
