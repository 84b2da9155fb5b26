//! Deep nesting, long chains and shared references.

use std::hash::{BuildHasher, RandomState};

use recant_operators::Value;
use recant_operators::compare::*;

use super::model::MODES;
use super::{json, read_with};

/// Half of what a thread gets by default, which leaves the other half to the dataflow and the caller.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

const START: &str = r#"{"$ref":0}"#;

/// Referents 0 to `length`, each made by `link` from a reference to the next.
fn chain(length: usize, link: fn(Value) -> Value, end: &str) -> Referents {
    let links = (0..length).map(|id| (id.to_string(), link(Value::reference(&(id + 1).to_string()))));
    links.chain([(length.to_string(), json(end))]).collect()
}

#[test]
fn everything_works_at_512_levels_and_nothing_is_deeper() {
    on_a_small_stack(|| {
        for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
            let text = |depth, inside| format!("{}{inside}{}", open.repeat(depth), close.repeat(depth));
            let (low, high) = (json(&text(512, "1")), json(&text(512, "2")));
            assert!(low < high && low != high && low.to_string() == text(512, "1"));
            let bytes = bincode::serialize(&low).unwrap();
            let (copy, hasher) = (bincode::deserialize::<Value>(&bytes).unwrap(), RandomState::new());
            assert_eq!((&copy, hasher.hash_one(&copy)), (&low, hasher.hash_one(&low)));
            assert_eq!(json(&text(511, r#"{"$vector":[{"$number":"NaN"}]}"#)).depth(), 512);
            for mode in MODES {
                let evaluator = Evaluator::new(mode).prune(Rule::new("", When::Rising, Replace::First)).unwrap();
                let outcome = evaluator.relate(&evaluator.evaluate(&low), &evaluator.evaluate(&high));
                assert_eq!(outcome.status, Status::Observed);
            }

            assert!([513, 100_000].iter().all(|depth| text(*depth, "1").parse::<Value>().is_err()));
            assert!(Value::list([low.clone()]).is_err() && Value::object([("a", low)]).is_err());
        }
        // A null (token 0), wrapped in lists (token 6) of one.
        let wrapped = |depth| {
            bincode::serialize(&(depth as u64 + 1, 0_u32))
                .unwrap()
                .into_iter()
                .chain(bincode::serialize(&(6_u32, 1_u64)).unwrap().repeat(depth))
        };
        let decodes = |depth| bincode::deserialize::<Value>(&wrapped(depth).collect::<Vec<_>>()).is_ok();
        assert_eq!([512, 513, 100_000].map(decodes), [true, false, false]);
    });
}

#[test]
fn long_chains_of_references_do_not_overflow_the_stack() {
    on_a_small_stack(|| {
        let (sum, wrap) = (Evaluator::default(), |next| Value::list([next]).unwrap());
        let aliases = chain(20_000, |next| next, "7");
        assert_eq!(read_with(&sum, START, &aliases), "7");
        assert_eq!(read_with(&sum.clone().max_steps(100), START, &aliases), "out of steps");
        assert_eq!(read_with(&sum, START, &chain(512, wrap, "7")), "7");
        assert_eq!(read_with(&sum, START, &chain(5_000, wrap, "7")), "nested past 512 levels");
    });
}

#[test]
fn sixty_diamonds_are_not_exponential_in_any_mode() {
    let twice = |next: Value| Value::list([next.clone(), next]).unwrap();
    let diamonds = chain(60, twice, "1");
    for mode in MODES {
        let expected = match mode {
            Mode::Aggregate(Op::Sum) => "1152921504606846976",
            Mode::Aggregate(_) => "1",
            Mode::Depth => "60",
            _ => "out of steps",
        };
        assert_eq!(read_with(&Evaluator::new(mode), START, &diamonds), expected, "{mode:?}");
    }
    let sum = Evaluator::default();
    assert_eq!(read_with(&sum.clone().search(Search::new(When::Depth(0..=0))), START, &diamonds), "1");
    let estimating = sum.clone().max_depth(49).estimator(Estimate::Constant(1.into()));
    assert_eq!(read_with(&estimating, START, &diamonds), (1_u64 << 50).to_string());
    assert_eq!(read_with(&sum, START, &chain(200, twice, "1")), "out of steps");

    let ring = chain(60, twice, START);
    assert_eq!(read_with(&sum, START, &ring), "cycle at 0");
    assert_eq!(read_with(&sum.cycles(Cycles::Identity).max_steps(5_000), START, &ring), "out of steps");
}
