//! Which of the known files a file begins with.

use std::io::{self, Read};
use std::sync::Arc;

use blake3::Hasher;

use crate::input::file::InputFile;
use crate::input::position::KnownFile;
use recant_plan::Result;

pub const HEAD_BYTES: u64 = 4096;

pub struct Prefixes {
    /// The index of each, with a hasher that has seen its bytes. The longest comes last.
    pub found: Vec<(usize, Hasher)>,
    /// The hash of the file's first few bytes, if it has so many.
    pub head_hash: Option<[u8; 32]>,
}

impl Prefixes {
    /// Reads the file only as far as the longest of `known` that could match.
    pub fn find(source: &InputFile, known: &[KnownFile]) -> Result<Self> {
        let found = source.open(&Arc::default()).and_then(|file| Self::read(file, known));
        found.map_err(|error| source.failure(&error))
    }

    fn read(mut file: impl Read, known: &[KnownFile]) -> io::Result<Self> {
        let mut head = Vec::new();
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let head_hash = (head.len() as u64 == HEAD_BYTES).then(|| blake3::hash(&head).into());
        let mut candidates: Vec<_> = known.iter().map(|file| &file.taken).enumerate().collect();
        candidates.retain(|(_, taken)| taken.head_hash.is_none() || taken.head_hash == head_hash);
        candidates.sort_by_key(|(_, taken)| taken.length);

        let (mut bytes, mut hasher, mut found) = (head.as_slice().chain(file), Hasher::new(), Vec::new());
        for alike in candidates.chunk_by(|a, b| a.1.length == b.1.length) {
            hasher.update_reader(bytes.by_ref().take(alike[0].1.length - hasher.count()))?;
            let hash = hasher.finalize();
            found.extend(
                alike.iter().filter(|(_, taken)| hash == taken.hash).map(|&(index, _)| (index, hasher.clone())),
            );
        }
        Ok(Self { found, head_hash })
    }

    pub fn indexes(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.found.iter().map(|&(index, _)| index)
    }
}
