//! The second kernel of a profile: it keeps the state of its share of the paths, and reads their figures.

use std::mem;

use foldhash::HashMap;

use super::column::{Column, Part, Shape};
use super::counted::Counted;
use super::profiler::Mode;
use super::sketched::Sketched;
use super::{PathProfile, Profiler};
use crate::base::event_time::END;
use crate::dataflow::shell::{Kernel, Sink};
use crate::document::{JsonType, Path};

pub(super) struct Gather {
    profiler: Profiler,
    is_live: bool,
    documents: i128,
    /// As of the last logical time.
    documents_before: i128,
    arrived: Vec<(Path, Box<Column>)>,
    slots: HashMap<Path, Slot>,
    bytes: usize,
}

impl Gather {
    pub(super) fn new(profiler: Profiler, is_live: bool) -> Self {
        let (arrived, slots) = Default::default();
        Self { profiler, is_live, documents: 0, documents_before: 0, arrived, slots, bytes: 0 }
    }

    /// This logical time's columns, one for each path.
    fn take_columns(&mut self) -> Vec<(Path, Box<Column>)> {
        let mut columns = mem::take(&mut self.arrived);
        columns.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        columns.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1.append(mem::take(&mut next.1))).is_some());
        columns
    }
}

impl Kernel for Gather {
    type In = Part;
    type Out = (Path, PathProfile);
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Part, isize)>) {
        for (part, _) in changes {
            match part {
                Part::Column(path, column) => self.arrived.push((path, column)),
                Part::Documents { diff, .. } => self.documents += diff,
            }
        }
    }

    fn commit(&mut self, watermark: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        for (path, column) in self.take_columns() {
            let kept = self.slots.remove(&path).inspect(|slot| self.bytes -= slot.bytes());
            let mut slot = kept.unwrap_or_else(|| Slot::new(self.profiler.mode));
            slot.apply(*column, self.profiler.mode);
            if self.is_live || watermark == END {
                slot.show(&path, &self.profiler, self.documents, out);
            }
            if !slot.is_zero() && watermark != END {
                self.bytes += slot.bytes();
                self.slots.insert(path, slot);
            }
        }
        if watermark == END {
            for (path, mut slot) in mem::take(&mut self.slots) {
                slot.show(&path, &self.profiler, self.documents, out);
            }
            self.bytes = 0;
        } else if self.is_live && mem::replace(&mut self.documents_before, self.documents) != self.documents {
            self.slots.iter_mut().for_each(|(path, slot)| slot.recount_absent(path, self.documents, out));
        }
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}

struct Slot {
    shape: Shape,
    values: Values,
    emitted: Option<Box<PathProfile>>,
    /// For each place in its short arrays.
    places: Vec<Slot>,
}

enum Values {
    Counted(Box<Counted>),
    Sketched(Box<Sketched>),
}

impl Slot {
    fn new(mode: Mode) -> Self {
        let values = match mode {
            Mode::Exact => Values::Counted(Box::default()),
            Mode::Approximate | Mode::AppendOnly => Values::Sketched(Box::new(Sketched::new(mode == Mode::AppendOnly))),
        };
        Self { shape: Shape::default(), values, emitted: None, places: Vec::new() }
    }

    fn apply(&mut self, Column { shape, numbers, labels, places }: Column, mode: Mode) {
        self.places.resize_with(self.places.len().max(places.len()), || Self::new(mode));
        self.places.iter_mut().zip(places).for_each(|(slot, column)| slot.apply(column, mode));
        self.shape.add(&shape);
        match &mut self.values {
            Values::Counted(counted) => counted.apply(numbers.into_sorted(), labels.into_sorted()),
            Values::Sketched(sketched) => sketched.apply(numbers.into_sorted(), labels.into_sorted()),
        }
    }

    /// Emits what has changed of its row and of those of its places.
    fn show(&mut self, path: &Path, profiler: &Profiler, documents: i128, out: &mut impl Sink<(Path, PathProfile)>) {
        self.replace(path, self.read(profiler, documents), out);
        let arrays = self.shape.types[JsonType::Array as usize];
        let is_fixed =
            arrays > 1 && self.places.iter().all(|place| [0, arrays].contains(&place.shape.types.iter().sum()));
        for (index, place) in self.places.iter_mut().enumerate() {
            place.replace(
                &path_of_place(path, index),
                is_fixed.then(|| place.read(profiler, documents)).flatten(),
                out,
            );
        }
    }

    fn recount_absent(&mut self, path: &Path, documents: i128, out: &mut impl Sink<(Path, PathProfile)>) {
        let absent = narrow(documents - self.shape.documents);
        if let Some(stale) = self.emitted.as_deref().filter(|emitted| emitted.absent != absent) {
            self.replace(path, Some(PathProfile { absent, ..stale.clone() }), out);
        }
        for (index, place) in self.places.iter_mut().enumerate().filter(|(_, place)| place.emitted.is_some()) {
            place.recount_absent(&path_of_place(path, index), documents, out);
        }
    }

    fn read(&self, profiler: &Profiler, all_documents: i128) -> Option<PathProfile> {
        let Shape { types, empty, documents } = self.shape;
        let count = Some(narrow(types.iter().sum())).filter(|&count| count > 0)?;
        let of_values = match &self.values {
            _ if count == i64::MAX => PathProfile::default(),
            Values::Counted(counted) => counted.read(profiler),
            Values::Sketched(sketched) => sketched.read(profiler),
        };
        Some(PathProfile {
            count,
            nulls: narrow(types[JsonType::Null as usize]),
            empty: narrow(empty),
            documents: narrow(documents),
            absent: narrow(all_documents - documents),
            types: JsonType::ALL.into_iter().zip(types.map(narrow)).filter(|&(_, count)| count != 0).collect(),
            ..of_values
        })
    }

    fn replace(&mut self, path: &Path, new: Option<PathProfile>, out: &mut impl Sink<(Path, PathProfile)>) {
        if new.as_ref() != self.emitted.as_deref() {
            let old = mem::replace(&mut self.emitted, new.clone().map(Box::new));
            out.emit_all(old.map(|old| ((path.clone(), *old), -1)));
            out.emit_all(new.map(|new| ((path.clone(), new), 1)));
        }
    }

    fn is_zero(&self) -> bool {
        self.shape == Shape::default()
            && self.places.iter().all(Self::is_zero)
            && match &self.values {
                Values::Counted(counted) => counted.is_zero(),
                Values::Sketched(sketched) => sketched.is_zero(),
            }
    }

    fn bytes(&self) -> usize {
        size_of::<(Path, Self, PathProfile)>()
            + self.places.iter().map(Self::bytes).sum::<usize>()
            + match &self.values {
                Values::Counted(counted) => counted.bytes(),
                Values::Sketched(sketched) => sketched.bytes(),
            }
    }
}

fn path_of_place(array: &Path, index: usize) -> Path {
    Path::from_text(format!("{array}[{index}]"))
}

fn narrow(count: i128) -> i64 {
    count.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}
