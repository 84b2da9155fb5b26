//! The rule from a fraction to a rank.

use rand::RngExt;
use recant_operators::Quantile;
use recant_operators::exact::ValueCounts;

use crate::generate::seeds;

#[test]
fn every_thousandth_has_the_rank_of_its_decimal() {
    let mut counts = ValueCounts::default();
    (1..=1000).for_each(|value| counts.update(value.into(), 1));
    for rank in 1..=1000 {
        assert_eq!(counts.quantile(Quantile::new(f64::from(rank) / 1000.0).unwrap()), Some(rank.into()));
    }
    assert_eq!([0.0, 5e-324].map(|q| counts.quantile(Quantile::new(q).unwrap())), [Some(1.into()); 2]);
}

#[test]
fn a_quantile_gives_its_fraction_back() {
    for fraction in seeds(1000).map(|mut random| random.random::<f64>()).chain([0.0, 1.0, 1e-25]) {
        assert_eq!(Quantile::new(fraction).unwrap().to_f64(), fraction);
    }
}

#[test]
fn a_fraction_outside_zero_to_one_is_refused() {
    for fraction in [-1e-300, 1.0000001, f64::NAN, f64::INFINITY] {
        assert!(Quantile::new(fraction).is_err(), "{fraction}");
    }
}
