//! Rules, graphs, depth limits, models and searches.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use recant_operators::compare::*;
use recant_operators::{Value, ValueKind};

use super::{json, read, read_with, referents, relate};

const TWO: NonZeroUsize = NonZeroUsize::new(2).unwrap();

fn constant(id: &str, when: When, value: &str) -> Rule {
    Rule::new(id, when, Replace::Constant(json(value)))
}

#[test]
fn the_first_rule_wins_and_replacements_are_not_matched_again() -> recant_operators::Result<()> {
    let evaluator = Evaluator::default()
        .generate(constant("rising", When::Rising, "[50,50]"))?
        .prune(constant("pair", When::Length(2..=2), "[10,10]"))?
        .prune(constant("inner", When::Level(1..=9), "1000"))?;
    assert_eq!(read(&evaluator, "[1,2]"), "100");
    assert_eq!(read(&evaluator, "[[1,2],[3],4]"), "1024", "only the whole is generated, and no scalar is pruned");
    assert!(evaluator.generate(constant("pair", When::Always, "0")).is_err());
    Ok(())
}

#[test]
fn traces_replay_and_seeds_depend_on_the_seed_rule_item_and_path() {
    let mut seeds = BTreeSet::new();
    for (seed, rule, id) in [(0, "a", 0), (1, "a", 0), (0, "b", 0), (0, "a", 1)] {
        let rule = Rule::new(rule, When::Level(1..=1), Replace::RandomInteger(-1000, 1000));
        let evaluator = Evaluator::new(Mode::Lexicographic).seed(seed).prune(rule).unwrap();
        let evaluate = || evaluator.evaluate_with(&json(r#"[[1],[1],{"$ref":"r"}]"#), id, &referents(&[("r", "[1]")]));
        let evaluation: Evaluation = bincode::deserialize(&bincode::serialize(&evaluate()).unwrap()).unwrap();
        assert_eq!(evaluation, evaluate());
        let replayed = evaluation.trace.iter().zip(["$[0]", "$[1]", "@r"]).map(|(event, path)| {
            let Event::Pruned(firing) = event else { panic!("{event}") };
            assert!(seeds.insert(firing.seed) && firing.path.to_string() == path);
            assert_eq!(evaluator.replay(firing).as_ref(), Some(&firing.generated));
            firing.generated.clone()
        });
        assert_eq!(Value::list(replayed).ok(), evaluation.value);
    }
}

#[test]
fn item_ids_hash_the_documented_bytes() {
    let hash = blake3::hash(b"\x02\0\0\0\0\0\0\0ab\x07\0\0\0");
    assert_eq!(item_id(&"ab", &7_u32).to_le_bytes(), hash.as_bytes()[..8]);
}

#[test]
fn vectors_follow_the_strategy() {
    let strategies = [Vectors::Keep, Vectors::Reduce(Op::Max), Vectors::Norm, Vectors::Length];
    let sum = |vectors| read(&Evaluator::default().vectors(vectors), r#"[10,{"$vector":[3,4]}]"#);
    assert_eq!(strategies.map(sum), ["17", "14", "15", "12"]);
}

#[test]
fn cycles_and_missing_referents_are_incomparable_unless_configured() {
    let graph = referents(&[("a", r#"[1,{"$ref":"b"}]"#), ("b", r#"[2,{"$ref":"a"}]"#), ("c", "1"), ("c", "2")]);
    let sum = |cycles, item| read_with(&Evaluator::default().cycles(cycles), item, &graph);
    let both = r#"[{"$ref":"a"},{"$ref":"b"}]"#;
    assert_eq!(sum(Cycles::Incomparable, r#"{"$ref":"a"}"#), "cycle at a");
    assert_eq!(sum(Cycles::Identity, both), "6");
    assert_eq!(sum(Cycles::Constant(10.into()), both), "26");
    assert_eq!(sum(Cycles::Identity, r#"{"$ref":"c"}"#), "several referents c");
    assert_eq!(sum(Cycles::Identity, r#"{"$ref":"d"}"#), "no referent d");

    let symbolic = Evaluator::new(Mode::Lexicographic).references(References::Symbolic);
    assert_eq!(relate(&symbolic, r#"[{"$ref":"a"},1]"#, r#"[{"$ref":"a"},2]"#).relation, Relation::Increasing);
    assert_eq!(relate(&symbolic, r#"{"$ref":"a"}"#, r#"{"$ref":"b"}"#).relation, Relation::Incomparable);
}

#[test]
fn unseen_parts_are_estimated_or_unknown() {
    let confidence = Confidence::default().quality(Grade::Completeness).decay(0.5).unwrap();
    let limited = Evaluator::default().max_depth(1).confidence(confidence);
    let estimating = limited.clone().estimator(Estimate::PerChild(10.into()));
    for (evaluator, item, value, status, confidence) in [
        (&limited, "5", Some(5), Status::Observed, 1.0),
        (&limited, "[5,null]", Some(5), Status::Observed, 0.25),
        (&limited, "[5,[1]]", None, Status::Unknown, 0.0),
        (&estimating, "[5,[1,[1,1]]]", Some(35), Status::Estimated, 0.125),
    ] {
        let Evaluation { value: found, status: seen, confidence: trust, .. } = evaluator.evaluate(&json(item));
        assert_eq!((found, seen, trust), (value.map(Value::from), status, confidence.into()), "{item}");
        let outcome = relate(evaluator, item, "0");
        assert_eq!((outcome.status, outcome.confidence), (status, trust));
        assert_eq!(outcome.relation, value.map_or(Relation::Unknown, |_| Relation::Decreasing));
    }
}

#[test]
fn models_are_chosen_by_pattern_confidence_and_budget() -> recant_operators::Result<()> {
    let evaluator = Evaluator::default()
        .confidence(Confidence::default().quality(Grade::Completeness))
        .budget(5)
        .model(Candidate::new("total", |item: &Value| item.get("total").cloned()).when(When::Kind(ValueKind::Object)))?
        .model(Candidate::new("exact", Compute::Exact).min_confidence(0.9)?)?
        .model(Candidate::new("rough", Compute::Extrapolate(TWO)).min_confidence(0.5)?)?;
    for (item, value, status, choice) in [
        (r#"{"total":7,"x":1}"#, Some(7), Status::Estimated, "model total at confidence 1, cost 3"),
        ("[1,2,3,4]", Some(10), Status::Observed, "model exact at confidence 1, cost 5"),
        ("[1,2,3,4,5,6]", Some(15), Status::Estimated, "model rough at confidence 1, cost 3"),
        ("[1,2,3,null]", Some(8), Status::Estimated, "model rough at confidence 0.75, cost 3"),
        ("[null]", None, Status::Unknown, "no model at confidence 0"),
    ] {
        let evaluation = evaluator.evaluate(&json(item));
        assert_eq!((evaluation.value, evaluation.status), (value.map(Value::from), status), "{item}");
        assert_eq!(evaluation.trace[0].to_string(), choice);
    }
    Ok(())
}

#[test]
fn a_search_says_no_match_only_when_it_is_complete() {
    let item = r#"[[30,1],20,{"$ref":"r"},2]"#;
    let large = || Search::new(When::Between(10.into()..=99.into()));
    let text = || Search::new(When::Kind(ValueKind::Text));
    for (search, expected) in [
        (large(), "[30,20,25]"),
        (large().extract(Extract::Sorted), "[20,25,30]"),
        (large().extract(Extract::Reduce(Op::Sum)), "75"),
        (large().extract(Extract::Count), "3"),
        (large().stop_after(TWO).extract(Extract::Last), "20"),
        (large().max_depth(1), "incomplete search: 1 of 6 matched"),
        (large().max_visits(3), "incomplete search: 1 of 3 matched"),
        (large().max_visits(5).stop_after(TWO), "[30,20]"),
        (large().heuristic(When::Length(1..=1)), "[20,25]"),
        (large().max_visits(2), "incomplete search: 0 of 2 matched"),
        (text().max_depth(1), "incomplete search: 0 of 6 matched"),
        (text().max_visits(9), "complete search: 0 of 9 matched"),
    ] {
        let evaluator = Evaluator::new(Mode::Lexicographic).search(search);
        assert_eq!(read_with(&evaluator, item, &referents(&[("r", "[25]")])), expected);
    }
}

#[test]
fn each_part_gets_its_own_model_while_the_budget_lasts() {
    let sampled = Candidate::new("sampled", Compute::Extrapolate(1.try_into().unwrap())).when(When::Length(3..=9));
    let guessed = Candidate::new("guessed", Compute::Constant(1000.into())).when(When::Length(3..=9));
    let evaluator =
        Evaluator::default().budget(3).model(sampled.for_parts()).unwrap().model(guessed.for_parts()).unwrap();
    let evaluation = evaluator.evaluate(&json("[[1, 2], [[10, 0, 0]], [5, 5, 5]]"));
    assert_eq!((evaluation.value, evaluation.status), (Some(1033.into()), Status::Estimated));
    assert_eq!(
        Vec::from_iter(evaluation.trace.iter().map(ToString::to_string)),
        ["for $[1][0], model sampled at confidence 1, cost 2", "for $[2], model guessed at confidence 1, cost 0"]
    );
}
