//! A file of entries that is written once, and read a page at a time by their hashes.
//!
//! It has the offset of each page and of its end, and then the pages. A page is its entries and their checksum.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

const PAGE_BYTES: usize = 4 << 10;
const CHECKSUM_BYTES: usize = 16;
const OFFSET_BYTES: usize = 8;

/// Each is a hash, and bytes that are in postcard's format.
#[derive(Default)]
pub struct Entries(Vec<u8>);

impl Entries {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn push(&mut self, hash: u64, value: &impl Serialize) {
        let start = self.0.len();
        self.0.extend_from_slice(&hash.to_le_bytes());
        self.0.push(0);
        postcard::to_io(value, &mut self.0).expect("it is plain data");
        match self.0.len() - start - 9 {
            length @ ..0x80 => self.0[start + 8] = length as u8,
            length => drop(self.0.splice(start + 8..start + 9, postcard::to_stdvec(&length).expect("it is a number"))),
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        entries(&self.0).map(|entry| entry.value)
    }
}

struct Entry<'a> {
    hash: u64,
    value: &'a [u8],
    whole: &'a [u8],
}

fn entries(mut bytes: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (hash, rest) = bytes.split_first_chunk()?;
        let (value, rest) = postcard::take_from_bytes(rest).ok()?;
        Some(Entry { hash: u64::from_le_bytes(*hash), value, whole: bytes.split_off(..bytes.len() - rest.len())? })
    })
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    /// It names the file, and no page of another file has its checksums.
    pub id: u64,
    pub shelf: usize,
    pub bytes: usize,
    pages: usize,
    /// The least and the greatest hash. The pages divide that range evenly.
    range: [u64; 2],
}

impl Run {
    pub fn write(mut file: File, id: u64, shelf: usize, all: Entries) -> io::Result<Self> {
        let range = entries(&all.0).fold([u64::MAX, 0], |[low, high], it| [low.min(it.hash), high.max(it.hash)]);
        let run = Self { id, shelf, bytes: all.bytes(), pages: all.bytes() / PAGE_BYTES + 1, range };
        let mut ends = vec![0; run.pages];
        entries(&all.0).for_each(|entry| ends[run.page_of(entry.hash)] += entry.whole.len());
        let mut starts = vec![(run.pages + 1) * OFFSET_BYTES];
        for end in &mut ends {
            let start = starts[starts.len() - 1];
            starts.push(start + std::mem::replace(end, start) + CHECKSUM_BYTES);
        }
        let mut bytes = Vec::from_iter(starts.iter().flat_map(|&start| (start as u64).to_le_bytes()));
        bytes.resize(starts[run.pages], 0);
        for Entry { hash, whole, .. } in entries(&all.0) {
            let end = &mut ends[run.page_of(hash)];
            bytes[*end..][..whole.len()].copy_from_slice(whole);
            *end += whole.len();
        }
        for (page, (&start, &end)) in starts.iter().zip(&ends).enumerate() {
            let checksum = run.checksum(page, &bytes[start..end]);
            bytes[end..][..CHECKSUM_BYTES].copy_from_slice(&checksum);
        }
        file.write_all(&bytes).map(|()| run)
    }

    pub fn path(id: u64, folder: &Path) -> PathBuf {
        folder.join(format!("{id:016x}"))
    }

    /// Visits the entries that have one of these `hashes`, which are sorted.
    pub fn find(&self, folder: &Path, hashes: &[u64], each: &mut impl FnMut(u64, &[u8])) -> io::Result<()> {
        let [low, high] = self.range;
        let hashes = &hashes[hashes.partition_point(|&hash| hash < low)..hashes.partition_point(|&hash| hash <= high)];
        if hashes.is_empty() {
            return Ok(());
        }
        let mut file = File::open(Self::path(self.id, folder))?;
        // The system would read far ahead of each page, so that a few keys would cost as much as the whole file.
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::Random)?;
        let [first, last] = [hashes[0], hashes[hashes.len() - 1]].map(|hash| self.page_of(hash));
        let is_dense = (last - first) * OFFSET_BYTES <= hashes.len() * PAGE_BYTES;
        let all = is_dense.then(|| offsets(&mut file, first..last + 1)).transpose()?;
        let mut pages = Vec::new();
        for wanted in hashes.chunk_by(|&a, &b| self.page_of(a) == self.page_of(b)) {
            let page = self.page_of(wanted[0]);
            let ends = match &all {
                Some(all) => all[page - first..][..2].to_vec(),
                None => offsets(&mut file, page..page + 1)?,
            };
            // Asked for together, the pages that are not in memory take the disk little longer than one of them.
            #[cfg(target_os = "linux")]
            rustix::fs::fadvise(
                &file,
                ends[0],
                ends[1].saturating_sub(ends[0]).try_into().ok(),
                rustix::fs::Advice::WillNeed,
            )?;
            pages.push((page, ends, wanted));
        }
        for (page, ends, wanted) in pages {
            let page = self.page(&mut file, page, &ends)?;
            entries(&page).filter(|it| wanted.binary_search(&it.hash).is_ok()).for_each(|it| each(it.hash, it.value));
        }
        Ok(())
    }

    /// Adds all its entries.
    pub fn read(&self, folder: &Path, into: &mut Entries) -> io::Result<()> {
        let mut file = File::open(Self::path(self.id, folder))?;
        let all = offsets(&mut file, 0..self.pages)?;
        all.windows(2)
            .enumerate()
            .try_for_each(|(page, ends)| self.page(&mut file, page, ends).map(|bytes| into.0.extend(bytes)))
    }

    fn page(&self, file: &mut File, page: usize, ends: &[u64]) -> io::Result<Vec<u8>> {
        let (start, end) = (ends[0], ends[1]);
        let mut bytes = vec![0; (end.saturating_sub(start) as usize).min(self.bytes + CHECKSUM_BYTES)];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes))?;
        let checksum = bytes.split_off(bytes.len().saturating_sub(CHECKSUM_BYTES));
        if checksum == self.checksum(page, &bytes) { Ok(bytes) } else { Err(ErrorKind::InvalidData.into()) }
    }

    #[inline]
    fn page_of(&self, hash: u64) -> usize {
        let [low, high] = self.range;
        ((hash - low) / ((high - low) / self.pages as u64).saturating_add(1)).min(self.pages as u64 - 1) as usize
    }

    fn checksum(&self, page: usize, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
        (XxHash3_128::oneshot(bytes) ^ (u128::from(self.id) << 64 | page as u128)).to_le_bytes()
    }
}

/// Where each of these pages starts, and where the last ends.
fn offsets(file: &mut File, pages: Range<usize>) -> io::Result<Vec<u64>> {
    let mut offsets = vec![[0; OFFSET_BYTES]; pages.len() + 1];
    file.seek(SeekFrom::Start((pages.start * OFFSET_BYTES) as u64))?;
    file.read_exact(offsets.as_flattened_mut())?;
    Ok(offsets.into_iter().map(u64::from_le_bytes).collect())
}
