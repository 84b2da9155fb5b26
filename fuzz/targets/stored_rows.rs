//! Bytes are refused, or give a row that is stored, packed and printed as itself, and can be aggregated.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant::Number;
use recant::aggregate::{Aggregate, Context, Quantiles, Variance};
use recant_engine::store::FirstRow;
use recant_plan::{Cell, Row};

type Change = (FirstRow, isize);

fuzz_target!(|bytes: &[u8]| {
    let Ok(change) = postcard::from_bytes::<Change>(bytes) else { return };
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&change).unwrap()).as_ref(), Ok(&change));

    let ((key, (_, cells)), diff) = change;
    let aggregate = (Variance, Quantiles::new([0.5]).unwrap());
    let mut state = Aggregate::<Cell>::make(&aggregate);
    for cell in key.cells().chain(cells) {
        assert!(Row::from_iter([&cell]).cells().eq([cell.clone()]));
        let printed = cell.json().to_string();
        match &cell {
            Cell::Number(number) => assert_eq!(printed.trim_matches('"').parse::<Number>().ok(), Some(*number)),
            Cell::Document(document) => document.root().for_each_leaf(|path, _| assert!(path.starts_with('$'))),
            _ => {}
        }
        aggregate.update(&mut state, &cell, diff % 1000);
    }
    Aggregate::<Cell>::settle(&aggregate, &mut state);
    Aggregate::<Cell>::read(&aggregate, &state, &Context::default());
});
