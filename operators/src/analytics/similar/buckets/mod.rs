//! Locality-sensitive hashing: each set goes to one bucket for each band, and meets only the sets that are there.

mod forest;
mod pairs;
mod roster;

use std::collections::hash_map;
use std::hash::Hash;
use std::sync::Arc;

use differential_dataflow::{ExchangeData, VecCollection};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub(super) use forest::Forest;
pub(super) use pairs::Pairs;

use super::Features;
use crate::LogicalTime;
use crate::dataflow::shell::{Kernel, Shell, Sink};

/// A key has its band's number above these bits, so no two bands share a bucket.
const HASH_BITS: u32 = 56;

/// A set with its id, and the key of its bucket in each band.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Banded<I> {
    id: I,
    features: Features,
    keys: Box<[u64]>,
}

type Member<I> = Arc<Banded<I>>;

impl<I> Banded<I> {
    /// There are at most 256 `hashes`, one for each band, and their high bits count.
    pub(super) fn new(id: I, features: Features, mut hashes: Box<[u64]>) -> Self {
        (0..).zip(&mut hashes).for_each(|(band, hash)| *hash = band << HASH_BITS | *hash >> (64 - HASH_BITS));
        Self { id, features, keys: hashes }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.features.hashes()) + size_of_val(&*self.keys)
    }
}

/// What a bucket needs to know of its place.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    key: u64,
    threshold: f64,
}

impl Rule {
    fn similarity<I>(self, a: &Banded<I>, b: &Banded<I>) -> Option<f64> {
        a.features.jaccard_from(&b.features, self.threshold)
    }

    /// Of all the buckets that two sets share, only the first reports them.
    fn reports<I>(self, a: &Banded<I>, b: &Banded<I>) -> bool {
        a.keys.iter().zip(&b.keys).take((self.key >> HASH_BITS) as usize).all(|(a, b)| a != b)
    }
}

/// The sets that agree on one band, and what is reported about them.
pub(super) trait Bucket: Default + 'static {
    type Id: ExchangeData + Hash + Sync;
    type Out: 'static;

    fn insert(&mut self, member: Member<Self::Id>, rule: Rule, out: &mut Vec<(Self::Out, isize)>);

    /// Takes all of a logical time's retractions at once, so that what they break is mended once.
    fn remove(&mut self, members: &[Member<Self::Id>], rule: Rule, out: &mut Vec<(Self::Out, isize)>);

    fn len(&self) -> usize;

    /// How many near-duplicate pairs it has had to list.
    fn pairs(&self) -> u64 {
        0
    }
}

/// What the buckets report, and on the side a member of a bucket with more than `most_pairs`, which ends the reports.
///
/// `sets` must have no count but 1, and no needless change.
pub(super) fn meet<'s, T: LogicalTime, B: Bucket>(
    sets: VecCollection<'s, T, Banded<B::Id>>,
    threshold: f64,
    most_pairs: u64,
) -> (VecCollection<'s, T, B::Out>, VecCollection<'s, T, B::Id>) {
    let entries = sets.flat_map(|set| {
        let member = Arc::new(set);
        (0..member.keys.len()).map(move |band| (member.keys[band], member.clone()))
    });
    let (slots, changes) = (HashMap::default(), Vec::new());
    let kernel = Buckets::<B> { threshold, most_pairs, slots, changes, has_overflowed: false, bytes: 0 };
    Shell::new("Buckets", entries).routed(|(key, _)| *key, kernel)
}

/// Most buckets never have a second member.
enum Slot<B: Bucket> {
    Alone(Member<B::Id>),
    Shared(Box<B>),
}

struct Buckets<B: Bucket> {
    threshold: f64,
    most_pairs: u64,
    slots: HashMap<u64, Slot<B>>,
    changes: Vec<(u64, isize, Member<B::Id>)>,
    has_overflowed: bool,
    /// Of the members, each counted in its first band.
    bytes: usize,
}

impl<B: Bucket> Buckets<B> {
    /// Returns the id of a member that takes its bucket past the limit.
    fn insert(&mut self, member: Member<B::Id>, rule: Rule, out: &mut Vec<(B::Out, isize)>) -> Option<B::Id> {
        let slot = match self.slots.entry(rule.key) {
            hash_map::Entry::Occupied(entry) => entry.into_mut(),
            hash_map::Entry::Vacant(entry) => {
                entry.insert(Slot::Alone(member));
                return None;
            }
        };
        if let Slot::Alone(first) = slot {
            let mut bucket = Box::<B>::default();
            bucket.insert(first.clone(), rule, out);
            *slot = Slot::Shared(bucket);
        }
        let Slot::Shared(bucket) = slot else { return None };
        bucket.insert(member.clone(), rule, out);
        (bucket.pairs() > self.most_pairs).then(|| member.id.clone())
    }

    fn remove(&mut self, members: &[Member<B::Id>], rule: Rule, out: &mut Vec<(B::Out, isize)>) {
        match self.slots.get_mut(&rule.key) {
            Some(Slot::Shared(bucket)) => {
                bucket.remove(members, rule, out);
                if bucket.len() == 0 {
                    self.slots.remove(&rule.key);
                }
            }
            _ => drop(self.slots.remove(&rule.key)),
        }
    }
}

impl<B: Bucket> Kernel for Buckets<B> {
    type In = (u64, Member<B::Id>);
    type Out = B::Out;
    type Side = B::Id;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for ((key, member), diff) in changes.filter(|_| !self.has_overflowed) {
            if key >> HASH_BITS == 0 {
                self.bytes = self.bytes.wrapping_add_signed(diff * member.bytes() as isize);
            }
            self.changes.push((key, diff, member));
        }
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<B::Out>, overflows: &mut impl Sink<B::Id>) {
        let (mut changes, mut reports) = (std::mem::take(&mut self.changes), Vec::new());
        changes.sort_unstable_by_key(|&(key, diff, _)| (diff, key));
        self.slots.reserve(changes.chunk_by(|a, b| a.0 == b.0).filter(|same| same[0].1 > 0).count());
        let mut changes = changes.into_iter().peekable();
        while let Some((key, diff, member)) = changes.next() {
            let rule = Rule { key, threshold: self.threshold };
            if diff < 0 {
                let others = std::iter::from_fn(|| changes.next_if(|next| (next.0, next.1) == (key, diff)));
                let members: Vec<_> = others.map(|(_, _, member)| member).chain([member]).collect();
                self.remove(&members, rule, &mut reports);
            } else if let Some(id) = self.insert(member, rule, &mut reports) {
                (self.has_overflowed, self.slots, self.bytes) = (true, HashMap::default(), 0);
                return overflows.emit(id, 1);
            }
        }
        out.emit_all(reports);
    }

    fn bytes(&self) -> usize {
        self.bytes + self.slots.len() * size_of::<(u64, Slot<B>)>()
    }
}
