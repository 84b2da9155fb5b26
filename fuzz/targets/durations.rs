//! A duration is refused, or is the same length in every unit that takes it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant::Number;
use recant_plan::{Rules, TimeUnit};

fuzz_target!(|text: &str| {
    let mut lengths = Vec::new();
    for unit in [TimeUnit::S, TimeUnit::Ms, TimeUnit::Us, TimeUnit::Ns] {
        let clock = Rules { time_unit: Some(unit), ..Rules::default() }.clock().unwrap();
        let Ok(units) = clock.duration("--size", text) else { continue };
        match text.trim().parse::<Number>() {
            Ok(bare) => assert_eq!(bare, units.into()),
            Err(_) => lengths.push(i128::from(units) * clock.unit().as_nanos() as i128),
        }
    }
    assert!(lengths.iter().all(|&nanos| nanos == lengths[0]), "{lengths:?}");
});
