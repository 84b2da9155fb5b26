//! Compares each version of a product's bill of materials with the one before.
//!
//! A rule of our own prices each line as its quantity times its unit cost. The frame is a reference to a shared part,
//! whose cost is entered wrongly and then corrected. Only the comparisons of the version that uses it change.

use std::error::Error;

use recant::compare::{Comparison, Rule};
use recant::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    run()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn line_total(line: &Value) -> Option<f64> {
    Some(line.get("quantity")?.as_number()?.to_f64() * line.get("each")?.as_number()?.to_f64())
}

fn run() -> Result<Vec<String>, Box<dyn Error>> {
    let is_line = |part: &Value| line_total(part).is_some();
    let price = |line: &Value, _seed: u64| line_total(line).map_or(Value::NULL, Value::from);
    let evaluator = Evaluator::default().prune(Rule::new("price", is_line, price))?;

    let (mut run, (bills, parts, comparisons)) = Runner::with_workers(2).build(move |flow| {
        let (bills, versions) = flow.input::<(String, (u32, Value))>();
        let (parts, referents) = flow.input::<(String, Value)>();
        (bills, parts, flow.output(versions.compare_with_referents(evaluator.clone(), referents).comparisons))
    })?;

    let versions = ["[100, 50]", r#"[100, {"quantity": 2, "each": 30}]"#, r#"[{"$ref": "frame"}, 60]"#];
    for (version, bill) in (1..).zip(versions) {
        bills.insert(("bicycle".into(), (version, bill.parse()?)));
    }
    let wrong: Value = r#"{"quantity": 3, "each": 250}"#.parse()?;
    parts.insert(("frame".into(), wrong.clone()));
    run.commit()?;

    parts.retract(("frame".into(), wrong));
    parts.insert(("frame".into(), r#"{"quantity": 3, "each": 25}"#.parse()?));
    run.commit()?;

    let lines = comparisons.changes().into_iter().map(|change| {
        let Comparison { key, previous, current, outcome, .. } = change.payload;
        let [from, to] = [previous.evaluation.value, current.evaluation.value].map(Option::unwrap_or_default);
        let (time, diff, version) = (change.time, change.diff, current.position);
        format!("time {time}: {diff:+} {key} v{version}: {from} to {to}, {}", outcome.relation)
    });
    Ok(lines.collect())
}

#[test]
fn a_corrected_referent_changes_only_the_comparison_that_reaches_it() {
    let expected = [
        "time 0: +1 bicycle v2: 150 to 160, increasing",
        "time 0: +1 bicycle v3: 160 to 810, increasing",
        "time 1: -1 bicycle v3: 160 to 810, increasing",
        "time 1: +1 bicycle v3: 160 to 135, decreasing",
    ];
    assert_eq!(run().unwrap(), expected);
}
