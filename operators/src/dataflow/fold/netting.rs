//! Lets a retraction cancel an insert of its own logical time, for aggregates that cannot take a value back.
//!
//! The rows may have no order, no hash and no serialized form, so they stay where they are, and only fingerprints travel.
//! A logical time with no retraction sends none, and computes none.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::mem;
use std::rc::Rc;

use differential_dataflow::VecCollection;
use foldhash::HashSet;
use siphasher::sip128::{Hasher128, SipHasher13};
use timely::dataflow::operators::Concat;
use timely::dataflow::operators::core::OkErr;
use timely::dataflow::operators::vec::{Broadcast, Map};

use crate::LogicalTime;
use crate::aggregate::Aggregate;
use crate::dataflow::changes::Changes;
use crate::dataflow::shell::{Kernel, Shell, Sink};

pub(crate) type Fingerprint = (u64, u64);

pub(crate) fn fingerprint(row: &impl Hash) -> Fingerprint {
    let mut hasher = SipHasher13::new();
    row.hash(&mut hasher);
    hasher.finish128().as_u64()
}

/// For an append-only `aggregate`, nets the rows that have the same group and would make the same state.
pub(crate) fn netted_for<'s, T: LogicalTime, R: 'static, V, A: Aggregate<V>>(
    rows: VecCollection<'s, T, R>,
    aggregate: &A,
    parts: impl for<'r> Fn(&'r R, &mut SipHasher13) -> &'r V + 'static,
) -> VecCollection<'s, T, R> {
    if !aggregate.is_append_only() {
        return rows;
    }
    let aggregate = aggregate.clone();
    netted(rows, move |row| {
        let (mut hasher, mut state) = (SipHasher13::new(), aggregate.make());
        aggregate.update(&mut state, parts(row, &mut hasher), 1);
        hasher.write(&bincode::serialize(&state).unwrap_or_default());
        hasher.finish128().as_u64()
    })
}

/// Each logical time's changes, less the inserts and retractions that have the same fingerprint and cancel.
pub(crate) fn netted<'s, T: LogicalTime, R: 'static>(
    rows: VecCollection<'s, T, R>,
    fingerprint: impl Fn(&R) -> Fingerprint + 'static,
) -> VecCollection<'s, T, R> {
    let (fingerprint, worker) = (Rc::new(fingerprint), rows.scope().index());
    let of_retraction = fingerprint.clone();
    let announced = rows.inner.flat_map(move |(row, time, diff)| {
        let tally = (diff < 0).then(|| (Note::Tally(of_retraction(&row), worker), time.clone(), diff));
        tally.into_iter().chain([(Note::Row(row), time, diff)])
    });
    let sift = Sift { fingerprint: fingerprint.clone(), worker, rows: Vec::new(), retracted: HashSet::default() };
    let (others, doubtful) = Shell::new("NetSift", share(VecCollection::new(announced))).in_place(sift);
    let cancel = Cancel { fingerprint, worker, rows: Vec::new(), tallies: BTreeMap::new() };
    VecCollection::new(others.inner.concat(Shell::new("NetCancel", share(doubtful)).in_place(cancel).0.inner))
}

enum Note<R> {
    Row(R),
    /// A change to a row with this fingerprint, on this worker.
    Tally(Fingerprint, usize),
}

/// Shows every worker the tallies.
fn share<T: LogicalTime, R: 'static>(notes: VecCollection<'_, T, Note<R>>) -> VecCollection<'_, T, Note<R>> {
    let (rows, tallies) = notes.inner.ok_err::<Vec<_>, _, Vec<_>, _, _>(|(note, time, diff)| match note {
        Note::Tally(fingerprint, worker) => Err((fingerprint, worker, time, diff)),
        row => Ok((row, time, diff)),
    });
    let tallies =
        tallies.broadcast().map(|(fingerprint, worker, time, diff)| (Note::Tally(fingerprint, worker), time, diff));
    VecCollection::new(rows.concat(tallies))
}

/// Passes on the rows that no retraction matches, and tallies the others.
struct Sift<R, F> {
    fingerprint: Rc<F>,
    worker: usize,
    rows: Changes<R>,
    retracted: HashSet<Fingerprint>,
}

impl<R: 'static, F: Fn(&R) -> Fingerprint + 'static> Kernel for Sift<R, F> {
    type In = Note<R>;
    type Out = R;
    type Side = Note<R>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Note<R>, isize)>) {
        changes.for_each(|(note, diff)| match note {
            Note::Row(row) => self.rows.push((row, diff)),
            Note::Tally(fingerprint, _) => _ = self.retracted.insert(fingerprint),
        });
    }

    fn commit(&mut self, _: i64, others: &mut impl Sink<R>, doubtful: &mut impl Sink<Note<R>>) {
        let retracted = mem::take(&mut self.retracted);
        for (row, diff) in self.rows.drain(..) {
            match (!retracted.is_empty()).then(|| (self.fingerprint)(&row)).filter(|own| retracted.contains(own)) {
                Some(own) => doubtful.emit_all([(Note::Tally(own, self.worker), diff), (Note::Row(row), diff)]),
                None => others.emit(row, diff),
            }
        }
    }
}

/// What is left of a fingerprint's changes goes to the first workers that have changes of that sign.
struct Cancel<R, F> {
    fingerprint: Rc<F>,
    worker: usize,
    rows: Changes<R>,
    /// The net diff, and what the earlier workers' inserts and retractions add up to.
    tallies: BTreeMap<Fingerprint, (i128, [i128; 2])>,
}

impl<R: 'static, F: Fn(&R) -> Fingerprint + 'static> Kernel for Cancel<R, F> {
    type In = Note<R>;
    type Out = R;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Note<R>, isize)>) {
        changes.for_each(|(note, diff)| match note {
            Note::Row(row) => self.rows.push((row, diff)),
            Note::Tally(fingerprint, worker) => {
                let (net, taken) = self.tallies.entry(fingerprint).or_default();
                *net += diff as i128;
                taken[usize::from(diff < 0)] += if worker < self.worker { diff.unsigned_abs() as i128 } else { 0 };
            }
        });
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<R>, _: &mut impl Sink<()>) {
        let mut tallies = mem::take(&mut self.tallies);
        for (row, diff) in mem::take(&mut self.rows) {
            let (net, taken) = tallies.entry((self.fingerprint)(&row)).or_default();
            let (sign, taken) = (diff.signum() as i128, &mut taken[usize::from(diff < 0)]);
            let copies = (*net * sign - *taken).clamp(0, diff.unsigned_abs() as i128);
            *taken += copies;
            if copies > 0 {
                out.emit(row, (copies * sign) as isize);
            }
        }
    }
}
