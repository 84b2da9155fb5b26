//! From a journal's rows to its segments, and back.

use std::sync::Arc;

use recant_operators::Change;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StoreErrorKind;
use super::error::{Fault, Result};
use super::segment::{Pack, Segment, Segments};

/// A pack that the store makes itself has at most so many changes.
const PACK_CHANGES: usize = 4096;

/// Encodes many rows at once, for a [journal](crate::Flow::packed_journal) whose rows come as columns.
pub trait Packing<D>: Send + Sync + 'static {
    /// There is at least one change.
    fn pack(&self, changes: &[(D, isize)]) -> Pack;

    /// `None` if the bytes are not those of a pack.
    fn unpack(&self, bytes: &[u8]) -> Option<Vec<(D, isize)>>;
}

pub(crate) struct Encoding<D> {
    pub(crate) journal: String,
    /// Without one, each change is encoded by itself.
    pub(crate) packing: Option<Arc<dyn Packing<D>>>,
}

impl<D> Encoding<D> {
    pub(crate) fn plain(journal: &str) -> Self {
        Self { journal: journal.to_owned(), packing: None }
    }

    /// Those of a segment of a journal that has a packing.
    pub(crate) fn packs<'a>(&self, segment: &'a Segment) -> Result<Vec<&'a [u8]>> {
        self.items(segment)
    }

    pub(crate) fn unencodable(&self, error: postcard::Error) -> Fault {
        Fault(StoreErrorKind::Dataflow(format!("a row of the journal {:?} has no encoding ({error})", self.journal)))
    }

    fn items<'a, T: serde::Deserialize<'a>>(&self, segment: &'a Segment) -> Result<Vec<T>> {
        let (mut rest, mut items) = (&segment.bytes[..], Vec::new());
        while !rest.is_empty() {
            let (item, after) = postcard::take_from_bytes(rest).map_err(|error| self.other_type(error))?;
            items.push(item);
            rest = after;
        }
        Ok(items)
    }

    fn other_type(&self, error: postcard::Error) -> Fault {
        Fault(StoreErrorKind::OtherJob(format!("its journal {:?} holds another type of row ({error})", self.journal)))
    }
}

impl<D: Serialize + DeserializeOwned + 'static> Encoding<D> {
    pub(crate) fn decode(&self, segment: &Segment) -> Result<Vec<(D, isize)>> {
        let changes: Option<Vec<_>> = match &self.packing {
            None => Some(self.items(segment)?),
            Some(packing) => {
                let packs = self.packs(segment)?.into_iter().map(|pack| packing.unpack(pack));
                packs.collect::<Option<Vec<_>>>().map(|packs| packs.into_iter().flatten().collect())
            }
        };
        let changes = changes.filter(|changes| changes.len() as u64 == segment.changes);
        changes.ok_or_else(|| self.other_type(postcard::Error::DeserializeBadEncoding))
    }

    /// All the changes of some `segments`.
    pub(crate) fn decode_all(&self, segments: impl Iterator<Item = Result<Segment>>) -> Result<Vec<Change<D>>> {
        let mut changes = Vec::new();
        for segment in segments {
            let segment = segment?;
            changes
                .extend(self.decode(&segment)?.into_iter().map(|(row, diff)| Change::from((row, segment.time, diff))));
        }
        Ok(changes)
    }

    pub(crate) fn encode(&self, changes: &[(D, isize)], time: u64, out: &mut Segments) -> Result<()> {
        let Some(packing) = &self.packing else {
            let pushed = changes.iter().try_for_each(|(row, diff)| out.push(row, time, *diff));
            return pushed.map_err(|error| self.unencodable(error));
        };
        changes.chunks(PACK_CHANGES).for_each(|changes| out.add(Segment::of_pack(&packing.pack(changes), time)));
        Ok(())
    }

    /// Of several logical times, in any order.
    pub(crate) fn encode_all(&self, mut changes: Vec<Change<D>>, out: &mut Segments) -> Result<()> {
        changes.sort_by_key(|change| change.time);
        let mut changes = changes.into_iter().peekable();
        while let Some(time) = changes.peek().map(|change| change.time) {
            let own = std::iter::from_fn(|| changes.next_if(|change| change.time == time)).take(PACK_CHANGES);
            self.encode(&Vec::from_iter(own.map(|change| (change.payload, change.diff))), time, out)?;
        }
        Ok(())
    }
}
