//! Applies each logical time's rows to their keys' sessions, and closes sessions as the watermark passes them.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::{iter, mem};

use foldhash::HashMap;

use super::Session;
use super::chunks::Row;
use super::hold::Starts;
use super::timeline::{Editor, Timeline};
use crate::aggregate::Aggregate;
use crate::event_time::{BEGINNING, is_late};
use crate::shell::{Kernel, Sink};
use crate::{Rejection, Window};

/// Everything that the kernel emits beside results.
#[derive(Clone)]
pub(super) enum Note<K, V, O> {
    Closed((K, (Window, O))),
    Rejected((K, Row<V>), Rejection),
    /// The start of this worker's earliest open session. It is retracted when it moves.
    Earliest(i64),
}

type Changes<D> = Vec<(D, isize)>;

pub(super) struct Sessions<K, V, A: Aggregate<V>> {
    spec: Session,
    editor: Editor<V, A>,
    keys: HashMap<K, Timeline<V, A>>,
    watermark: i64,
    admitted: Changes<(K, Row<V>)>,
    rejected: Changes<Note<K, V, A::Output>>,
    /// Whether there is a watermark. If not, `due` and `starts` stay empty.
    closes: bool,
    /// Each key, by the watermark that next frees some of its state.
    due: BTreeSet<(i64, K)>,
    /// The start of each key's earliest session.
    starts: Starts,
}

impl<K: Clone + Ord + Hash, V: Ord, A: Aggregate<V>> Sessions<K, V, A> {
    pub(super) fn new(spec: Session, aggregate: A, closes: bool, live: bool) -> Self {
        Self {
            spec,
            editor: Editor::new(aggregate, spec.gap, live),
            keys: HashMap::default(),
            watermark: BEGINNING,
            admitted: Vec::new(),
            rejected: Vec::new(),
            closes,
            due: BTreeSet::new(),
            starts: Starts::default(),
        }
    }

    fn objection(&self, time: i64, diff: isize) -> Option<Rejection> {
        if diff < 0 && self.editor.aggregate.is_append_only() {
            Some(Rejection::Retraction)
        } else if !self.spec.times().contains(&time) {
            Some(Rejection::Unrepresentable)
        } else {
            is_late(time, self.watermark).then_some(Rejection::Late)
        }
    }

    /// Runs `edit` on a key's timeline, then files the key again, or frees it if nothing is left.
    fn edit(&mut self, key: &K, edit: impl FnOnce(&mut Editor<V, A>, &mut Timeline<V, A>)) {
        let timeline = self.keys.entry(key.clone()).or_default();
        let (was_due, old_start) = (timeline.due(self.spec.gap), timeline.start());
        edit(&mut self.editor, timeline);
        let (due, start) = (timeline.due(self.spec.gap), timeline.start());
        if self.closes && due != was_due {
            was_due.map(|level| self.due.remove(&(level, key.clone())));
            self.due.extend(due.map(|level| (level, key.clone())));
        }
        if self.closes {
            moved(old_start, start).for_each(|(start, diff)| self.starts.update(start, diff));
        }
        if due.is_none() {
            self.keys.remove(key);
        }
    }

    /// Applies the changes netted and in sorted order, so that how they arrived leaves no trace in a state.
    fn apply(&mut self, out: &mut impl Sink<(K, (Window, A::Output))>) {
        let mut admitted = mem::take(&mut self.admitted);
        admitted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        admitted.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if same { next.1 } else { 0 });
            same
        });
        let mut changes = admitted.drain(..).filter(|change| change.1 != 0).peekable();
        let mut retractions = Vec::new();
        while let Some(((key, row), diff)) = changes.next() {
            let rest = iter::from_fn(|| changes.next_if(|next| next.0.0 == key)).map(|((_, row), diff)| (row, diff));
            self.edit(&key, |editor, timeline| {
                // Inserts go first, so that correcting a row does not split its session only to merge it again.
                for (row, diff) in iter::once((row, diff)).chain(rest) {
                    match diff > 0 {
                        true => editor.insert(timeline, row, diff),
                        false => retractions.push((row, diff.saturating_neg())),
                    }
                }
                retractions.drain(..).for_each(|(row, count)| editor.retract(timeline, row, count));
                out.emit_all(editor.publish(timeline).map(|(result, diff)| ((key.clone(), result), diff)));
            });
        }
        drop(changes);
        self.admitted = admitted;
    }
}

/// The changes that turn one optional time into another.
fn moved(old: Option<i64>, new: Option<i64>) -> impl Iterator<Item = (i64, isize)> {
    [old.zip(Some(-1)), new.zip(Some(1))].into_iter().flatten().filter(move |_| old != new)
}

impl<K: Clone + Ord + Hash + 'static, V: Ord + 'static, A: Aggregate<V>> Kernel for Sessions<K, V, A> {
    type In = (K, Row<V>);
    type Out = (K, (Window, A::Output));
    type Side = Note<K, V, A::Output>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (row, diff) in changes {
            match self.objection(row.1.0, diff) {
                Some(why) => self.rejected.push((Note::Rejected(row, why), diff)),
                None => self.admitted.push((row, diff)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, notes: &mut impl Sink<Self::Side>) {
        let earliest = self.starts.earliest();
        self.watermark = watermark;
        self.apply(out);
        while let Some((_, key)) = self.due.first().filter(|due| due.0 <= watermark).cloned() {
            self.edit(&key, |editor, timeline| {
                editor.close(timeline, watermark, |result| notes.emit(Note::Closed((key.clone(), result)), 1));
            });
        }
        notes.emit_all(self.rejected.drain(..));
        notes.emit_all(moved(earliest, self.starts.earliest()).map(|(start, diff)| (Note::Earliest(start), diff)));
    }

    fn bytes(&self) -> usize {
        self.editor.bytes + self.keys.len() * size_of::<(K, Timeline<V, A>)>() + self.due.len() * size_of::<(i64, K)>()
    }
}
