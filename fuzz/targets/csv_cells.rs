//! Any text that is written as a CSV cell, in quotes where it needs them, reads back as it was.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant_formats::input::{Quote, ReadOptions};
use recant_plan::{Cell, Kind, Source};

fuzz_target!(|text: &str| {
    let cells: Vec<_> = text.split('~').collect();
    let source = Source::new("cells").column("first", Kind::AsTyped).column("second", Kind::AsTyped);
    let (delimiter, line_break) = [(",", "\n"), (";", "\r\n"), ("\t", "\n")][text.len() % 3];
    let written = |cell: &str| match cell.contains(['"', '\r', '\n']) || cell.contains(delimiter) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.to_owned(),
    };
    let mut file = ["id", "first", "second"].join(delimiter) + line_break;
    for (id, pair) in cells.chunks_exact(2).enumerate() {
        file += &([id.to_string(), written(pair[0]), written(pair[1])].join(delimiter) + line_break);
    }

    let (delimiter, quote) = (delimiter.bytes().next(), Some(Quote::Double));
    let options = ReadOptions { delimiter, quote, footer: Some(0), ..ReadOptions::default() };
    let rows = recant_fuzz::read(file.as_bytes(), &options, &source).unwrap();
    let read = rows.into_iter().flat_map(|row| row.unwrap().0);
    let expected =
        cells.chunks_exact(2).flatten().map(|&cell| if cell.is_empty() { Cell::Null } else { Cell::Text(cell.into()) });
    assert_eq!(Vec::from_iter(read), Vec::from_iter(expected), "{file:?}");
});
