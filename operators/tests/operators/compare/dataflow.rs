//! `compare`, `compare_with_referents` and `trend` against the naive model.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rand::RngExt;
use recant_operators::compare::{Cycles, Mode, Relation, Replace, Rule, Search, When};
use recant_operators::prelude::*;

use super::model::{MODES, Tree, relate};
use crate::generate::{history, seeds};
use crate::harness::{Batch, Dataflow, Rows, SETUPS, inserts, net};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum In {
    Item(u8, u8, Tree),
    Referent(u8, Tree),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Out {
    Pair(u8, [(u8, Value); 2], (Relation, Option<Number>)),
    UnknownSearch(u8, u8, Value),
    Trend(u8, Relation, [i64; 6]),
}

fn dataflow(evaluator: Evaluator, with_referents: bool) -> Dataflow<In, Out> {
    Dataflow::new(move |rows: Rows<In>| {
        let items = rows.clone().flat_map(|row| match row {
            In::Item(key, position, tree) => Some((key, (position, tree.value()))),
            In::Referent(..) => None,
        });
        let referents = rows.flat_map(|row| match row {
            In::Referent(id, tree) => Some((id.to_string(), tree.value())),
            In::Item(..) => None,
        });
        let evaluator = evaluator.clone();
        let compared =
            if with_referents { items.compare_with_referents(evaluator, referents) } else { items.compare(evaluator) };
        let trends = compared.comparisons.clone().trend();
        let pairs = compared.comparisons.map(|pair| {
            let items = [pair.previous, pair.current].map(|entry| (entry.position, entry.value));
            Out::Pair(pair.key, items, (pair.outcome.relation, pair.outcome.measure))
        });
        pairs
            .concat(compared.unknown_searches.map(|(key, item)| Out::UnknownSearch(key, item.position, item.value)))
            .concat(
                trends.map(|(key, trend)| Out::Trend(key, trend.direction(), Relation::ALL.map(|r| trend.count(r)))),
            )
    })
}

enum Read {
    As(Tree),
    Incomparable,
    Unknown,
    NoMatch,
    UnknownSearch,
}

fn model(past: &[Batch<In>], mode: Mode, read: fn(&Tree, &[(u8, Tree)]) -> Read) -> Batch<Out> {
    let (mut items, mut referents, mut out) = (Vec::new(), Vec::new(), Batch::new());
    for (row, count) in net(past).into_iter().filter(|row| row.1 > 0) {
        match row {
            In::Item(key, position, tree) => items.push((key, position, tree, count)),
            In::Referent(id, tree) => referents.push((id, tree)),
        }
    }
    let (mut readers, mut trends) = (BTreeMap::new(), BTreeMap::<u8, [i64; 6]>::new());
    for item @ (key, position, tree, count) in &items {
        match read(tree, &referents) {
            Read::NoMatch => {}
            Read::UnknownSearch => out.push((Out::UnknownSearch(*key, *position, tree.value()), *count)),
            _ => {
                let earlier = readers.insert(key, item).map(|earlier| (earlier, 1));
                for (earlier, count) in earlier.into_iter().chain((*count > 1).then_some((item, count - 1))) {
                    let result = match (read(&earlier.2, &referents), read(tree, &referents)) {
                        (Read::As(a), Read::As(b)) => relate(mode, &a, &b),
                        (Read::Unknown, _) | (_, Read::Unknown) => (Relation::Unknown, None),
                        _ => (Relation::Incomparable, None),
                    };
                    trends.entry(*key).or_default()[result.0 as usize] += count as i64;
                    out.push((
                        Out::Pair(*key, [(earlier.1, earlier.2.value()), (*position, tree.value())], result),
                        count,
                    ));
                }
            }
        }
    }
    out.extend(trends.into_iter().map(|(key, counts)| match counts {
        [_, 0, 0, 0, 0, 0] => (Out::Trend(key, Relation::Increasing, counts), 1),
        [0, 0, _, 0, 0, 0] => (Out::Trend(key, Relation::Decreasing, counts), 1),
        _ => (Out::Trend(key, Relation::Mixed, counts), 1),
    }));
    out
}

fn histories(count: u64, links: bool) -> impl Iterator<Item = Vec<Batch<In>>> {
    seeds(count).map(move |mut random| {
        history(&mut random, |random, _| match (random.random_range(0..5), Tree::random(random, 2, links)) {
            (0, tree) if links => In::Referent(random.random_range(0..4), tree),
            (key, tree) => In::Item(key % 2, random.random_range(0..12), tree),
        })
    })
}

#[test]
fn every_mode_matches_the_model() {
    for (history, mode) in histories(17, false).zip(MODES) {
        let model = |past: &[_]| model(past, mode, |tree, _| Read::As(tree.clone()));
        dataflow(Evaluator::new(mode), false).check(&history, model);
    }
}

#[test]
fn referents_match_the_model() {
    let read = |tree: &Tree, referents: &[_]| tree.resolved(referents, &[]).map_or(Read::Incomparable, Read::As);
    for (history, mode) in histories(4, true).zip([Mode::default(), Mode::Lexicographic].repeat(2)) {
        // A new evaluation can leave the same summary, so these changes need not be minimal.
        dataflow(Evaluator::new(mode), true).check_where(&history, |past| model(past, mode, read), |_| false);
    }
}

#[test]
fn unknown_items_keep_their_place_and_fruitless_searches_do_not() {
    let limited =
        |tree: &Tree, _: &[_]| if tree.at_level(2).is_empty() { Read::As(tree.clone()) } else { Read::Unknown };
    let searched = |tree: &Tree, _: &[_]| {
        let positive = tree.children().iter().chain([tree]).filter(|part| matches!(part, Tree::Leaf(1..)));
        match positive.cloned().collect::<Vec<_>>() {
            found if !found.is_empty() && !tree.at_level(2).is_empty() => Read::Unknown,
            found if !found.is_empty() => Read::As(Tree::List(found)),
            _ if tree.at_level(2).is_empty() => Read::NoMatch,
            _ => Read::UnknownSearch,
        }
    };
    for history in histories(2, false) {
        let (sum, search) = (Evaluator::default(), Search::new(When::Between(1.into()..=9.into())).max_depth(1));
        dataflow(sum.clone().max_depth(1), false).check(&history, |past| model(past, Mode::default(), limited));
        dataflow(sum.search(search), false).check(&history, |past| model(past, Mode::default(), searched));
    }
}

fn tagged(tag: i32, link: u8) -> Tree {
    Tree::List(vec![Tree::Leaf(tag), Tree::Link(link)])
}

#[test]
fn a_changed_referent_evaluates_only_the_items_that_reach_it() {
    let evaluated = Arc::new(Mutex::new(Vec::new()));
    let log = evaluated.clone();
    let spy = move |item: &Value| {
        log.lock().unwrap().push(item.children()[0].to_string());
        false
    };
    let evaluator = Evaluator::default().cycles(Cycles::Identity).generate(Rule::new("spy", spy, Replace::First));
    let dataflow = dataflow(evaluator.unwrap(), true);

    // Item n names referent n. Referent 0 leads to 1, 1 and 2 lead to each other, and 3 leads to the missing 4.
    let items = (0..4).map(|n| In::Item(0, n, tagged(n.into(), n)));
    let referent = |id, tag, link| In::Referent(id, tagged(tag, link));
    let start = items.chain([(0, 1), (1, 2), (2, 1), (3, 4)].map(|(id, link)| referent(id, 0, link)));
    let (history, expected): (Vec<_>, Vec<_>) = [
        (inserts(start), "0123"),
        (vec![(referent(2, 0, 1), -1), (referent(2, 5, 1), 1)], "012"),
        (vec![(referent(0, 0, 1), -1), (referent(0, 0, 3), 1)], "0"),
        (inserts([In::Referent(4, Tree::Leaf(1))]), "03"),
        (inserts([referent(9, 0, 1), referent(1, 0, 2)]), ""),
    ]
    .into_iter()
    .unzip();
    for (setup, times) in [SETUPS[0], SETUPS[5]].into_iter().flat_map(|setup| (1..=5).map(move |n| (setup, n))) {
        dataflow.run(setup, &history[..times]);
        let mut evaluated = std::mem::take(&mut *evaluated.lock().unwrap());
        let mut expected: Vec<_> = expected[..times].concat().chars().map(String::from).collect();
        evaluated.sort();
        expected.sort();
        assert_eq!(evaluated, expected, "after {times} times in {setup:?}");
    }
}

#[test]
fn a_late_item_leaves_the_seeds_of_the_others_alone() {
    let dice = Rule::new("dice", When::Always, Replace::RandomInteger(0, 1 << 40));
    let evaluator = Evaluator::new(Mode::Measure(recant_operators::compare::Metric::Euclidean)).generate(dice).unwrap();
    let items = |positions: &[u8]| inserts(positions.iter().map(|position| In::Item(0, *position, Tree::Leaf(0))));
    let changes = dataflow(evaluator, false).run(SETUPS[4], &[items(&[1, 2, 4, 5, 6]), items(&[3])]).changes;
    let pairs = net(&changes[1..]).into_iter().filter_map(|change| match change {
        (Out::Pair(_, [(from, _), (to, _)], (_, Some(distance))), diff) => Some((from, to, distance > 0.into(), diff)),
        _ => None,
    });
    assert_eq!(pairs.collect::<Vec<_>>(), [(2, 3, true, 1), (2, 4, true, -1), (3, 4, true, 1)]);
}
