//! Exchanging HLL images with Apache DataSketches.

use std::{env, fs};

use datasketches::hll::{HllSketch, HllType, HllUnion};
use recant_operators::sketch::{HyperLogLog, Sketch};

use super::distinct::plain;

pub const WIDTHS: [HllType; 3] = [HllType::Hll4, HllType::Hll6, HllType::Hll8];

pub fn theirs(precision: u8, width: HllType, items: impl IntoIterator<Item = i64>) -> HllSketch {
    let mut sketch = HllSketch::new(precision, width).unwrap();
    items.into_iter().for_each(|item| sketch.update(item));
    sketch
}

/// An item whose rank does not fit four bits.
pub fn rare_item() -> i64 {
    (0_i64..).find(|item| mur3::murmurhash3_x64_128(&item.to_le_bytes(), 9001).1.leading_zeros() >= 16).unwrap()
}

#[test]
fn their_images_hold_our_registers_in_every_mode_and_width() {
    let rare = rare_item();
    for (precision, size) in [(10, 0), (10, 5), (10, 60), (10, 3000), (4, 3000)] {
        let items = || (1..size).chain((size > 0).then_some(rare));
        for width in WIDTHS {
            let written = theirs(precision, width, items());
            let mut read = HyperLogLog::from_bytes(&written.serialize()).unwrap();
            assert_eq!(read.to_bytes(), plain(precision, items()).to_bytes());
            assert_eq!(read.stored_estimate(), Some(written.estimate()));
            read.update(&-1);
            assert_eq!(read.stored_estimate(), None);
        }
    }
}

#[test]
fn they_estimate_from_our_images_and_count_overlap_once() {
    let rare = rare_item();
    for size in [2, 40, 700, 20_000] {
        let ours = plain(10, (0..size).chain([rare]));
        let read = HllSketch::deserialize(&ours.to_bytes()).unwrap();
        assert!((read.estimate() / ours.estimate() - 1.0).abs() < 0.02, "{size}");
        assert_eq!(HyperLogLog::from_bytes(&ours.to_bytes()).unwrap().stored_estimate(), Some(read.estimate()));

        let mut union = HllUnion::new(12).unwrap();
        union.update(&theirs(12, HllType::Hll6, size / 2..size * 2));
        union.update(&read);
        let all = plain(10, (0..size * 2).chain([rare]));
        assert_eq!(HyperLogLog::from_bytes(&union.serialize(HllType::Hll8)).unwrap().to_bytes(), all.to_bytes());
        assert!((union.estimate() / all.estimate() - 1.0).abs() < 0.03, "{size}");
    }
}

#[test]
fn an_updatable_list_has_free_slots() {
    let mut bytes = theirs(10, HllType::Hll8, 0..3).serialize();
    bytes[5] = 0;
    bytes.resize(8 + 8 * 4, 0);
    assert_eq!(HyperLogLog::from_bytes(&bytes).unwrap().to_bytes(), plain(10, 0..3).to_bytes());
}

#[test]
#[ignore = "needs the public data sets"]
fn images_written_by_java_and_cpp_give_their_estimates_and_our_registers() {
    let root = env::var("RECANT_DATA").expect("RECANT_DATA must name the folder of the data sets");
    let expected = fs::read_to_string(format!("{root}/datasketches/hll_expected.csv")).unwrap();
    let mut rebuilt = std::collections::BTreeMap::new();
    assert_eq!(expected.lines().skip(1).count(), 48);
    for line in expected.lines().skip(1) {
        let [file, size, precision, estimate] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (size, estimate): (i64, f64) = (size.parse().unwrap(), estimate.parse().unwrap());
        let sketch = HyperLogLog::from_bytes(&fs::read(format!("{root}/datasketches/{file}")).unwrap()).unwrap();
        assert!((sketch.stored_estimate().unwrap() - estimate).abs() <= 1e-12 * estimate, "{file}");
        assert!((sketch.estimate() - size as f64).abs() <= 0.05 * size as f64, "{file}");
        let ours = rebuilt.entry(size).or_insert_with(|| plain(precision.parse().unwrap(), 0..size).to_bytes());
        assert_eq!(&sketch.to_bytes(), ours, "{file}");
    }
}
