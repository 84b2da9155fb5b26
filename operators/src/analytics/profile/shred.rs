//! The first kernel of a profile: it cuts documents into a column for each path.

use std::hash::{BuildHasher, Hash};
use std::mem;
use std::num::Wrapping;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use foldhash::fast::RandomState;

use super::column::{Column, Part, Run};
use super::label::Label;
use super::profiler::Mode;
use crate::Rejection;
use crate::base::event_time::END;
use crate::dataflow::shell::{Kernel, Sink};
use crate::document::{Content, Document, JsonType, Node, Path, Step};

/// In place of a key, the step into an array. It is not UTF-8.
const ELEMENT: &[u8] = &[0xFF];
/// The lengths of the arrays whose places may each mean something else.
const SHORT: RangeInclusive<usize> = 2..=6;

pub(super) struct Shred {
    mode: Mode,
    is_live: bool,
    workers: usize,
    has_ended: bool,
    table: Table,
    recent: Recent,
    rejected: Vec<((Document, Rejection), isize)>,
}

impl Shred {
    pub(super) fn new(mode: Mode, is_live: bool, workers: usize) -> Self {
        let recent = Recent { slots: vec![(0, 0); 1 << 15].into(), hasher: RandomState::default() };
        Self { mode, is_live, workers, has_ended: false, table: Table::new(), recent, rejected: Vec::new() }
    }

    fn visit(&mut self, at: usize, node: Node, diff: isize) {
        let Place { column, last_document, .. } = &mut self.table.places[at];
        let is_first = mem::replace(last_document, self.table.documents) != self.table.documents;
        match self.recent.count(at, column, node, diff, is_first) {
            JsonType::Array | JsonType::Object if node.is_leaf() => column.shape.empty += diff as i128,
            JsonType::Array => {
                self.visit_places(at, node, diff);
                self.visit_inside(at, node, diff);
            }
            JsonType::Object => self.visit_inside(at, node, diff),
            _ => {}
        }
    }

    fn visit_places(&mut self, at: usize, array: Node, diff: isize) {
        let is_scalar = |element: Node| !matches!(element.json_type(), JsonType::Array | JsonType::Object);
        if !SHORT.contains(&array.elements().take(SHORT.end() + 1).count()) || !array.elements().all(is_scalar) {
            return;
        }
        let Place { column, last_short_array, .. } = &mut self.table.places[at];
        let is_first = mem::replace(last_short_array, self.table.documents) != self.table.documents;
        for (index, element) in array.elements().enumerate() {
            self.recent.count((at, index), column.place(index), element, diff, is_first);
        }
    }

    fn visit_inside(&mut self, at: usize, node: Node, diff: isize) {
        for (key, value) in node.fields().raw().chain(node.elements().map(|element| (ELEMENT, element))) {
            let child = self.table.child(at, key);
            self.visit(child, value, diff);
        }
    }
}

impl Kernel for Shred {
    type In = Document;
    type Out = Part;
    type Side = (Document, Rejection);

    fn rejection((_, why): &Self::Side) -> Option<Rejection> {
        Some(*why)
    }

    fn absorb(&mut self, changes: impl Iterator<Item = (Document, isize)>) {
        for (document, diff) in changes {
            if self.has_ended {
                self.rejected.push(((document, Rejection::Late), diff));
            } else if diff < 0 && self.mode == Mode::AppendOnly {
                self.rejected.push(((document, Rejection::Retraction), diff));
            } else {
                self.table.documents += 1;
                self.visit(0, document.root(), diff);
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Part>, side: &mut impl Sink<Self::Side>) {
        self.has_ended = watermark == END;
        side.emit_all(self.rejected.drain(..));
        // Exact values that nobody reads before the end are cheapest to keep here, in runs.
        if !self.is_live && self.mode == Mode::Exact && !self.has_ended {
            return;
        }
        let places = mem::replace(&mut self.table, Table::new()).places;
        let diff = places[0].column.shape.documents;
        out.emit_all((0..self.workers).filter(|_| diff != 0).map(|worker| (Part::Documents { worker, diff }, 1)));
        for Place { path, mut column, .. } in places.into_iter().filter(|place| place.last_document > 0) {
            column.settle();
            out.emit(Part::Column(path, column), 1);
        }
    }

    fn bytes(&self) -> usize {
        // The first paths stand for the rest, which bounds the cost.
        let sample = &self.table.places[..self.table.places.len().min(1024)];
        let used = sample.iter().filter(|place| place.last_document > 0);
        used.map(|place| size_of::<Place>() + place.column.bytes()).sum::<usize>() * self.table.places.len()
            / sample.len()
    }
}

/// The paths that were met, numbered from 0 for the root.
struct Table {
    places: Vec<Place>,
    /// By the bytes of the parent's number and of the key.
    numbers: HashMap<Box<[u8]>, usize>,
    wanted: Vec<u8>,
    /// The place that was found last.
    latest: usize,
    /// How many documents were visited.
    documents: u64,
}

struct Place {
    path: Path,
    parent: usize,
    key: Box<[u8]>,
    /// The place that was found after this one last time. Documents are mostly alike, so it is tried first.
    follower: usize,
    last_document: u64,
    last_short_array: u64,
    column: Box<Column>,
}

impl Place {
    fn new(path: Path, parent: usize, key: &[u8]) -> Self {
        Self {
            path,
            parent,
            key: key.into(),
            follower: 0,
            last_document: 0,
            last_short_array: 0,
            column: Box::default(),
        }
    }
}

impl Table {
    fn new() -> Self {
        let places = vec![Place::new(Path::root(), usize::MAX, &[])];
        Self { places, numbers: HashMap::default(), wanted: Vec::new(), latest: 0, documents: 0 }
    }

    #[inline]
    fn child(&mut self, parent: usize, key: &[u8]) -> usize {
        let mut found = self.places[self.latest].follower;
        if self.places[found].parent != parent || *self.places[found].key != *key {
            found = self.look_up(parent, key);
            self.places[self.latest].follower = found;
        }
        self.latest = found;
        found
    }

    fn look_up(&mut self, parent: usize, key: &[u8]) -> usize {
        self.wanted.clear();
        self.wanted.extend(parent.to_le_bytes());
        self.wanted.extend(key);
        self.numbers.get(&*self.wanted).copied().unwrap_or_else(|| {
            let path = self.places[parent].path.child(str::from_utf8(key).map_or(Step::Element, Step::Key));
            self.numbers.insert(self.wanted.as_slice().into(), self.places.len());
            self.places.push(Place::new(path, parent, key));
            self.places.len() - 1
        })
    }
}

/// Where values were lately put in their runs, so that a frequent one is counted there and not pushed again.
///
/// It is only a hint, small enough to stay in the processor's cache. A table of all the values would not.
struct Recent {
    /// Half of a hash, and a position.
    slots: Box<[(u32, u32)]>,
    hasher: RandomState,
}

impl Recent {
    /// Counts a value in the `column` that is `at` some place, but not what is inside it. It may be the first there of its document.
    #[inline(always)]
    fn count(&mut self, at: impl Hash, column: &mut Column, node: Node, diff: isize, is_first: bool) -> JsonType {
        let (json_type, weight) = (node.json_type(), Wrapping(diff as i64));
        column.shape.types[json_type as usize] += diff as i128;
        column.shape.documents += if is_first { diff as i128 } else { 0 };
        let label = match json_type {
            JsonType::Null | JsonType::Array | JsonType::Object => return json_type,
            JsonType::Number => {
                let number = node.as_number().unwrap_or_default();
                self.add((at, number), &mut column.numbers, weight, |held| *held == number, || number);
                return json_type;
            }
            JsonType::Bool => Label::of_bool(matches!(node.content(), Content::Bool(true))),
            JsonType::Text => Label::of_text(node.text_bytes().unwrap_or_default()),
        };
        self.add((at, &label), &mut column.labels, weight, |held| label.is(held), || label.to_owned());
        json_type
    }

    #[inline]
    fn add<V: Ord>(
        &mut self,
        identity: impl Hash,
        run: &mut Run<V>,
        diff: Wrapping<i64>,
        is_value: impl FnOnce(&V) -> bool,
        value: impl FnOnce() -> V,
    ) {
        let hash = self.hasher.hash_one(identity);
        let (mark, slot) = ((hash >> 32) as u32, &mut self.slots[hash as usize & (self.slots.len() - 1)]);
        match run.counts.get_mut(slot.1 as usize) {
            Some((held, count)) if slot.0 == mark && is_value(held) => *count += diff,
            _ => *slot = (mark, run.push(value(), diff) as u32),
        }
    }
}
