//! The one evaluator, and how it is put together.

use std::sync::Arc;

use super::reading::Reading;
use super::{
    Candidate, Confidence, Cycles, Estimator, Evaluation, Firing, Metric, Mode, Outcome, Overflow, References,
    Referents, Relation, Rule, Search, Status, Vectors,
};
use crate::base::error::require;
use crate::exact::{ExactSum, Keep};
use crate::{Number, Result, Value};

/// Reads items and relates them. The [module](super) lists its stages; the default compares sums.
#[derive(Clone)]
pub struct Evaluator {
    pub(super) mode: Mode,
    pub(super) overflow: Overflow,
    threshold: Option<f64>,
    pub(super) search: Option<Search>,
    pub(super) models: Vec<Candidate>,
    pub(super) budget: Option<u64>,
    pub(super) generation: Vec<Rule>,
    pub(super) pruning: Vec<Rule>,
    pub(super) seed: u64,
    pub(super) vectors: Vectors,
    pub(super) references: References,
    pub(super) cycles: Cycles,
    pub(super) max_steps: u64,
    pub(super) max_depth: usize,
    pub(super) estimator: Option<Arc<dyn Estimator>>,
    pub(super) confidence: Confidence,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self::new(Mode::default())
    }
}

impl Evaluator {
    /// An evaluator that reads all of each item, and compares in this mode.
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            overflow: Overflow::default(),
            threshold: None,
            search: None,
            models: Vec::new(),
            budget: None,
            generation: Vec::new(),
            pruning: Vec::new(),
            seed: 0,
            vectors: Vectors::default(),
            references: References::default(),
            cycles: Cycles::default(),
            max_steps: 100_000,
            max_depth: usize::MAX,
            estimator: None,
            confidence: Confidence::default(),
        }
    }

    /// What an aggregate does when it overflows.
    pub fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    /// Turns a [`Mode::Measure`] or a structural distance into a relation: stable at a distance of at most `threshold` or a similarity of at
    /// least it, and otherwise mixed. Fails in other modes, and outside the metric's range.
    pub fn threshold(self, threshold: f64) -> Result<Self> {
        let (valid, expected) = match self.mode {
            Mode::Measure(Metric::Euclidean) | Mode::Structure => (threshold >= 0.0, "at least 0"),
            Mode::Measure(Metric::Cosine) => ((-1.0..=1.0).contains(&threshold), "from -1 to 1"),
            Mode::Measure(Metric::Jaccard) => ((0.0..=1.0).contains(&threshold), "from 0 to 1"),
            _ => (false, "left out unless the mode is a distance or a similarity"),
        };
        require(valid, "the threshold", threshold, expected)?;
        Ok(Self { threshold: Some(threshold), ..self })
    }

    /// Reads only what this search extracts.
    pub fn search(self, search: Search) -> Self {
        Self { search: Some(search), ..self }
    }

    /// Adds a model, after those that are there. The first that qualifies is used; if none does, the item is unknown.
    /// Those [for parts](Candidate::for_parts) are chosen apart. Fails if its id is taken.
    pub fn model(mut self, candidate: Candidate) -> Result<Self> {
        require(self.models.iter().all(|other| other.id != candidate.id), "a model's id", &candidate.id, "unique")?;
        self.models.push(candidate);
        Ok(self)
    }

    /// What the models may cost for each item, and its parts in their order. Nothing carries over, so one item never changes another's result.
    pub fn budget(self, budget: u64) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Adds a rule for the whole item, after those that are there. The first that matches is used, and no rule is tried
    /// on what it generates. Fails if its id is taken.
    pub fn generate(mut self, rule: Rule) -> Result<Self> {
        require(self.rule(&rule.id).is_none(), "a rule's id", &rule.id, "unique")?;
        self.generation.push(rule);
        Ok(self)
    }

    /// As [`generate`](Self::generate), but the rule is tried on every list and object, from the top down.
    pub fn prune(mut self, rule: Rule) -> Result<Self> {
        require(self.rule(&rule.id).is_none(), "a rule's id", &rule.id, "unique")?;
        self.pruning.push(rule);
        Ok(self)
    }

    /// The seed, 0 by default, that is hashed with the rule's id, the [item's](super::item_id) and the path to give the
    /// seed of each use of a rule.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// What becomes of vectors.
    pub fn vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    /// Whether references are followed.
    pub fn references(self, references: References) -> Self {
        Self { references, ..self }
    }

    /// What a reference that closes a cycle stands for.
    pub fn cycles(self, cycles: Cycles) -> Self {
        Self { cycles, ..self }
    }

    /// How many values may be visited beyond the item's own [size](Value::size) before it is unknown; 100,000 by
    /// default.
    ///
    /// A referent outside cycles is read once for each level and key at which it is reached, however often that is.
    /// That is all that the aggregate and depth modes need. The others keep the structure, so there each copy counts.
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps, ..self }
    }

    /// Leaves everything below this level unseen, scalars too. The item is at level 0, a referent is at the level of
    /// its reference, and a vector is seen whole.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// What stands in for unseen parts. Without an estimator, they make the item unknown.
    pub fn estimator(self, estimator: impl Estimator) -> Self {
        Self { estimator: Some(Arc::new(estimator)), ..self }
    }

    /// How confidence follows from depth and data quality.
    pub fn confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    /// Reads an item with the id 0 and no referents.
    pub fn evaluate(&self, item: &Value) -> Evaluation {
        self.evaluate_with(item, 0, &Referents::default())
    }

    /// Reads an item. The operators take its `id` from [`item_id`](super::item_id).
    pub fn evaluate_with(&self, item: &Value, id: u64, referents: &Referents) -> Evaluation {
        Reading::new(self, item, id, referents).evaluate(item)
    }

    /// How `current` stands to `previous`. Both should come from this evaluator.
    pub fn relate(&self, previous: &Evaluation, current: &Evaluation) -> Outcome {
        let mut outcome = Outcome {
            relation: Relation::Incomparable,
            measure: None,
            levels: Vec::new(),
            differs_at: None,
            difference: None,
            ratio: None,
            status: previous.status.max(current.status),
            confidence: previous.confidence.min(current.confidence),
        };
        if outcome.status == Status::Unknown {
            outcome.relation = Relation::Unknown;
        } else if let (Some(previous), Some(current)) = (&previous.value, &current.value) {
            outcome.relation = self.mode.relate(previous, current, self.overflow, self.threshold, &mut outcome);
            // A shape may be a number too.
            if let Some((a, b)) = previous.as_number().zip(current.as_number()).filter(|_| self.mode != Mode::Structure)
            {
                outcome.difference = Some(ExactSum::of([(b, 1), (a, -1)]).divided_by(1, Keep::Decimal));
                outcome.ratio = (a != Number::ZERO).then(|| (b.to_f64() / a.to_f64()).into());
            }
        }
        outcome
    }

    /// Runs a recorded rule again on what it matched, with the recorded seed. Gives `None` if no rule has its id.
    pub fn replay(&self, firing: &Firing) -> Option<Value> {
        Some(self.rule(&firing.rule)?.generator.generate(&firing.matched, firing.seed))
    }

    pub(super) fn needs_item_ids(&self) -> bool {
        !(self.generation.is_empty() && self.pruning.is_empty())
    }

    fn rule(&self, id: &str) -> Option<&Rule> {
        self.generation.iter().chain(&self.pruning).find(|rule| rule.id == id)
    }
}
