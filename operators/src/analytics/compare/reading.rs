//! One item on its way through the stages.

use std::collections::BTreeSet;

use super::walk::Walk;
use super::{Candidate, Choice, Evaluation, Evaluator, Event, Path, Place, References, Referents, Status};
use crate::{Number, Value};

/// A stage gives `None` when there is no point in going on. It has then recorded why.
pub(super) struct Reading<'a> {
    pub(super) evaluator: &'a Evaluator,
    pub(super) id: u64,
    pub(super) referents: &'a Referents,
    /// The most steps that any one stage may take.
    pub(super) allowance: u64,
    pub(super) deepest_level: usize,
    /// What models may yet cost.
    budget: Option<u64>,
    quality: f64,
    status: Status,
    comparable: bool,
    trace: Vec<Event>,
    recorded: BTreeSet<Event>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(evaluator: &'a Evaluator, item: &Value, id: u64, referents: &'a Referents) -> Self {
        Self {
            evaluator,
            id,
            referents,
            allowance: evaluator.max_steps.saturating_add(item.size()),
            deepest_level: 0,
            budget: evaluator.budget,
            quality: evaluator.confidence.quality_of(item),
            status: Status::Observed,
            comparable: true,
            trace: Vec::new(),
            recorded: BTreeSet::new(),
        }
    }

    pub(super) fn evaluate(mut self, item: &Value) -> Evaluation {
        let value = self.stages(item);
        let confidence = self.evaluator.confidence.at(self.quality, self.deepest_level, self.status);
        Evaluation { value, status: self.status, confidence: confidence.into(), trace: self.trace }
    }

    fn stages(&mut self, item: &Value) -> Option<Value> {
        let evaluator = self.evaluator;
        let extracted = self.search(item)?;
        let computed = self.model(extracted)?;
        let seen = match evaluator.generation.iter().find(|rule| rule.pattern.matches(&computed, Place::TOP)) {
            None => Walk::over(self, &computed, true)?,
            Some(rule) => {
                let firing = rule.fire(&computed, evaluator.seed, self.id, Path::default());
                let generated = firing.generated.clone();
                self.record(Event::Generated(firing.into()));
                Walk::over(self, &generated, false)?
            }
        };
        if !self.comparable {
            return None;
        }
        self.or_record(evaluator.mode.represent(seen, evaluator.overflow, self.allowance))
    }

    fn search(&mut self, item: &Value) -> Option<Value> {
        let Some(search) = &self.evaluator.search else { return Some(item.clone()) };
        let referents = (self.evaluator.references == References::Resolved).then_some(self.referents);
        let (report, matches) = search.run(item, referents, self.allowance);
        self.record(Event::Search(report));
        if matches.is_none() {
            self.status = Status::Unknown;
        }
        let matches = matches.filter(|matches| !matches.is_empty())?;
        self.or_record(search.extract.apply(matches, self.evaluator.overflow))
    }

    fn model(&mut self, item: Value) -> Option<Value> {
        if !self.evaluator.models.iter().any(|candidate| candidate.serves(Place::TOP)) {
            return Some(item);
        }
        let (candidate, choice) = self.choose(&item, Place::TOP);
        self.record(Event::Model(choice));
        self.compute(candidate, &item)
    }

    /// The first model that qualifies, whose cost is then spent.
    pub(super) fn choose(&mut self, value: &Value, place: Place<'_>) -> (Option<&'a Candidate>, Choice) {
        let (Evaluator { models, confidence, max_depth, .. }, budget) = (self.evaluator, self.budget);
        let confidence = confidence.at(self.quality, (place.level + value.depth()).min(*max_depth), Status::Observed);
        let (candidate, cost) =
            models.iter().find_map(|it| Some((it, it.bid(value, place, confidence, budget)?))).unzip();
        let (model, cost) = (candidate.map(|candidate| candidate.id.clone()), cost.unwrap_or(0));
        self.budget = budget.map(|budget| budget - cost);
        (candidate, Choice { model, confidence: Number::from(confidence), cost, budget })
    }

    pub(super) fn compute(&mut self, candidate: Option<&Candidate>, value: &Value) -> Option<Value> {
        let computed = candidate.and_then(|candidate| candidate.model.compute(value));
        self.status = self.status.max(match &computed {
            None => Status::Unknown,
            Some(computed) if computed == value => Status::Observed,
            Some(_) => Status::Estimated,
        });
        computed
    }

    pub(super) fn or_record(&mut self, result: Result<Value, Event>) -> Option<Value> {
        result.map_err(|event| self.record(event)).ok()
    }

    /// Adds an event to the trace, and draws its consequence.
    pub(super) fn record(&mut self, event: Event) {
        match event {
            Event::Estimated(..) => self.status = self.status.max(Status::Estimated),
            Event::Unseen(_) | Event::OutOfSteps | Event::TooDeep => self.status = Status::Unknown,
            _ => {}
        }
        if self.recorded.insert(event.clone()) {
            self.trace.push(event);
        }
    }

    /// Makes the item incomparable. The walk goes on with the null that this returns, since it may yet be unknown.
    pub(super) fn spoil(&mut self, event: Event) -> Value {
        self.comparable = false;
        self.record(event);
        Value::NULL
    }
}
