//! Refuses retractions of rows that are not there.
//!
//! Inserts pass where they are, and only their fingerprints travel. Those are merely listed until a retraction needs
//! them. They are kept by stretch of event time, so that the sets stay small, and are dropped as the watermark passes.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use recant_operators::Rejection;
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::{Batch, Origin};
use serde::{Deserialize, Serialize};

use super::Findings;
use super::fingerprint::{Fingerprint, Fingerprinter};
use crate::checkpoint::{Cache, SOURCE_SHELF, Writer};
use crate::edge::{Batches, Level, Traced, retraced, worker_of};
use crate::findings::Finding;

const MOST_LISTED: usize = 1 << 16;

/// The changes that pass, and the retractions that find no live row when their logical time ends. Of two that compete,
/// the later is refused.
///
/// `span` is the column with the event time, and about how long a stretch is. No row may be below the `cutoff`. A source
/// that has a `cache` has no cutoff.
pub fn checked<'s>(
    batches: Batches<'s>,
    width: usize,
    span: Option<(usize, i64)>,
    cutoff: Option<Level<'s>>,
    cache: Option<&Cache<'s>>,
) -> (Batches<'s>, Findings<'s>) {
    let (workers, mut fingerprinter) = (batches.scope().peers(), Fingerprinter::default());
    let (time, shift) = span.map_or((None, 0), |(time, length)| (Some(time), length.max(1).ilog2()));
    let mail = batches.clone().flat_map(move |batch| Mail::sort(&batch, time, shift, workers, &mut fingerprinter));
    let shelf = cache.map(|cache| Shelf {
        writer: cache.writer(SOURCE_SHELF),
        is_read: cache.is_read(),
        fetched: HashMap::default(),
    });
    let kernel = Check { shift, stretches: BTreeMap::new(), retractions: Vec::new(), entries: 0, shelf };
    let shell = Shell::new("Check", mail).watermark(cutoff.as_ref().or(cache.map(|cache| &cache.seal)));
    let (matched, findings) = shell.routed(|mail| mail.worker as u64, kernel);
    (batches.map(|batch| batch.masked(|_, weight| weight > 0)).concat(retraced(matched, width)), findings)
}

/// What one batch has for one worker. Each change has its stretch, its fingerprint and its diff.
#[derive(Clone, Serialize, Deserialize)]
struct Mail {
    worker: usize,
    inserts: Vec<(i64, Fingerprint, isize)>,
    retractions: Vec<(Traced, i64, Fingerprint, isize)>,
}

impl Mail {
    fn sort(batch: &Batch, time: Option<usize>, shift: u32, workers: usize, prints: &mut Fingerprinter) -> Vec<Self> {
        let capacity = batch.len() / workers * 9 / 8;
        let empty = |worker| Self { worker, inserts: Vec::with_capacity(capacity), retractions: Vec::new() };
        let (mut all, times): (Vec<_>, _) = ((0..workers).map(empty).collect(), time.map(|time| batch.times(time)));
        let prints = prints.of(batch);
        for (index, diff) in batch.changes() {
            let (print, stretch) = (prints[index], times.as_ref().map_or(0, |times| times[index] >> shift));
            let mail = &mut all[worker_of(print.0, workers)];
            match diff {
                1.. => mail.inserts.push((stretch, print, diff)),
                _ => mail.retractions.push((Traced::of(batch, index), stretch, print, diff)),
            }
        }
        all.retain(|mail| !mail.inserts.is_empty() || !mail.retractions.is_empty());
        all
    }
}

/// The live rows of one stretch of event time.
#[derive(Default)]
struct Stretch {
    /// Single inserts that no retraction has had to look at yet.
    listed: Vec<Fingerprint>,
    /// The rows that are there once, and the counts of those that are there more often. A row may be in both.
    once: HashSet<Fingerprint>,
    more: HashMap<Fingerprint, isize>,
}

impl Stretch {
    #[inline]
    fn insert(&mut self, print: Fingerprint, copies: isize) {
        match copies {
            1 if self.listed.len() < MOST_LISTED => self.listed.push(print),
            _ => self.index(Some((print, copies))),
        }
    }

    /// Empties the list, which rows that repeat would make longer than the sets.
    #[inline(never)]
    fn index(&mut self, also: Option<(Fingerprint, isize)>) {
        self.once.reserve(self.listed.len());
        for (print, copies) in std::mem::take(&mut self.listed).into_iter().map(|print| (print, 1)).chain(also) {
            if copies > 1 || !self.once.insert(print) {
                let count = self.more.entry(print).or_default();
                *count = count.saturating_add(copies);
            }
        }
    }

    /// Takes out at most `wanted` copies, and says how many.
    fn take(&mut self, print: Fingerprint, wanted: usize) -> isize {
        self.index(None);
        let count = self.more.remove(&print).unwrap_or(0).saturating_add(self.once.remove(&print).into());
        let taken = wanted.min(count.unsigned_abs()).cast_signed();
        if count > taken {
            self.more.insert(print, count - taken);
        }
        if self.once.capacity() > 8 * self.once.len() {
            self.once.shrink_to(2 * self.once.len());
        }
        taken
    }

    fn len(&self) -> usize {
        self.listed.len() + self.once.len() + self.more.len()
    }

    fn into_counts(self) -> impl Iterator<Item = (Fingerprint, isize)> {
        self.listed.into_iter().chain(self.once).map(|print| (print, 1)).chain(self.more)
    }
}

/// The rows that a checkpoint has. An entry's hash is half of a fingerprint, and it has the other half and a count.
struct Shelf {
    writer: Writer,
    /// Whether earlier runs have left any.
    is_read: bool,
    /// How many copies earlier runs have left of each row that has been asked for, and how many have been taken since.
    fetched: HashMap<Fingerprint, [isize; 2]>,
}

impl Shelf {
    fn fetch(&mut self, prints: impl Iterator<Item = Fingerprint>) {
        let new: HashSet<_> = prints.filter(|print| !self.fetched.contains_key(print)).collect();
        self.fetched.extend(new.iter().map(|&print| (print, [0; 2])));
        for (high, (low, count)) in self.writer.find::<([u8; 8], isize)>(new.iter().map(|print| print.0).collect()) {
            let print = (high, u64::from_le_bytes(low));
            self.fetched
                .get_mut(&print)
                .filter(|_| new.contains(&print))
                .into_iter()
                .for_each(|[left, _]| *left += count);
        }
    }

    /// As [`Stretch::take`].
    fn take(&mut self, print: Fingerprint, wanted: usize) -> isize {
        let Some([left, taken]) = self.fetched.get_mut(&print) else { return 0 };
        let more = wanted.min((*left - *taken).unsigned_abs()).cast_signed();
        *taken += more;
        more
    }

    fn seal(mut self, fresh: impl Iterator<Item = (Fingerprint, isize)>) {
        let taken =
            self.fetched.into_iter().filter(|(_, [_, taken])| *taken > 0).map(|(print, [_, taken])| (print, -taken));
        fresh.chain(taken).for_each(|((high, low), count)| self.writer.push(high, &(low.to_le_bytes(), count)));
        self.writer.flush();
    }
}

struct Check {
    /// A stretch is the event times that are the same but for so many bits.
    shift: u32,
    stretches: BTreeMap<i64, Stretch>,
    retractions: Vec<(Traced, i64, Fingerprint, isize)>,
    /// Of all the stretches.
    entries: usize,
    shelf: Option<Shelf>,
}

impl Check {
    fn edit<R>(&mut self, number: i64, edit: impl FnOnce(&mut Stretch) -> R) -> R {
        let stretch = self.stretches.entry(number).or_default();
        self.entries -= stretch.len();
        let outcome = edit(stretch);
        match stretch.len() {
            0 => drop(self.stretches.remove(&number)),
            len => self.entries += len,
        }
        outcome
    }
}

impl Kernel for Check {
    type In = Mail;
    type Out = Traced;
    type Side = (Origin, Finding);

    fn absorb(&mut self, mail: impl Iterator<Item = (Mail, isize)>) {
        for (Mail { inserts, retractions, .. }, _) in mail {
            for run in inserts.chunk_by(|a, b| a.0 == b.0) {
                self.edit(run[0].0, |stretch| run.iter().for_each(|&(_, print, copies)| stretch.insert(print, copies)));
            }
            self.retractions.extend(retractions);
        }
    }

    fn commit(&mut self, cutoff: i64, matched: &mut impl Sink<Traced>, findings: &mut impl Sink<Self::Side>) {
        let mut retractions = std::mem::take(&mut self.retractions);
        retractions.sort_unstable_by_key(|(row, ..)| row.origin);
        self.shelf
            .iter_mut()
            .filter(|shelf| shelf.is_read)
            .for_each(|shelf| shelf.fetch(retractions.iter().map(|&(_, _, print, _)| print)));
        for (row, number, print, diff) in retractions {
            let mut taken = self.edit(number, |stretch| stretch.take(print, diff.unsigned_abs()));
            taken += self.shelf.as_mut().map_or(0, |shelf| shelf.take(print, (diff + taken).unsigned_abs()));
            if diff + taken < 0 {
                let refusals = [Finding::Rejected(Rejection::Unmatched), Finding::Unweighed];
                findings.emit_all(refusals.map(|finding| ((row.origin, finding), diff + taken)));
            }
            if taken > 0 {
                matched.emit(row, -taken);
            }
        }
        if let Some(shelf) = self.shelf.take_if(|_| cutoff == i64::MAX) {
            shelf.seal(std::mem::take(&mut self.stretches).into_values().flat_map(Stretch::into_counts));
            self.entries = 0;
        }
        while let Some(first) = self.stretches.first_entry().filter(|first| *first.key() < cutoff >> self.shift) {
            self.entries -= first.remove().len();
        }
    }

    fn bytes(&self) -> usize {
        self.entries * size_of::<Fingerprint>() * 3 / 2 + self.stretches.len() * size_of::<Stretch>()
    }
}
