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
            slot.apply(*column);
            if watermark == END {
                out.emit_all(slot.read(&self.profiler, self.documents).map(|profile| ((path, profile), 1)));
                continue;
            }
            if self.is_live {
                slot.replace(&path, slot.read(&self.profiler, self.documents), out);
            }
            if !slot.is_zero() {
                self.bytes += slot.bytes();
                self.slots.insert(path, slot);
            }
        }
        if watermark == END {
            for (path, slot) in mem::take(&mut self.slots) {
                out.emit_all(slot.read(&self.profiler, self.documents).map(|profile| ((path, profile), 1)));
            }
            self.bytes = 0;
        } else if self.is_live && mem::replace(&mut self.documents_before, self.documents) != self.documents {
            for (path, slot) in &mut self.slots {
                let absent = narrow(self.documents - slot.shape.documents);
                if let Some(stale) = slot.emitted.as_deref().filter(|emitted| emitted.absent != absent) {
                    slot.replace(path, Some(PathProfile { absent, ..stale.clone() }), out);
                }
            }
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
        Self { shape: Shape::default(), values, emitted: None }
    }

    fn apply(&mut self, Column { shape, numbers, labels }: Column) {
        self.shape.add(&shape);
        match &mut self.values {
            Values::Counted(counted) => counted.apply(numbers.into_sorted(), labels.into_sorted()),
            Values::Sketched(sketched) => sketched.apply(numbers.into_sorted(), labels.into_sorted()),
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
            && match &self.values {
                Values::Counted(counted) => counted.is_zero(),
                Values::Sketched(sketched) => sketched.is_zero(),
            }
    }

    fn bytes(&self) -> usize {
        size_of::<(Path, Self, PathProfile)>()
            + match &self.values {
                Values::Counted(counted) => counted.bytes(),
                Values::Sketched(sketched) => sketched.bytes(),
            }
    }
}

fn narrow(count: i128) -> i64 {
    count.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}
