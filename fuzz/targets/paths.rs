//! The names that messages and profiles give to a place in a document lead back to that place.

#![no_main]

use libfuzzer_sys::fuzz_target;
use recant::document::{Path, Step};
use recant_formats::input::path;

fuzz_target!(|text: &str| {
    let any_keys = text.split('/').map(str::to_owned).collect();
    for keys in path::parse(text).into_iter().chain([any_keys]) {
        let column = keys.iter().fold(String::new(), |parent, key| path::join(&parent, key));
        assert_eq!(path::parse(&column).as_ref(), Some(&keys), "{column:?}");
        let profiled = keys.iter().fold(Path::root(), |parent, key| parent.child(Step::Key(key)));
        assert_eq!(path::parse(profiled.as_str()), Some(keys), "{profiled:?}");
    }
});
