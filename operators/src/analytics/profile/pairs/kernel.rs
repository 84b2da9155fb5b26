//! Chooses the fields to pair, and keeps one worker's share of the pairs.

use std::collections::BTreeMap;
use std::mem;

use differential_dataflow::Hashable;
use foldhash::HashMap;

use super::field::{Dictionary, for_each_field};
use super::joint::Joint;
use super::{Dependence, FieldPairs};
use crate::Rejection;
use crate::base::event_time::END;
use crate::dataflow::shell::{Kernel, Sink};
use crate::document::{Document, Path};
use crate::exact::FrequentItems;

/// In place of a code, for a document that lacks the field.
const ABSENT: u32 = u32::MAX;

type Row = ((Path, Path), Dependence);
/// How many fields are left out, or a late change.
type Aside = Result<usize, (Document, Rejection)>;

/// Every worker sees every document, and so chooses the same fields.
pub(super) struct Pairs {
    settings: FieldPairs,
    is_live: bool,
    worker: usize,
    workers: usize,
    has_ended: bool,
    arrived: HashMap<Document, i64>,
    documents: HashMap<Document, i64>,
    /// How many documents have each field.
    presence: FrequentItems<String>,
    chosen: BTreeMap<Path, Dictionary>,
    left_out: usize,
    /// By their two fields, in order.
    pairs: HashMap<[Path; 2], Pair>,
}

#[derive(Default)]
struct Pair {
    joint: Joint,
    /// With each of the two fields as x.
    emitted: [Option<Dependence>; 2],
}

/// Some documents, as a column of codes for each chosen field.
struct Coded {
    columns: Vec<Vec<u32>>,
    diffs: Vec<i64>,
}

impl Coded {
    fn pairs(&self, x: usize, y: usize) -> impl Iterator<Item = ([u32; 2], i64)> {
        let rows = self.columns[x].iter().zip(&self.columns[y]).zip(&self.diffs);
        rows.map(|((&x, &y), &diff)| ([x, y], diff)).filter(|(codes, _)| !codes.contains(&ABSENT))
    }
}

impl Pairs {
    pub(super) fn new(settings: FieldPairs, is_live: bool, worker: usize, workers: usize) -> Self {
        let (arrived, documents, presence, chosen, pairs) = Default::default();
        Self {
            settings,
            is_live,
            worker,
            workers,
            has_ended: false,
            arrived,
            documents,
            presence,
            chosen,
            left_out: 0,
            pairs,
        }
    }

    /// Applies what has arrived, and returns how that changes the documents whose count is positive.
    fn take_changes(&mut self) -> Vec<(Document, i64)> {
        let (mut changes, mut presence) = (Vec::new(), HashMap::<String, i64>::default());
        for (document, diff) in mem::take(&mut self.arrived) {
            let old = self.documents.remove(&document).unwrap_or(0);
            let new = old.wrapping_add(diff);
            if new != 0 {
                self.documents.insert(document.clone(), new);
            }
            let diff = new.max(0) - old.max(0);
            if diff != 0 {
                for_each_field(&document, |path, _| match presence.get_mut(path) {
                    Some(count) => *count = count.wrapping_add(diff),
                    None => presence.extend([(path.to_owned(), diff)]),
                });
                changes.push((document, diff));
            }
        }
        presence.iter().for_each(|(path, &diff)| self.presence.update(path, diff as isize));
        changes
    }

    /// Makes the most common fields the chosen ones, and says of each whether it is new.
    fn choose(&mut self, out: &mut impl Sink<Row>) -> Vec<bool> {
        let mut before = mem::take(&mut self.chosen);
        let common = self.presence.top(self.settings.max_fields).into_iter().map(|(text, _)| Path::from_text(text));
        self.chosen = common.map(|path| (path, Dictionary::default())).collect();
        let kept = self.chosen.iter_mut().map(|(path, values)| before.remove(path).map(|kept| *values = kept));
        let are_new = kept.map(|kept| kept.is_none()).collect();
        for (paths, mut pair) in self.pairs.extract_if(|paths, _| paths.iter().any(|path| before.contains_key(path))) {
            pair.replace(&paths, [None, None], out);
        }
        are_new
    }

    fn refresh(&mut self, out: &mut impl Sink<Row>) {
        let changes = self.take_changes();
        let are_new = self.choose(out);
        // A new field's pairs start from all the documents, and the others go on from the changes.
        let has_new = are_new.contains(&true);
        let live = self.documents.iter().filter(|(_, count)| **count > 0).take(if has_new { usize::MAX } else { 0 });
        let changed = changes.iter().filter(|_| are_new.contains(&false)).map(|(document, diff)| (document, diff));
        let changed = encode(&mut self.chosen, changed, |field| !are_new[field]);
        let all = encode(&mut self.chosen, live, |field| are_new[field]);

        let fields: Vec<_> = self.chosen.iter().collect();
        for (x, y) in (0..fields.len()).flat_map(|y| (0..y).map(move |x| (x, y))) {
            let paths = [x, y].map(|field| fields[field].0.clone());
            if paths.hashed() % self.workers as u64 != self.worker as u64 {
                continue;
            }
            let mut pair = self.pairs.remove(&paths).unwrap_or_default();
            if pair.joint.apply(if are_new[x] || are_new[y] { &all } else { &changed }.pairs(x, y)) {
                let new = [0, 1].map(|side| pair.joint.read(side, [fields[x].1, fields[y].1], self.settings.top));
                pair.replace(&paths, new, out);
            }
            if self.is_live {
                self.pairs.insert(paths, pair);
            }
        }
        self.chosen.values_mut().for_each(Dictionary::sweep);
    }
}

/// Only the dictionaries of the fields that `is_counted` take note of the documents.
fn encode<'a>(
    chosen: &mut BTreeMap<Path, Dictionary>,
    documents: impl Iterator<Item = (&'a Document, &'a i64)>,
    is_counted: impl Fn(usize) -> bool,
) -> Coded {
    let mut coded = Coded { columns: vec![Vec::new(); chosen.len()], diffs: Vec::new() };
    let mut fields: HashMap<_, _> =
        chosen.iter_mut().enumerate().map(|(field, (path, values))| (path.as_str(), (field, values))).collect();
    for (row, (document, &diff)) in documents.enumerate() {
        coded.diffs.push(diff);
        coded.columns.iter_mut().for_each(|column| column.push(ABSENT));
        for_each_field(document, |path, node| {
            if let Some((field, values)) = fields.get_mut(path)
                && let Some(value) = node.to_scalar()
            {
                coded.columns[*field][row] = values.code(value, if is_counted(*field) { diff } else { 0 });
            }
        });
    }
    coded
}

impl Pair {
    fn replace(&mut self, paths: &[Path; 2], new: [Option<Dependence>; 2], out: &mut impl Sink<Row>) {
        for (x, new) in new.into_iter().enumerate() {
            if new != self.emitted[x] {
                let key = || (paths[x].clone(), paths[1 - x].clone());
                out.emit_all(mem::replace(&mut self.emitted[x], new.clone()).map(|old| ((key(), old), -1)));
                out.emit_all(new.map(|new| ((key(), new), 1)));
            }
        }
    }
}

impl Kernel for Pairs {
    type In = Document;
    type Out = Row;
    type Side = Aside;

    fn absorb(&mut self, changes: impl Iterator<Item = (Document, isize)>) {
        for (document, diff) in changes {
            let count = self.arrived.entry(document).or_default();
            *count = count.wrapping_add(diff as i64);
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Row>, side: &mut impl Sink<Aside>) {
        let mut asides = Vec::new();
        if mem::replace(&mut self.has_ended, watermark == END) {
            asides
                .extend(self.arrived.drain().map(|(document, diff)| (Err((document, Rejection::Late)), diff as isize)));
        } else if self.is_live || self.has_ended {
            self.refresh(out);
            let new = self.presence.distinct() - self.chosen.len();
            let old = mem::replace(&mut self.left_out, new);
            let changes = [(old, -1), (new, 1)].into_iter().filter(|&(count, _)| count > 0 && old != new);
            asides.extend(changes.map(|(count, diff)| (Ok(count), diff)));
        }
        side.emit_all(asides.into_iter().filter(|&(_, diff)| self.worker == 0 && diff != 0));
    }

    fn bytes(&self) -> usize {
        let values: usize = self.chosen.values().map(Dictionary::heap_bytes).sum();
        let joints: usize = self.pairs.values().map(|pair| size_of::<Pair>() + pair.joint.heap_bytes()).sum();
        values + joints + (self.documents.len() + self.arrived.len()) * size_of::<(Document, i64)>()
    }
}
