//! A change event is refused, or gives at most a delete and an insert, whatever stands around it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant_formats::input::{InputFormat, ReadOptions};
use recant_plan::{Kind, Source};

/// So that short inputs reach the rows and their types.
const ENVELOPES: [&str; 4] = [
    "@",
    r#"{"op":"u","before":{"id":1,"v":2},"after":{"id":@}}"#,
    r#"{"before":{"id":1},"after":{"id":1,"k":"a","v":2},"source":{"table":"t"},"op":@}"#,
    r#"{"schema":{"fields":[{"field":"after","fields":[{"field":"v","name":@}]}]},"payload":{"op":"c","after":{"id":1,"v":"AQI="}}}"#,
];

fuzz_target!(|text: &str| {
    let options = ReadOptions { input: Some(InputFormat::Debezium), ..ReadOptions::default() };
    let source = Source::new("events").column("k", Kind::Key).column("v", Kind::Number).upsert(&["id"]);
    for event in ENVELOPES.map(|envelope| envelope.replace('@', &text.replace(['\n', '\r'], " "))) {
        let Some(rows) = recant_fuzz::read(event.as_bytes(), &options, &source) else { continue };
        let diffs: Vec<_> = rows.iter().flatten().map(|(_, diff)| *diff).collect();
        assert!(matches!(diffs[..], [] | [1] | [-1] | [-1, 1]), "{diffs:?}");
        if let Some(twice) = recant_fuzz::read(format!("{event}\n{event}").as_bytes(), &options, &source) {
            assert_eq!(twice.len(), 2 * rows.len());
        }
    }
});
