//! Worked values for each mode.

use recant_operators::Number;
use recant_operators::compare::Relation::*;
use recant_operators::compare::{Evaluator, Metric, Mode, Op, Overflow, Trend, Unequal};

use super::{read, relate};

fn aggregate(op: Op) -> Evaluator {
    Evaluator::new(Mode::Aggregate(op))
}

#[test]
fn scalars_compare_by_the_sign_of_the_change() {
    let relations = ["5", "8", "8", "3", "10", r#"{"$number":"NaN"}"#, r#"{"$number":"NaN"}"#, "null"]
        .windows(2)
        .map(|pair| relate(&Evaluator::default(), pair[0], pair[1]).relation)
        .collect::<Vec<_>>();
    assert_eq!(relations, [Increasing, Stable, Decreasing, Increasing, Incomparable, Incomparable, Incomparable]);
    assert_eq!(Trend::default().direction(), Mixed);
}

#[test]
fn aggregates_take_every_number_at_any_depth() {
    for (op, item, expected) in [
        (Op::Sum, "[[5,2],[9,1]]", "17"),
        (Op::Sum, "[[8,3],[7,4]]", "22"),
        (Op::Sum, "[[5,2],[9,1,3]]", "20"),
        (Op::Product, "[[5,2],[9,1,3]]", "270"),
        (Op::Mean, "[[5,2],[9,1,3],null]", "4"),
        (Op::Sum, "[[1e30,0.1],[-1e30]]", "0.1"),
        (Op::Sum, "[9223372036854775807,2]", "9223372036854775809"),
        (Op::Sum, "[]", "0"),
        (Op::Product, "[]", "1"),
        (Op::Min, "[[]]", "no numbers"),
        (Op::Min, r#"[1,{"$number":"NaN"}]"#, r#"{"$number":"NaN"}"#),
        (Op::Max, r#"[1,"a"]"#, r#""a" is not a number"#),
    ] {
        assert_eq!(read(&aggregate(op), item), expected, "{op:?} of {item}");
    }
}

#[test]
fn overflow_follows_the_policy() {
    let factors = |from: i32, to: i32| format!("{:?}", (from..=to).rev().collect::<Vec<_>>());
    let product = |overflow, item: &str| read(&aggregate(Op::Product).overflow(overflow), item);
    assert_eq!(product(Overflow::Checked, &factors(1, 20)), "2432902008176640000");
    assert_eq!(product(Overflow::Checked, &factors(1, 21)), "overflow");
    assert_eq!(product(Overflow::Checked, &factors(0, 200)), "0");
    assert_eq!(product(Overflow::Saturating, &factors(1, 21)), i64::MAX.to_string());
    assert_eq!(product(Overflow::Float, &factors(1, 21)).parse(), Ok(51_090_942_171_709_440_000.0));
    assert_eq!(read(&aggregate(Op::Sum), "[1e308,1e308]"), "overflow");
}

#[test]
fn shapes_and_depths_are_as_defined() {
    let (structure, depth) = (Evaluator::new(Mode::Structure), Evaluator::new(Mode::Depth));
    assert_eq!(["[[5,2],[9,1,3]]", "[[8],[7,4]]"].map(|item| read(&structure, item)), ["[2,3]", "[1,2]"]);
    assert_eq!(relate(&structure, "[[5,2],[9,1,3]]", "[[8],[7,4]]").relation, Incomparable);
    assert_eq!(["5", "[]", "[[5,2],[9,1]]", "[[[1]]]"].map(|item| read(&depth, item)), ["0", "1", "2", "3"]);
}

#[test]
fn unequal_shapes_follow_the_rule() {
    let rules = [Unequal::Incomparable, Unequal::Truncate, Unequal::Pad(Number::ZERO), Unequal::Reduce(Op::Sum)];
    for (previous, current, expected) in [
        ("[5,2,9]", "[8,1,7]", [Mixed; 4]),
        ("[1,2,9]", "[1,3]", [Incomparable, Increasing, Mixed, Decreasing]),
        ("[[5,2],[9]]", "[8,3,7]", [Incomparable, Incomparable, Incomparable, Increasing]),
        (r#"{"a":5,"b":1}"#, r#"{"b":2,"c":1}"#, [Incomparable, Increasing, Mixed, Decreasing]),
        (r#"["a",false]"#, r#"["b",true]"#, [Increasing; 4]),
    ] {
        let relation = |rule| relate(&Evaluator::new(Mode::Elementwise(rule)), previous, current).relation;
        assert_eq!(rules.map(relation), expected, "{previous} to {current}");
    }
}

#[test]
fn each_level_has_its_own_relation() {
    let levels = Evaluator::new(Mode::Levels(Op::Sum));
    assert_eq!(read(&levels, "[[5,2],[9,1]]"), "[[17],[7,10]]");
    assert_eq!(relate(&levels, "[[5,2],[9,1]]", "[[8,3],[7,4]]").levels, [Increasing, Increasing]);
    assert_eq!(relate(&levels, "[[5,2],[9,3]]", "[[8,3],[7,4]]").levels, [Increasing, Mixed]);
}

#[test]
fn a_measure_is_a_relation_only_with_a_threshold() {
    for (metric, previous, current, measure, near, far) in [
        (Metric::Euclidean, "[0,[0]]", "[3,[4]]", 5.0, 5.0, 4.9),
        (Metric::Euclidean, "9007199254740992", "9007199254740993", 1.0, 1.0, 0.0),
        (Metric::Cosine, "[3,4]", r#"{"$vector":[4,3]}"#, 0.96, 0.96, 0.97),
        (Metric::Cosine, "[1e300,0]", "[-1e-300,0]", -1.0, -1.0, 0.0),
        (Metric::Jaccard, "[1,2,2,3]", "[2,3,4]", 0.5, 0.5, 0.6),
    ] {
        let evaluator = Evaluator::new(Mode::Measure(metric));
        let outcome = relate(&evaluator, previous, current);
        assert_eq!((outcome.measure, outcome.relation), (Some(measure.into()), Incomparable));
        let relation = |threshold| relate(&evaluator.clone().threshold(threshold).unwrap(), previous, current).relation;
        assert_eq!([near, far].map(relation), [Stable, Mixed]);
        assert!(evaluator.threshold(f64::NAN).is_err());
    }
    assert!(Evaluator::default().threshold(1.0).is_err());
}

#[test]
fn a_difference_is_exact_and_a_ratio_needs_a_divisor() {
    let figures = |previous, current| {
        let outcome = relate(&Evaluator::default(), previous, current);
        [outcome.difference, outcome.ratio].map(|figure| figure.map_or(String::new(), |figure| figure.to_string()))
    };
    assert_eq!(
        [figures("0.1", "[0.3, 0.1]"), figures("0", "2"), figures("null", "2")],
        [["0.3", "4"], ["2", ""], ["", ""]]
    );
}

#[test]
fn structures_say_where_they_first_differ() {
    let place =
        |mode, previous, current| relate(&Evaluator::new(mode), previous, current).differs_at.unwrap_or_default();
    let [a, b] = [r#"{"a": [1, [2]], "c.d": 1, "e": 1}"#, r#"{"a": [1, [9]], "e": [1]}"#];
    assert_eq!([place(Mode::Structure, a, b), place(Mode::Structure, b, a)], [r#"$["c.d"]"#; 2]);
    assert_eq!(
        [place(Mode::Lexicographic, a, b), place(Mode::Structure, "[[5, 2], [9]]", "[[1, 1], [7, 4]]")],
        ["$.a[1][0]", "$[1][1]"]
    );
    assert_eq!([place(Mode::Structure, a, a), place(Mode::Structure, "1", "[]")], ["", "$"]);
    let within = |threshold| relate(&Evaluator::new(Mode::Structure).threshold(threshold).unwrap(), a, b).relation;
    assert_eq!([within(3.0), within(2.0)], [Stable, Mixed]);
}
