//! Reading bytes back, whole and damaged.

use rand::RngExt;
use recant_operators::sketch::{ConservativeCountMin, CountMin, HyperLogLog, Sketch, SpaceSaving};
use recant_operators::{Error, Result};

use super::distinct::plain;
use super::image::{WIDTHS, rare_item, theirs};
use crate::generate::{pick, seeds};

/// Cut or lengthened bytes are refused. Changed ones are refused, or give a small sketch that works.
fn damage<S: Sketch>(bytes: &[u8], read: impl Fn(&[u8]) -> Result<S>) {
    let refused = |bytes: &[u8]| matches!(read(bytes), Err(Error::Malformed { .. }));
    assert!(read(bytes).is_ok());
    assert!((0..bytes.len()).all(|length| refused(&bytes[..length])));
    assert!(refused(&[bytes, &[0; 4]].concat()));
    for mut random in seeds(1500) {
        let mut changed = bytes.to_vec();
        for _ in 0..random.random_range(1..4) {
            let reach = pick(&mut random, &[8, 40, bytes.len()]).min(bytes.len());
            let (at, any, bit) = (random.random_range(0..reach), random.random(), 1 << random.random_range(0..8));
            changed[at] = pick(&mut random, &[0, 255, any, bytes[at] ^ bit]);
        }
        match read(&changed) {
            Ok(mut sketch) => {
                assert!(sketch.heap_bytes() < 20 * bytes.len());
                sketch.merge(&sketch.clone()).unwrap();
            }
            Err(error) => assert!(matches!(error, Error::Malformed { .. })),
        }
    }
}

#[test]
fn damaged_hll_images_never_panic() {
    let rare = rare_item();
    for width in WIDTHS {
        for (precision, size) in [(8, 3), (8, 20), (5, 100)] {
            damage(&theirs(precision, width, (0..size).chain([rare])).serialize(), HyperLogLog::from_bytes);
        }
    }
    damage(&plain(5, []).to_bytes(), HyperLogLog::from_bytes);
    damage(&plain(5, [0, rare]).to_bytes(), HyperLogLog::from_bytes);
}

#[test]
fn a_changed_register_is_noticed() {
    let mut bytes = plain(8, 0..500).to_bytes();
    bytes[100] ^= 1;
    assert!(HyperLogLog::from_bytes(&bytes).is_err());
}

#[test]
fn frequency_sketches_are_read_back_and_damage_never_panics() {
    fn check<S: Sketch>(sketch: &S, read: impl Fn(&[u8]) -> Result<S>) {
        assert_eq!(read(&sketch.to_bytes()).unwrap().to_bytes(), sketch.to_bytes());
        damage(&sketch.to_bytes(), read);
    }
    let (mut plain, mut conservative) = (CountMin::new(8, 2).unwrap(), ConservativeCountMin::new(99, 2).unwrap());
    let mut hitters = SpaceSaving::new(3).unwrap();
    for (item, count) in [("oak", 5), ("", 2), ("elm", 2), ("yew", 1)] {
        plain.update(&item.to_owned(), 2 - count as isize);
        conservative.update(&item.to_owned(), count);
        hitters.update(&item.to_owned(), count);
    }
    check(&plain, CountMin::from_bytes);
    check(&conservative, ConservativeCountMin::from_bytes);
    check(&hitters, |bytes| SpaceSaving::from_bytes(bytes, |item| String::from_utf8(item.to_vec()).ok()));
    assert!(CountMin::from_bytes(&conservative.to_bytes()).is_err());
}
