//! Applies each logical time's rows to their keys' sessions, and closes sessions as the watermark passes them.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::{iter, mem};

use foldhash::HashMap;
use serde::Serialize;

use super::Session;
use super::chunks::Row;
use super::timeline::{Editor, Timeline};
use crate::aggregate::Aggregate;
use crate::base::event_time::{BEGINNING, is_late};
use crate::base::heap::heap_of_all;
use crate::dataflow::changes::{Changes, net};
use crate::dataflow::shell::{Kernel, Sink};
use crate::{NetCounts, Rejection, Window};

/// Everything that the kernel emits beside results.
#[derive(Clone)]
pub(super) enum Note<K, V, O> {
    Closed((K, (Window, O))),
    Rejected((K, Row<V>), Rejection),
}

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
    starts: NetCounts<i64>,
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
            starts: NetCounts::default(),
        }
    }

    fn objection(&self, time: i64) -> Option<Rejection> {
        match self.spec.times().contains(&time) {
            true => is_late(time, self.watermark).then_some(Rejection::Late),
            false => Some(Rejection::Unrepresentable),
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
        if self.closes && start != old_start {
            self.starts.extend([old_start.zip(Some(-1)), start.zip(Some(1))].into_iter().flatten());
        }
        if due.is_none() {
            self.keys.remove(key);
        }
    }

    /// Applies the changes netted and in sorted order, so that how they arrived leaves no trace in a state.
    fn apply(&mut self, out: &mut impl Sink<(K, (Window, A::Output))>) {
        let mut admitted = mem::take(&mut self.admitted);
        net(&mut admitted);
        let refused = admitted.extract_if(.., |change| change.1 < 0 && self.editor.aggregate.is_append_only());
        self.rejected.extend(refused.map(|(row, diff)| (Note::Rejected(row, Rejection::Retraction), diff)));
        let (mut changes, mut removals) = (admitted.drain(..).peekable(), Vec::new());
        while let Some(((key, row), diff)) = changes.next() {
            let rest = iter::from_fn(|| changes.next_if(|next| next.0.0 == key)).map(|((_, row), diff)| (row, diff));
            self.edit(&key, |editor, timeline| {
                // Removals go last, so that correcting a row does not split its session only to merge it again.
                for (row, diff) in iter::once((row, diff)).chain(rest) {
                    match timeline.count(&row).wrapping_add(diff) {
                        0 => removals.push(row),
                        _ => editor.insert(timeline, row, diff),
                    }
                }
                removals.drain(..).for_each(|row| editor.remove(timeline, &row));
                out.emit_all(editor.publish(timeline).map(|(result, diff)| ((key.clone(), result), diff)));
            });
        }
        drop(changes);
        self.admitted = admitted;
    }
}

impl<K: Clone + Ord + Hash + Serialize + 'static, V: Ord + 'static, A: Aggregate<V>> Kernel for Sessions<K, V, A> {
    type In = (K, Row<V>);
    type Out = (K, (Window, A::Output));
    type Side = Note<K, V, A::Output>;

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        for (row, diff) in changes {
            match self.objection(row.1.0) {
                Some(why) => self.rejected.push((Note::Rejected(row, why), diff)),
                None => self.admitted.push((row, diff)),
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, notes: &mut impl Sink<Self::Side>) {
        self.watermark = watermark;
        self.apply(out);
        while let Some((_, key)) = self.due.first().filter(|due| due.0 <= watermark).cloned() {
            self.edit(&key, |editor, timeline| {
                editor.close(timeline, watermark, |result| notes.emit(Note::Closed((key.clone(), result)), 1));
            });
        }
        notes.emit_all(self.rejected.drain(..));
    }

    /// A later change alters an open session, or starts one at or above the input's watermark.
    fn earliest(&self) -> Option<i64> {
        self.starts.live().next().map(|(start, _)| *start)
    }

    fn bytes(&self) -> usize {
        self.editor.bytes
            + self.keys.len() * size_of::<(K, Timeline<V, A>)>()
            + heap_of_all(self.keys.keys())
            + self.due.len() * size_of::<(i64, K)>()
    }
}
