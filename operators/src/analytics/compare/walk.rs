//! The walk that resolves references, prunes, and stops at the depth limit.
//!
//! It gives the value as it was seen. A referent that is reached twice is shared in that value, not copied, so the
//! value's size can be exponential in the work done.

use foldhash::{HashMap, HashSet};

use super::reading::Reading;
use super::{Cycles, Evaluator, Event, Path, Place, References, Vectors};
use crate::{Value, ValueKind};

pub(super) struct Walk<'r, 'a> {
    reading: &'r mut Reading<'a>,
    steps_left: u64,
    path: Path,
    /// The referents that the walk is inside.
    open: HashSet<&'a str>,
    /// What referents were seen as, by all that this depends on: the id, the level, the key, and whether rules applied.
    memo: HashMap<(&'a str, usize, Option<String>, bool), Value>,
    /// How many cycles were cut. What lies above a cut depends on the way there, so it is not memoised.
    cuts: u64,
}

impl<'r, 'a> Walk<'r, 'a> {
    /// Gives `None` if the value is unknown.
    pub(super) fn over(reading: &'r mut Reading<'a>, value: &Value, prune: bool) -> Option<Value> {
        let Evaluator { pruning, models, .. } = reading.evaluator;
        let has_rules = !pruning.is_empty() || models.iter().any(|candidate| !candidate.serves(Place::TOP));
        let (steps_left, prune) = (reading.allowance, prune && has_rules);
        let (path, open, memo) = Default::default();
        Self { reading, steps_left, path, open, memo, cuts: 0 }.visit(value, Place::TOP, prune)
    }

    fn visit(&mut self, value: &Value, place: Place<'_>, prune: bool) -> Option<Value> {
        let evaluator = self.reading.evaluator;
        self.step()?;
        self.reach(place.level);
        match value.kind() {
            _ if place.level > evaluator.max_depth => self.estimate(value),
            ValueKind::Reference if evaluator.references == References::Resolved => self.follow(value, place, prune),
            ValueKind::Vector => Some(self.vector(value, place.level)),
            ValueKind::List | ValueKind::Object => match self.replacement(value, place, prune) {
                Some(replacement) => self.visit(&replacement, place, false),
                None if prune
                    && place.level > 0
                    && let (Some(model), choice) = self.reading.choose(value, place) =>
                {
                    self.reading.record(Event::PartModel(self.path.clone(), choice));
                    let computed = self.reading.compute(Some(model), value)?;
                    self.visit(&computed, place, false)
                }
                None => self.descend(value, place.level, prune),
            },
            _ => Some(value.clone()),
        }
    }

    fn descend(&mut self, value: &Value, level: usize, prune: bool) -> Option<Value> {
        if level == Value::MAX_DEPTH {
            return self.give_up(Event::TooDeep);
        }
        let evaluator = self.reading.evaluator;
        let plain = !prune && !value.has_references() && evaluator.vectors == Vectors::Keep;
        if plain && level + value.depth() <= evaluator.max_depth {
            self.reach(level + value.depth());
            return Some(value.clone());
        }
        let mut children = Vec::with_capacity(value.children().len());
        for (index, child) in value.children().iter().enumerate() {
            self.path.indexes.push(index);
            children.push(self.visit(child, Place { level: level + 1, key: value.key(index) }, prune)?);
            self.path.indexes.pop();
        }
        self.rebuild(value, children, level)
    }

    fn rebuild(&mut self, value: &Value, children: Vec<Value>, level: usize) -> Option<Value> {
        self.look_inside(level);
        self.reading.or_record(value.with_children(children).map_err(|_| Event::TooDeep))
    }

    /// Follows references to references in a loop, because they add no level and so nothing limits their chain.
    fn follow(&mut self, reference: &Value, place: Place<'_>, prune: bool) -> Option<Value> {
        let (mut chain, mut target, cuts) = (Vec::new(), reference, self.cuts);
        let memo_key = |id| (id, place.level, place.key.filter(|_| prune).map(str::to_owned), prune);
        let seen = loop {
            let Some(id) = target.as_reference() else {
                let start = Path { referent: chain.last().map(|id: &&str| (*id).to_owned()), indexes: Vec::new() };
                let outer = std::mem::replace(&mut self.path, start);
                let seen = self.visit(target, place, prune)?;
                self.path = outer;
                break seen;
            };
            let (id, referent) = match self.enter(id) {
                Ok(found) => found,
                Err(stand_in) => break stand_in,
            };
            chain.push(id);
            if let Some(seen) = self.memo.get(&memo_key(id)) {
                break seen.clone();
            }
            self.step()?;
            target = referent;
        };
        for id in chain {
            self.open.remove(id);
            if self.cuts == cuts {
                self.memo.insert(memo_key(id), seen.clone());
            }
        }
        Some(seen)
    }

    /// Opens a referent, or gives what stands in for it.
    fn enter(&mut self, id: &str) -> Result<(&'a str, &'a Value), Value> {
        let (id, referent) = self.reading.referents.find(id).map_err(|event| self.reading.spoil(event))?;
        if self.open.insert(id) {
            return Ok((id, referent));
        }
        let cycle = Event::Cycle(id.to_owned());
        let stand_in = match self.reading.evaluator.cycles {
            Cycles::Incomparable => return Err(self.reading.spoil(cycle)),
            Cycles::Identity => Value::empty(),
            Cycles::Constant(number) => number.into(),
        };
        self.cuts += 1;
        self.reading.record(cycle);
        Err(stand_in)
    }

    fn replacement(&mut self, value: &Value, place: Place<'_>, prune: bool) -> Option<Value> {
        let evaluator = self.reading.evaluator;
        let rule = evaluator.pruning.iter().find(|rule| prune && rule.pattern.matches(value, place))?;
        let firing = rule.fire(value, evaluator.seed, self.reading.id, self.path.clone());
        let generated = firing.generated.clone();
        self.reading.record(Event::Pruned(firing.into()));
        Some(generated)
    }

    fn vector(&mut self, vector: &Value, level: usize) -> Value {
        let evaluator = self.reading.evaluator;
        self.look_inside(level);
        evaluator.vectors.apply(vector, evaluator.overflow).unwrap_or_else(|event| self.reading.spoil(event))
    }

    fn estimate(&mut self, unseen: &Value) -> Option<Value> {
        let estimate = self.reading.evaluator.estimator.as_ref().and_then(|estimator| estimator.estimate(unseen));
        self.reading.record(match &estimate {
            Some(estimate) => Event::Estimated(self.path.clone(), estimate.clone()),
            None => Event::Unseen(self.path.clone()),
        });
        estimate
    }

    /// Even an empty collection counts as a level, as it does for [`Value::depth`].
    fn look_inside(&mut self, level: usize) {
        self.reach((level + 1).min(self.reading.evaluator.max_depth));
    }

    fn reach(&mut self, level: usize) {
        self.reading.deepest_level = self.reading.deepest_level.max(level);
    }

    fn step(&mut self) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1).or_else(|| self.give_up(Event::OutOfSteps))?;
        Some(())
    }

    fn give_up<T>(&mut self, why: Event) -> Option<T> {
        self.reading.record(why);
        None
    }
}
