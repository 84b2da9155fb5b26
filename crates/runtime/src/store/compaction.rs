//! Makes a journal smaller, with no more than a small part of it in memory.

use std::hash::BuildHasher;
use std::mem;
use std::num::Wrapping;
use std::path::Path;
use std::sync::Arc;

use differential_dataflow::consolidation::consolidate;
use foldhash::quality::RandomState;
use recant_operators::Change;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::encoding::Encoding;
use super::error::Result;
use super::head::Contents;
use super::segment::{Segment, Segments};
use super::spill::Spill;

/// A row meets its retractions in a part of the journal that has about so many changes or bytes at most.
const PART_CHANGES: u64 = 1 << 16;
const PART_BYTES: u64 = 4 << 20;
/// What all the parts may hold back between them, and the least for one.
const BUFFER_BYTES: usize = 4 << 20;
const LEAST_BUFFER_BYTES: usize = 4 << 10;

pub(crate) type Stored<'a> = dyn Iterator<Item = Result<Segment>> + 'a;
type DropUnneeded<D> = dyn Fn(&mut Vec<Change<D>>, i64) + Send;

/// Turns all of a journal's segments into those that take their place.
pub(crate) trait Rewrite: Send {
    fn rewrite(&self, terms: &Terms, segments: &mut Stored, out: &mut Spill) -> Result<()>;

    /// The greatest of the times by which the rows of a segment are forgotten.
    fn latest(&self, _: &Segment) -> Result<i64> {
        Ok(i64::MAX)
    }
}

/// What holds for one rewrite.
pub(crate) struct Terms<'a> {
    pub(super) folder: &'a Path,
    pub(super) contents: Contents,
    /// The logical time that a folded journal's changes move to.
    pub(super) fold: Option<u64>,
    pub(super) watermark: Option<i64>,
}

/// Which rows a watermark makes needless.
pub(crate) enum Forget<D> {
    Nothing,
    /// Those for which this time is below it.
    Before(Box<dyn Fn(&D) -> i64 + Send>),
    /// Those that this drops, which must see them all.
    Among(Box<DropUnneeded<D>>),
}

pub(crate) struct Compaction<D> {
    pub(crate) encoding: Arc<Encoding<D>>,
    pub(crate) forget: Forget<D>,
}

impl<D: Ord + Serialize + DeserializeOwned + 'static> Rewrite for Compaction<D> {
    fn rewrite(&self, terms: &Terms, segments: &mut Stored, spill: &mut Spill) -> Result<()> {
        let mut out = Segments::default();
        match (&self.forget, terms.watermark, terms.fold) {
            (Forget::Among(drop_unneeded), Some(watermark), _) => {
                let mut changes = self.encoding.decode_all(segments)?;
                if let Some(time) = terms.fold {
                    let mut counts = changes.drain(..).map(|change| (change.payload, Wrapping(change.diff))).collect();
                    consolidate(&mut counts);
                    changes.extend(counts.into_iter().map(|(row, count)| Change::from((row, time, count.0))));
                }
                drop_unneeded(&mut changes, watermark);
                self.encoding.encode_all(changes, &mut out)?;
            }
            (_, _, Some(time)) if terms.contents.retractions > 0 => {
                let (mut parts, count) = self.divide(terms, segments)?;
                for part in 0..count {
                    self.encoding.encode(&self.net(parts.take(part))?, time, &mut out)?;
                    spill.put_all_but(1, &mut out)?;
                }
            }
            _ => {
                for segment in segments {
                    let segment = segment?;
                    self.encoding.encode(
                        &self.needed(&segment, terms)?,
                        terms.fold.unwrap_or(segment.time),
                        &mut out,
                    )?;
                    spill.put_all_but(1, &mut out)?;
                }
            }
        }
        spill.put_all_but(0, &mut out)
    }

    fn latest(&self, segment: &Segment) -> Result<i64> {
        let Forget::Before(time) = &self.forget else { return Ok(i64::MAX) };
        Ok(self.encoding.decode(segment)?.iter().map(|(row, _)| time(row)).max().unwrap_or(i64::MIN))
    }
}

impl<D: Ord + Serialize + DeserializeOwned + 'static> Compaction<D> {
    fn needed(&self, segment: &Segment, terms: &Terms) -> Result<Vec<(D, isize)>> {
        let mut changes = self.encoding.decode(segment)?;
        if let (Forget::Before(time), Some(watermark)) = (&self.forget, terms.watermark) {
            changes.retain(|(row, _)| time(row) >= watermark);
        }
        Ok(changes)
    }

    /// Equal rows go to one part. Also returns the number of parts.
    fn divide(&self, terms: &Terms, segments: &mut Stored) -> Result<(Spill, usize)> {
        let count = 1 + (terms.contents.changes / PART_CHANGES).max(terms.contents.bytes / PART_BYTES) as usize;
        let (mut parts, mut open) =
            (Spill::new(terms.folder, count), Vec::from_iter((0..count).map(|_| Segment::default())));
        let (hasher, mut bytes, full) =
            (RandomState::default(), Vec::new(), LEAST_BUFFER_BYTES.max(BUFFER_BYTES / count));
        let unencodable = |error| self.encoding.unencodable(error);
        for segment in segments {
            for (row, diff) in self.needed(&segment?, terms)? {
                bytes.clear();
                bytes = postcard::to_extend(&row, bytes).map_err(unencodable)?;
                let part = hasher.hash_one(&bytes) as usize % count;
                open[part].push(&row, diff).map_err(unencodable)?;
                if open[part].bytes.len() >= full {
                    parts.put(part, mem::take(&mut open[part]))?;
                }
            }
        }
        open.into_iter().enumerate().try_for_each(|(part, segment)| parts.put(part, segment))?;
        Ok((parts, count))
    }

    /// A part is large if one row comes very often, so it is netted as it is read.
    fn net(&self, part: impl Iterator<Item = Result<Segment>>) -> Result<Vec<(D, isize)>> {
        let (plain, mut counts, mut netted) = (Encoding::<D>::plain(&self.encoding.journal), Vec::new(), 0);
        for segment in part {
            counts.extend(plain.decode(&segment?)?.into_iter().map(|(row, diff)| (row, Wrapping(diff))));
            if counts.len() > 2 * netted.max(PART_CHANGES as usize) {
                consolidate(&mut counts);
                netted = counts.len();
            }
        }
        consolidate(&mut counts);
        Ok(counts.into_iter().map(|(row, count)| (row, count.0)).collect())
    }
}

/// From the rows of a store of version 1, all at once.
pub(crate) struct Upgrade<Old, D> {
    pub(crate) encoding: Arc<Encoding<D>>,
    pub(crate) convert: Box<Convert<Old, D>>,
}

type Convert<Old, D> = dyn Fn(Vec<Change<Old>>) -> Vec<Change<D>> + Send;

impl<Old: Serialize + DeserializeOwned + 'static, D: Serialize + DeserializeOwned + 'static> Rewrite
    for Upgrade<Old, D>
{
    fn rewrite(&self, _: &Terms, segments: &mut Stored, spill: &mut Spill) -> Result<()> {
        let (old, mut out) = (Encoding::plain(&self.encoding.journal).decode_all(segments)?, Segments::default());
        self.encoding.encode_all((self.convert)(old), &mut out)?;
        spill.put_all_but(0, &mut out)
    }
}
