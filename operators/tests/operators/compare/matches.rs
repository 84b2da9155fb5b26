//! Patterns against trying every stretch of every sequence.

use rand::RngExt;
use recant_operators::compare::{MatchRows, TracePattern};
use recant_operators::prelude::*;

use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, inserts, net};

/// A position is an event time and a rank.
type Item = ((i64, u8), i64);
type Found = (u8, Item, Item, usize);
/// It is given the sign of each step.
type Accepts = fn(&[i64]) -> bool;

const PATTERNS: [(&str, Accepts); 4] = [
    ("increasing{2} decreasing", |steps| steps == [1, 1, -1]),
    ("Increasing+", |steps| steps.iter().all(|&step| step == 1)),
    ("decreasing .* increasing", |steps| matches!(steps, [-1, .., 1])),
    ("(stable | decreasing){1, 2} increasing?", |steps| matches!(steps, [..1] | [..1, ..1] | [..1, 1] | [..1, ..1, 1])),
];

fn model(past: &[Batch<(u8, Item)>], accepts: Accepts, span: i64) -> Batch<Found> {
    let live = Vec::from_iter(net(past).into_iter().filter(|(_, count)| *count > 0).map(|(row, _)| row));
    inserts((0..live.len()).filter_map(|last| {
        let (key, to) = live[last];
        let is_match = |&first: &usize| {
            let steps = Vec::from_iter(live[first..=last].windows(2).map(|pair| (pair[1].1.1 - pair[0].1.1).signum()));
            live[first].0 == key && to.0.0 - live[first].1.0.0 <= span && accepts(&steps)
        };
        (0..last).find(is_match).map(|first| (key, live[first].1, to, last - first))
    }))
}

#[test]
fn late_and_retracted_items_make_and_unmake_matches() {
    for (text, accepts) in PATTERNS {
        let mut found = 0;
        for (mut random, span) in seeds(4).zip([2, 5, 9, 100]) {
            let pattern = TracePattern::new(text, span).unwrap();
            let history = history(&mut random, |random, _| {
                let position = (random.random_range(-5..20), random.random_range(0..2));
                (random.random_range(0..2), (position, random.random_range(0..5)))
            });
            let dataflow = Dataflow::new(move |rows: Rows<(u8, Item)>| {
                let items = rows.map(|(key, (position, value))| (key, (position, Value::from(value))));
                let item = |(position, value): (_, Value)| (position, value.as_number().unwrap().to_i64().unwrap());
                let matches = items.compare(Evaluator::default()).comparisons.matches(&pattern, |at| at.0, None);
                matches.map(move |(key, it)| (key, item(it.first), item(it.last), it.comparisons))
            });
            dataflow.check_where(&history, |past| model(past, accepts, span), |_| false);
            found += model(&history, accepts, span).len();
        }
        assert!(found > 0, "{text}");
    }
}

#[test]
fn a_mistake_in_a_pattern_is_named() {
    let nested = format!("{}stable{}", "(".repeat(9999), ")".repeat(9999));
    let mistakes = [
        ("rises{3}", "rises"),
        ("stable é", "é"),
        ("[stable]", "["),
        ("(stable", "regular expression"),
        ("stable, stable", "regular expression"),
        ("stable 3", "regular expression"),
        ("((stable{999}){999}){999}", "modest"),
        (&nested, "modest"),
        ("stable*", "at least one"),
        ("", "at least one"),
    ];
    for (text, cause) in mistakes {
        assert!(TracePattern::new(text, 1).unwrap_err().to_string().contains(cause), "{text:.30}");
    }
}
