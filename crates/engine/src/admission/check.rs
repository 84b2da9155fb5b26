//! Refuses retractions of rows that are not there.
//!
//! Inserts pass where they are, and only their fingerprints travel. Those are merely listed until a retraction needs
//! them. They are kept by stretch of event time, so that the sets stay small, and are dropped as the watermark passes.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use recant_operators::Rejection;
use recant_operators::kernel::{Kernel, Shell, Sink};
use recant_plan::{Batch, Origin, Stride};
use serde::{Deserialize, Serialize};

use super::Findings;
use super::fingerprint::{Fingerprint, Fingerprinter};
use crate::checkpoint::{Cache, SOURCE_SHELF, Writer};
use crate::edge::{Batches, Level, worker_of};
use crate::findings::Finding;

const MOST_LISTED: usize = 1 << 16;

/// The changes that pass, and the retractions that find no live row when their logical time ends. Of two that compete,
/// the later is refused.
///
/// `span` is the column with the event time, and about how long a stretch is. No row may be below the `cutoff`. A source
/// that has a `cache` has no cutoff.
pub fn checked<'s>(
    batches: Batches<'s>,
    span: Option<Stride>,
    cutoff: Option<Level<'s>>,
    cache: Option<&Cache<'s>>,
) -> (Batches<'s>, Findings<'s>) {
    let (workers, mut fingerprinter) = (batches.scope().peers(), Fingerprinter::default());
    let (time, shift) = span.map_or((None, 0), |Stride { time, length }| (Some(time), length.max(1).ilog2()));
    let mail = batches.clone().flat_map(move |batch| Mail::sort(&batch, time, shift, workers, &mut fingerprinter));
    let shelf = cache.map(|cache| Shelf {
        writer: cache.writer(SOURCE_SHELF),
        is_read: cache.is_read(),
        fetched: HashMap::default(),
    });
    let kernel = Check { shift, stretches: BTreeMap::new(), retractions: Vec::new(), entries: 0, shelf };
    let shell = Shell::new("Check", mail).watermark(cutoff.as_ref().or(cache.map(|cache| &cache.seal)));
    let (matched, findings) = shell.routed(|mail| mail.worker as u64, kernel);
    (batches.map(|batch| batch.masked(|_, weight| weight > 0)).concat(matched), findings)
}

/// What one batch has for one worker. Each insert has its stretch, its fingerprint and its diff.
#[derive(Clone, Serialize, Deserialize)]
struct Mail {
    worker: usize,
    inserts: Vec<(i64, Fingerprint, isize)>,
    retractions: Option<Retractions>,
}

/// They stay columns, since nearly all of them pass.
#[derive(Clone, Serialize, Deserialize)]
struct Retractions {
    rows: Batch,
    /// The stretch and the fingerprint of each.
    prints: Vec<(i64, Fingerprint)>,
}

impl Mail {
    fn sort(batch: &Batch, time: Option<usize>, shift: u32, workers: usize, prints: &mut Fingerprinter) -> Vec<Self> {
        let capacity = batch.len() / workers * 9 / 8;
        let empty = |worker| Self { worker, inserts: Vec::with_capacity(capacity), retractions: None };
        let (mut all, times): (Vec<_>, _) = ((0..workers).map(empty).collect(), time.map(|time| batch.times(time)));
        let (prints, mut retracted) = (prints.of(batch), vec![Vec::new(); workers]);
        let stretch = |index: usize| times.as_ref().map_or(0, |times| times[index] >> shift);
        for (index, diff) in batch.changes() {
            let worker = worker_of(prints[index].0, workers);
            match diff {
                1.. => all[worker].inserts.push((stretch(index), prints[index], diff)),
                _ => retracted[worker].push(index),
            }
        }
        for (mail, indexes) in all.iter_mut().zip(retracted).filter(|(_, indexes)| !indexes.is_empty()) {
            let prints = indexes.iter().map(|&index| (stretch(index), prints[index])).collect();
            mail.retractions = Some(Retractions { rows: batch.take(&indexes), prints });
        }
        all.retain(|mail| !mail.inserts.is_empty() || mail.retractions.is_some());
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
    retractions: Vec<Retractions>,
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
    type Out = Batch;
    type Side = (Origin, Finding);

    fn absorb(&mut self, mail: impl Iterator<Item = (Mail, isize)>) {
        for (Mail { inserts, retractions, .. }, _) in mail {
            for run in inserts.chunk_by(|a, b| a.0 == b.0) {
                self.edit(run[0].0, |stretch| run.iter().for_each(|&(_, print, copies)| stretch.insert(print, copies)));
            }
            self.retractions.extend(retractions);
        }
    }

    fn commit(&mut self, cutoff: i64, matched: &mut impl Sink<Batch>, findings: &mut impl Sink<Self::Side>) {
        let parts = std::mem::take(&mut self.retractions);
        if let Some(shelf) = self.shelf.as_mut().filter(|shelf| shelf.is_read) {
            shelf.fetch(parts.iter().flat_map(|part| &part.prints).map(|&(_, print)| print));
        }
        let (mut order, mut weights) = (Vec::new(), Vec::from_iter(parts.iter().map(|it| it.rows.weights.to_vec())));
        for (part, Retractions { rows, .. }) in parts.iter().enumerate() {
            order.extend(rows.origins.iter().enumerate().map(|(index, &origin)| (origin, part, index)));
        }
        order.sort_unstable();
        for (origin, part, index) in order {
            let ((number, print), diff) = (parts[part].prints[index], weights[part][index]);
            let mut taken = self.edit(number, |stretch| stretch.take(print, diff.unsigned_abs()));
            taken += self.shelf.as_mut().map_or(0, |shelf| shelf.take(print, (diff + taken).unsigned_abs()));
            if diff + taken < 0 {
                let refusals = [Finding::Rejected(Rejection::Unmatched), Finding::Unweighed];
                findings.emit_all(refusals.map(|finding| ((origin, finding), diff + taken)));
            }
            weights[part][index] = -taken;
        }
        let passed = parts.into_iter().zip(weights).map(|(part, own)| Batch { weights: own.into(), ..part.rows });
        matched.emit_all(passed.map(Batch::compacted).filter(|rows| !rows.is_empty()).map(|rows| (rows, 1)));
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
