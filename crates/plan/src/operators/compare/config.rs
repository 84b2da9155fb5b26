//! The file of `--config`: its tables and keys, and the line to blame for a mistake.

use std::fmt::Display;
use std::num::NonZeroUsize;

use recant_operators::compare::{
    Candidate, Compute, Confidence, Cycles, Evaluator, Extract, Overflow, References, Replace, Rule, Search, Vectors,
};
use serde::Deserialize;
use toml::Spanned;

use super::names::{ModeName, OpName};
use super::vocabulary::{
    ComputeWords, CyclesWords, Estimator, ExtractWords, OverflowWords, Pattern, Quality, ReferencesWords, ReplaceWords,
    UnequalRule, VectorsWords,
};
use crate::error::{Error, Result};

/// The default is an empty file, which is never at fault.
#[derive(Default)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn parse(&self) -> Result<Config> {
        toml::from_str(&self.text).map_err(|error| self.at(error.span().unwrap_or_default().start, error.message()))
    }

    /// Puts an error down to the line of `setting`.
    pub fn blame<S, T>(&self, setting: &Spanned<S>, result: Result<T, impl Display>) -> Result<T> {
        result.map_err(|why| self.at(setting.span().start, why))
    }

    fn at(&self, offset: usize, why: impl Display) -> Error {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::Usage(format!("{}:{line}: {why}", self.name))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub mode: ModeName,
    pub op: Option<Spanned<OpName>>,
    pub unequal: Option<Spanned<UnequalRule>>,
    pub threshold: Option<Spanned<f64>>,
    pub seed: u64,
    pub max_depth: Option<usize>,
    max_steps: Option<u64>,
    #[serde(with = "OverflowWords")]
    overflow: Overflow,
    #[serde(with = "VectorsWords")]
    vectors: Vectors,
    #[serde(with = "ReferencesWords")]
    references: References,
    #[serde(with = "CyclesWords")]
    cycles: Cycles,
    estimator: Option<Estimator>,
    budget: Option<u64>,
    confidence: ConfidenceTable,
    generate: Vec<RuleTable>,
    prune: Vec<RuleTable>,
    model: Vec<ModelTable>,
    search: Option<SearchTable>,
}

impl Config {
    /// Gives `evaluator` all but the mode and its threshold.
    pub fn apply(self, evaluator: Evaluator, source: &Source) -> Result<Evaluator> {
        let mut evaluator = evaluator
            .overflow(self.overflow)
            .seed(self.seed)
            .vectors(self.vectors)
            .references(self.references)
            .cycles(self.cycles)
            .confidence(self.confidence.build(source)?)
            .given(self.max_depth, Evaluator::max_depth)
            .given(self.max_steps, Evaluator::max_steps)
            .given(self.budget, Evaluator::budget)
            .given(self.estimator.map(|estimator| estimator.0), Evaluator::estimator)
            .given(self.search.map(SearchTable::build), Evaluator::search);
        for table in &self.generate {
            evaluator = source.blame(&table.id, evaluator.generate(table.build()))?;
        }
        for table in &self.prune {
            evaluator = source.blame(&table.id, evaluator.prune(table.build()))?;
        }
        for table in &self.model {
            evaluator = source.blame(&table.id, evaluator.model(table.build(source)?))?;
        }
        Ok(evaluator)
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfidenceTable {
    quality: Option<Quality>,
    decay: Option<Spanned<f64>>,
    estimated: Option<Spanned<f64>>,
}

impl ConfidenceTable {
    fn build(self, source: &Source) -> Result<Confidence> {
        Confidence::default()
            .given(self.quality.map(|quality| quality.0), Confidence::quality)
            .given_checked(&self.decay, source, Confidence::decay)?
            .given_checked(&self.estimated, source, Confidence::estimated)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    id: Spanned<String>,
    when: Pattern,
    #[serde(with = "ReplaceWords")]
    replace: Replace,
}

impl RuleTable {
    fn build(&self) -> Rule {
        Rule::new(self.id.get_ref(), self.when.0.clone(), self.replace.clone())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ModelTable {
    id: Spanned<String>,
    #[serde(with = "ComputeWords")]
    compute: Compute,
    when: Option<Pattern>,
    min_confidence: Option<Spanned<f64>>,
    #[serde(default)]
    parts: bool,
}

impl ModelTable {
    fn build(&self, source: &Source) -> Result<Candidate> {
        Candidate::new(self.id.get_ref(), self.compute.clone())
            .given(self.parts.then_some(()), |candidate, ()| candidate.for_parts())
            .given(self.when.as_ref().map(|when| when.0.clone()), Candidate::when)
            .given_checked(&self.min_confidence, source, Candidate::min_confidence)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct SearchTable {
    target: Pattern,
    heuristic: Option<Pattern>,
    max_depth: Option<usize>,
    max_visits: Option<u64>,
    stop_after: Option<NonZeroUsize>,
    #[serde(default, with = "ExtractWords")]
    extract: Extract,
}

impl SearchTable {
    fn build(self) -> Search {
        Search::new(self.target.0)
            .extract(self.extract)
            .given(self.heuristic.map(|heuristic| heuristic.0), Search::heuristic)
            .given(self.max_depth, Search::max_depth)
            .given(self.max_visits, Search::max_visits)
            .given(self.stop_after, Search::stop_after)
    }
}

/// Calls a builder's method only for a key that the file has, so that the defaults stay the library's.
trait Builder: Sized {
    fn given<T>(self, setting: Option<T>, set: fn(Self, T) -> Self) -> Self {
        setting.into_iter().fold(self, set)
    }

    fn given_checked(
        self,
        setting: &Option<Spanned<f64>>,
        source: &Source,
        set: fn(Self, f64) -> recant_operators::Result<Self>,
    ) -> Result<Self> {
        setting.iter().try_fold(self, |builder, setting| source.blame(setting, set(builder, *setting.get_ref())))
    }
}

impl<B> Builder for B {}
