//! Keeps an opinion of each place, as the places and the patterns change.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use differential_dataflow::consolidation::consolidate;

use crate::correlate::Correlation;
use crate::correlate::register::{Context, Pattern, Register};
use crate::correlate::table::{Opinion, Table, contexts};
use crate::dataflow::shell::{Kernel, Sink};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence<K, P, S> {
    /// A window of the training stream.
    Pattern(Pattern<S>),
    /// A key and position of the damaged stream, with what is around it. Its net count is only ever 0 or 1.
    Place(Register<S>, (K, P)),
}

type Judged<K, P, S> = (K, (P, Opinion<S>));

/// Places with equal registers are judged together, so a count that changes costs nothing for each of them unless the
/// opinion changes too.
pub(super) struct Judge<K, P, S> {
    table: Table<S>,
    groups: BTreeMap<Rc<Register<S>>, Group<K, P, S>>,
    /// The registers whose opinion depends on each context's counts.
    readers: BTreeMap<Context<S>, BTreeSet<Rc<Register<S>>>>,
    /// The places of all groups.
    held: usize,
    changes: Vec<(Evidence<K, P, S>, isize)>,
}

struct Group<K, P, S> {
    opinion: Opinion<S>,
    places: BTreeSet<(K, P)>,
}

impl<K: Clone + Ord, P: Clone + Ord, S: Clone + Ord> Judge<K, P, S> {
    pub(super) fn new(rule: Correlation) -> Self {
        Self {
            table: Table::new(rule),
            groups: BTreeMap::new(),
            readers: BTreeMap::new(),
            held: 0,
            changes: Vec::new(),
        }
    }

    fn insert(&mut self, register: &Register<S>, place: &(K, P), out: &mut impl Sink<Judged<K, P, S>>) {
        if !self.groups.contains_key(register) {
            let shared = Rc::new(register.clone());
            for context in register.contexts(self.table.rule.width) {
                self.readers.entry(context).or_default().insert(shared.clone());
            }
            self.groups.insert(shared, Group { opinion: self.table.judge(register), places: BTreeSet::new() });
        }
        let group = self.groups.get_mut(register).expect("the group was there or has just been made");
        group.places.insert(place.clone());
        self.held += 1;
        out.emit(judged(place, &group.opinion), 1);
    }

    fn remove(&mut self, register: &Register<S>, place: &(K, P), out: &mut impl Sink<Judged<K, P, S>>) {
        let group = self.groups.get_mut(register).expect("a place is retracted only after it was inserted");
        group.places.remove(place);
        self.held -= 1;
        out.emit(judged(place, &group.opinion), -1);
        if group.places.is_empty() {
            self.groups.remove(register);
            for context in register.contexts(self.table.rule.width) {
                let readers = self.readers.get_mut(&context).expect("a group is filed under each of its contexts");
                readers.remove(register);
                if readers.is_empty() {
                    self.readers.remove(&context);
                }
            }
        }
    }

    fn rejudge(&mut self, changed: &BTreeSet<Context<S>>, out: &mut impl Sink<Judged<K, P, S>>) {
        let stale: BTreeSet<_> = changed.iter().filter_map(|context| self.readers.get(context)).flatten().collect();
        for register in stale {
            let group = self.groups.get_mut(&**register).expect("every reader has a group");
            let old = mem::replace(&mut group.opinion, self.table.judge(register));
            if old != group.opinion {
                for place in &group.places {
                    out.emit_all([(judged(place, &old), -1), (judged(place, &group.opinion), 1)]);
                }
            }
        }
    }
}

fn judged<K: Clone, P: Clone, S: Clone>((key, position): &(K, P), opinion: &Opinion<S>) -> Judged<K, P, S> {
    (key.clone(), (position.clone(), opinion.clone()))
}

impl<K: Clone + Ord + 'static, P: Clone + Ord + 'static, S: Clone + Ord + 'static> Kernel for Judge<K, P, S> {
    type In = Evidence<K, P, S>;
    type Out = Judged<K, P, S>;
    type Side = ();

    fn absorb(&mut self, changes: impl Iterator<Item = (Self::In, isize)>) {
        self.changes.extend(changes);
    }

    fn commit(&mut self, _: i64, out: &mut impl Sink<Self::Out>, _: &mut impl Sink<()>) {
        let mut changes = mem::take(&mut self.changes);
        consolidate(&mut changes);
        let (mut changed, mut arrivals) = (BTreeSet::new(), Vec::new());
        for (evidence, diff) in &changes {
            match evidence {
                Evidence::Pattern(pattern) => {
                    self.table.update(pattern, *diff as i64);
                    changed.extend(contexts(pattern).map(|(context, _)| context));
                }
                Evidence::Place(register, place) if *diff < 0 => self.remove(register, place, out),
                Evidence::Place(register, place) => arrivals.push((register, place)),
            }
        }
        // New places come last, so that none is given an opinion that the same logical time takes away.
        self.rejudge(&changed, out);
        arrivals.into_iter().for_each(|(register, place)| self.insert(register, place, out));
    }

    fn bytes(&self) -> usize {
        let group = size_of::<(Register<S>, Group<K, P, S>)>() + self.table.rule.width * size_of::<usize>();
        self.table.bytes()
            + self.groups.len() * group
            + self.readers.len() * size_of::<(Context<S>, BTreeSet<usize>)>()
            + self.held * size_of::<(K, P)>()
    }
}
