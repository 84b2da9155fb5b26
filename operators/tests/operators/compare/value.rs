//! `Value` as text and as bytes.

use recant_operators::{Value, ValueKind};

use super::json;

#[test]
fn text_and_bytes_read_back_the_same() {
    for (text, kind) in [
        ("null", ValueKind::Null),
        ("-12345678901234567890123", ValueKind::Number),
        (r#"{"$number":"-inf"}"#, ValueKind::Number),
        (r#""a\"\n\u0000é""#, ValueKind::Text),
        (r#"{"$ref":"a"}"#, ValueKind::Reference),
        (r#"{"$vector":[0.5,{"$number":"NaN"}]}"#, ValueKind::Vector),
        (r#"[[],{},true,[false,1e-7]]"#, ValueKind::List),
        (r#"{"$ref":"a","b":{"$vector":["c"]}}"#, ValueKind::Object),
    ] {
        let value = json(text);
        assert_eq!((value.to_string().as_str(), value.kind()), (text, kind));
        assert_eq!(bincode::deserialize::<Value>(&bincode::serialize(&value).unwrap()).unwrap(), value);
    }
    assert_eq!(json(" { \"b\" : 2.0 ,\n\"a\" : [ ] } "), json(r#"{"a":[],"b":2}"#));
    assert_eq!(json(r#"{"$ref":7}"#), Value::reference("7"));
}

#[test]
fn malformed_text_and_repeated_keys_are_refused() {
    let texts =
        ["", "[", "[1,]", "[1 2]", "[1}", "{1:2}", r#"{"a"}"#, r#"{"a":1,}"#, "01", "+1", "1.", "NaN", "1 2", "é"];
    for text in texts.into_iter().chain([r#""\ud800""#, r#""a"#, r#"{"a":1,"\u0061":1}"#]) {
        assert!(text.parse::<Value>().is_err(), "{text}");
    }
}
