//! Nested values, the evaluator and the comparison operators.

mod dataflow;
mod limits;
#[cfg(feature = "patterns")]
mod matches;
mod model;
mod modes;
mod stages;
mod value;

use recant_operators::Value;
use recant_operators::compare::{Evaluator, Outcome, Referents};

fn json(text: &str) -> Value {
    text.parse().unwrap()
}

fn referents(pairs: &[(&str, &str)]) -> Referents {
    pairs.iter().map(|(id, text)| (*id, json(text))).collect()
}

/// What an item evaluates to, or else the last line of its trace.
fn read(evaluator: &Evaluator, item: &str) -> String {
    read_with(evaluator, item, &Referents::default())
}

fn read_with(evaluator: &Evaluator, item: &str, referents: &Referents) -> String {
    let evaluation = evaluator.evaluate_with(&json(item), 0, referents);
    evaluation.value.map_or_else(|| evaluation.trace.last().unwrap().to_string(), |value| value.to_string())
}

fn relate(evaluator: &Evaluator, previous: &str, current: &str) -> Outcome {
    evaluator.relate(&evaluator.evaluate(&json(previous)), &evaluator.evaluate(&json(current)))
}
