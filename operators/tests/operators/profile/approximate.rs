//! Sketched figures against exact ones.

use rand::RngExt;
use rand_distr::{Normal, Zipf};
use recant_operators::Quantile;
use recant_operators::document::Scalar;
use recant_operators::prelude::*;

use super::{of_values, operator};
use crate::document::document;
use crate::generate::{Random, seeds};
use crate::harness::{SETUPS, inserts, net};

/// Identifiers, skewed codes, a few codes, and numbers whose MAD is small beside their median.
const KINDS: [fn(&mut Random) -> f64; 4] = [
    |random| random.random_range(-1e6..1e9),
    |random| random.sample(Zipf::new(1e5, 1.1).unwrap()),
    |random| random.random_range(0..5).into(),
    |random| random.sample(Normal::new(1000.0, 10.0).unwrap()),
];

#[test]
fn the_exact_figures_are_within_the_bounds() {
    for (mut random, kind) in seeds(4).zip(KINDS) {
        let values: Vec<_> = (0..12_000).map(|_| (kind(&mut random), 1)).collect();
        let [exact, sketched] = [Profiler::exact(), Profiler::approximate()]
            .map(|profiler| of_values(&profiler.quantiles([Quantile::new(0.99).unwrap()]), values.clone()));
        let (bounds, truth) = (sketched.bounds.unwrap(), exact.entropy.unwrap().to_f64());
        let ([fewest, most], [low, high]) = (bounds.distinct, bounds.entropy.map(Number::to_f64));
        assert!((fewest..=most).contains(&exact.distinct) && most * 100 <= fewest * 104, "{bounds:?}");
        assert!(low - 1e-9 <= truth && truth <= high + 1e-9, "{truth} {bounds:?}");
        assert!((sketched.entropy.unwrap().to_f64() - truth).abs() < 0.15, "{truth} {:?}", sketched.entropy);

        let [exact, sketched] = [exact.numbers, sketched.numbers].map(Option::unwrap);
        let [truths, estimates] = [&exact, &sketched].map(|n| [n.min, n.median, n.max, n.quantiles[0]]);
        for (truth, estimate) in truths.map(Number::to_f64).into_iter().zip(estimates.map(Number::to_f64)) {
            assert!((estimate - truth).abs() <= truth.abs() * bounds.relative_error.to_f64() * (1.0 + 1e-9));
        }
        assert!((sketched.mad.to_f64() - exact.mad.to_f64()).abs() <= bounds.mad_error.unwrap().to_f64());
        assert_eq!(sketched.benford, exact.benford);
    }
}

#[test]
fn the_state_levels_off() {
    let ids = |batch: i64| inserts((0..20_000).map(|id| document(&format!(r#""{batch}-{id}""#))));
    let bytes = operator(&Profiler::approximate(), false).run(SETUPS[0], &[ids(0), ids(1), ids(2)]).bytes;
    assert!(bytes[0] > 0 && bytes[2] < 1 << 20, "{bytes:?}");
}

#[test]
fn append_only_finds_frequent_values_and_rejects_retractions() {
    let rare = |batch: i64| inserts((0..1500).map(|id| document(&(batch * 1500 + id).to_string())));
    let history = [rare(0), vec![(document("true"), 70), (document("1"), -1)], rare(1)];
    let dataflow = operator(&Profiler::approximate_append_only(), true);
    let rows = net(&dataflow.run(SETUPS[0], &history).changes);
    assert_eq!(rows, net(&dataflow.run(SETUPS[4], &history).changes));

    let [(Ok((_, profile)), 1), (Err((_, Rejection::Retraction)), -1)] = &rows[..] else { panic!("{rows:?}") };
    let error = profile.bounds.as_ref().unwrap().top[0];
    assert_eq!((profile.count, &profile.top[0].0), (3070, &Scalar::Bool(true)));
    assert!((70..=70 + error).contains(&profile.top[0].1) && error <= 3);
}
