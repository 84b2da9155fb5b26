//! Documents and values take nothing but JSON, and read back what they print and what they send.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use libfuzzer_sys::fuzz_target;
use recant::Value;
use recant::document::Document;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

fn check<T: FromStr + Display + Debug + PartialEq + Serialize + DeserializeOwned>(text: &str) {
    let Ok(parsed) = text.parse::<T>() else { return };
    serde_json::from_str::<IgnoredAny>(text).unwrap();
    assert_eq!(parsed.to_string().parse::<T>().ok().as_ref(), Some(&parsed));
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&parsed).unwrap()), Ok(parsed));
}

fuzz_target!(|text: &str| {
    check::<Document>(text);
    check::<Value>(text);
});
