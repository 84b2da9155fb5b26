//! Whatever line is taken for the header, empty lines above the file change no row.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant_formats::input::{InputFormat, ReadOptions};
use recant_plan::{DocumentPart, Kind, Source};

fuzz_target!(|bytes: &[u8]| {
    let options = ReadOptions { input: Some(InputFormat::Csv), ..ReadOptions::default() };
    let named = Source::new("named").column("k", Kind::Key).column("v", Kind::Number);
    for source in [named, Source::new("whole").column("document", Kind::Document(DocumentPart::Whole))] {
        let rows = recant_fuzz::read(bytes, &options, &source);
        // A byte-order mark counts only at the very start.
        if rows.is_some() && bytes.first().is_some_and(u8::is_ascii) {
            assert_eq!(recant_fuzz::read(&[b"\n\n", bytes].concat(), &options, &source), rows);
        }
    }
});
