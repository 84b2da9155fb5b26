use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::SliceRandom;
use recant_operators::learn::{Belief, LearnRows, Learner, Prediction, Rule, Rules};

use super::model::{self, Cluster, Features};
use crate::generate::{Random, history, pick, seeds};
use crate::harness::{Batch, Dataflow, Rows, net};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Seen {
    Rule(char, Vec<u8>, Vec<u8>, usize),
    Answer(char, Vec<(u64, char)>),
}

fn seen(rule: &Rule<u8, char>) -> Seen {
    Seen::Rule(*rule.label(), rule.must().to_vec(), rule.may().to_vec(), rule.examples())
}

fn modelled(Cluster { label, members }: &Cluster) -> Seen {
    let must = model::held_by(members, |holders| holders == members.len());
    Seen::Rule(*label, must, model::held_by(members, |holders| holders < members.len()), members.len())
}

fn ranking(prediction: &Prediction<char>) -> Vec<(u64, char)> {
    let second = prediction.runner_up_distance().zip(prediction.runner_up());
    let both = [(prediction.distance(), prediction.label())].into_iter().chain(second);
    both.map(|(distance, label)| (distance.to_bits(), *label)).collect()
}

/// Up to `most` features, unsorted and with repeats.
fn features(random: &mut Random, most: usize, kinds: u8) -> Vec<u8> {
    (0..random.random_range(0..=most)).map(|_| random.random_range(0..kinds)).collect()
}

fn set(features: &[u8]) -> Features {
    features.iter().copied().collect()
}

#[test]
fn rules_match_the_model_in_any_order() {
    for mut random in seeds(30) {
        let (margin, kinds) = (pick(&mut random, &[0.0, 0.3, 0.6, 1.0]), pick(&mut random, &[6, 150]));
        let example = |_| (pick(&mut random, &['a', 'b', 'c']), features(&mut random, kinds as usize / 6 + 4, kinds));
        let mut examples = Vec::from_iter((0..12).map(example));
        let clusters = model::learn(&examples.iter().map(|(label, on)| (*label, set(on))).collect(), margin);
        examples.shuffle(&mut random);
        let rules = Learner::with_margin(margin).unwrap().learn(examples);
        let expected = BTreeSet::from_iter(clusters.iter().map(modelled));
        assert_eq!(Vec::from_iter(rules.as_slice().iter().map(seen)), Vec::from_iter(expected));
        let query = features(&mut random, 20, kinds + 2);
        assert_eq!(ranking(&rules.classify(query.clone()).unwrap()), model::classify(&clusters, &set(&query)));
    }
}

#[test]
fn rules_and_predictions_follow_retractions() {
    // Rows with a digit are queries, and rows with a letter are examples.
    let dataflow = Dataflow::new(|rows: Rows<(char, Vec<u8>)>| {
        let rules = rows.clone().filter(|row| row.0.is_alphabetic()).learn(Learner::default());
        let answers = rows.filter(|row| row.0.is_numeric()).classify(rules.clone());
        answers.map(|(key, prediction)| Seen::Answer(key, ranking(&prediction))).concat(rules.map(|rule| seen(&rule)))
    });
    let expected = |past: &[Batch<(char, Vec<u8>)>]| {
        let (examples, queries): (Vec<_>, Vec<_>) = net(past).into_iter().partition(|(row, _)| row.0.is_alphabetic());
        let live = examples.iter().filter(|(_, count)| *count > 0).map(|((label, on), _)| (*label, set(on)));
        let clusters = model::learn(&live.collect(), 0.3);
        let answers = queries.iter().filter(|_| !clusters.is_empty());
        let answers =
            answers.map(|((key, on), count)| (Seen::Answer(*key, model::classify(&clusters, &set(on))), *count));
        answers.chain(clusters.iter().map(|cluster| (modelled(cluster), 1))).collect()
    };
    for mut random in seeds(5) {
        let row = |random: &mut Random, _| (pick(random, &['a', 'b', 'c', '1', '2']), features(random, 7, 8));
        // Two predictions can differ in their counts of features and still look the same here.
        dataflow.check_where(&history(&mut random, row), expected, |seen| matches!(seen, Seen::Rule(..)));
    }
}

#[test]
fn a_near_miss_stops_a_generalisation() {
    let either = [('x', vec![0, 1]), ('x', vec![0, 2])];
    assert_eq!(Learner::default().learn(either.clone()).as_slice()[0].to_string(), "x: must {0}, may {1, 2}");
    let rules = Learner::default().learn(either.into_iter().chain([('y', vec![0, 1, 2])]));
    assert_eq!(rules.as_slice().len(), 3);
    assert_eq!(rules.classify([0, 1, 2]).unwrap().label(), &'y');
}

#[test]
fn filling_in_keeps_what_is_given_and_marks_the_rest() {
    use Belief::{Given, Inferred};
    let rules = Learner::default().learn([('x', vec![0, 1, 2, 3]), ('x', vec![0, 1, 2]), ('y', vec![4, 5])]);
    let completion = rules.fill_in([(0, true), (0, false), (1, false), (4, false), (9, true)]).unwrap();
    assert_eq!((completion.prediction.label(), completion.prediction.distance()), (&'x', 2.0 / 3.0));
    assert_eq!(
        Vec::from_iter(completion.features),
        [
            (0, Given(true)),
            (1, Given(false)),
            (2, Inferred(true)),
            (4, Given(false)),
            (5, Inferred(false)),
            (9, Given(true))
        ]
    );
}

#[test]
fn no_rules_give_no_answer() {
    let rules = Rules::<u8, char>::from_iter([]);
    assert_eq!((rules.classify([1]), rules.fill_in([(1, true)])), (None, None));
}

#[test]
fn a_margin_out_of_range_is_refused() {
    assert!([-0.1, 1.1, f64::NAN].into_iter().all(|margin| Learner::with_margin(margin).is_err()));
}
