//! Sketches of the distribution of numbers.

mod aggregates;
mod datadog;
mod ddsketch;
mod hdr;
mod tdigest;

use rand::RngExt;
use recant_operators::sketch::Sketch;
use recant_operators::{Error, Number, Quantile, Result};

use crate::generate::{Random, pick, seeds, wild_number};

fn percentiles<T>(mut read: impl FnMut(Quantile) -> T) -> Vec<T> {
    (0..=100).map(|percent| read(Quantile::new(f64::from(percent) / 100.0).unwrap())).collect()
}

/// Crowded values fill a sketch's array, and wild ones its list.
fn value(random: &mut Random, wild_share: f64) -> Number {
    if random.random_bool(wild_share) { wild_number(random) } else { random.random_range(-20.0..200.0_f64).into() }
}

fn is_malformed<S>(result: Result<S>) -> bool {
    matches!(result, Err(Error::Malformed { .. }))
}

fn assert_only_the_whole_is_read<S>(bytes: &[u8], parse: fn(&[u8]) -> Result<S>) {
    assert!(parse(bytes).is_ok());
    assert!((0..bytes.len()).all(|length| is_malformed(parse(&bytes[..length]))));
    assert!(is_malformed(parse(&[bytes, &[0]].concat())));
}

/// Damaged bytes are refused, or give a small sketch that can be merged and `used`.
fn assert_damage_is_harmless<S: Sketch>(bytes: &[u8], parse: fn(&[u8]) -> Result<S>, used: impl Fn(&mut S)) {
    let mut refused = 0;
    for mut random in seeds(2_000) {
        let mut damaged = bytes.to_vec();
        for _ in 0..random.random_range(1..4) {
            let (any, at) = (random.random(), random.random_range(0..bytes.len()));
            let byte = pick(&mut random, &[0, 0x7f, 0x80, 0xff, any, any]);
            damaged[at..].iter_mut().take(pick(&mut random, &[1, 1, 1, 4, 9])).for_each(|old| *old = byte);
        }
        match parse(&damaged) {
            Ok(mut sketch) => {
                assert!(sketch.heap_bytes() < 200 * bytes.len());
                used(&mut sketch);
                sketch.merge(&sketch.clone()).unwrap();
                used(&mut sketch);
            }
            error => {
                assert!(is_malformed(error));
                refused += 1;
            }
        }
    }
    assert!(refused > 0);
}

fn assert_merge_is_refused<S: Sketch>(mut sketch: S, unlike: &S) {
    let before = sketch.to_bytes();
    assert!(matches!(sketch.merge(unlike), Err(Error::Unlike { .. })));
    assert_eq!(sketch.to_bytes(), before);
}
