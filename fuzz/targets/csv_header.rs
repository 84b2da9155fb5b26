//! Whatever line is taken for the header, empty lines above the file change no row.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant_formats::input::{InputFormat, Kind, ReadOptions, Schema};

fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions { input: Some(InputFormat::Csv), ..ReadOptions::default() };
    let named = Schema { keys: vec!["k".into()], values: vec![("v".into(), Kind::Number)], ..Schema::default() };
    for schema in [named, Schema { document: true, ..Schema::default() }] {
        let rows = recant_fuzz::read(bytes, &options, &schema);
        // A byte-order mark counts only at the very start.
        if rows.is_some() && bytes.first().is_some_and(u8::is_ascii) {
            assert_eq!(recant_fuzz::read(&[b"\n\n", bytes].concat(), &options, &schema), rows);
        }
    }
});
