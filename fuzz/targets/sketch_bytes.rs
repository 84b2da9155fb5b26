//! Bytes are refused, or give a sketch that can be read out, updated, merged, written and read again.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use recant::sketch::*;
use recant::{Number, Quantile, Result};

fn check<S: Sketch>(bytes: &[u8], read: impl Fn(&[u8]) -> Result<S>, work: impl Fn(&mut S)) {
    let Ok(mut sketch) = read(bytes) else { return };
    let again = read(&sketch.to_bytes()).unwrap();
    assert_eq!(again.is_zero(), sketch.is_zero());
    sketch.error_bound();
    work(&mut sketch);
    sketch.merge(&again).unwrap();
    work(&mut sketch);
    sketch.to_bytes();
}

fn check_order(quantile: impl Fn(Quantile) -> Option<Number>) {
    let values = [0.0, 0.01, 0.5, 0.99, 1.0].map(|q| quantile(Quantile::new(q).unwrap()));
    assert!(values.iter().flatten().is_sorted(), "{values:?}");
}

fuzz_target!(|bytes: &[u8]| {
    for convention in [DatadogConvention::Python, DatadogConvention::GoAndJava] {
        let Ok(sketch) = DdSketch::from_datadog(bytes, convention) else { continue };
        check(&sketch.to_bytes(), DdSketch::from_bytes, |sketch| {
            check_order(|q| sketch.quantile(q));
            sketch.update(7.into(), 1);
        });
    }
    check(bytes, HdrHistogram::from_bytes, |sketch| {
        check_order(|q| sketch.quantile(q));
        sketch.update(7.into(), 1);
    });
    check(bytes, TDigest::from_bytes, |sketch| {
        check_order(|q| sketch.quantile(q));
        sketch.update(7.into(), 1);
    });
    check(bytes, HyperLogLog::from_bytes, |sketch| {
        assert!(sketch.estimate() >= 0.0 && sketch.reduced(4).unwrap().estimate() >= 0.0);
        sketch.update(&7);
    });
    check(bytes, CountMin::from_bytes, |sketch| {
        sketch.update(&7, 1);
        sketch.estimate(&7);
    });
    check(bytes, ConservativeCountMin::from_bytes, |sketch| {
        sketch.update(&7, 1);
        assert!(sketch.estimate(&7) > 0);
    });
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).ok();
    check(
        bytes,
        |bytes| SpaceSaving::from_bytes(bytes, text),
        |sketch| {
            sketch.update(&"7".to_owned(), 1);
            assert_eq!(sketch.top(1).len(), 1);
        },
    );
});

// Chance alone seldom gets past a header, so now and then a mutation starts afresh from a whole sketch.
fuzz_mutator!(|bytes: &mut [u8], length: usize, most: usize, seed: u32| {
    match seed.is_multiple_of(256).then(|| whole_sketch(seed / 256)).filter(|whole| whole.len() <= most) {
        Some(whole) => {
            bytes[..whole.len()].copy_from_slice(&whole);
            whole.len()
        }
        None => fuzzer_mutate(bytes, length, most),
    }
});

fn whole_sketch(seed: u32) -> Vec<u8> {
    fn filled<S: Sketch>(sketch: Result<S>, items: u32, update: impl Fn(&mut S, u32)) -> Vec<u8> {
        let mut sketch = sketch.unwrap();
        (0..items).for_each(|item| update(&mut sketch, item * item % 1000));
        sketch.to_bytes()
    }
    let items = seed / 7 % 100;
    match seed % 7 {
        0 => filled(DdSketch::new(0.2), items, |sketch, item| sketch.update((i64::from(item) - 9).into(), 1)),
        1 => filled(HdrHistogram::new(1), items, |sketch, item| sketch.update(item.into(), 1)),
        2 => filled(TDigest::new(10), items, |sketch, item| sketch.update(item.into(), 1)),
        3 => filled(HyperLogLog::new(8), items, |sketch, item| sketch.update(&item)),
        4 => filled(CountMin::new(4, 2), items, |sketch, item| sketch.update(&item, 1)),
        5 => filled(ConservativeCountMin::new(4, 2), items, |sketch, item| sketch.update(&item, 1)),
        _ => filled(SpaceSaving::new(4), items, |sketch, item| sketch.update(&item.to_string(), 1)),
    }
}
