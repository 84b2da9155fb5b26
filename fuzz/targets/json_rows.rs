//! A line of JSON gives a row only if it is an object, and then has the text that another parser finds in it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant_formats::input::{InputFormat, ReadOptions, quote_non_finite};
use recant_plan::{Cell, Kind, Source};
use serde::de::IgnoredAny;
use serde_json::Value;

fuzz_target!(|text: &str| {
    let source = Source::new("rows").column("a", Kind::AsTyped).column("b.c", Kind::AsTyped);
    let read = |text: &str, format| {
        recant_fuzz::read(text.as_bytes(), &ReadOptions { input: Some(format), ..ReadOptions::default() }, &source)
    };
    read(text, InputFormat::Json);
    let line = text.split(['\n', '\r']).next().unwrap_or_default().trim_start_matches('\u{feff}');
    let rows = read(line, InputFormat::Jsonl).unwrap_or_default();
    let [Some((cells, _))] = &rows[..] else { return };

    serde_json::from_str::<IgnoredAny>(&quote_non_finite(line)).unwrap();
    let Ok(object) = serde_json::from_str::<Value>(line) else { return };
    assert!(object.is_object());
    for (cell, pointer) in cells.iter().zip(["/a", "/b/c"]) {
        match object.pointer(pointer) {
            Some(Value::String(text)) => assert_eq!(*cell, Cell::Text(text.into())),
            Some(Value::Null) => assert_eq!(*cell, Cell::Null),
            _ => {}
        }
    }
});
