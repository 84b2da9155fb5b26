//! The plain data structures, at sizes and edges that the dataflows do not reach.

use rand::RngExt;
use recant_operators::Number;
use recant_operators::aggregate::{Aggregate, Context, Entropy, Ewma, ExactDistinct, Mad, TopK};
use recant_operators::exact::DecayedMean;

use super::model;
use crate::generate::{NUMBER_KINDS, Random, changes, number_of_kind, pick, scattered, seeds, undo, wild_number};
use crate::harness::{Batch, Data, inserts, net};

fn state<V, A: Aggregate<V>>(aggregate: &A, rows: &[(V, isize)]) -> A::State {
    let mut state = aggregate.make();
    rows.iter().for_each(|(value, diff)| aggregate.update(&mut state, value, *diff));
    state
}

fn read<V, A: Aggregate<V>>(aggregate: &A, rows: &[(V, isize)]) -> A::Output {
    aggregate.read(&state(aggregate, rows), &Context::default())
}

/// The result, which must survive shuffling, merging, serializing, and `noise` that comes and goes.
fn stable<V: Data, A: Aggregate<V>>(random: &mut Random, aggregate: &A, rows: &Batch<V>, noise: Batch<V>) -> A::Output {
    let noisy = [rows.clone(), noise.clone(), undo(&[noise])].concat();
    let parts = scattered(random, &noisy, 4);
    let mut merged = state(aggregate, &parts[0]);
    for part in &parts[1..] {
        let bytes = bincode::serialize(&state(aggregate, part)).unwrap();
        aggregate.merge(&mut merged, &bincode::deserialize(&bytes).unwrap());
    }
    let result = aggregate.read(&merged, &Context::default());
    assert_eq!(result, read(aggregate, &net(&parts)), "{rows:?}");
    undo(&parts).iter().for_each(|(value, diff)| aggregate.update(&mut merged, value, *diff));
    assert!(aggregate.is_zero(&merged) && aggregate.is_zero(&state(aggregate, &[noisy, undo(&parts)].concat())));
    result
}

fn check_items<V: Data + recant_operators::Item>(item: fn(u32) -> V) {
    for (mut random, size) in seeds(24).zip([1, 3, 9, 40, 600, 1500].into_iter().cycle()) {
        let [rows, noise] = [(); 2].map(|()| changes(&mut random, size, |r, _| item(r.random_range(0..size as u32))));
        let (distinct, top, entropy) =
            stable(&mut random, &(ExactDistinct, TopK::new(5).unwrap(), Entropy), &rows, noise);
        let values = net(&[rows]);
        let ranking = model::by_frequency(&values);
        assert_eq!((distinct as usize, &top[..]), (ranking.len(), &ranking[..ranking.len().min(5)]));
        assert_near(entropy, model::entropy(&values));
    }
}

#[track_caller]
fn assert_near(found: Option<Number>, expected: Option<f64>) {
    assert_eq!(found.is_some(), expected.is_some());
    let (found, expected) = (found.unwrap_or_default().to_f64(), expected.unwrap_or_default());
    assert!((found - expected).abs() <= 4.0 * f64::EPSILON * expected, "{found} is not {expected}");
}

#[test]
fn counts_of_items_equal_their_models_for_any_history() {
    check_items(|item| item);
    check_items(|item| item.to_string());
}

#[test]
fn entropy_is_accurate_when_one_item_dominates() {
    for mut random in seeds(500) {
        let count = |item| (item, 1 + (random.random::<u64>() >> random.random_range(4..64)) as isize);
        let rows: Batch<u8> = (0..3).map(count).collect();
        assert_near(read(&Entropy, &rows), model::entropy(&rows));
    }
}

#[test]
fn entropy_of_equal_counts_is_whole_for_powers_of_two() {
    for (bits, count) in (0..8).flat_map(|bits| [1, 3, 1_000_000_000_007, (1 << 55) - 1].map(|count| (bits, count))) {
        let rows: Batch<u32> = (0..1 << bits).map(|item| (item, count)).collect();
        assert_eq!(read(&Entropy, &rows), Some(bits.into()));
    }
}

#[test]
fn mad_equals_its_model_for_every_kind_of_number() {
    for (mut random, kind) in seeds(900).zip((0..NUMBER_KINDS + 2).cycle()) {
        let size = pick(&mut random, &[1, 2, 3, 4, 7, 12, 90]);
        let value = |random: &mut Random, _| match kind {
            0..NUMBER_KINDS => number_of_kind(random, kind),
            NUMBER_KINDS => wild_number(random),
            _ => pick(random, &[f64::NEG_INFINITY, -1.0, 0.5, 7.0, f64::INFINITY, f64::NAN]).into(),
        };
        let mut rows = changes(&mut random, size, value);
        if random.random_bool(0.8) {
            rows.iter_mut().for_each(|row| row.1 %= 7);
        }
        assert_eq!(read(&Mad, &rows), model::mad(&net(std::slice::from_ref(&rows))), "{rows:?}");
    }
}

#[test]
fn the_decayed_mean_equals_one_that_forgets_nothing() {
    for (mut random, kind) in seeds(200).zip((0..NUMBER_KINDS).cycle()) {
        let (half_life, reach) = (pick(&mut random, &[1, 7, 1000]), pick(&mut random, &[2, 300, 3000]));
        let time = |random: &mut Random| random.random_range(-reach * half_life..reach * half_life);
        let rows = inserts((0..12).map(|_| (time(&mut random), number_of_kind(&mut random, kind))));
        let noise = changes(&mut random, 12, |random, _| (random.random(), wild_number(random)));
        let mean = stable(&mut random, &Ewma::new(half_life).unwrap(), &rows, noise);
        assert_eq!(mean.map(Number::to_f64), model::decayed_mean(&rows, half_life).map(Number::to_f64), "{rows:?}");
    }
}

#[test]
fn the_decayed_mean_of_a_constant_is_that_constant_at_any_times() {
    for mut random in seeds(200) {
        let (value, half_life) = (wild_number(&mut random), pick(&mut random, &[1, 3, 1 << 60, i64::MAX]));
        let rows = [i64::MIN, i64::MAX, i64::MAX - 2, -1, random.random()].map(|time| ((time, value), 3));
        assert_eq!(
            read(&Ewma::new(half_life).unwrap(), &rows).map(Number::to_f64).map(f64::to_bits),
            Some(value.to_f64().to_bits())
        );
    }
}

#[test]
fn bad_parameters_and_unlike_merges_are_refused() {
    assert!(TopK::new(0).is_err() && Ewma::new(0).is_err() && Ewma::new(-1).is_err());
    assert!(DecayedMean::new(1).unwrap().merge(&DecayedMean::new(2).unwrap()).is_err());
}
