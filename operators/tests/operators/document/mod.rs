//! Documents: what is equal, what is refused, and their paths.

use rand::prelude::*;
use recant_operators::document::{Document, Path};
use recant_operators::{Number, Value};

pub fn document(json: &str) -> Document {
    json.parse().unwrap_or_else(|error| panic!("{json}: {error}"))
}

fn refusal(json: &str) -> String {
    json.parse::<Document>().unwrap_err().to_string()
}

fn leaves(json: &str) -> Vec<String> {
    let mut leaves = Vec::new();
    document(json).root().for_each_leaf(|path, leaf| leaves.push(format!("{path}={leaf}")));
    leaves
}

#[test]
fn spelling_does_not_tell_documents_apart() {
    let plain = r#"{"a":[1,0,2.5,"é"],"long key 1":{},"long key 2":null,"z":true}"#;
    let other = r#" { "z":true, "long key 2":null, "a":[10e-1, -0.0, 2.50, "\u00e9"], "long key 1":{ } } "#;
    assert_eq!(document(other), document(plain));
    assert_eq!(document(other).to_string(), plain);
    let different = ["1", "\"1\"", "[1]", "true", "null", "[]", "{}", "\"\"", r#"{"a":null}"#, "[1,2]", "[2,1]"];
    let documents: std::collections::BTreeSet<_> = different.map(document).into();
    assert_eq!(documents.len(), different.len());
}

#[test]
fn numbers_are_read_as_number_reads_them() {
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..3_000 {
        let words: [String; 4] = std::array::from_fn(|_| match random.random_range(0..4) {
            0 => (random.random::<i128>() >> random.random_range(1..128)).to_string(),
            1 => format!("{:e}", f64::from_bits(random.random_range(0..0x7ff << 52))),
            2 => format!("-{}.{}e{}", random.random::<u16>(), random.random::<u64>(), random.random_range(-330..300)),
            _ => (random.random::<f64>() * 1e60).to_string(),
        });
        let [a, b, c, d] = &words;
        let read = document(&format!(r#"{{"z":{d},"12345678901234567890123":"1","n":[{a} ,{b},{c}]}}"#));
        let mut numbers = Vec::new();
        read.root().for_each_leaf(|_, leaf| numbers.extend(leaf.as_number()));
        assert_eq!(numbers, words.map(|word| word.parse::<Number>().unwrap()));
    }
    assert_eq!(document("-36893488147419103233").to_string(), "-36893488147419103233");
}

#[test]
fn what_is_not_one_document_is_refused() {
    assert!(refusal(r#"{"a":{"b":1,"c":2,"\u0062":1}}"#).contains(r#"the key "b" appears twice"#));
    assert!(refusal("[1e999]").contains("too large"));
    assert!(refusal(&"9".repeat(400)).contains("too large"));
    assert!(refusal(&format!("[{}]", u128::MAX)).contains("over 38 digits"));
    for half_a_pair in [r#""\udc00""#, r#"["a\ud800b"]"#, r#""\ud800\u0041""#, r#""\ud800\ud800""#, r#""\ud800\ue000""#]
    {
        assert!(half_a_pair.parse::<Document>().is_err(), "{half_a_pair}");
    }
    for json in ["1e", "1.", "[1.e2]", "[-]", "[.5]", "[+1]", "[1x]", "[truex]", "[1\0]", "{\"a\":1,}", "[-01]", "{}{}"]
    {
        assert!(json.parse::<Document>().is_err(), "{json}");
    }
    let broken = ["", " ", "{", "[1,]", "[1] 2", "{a:1}", "nul", "\"a", "01", "[1 2]", r#""\ud800""#, "\"\t\"", "NaN"];
    for json in broken.into_iter().chain(["[012345678901234567890123]", "[12345678901234567890123,]", "[1}", "-"]) {
        assert!(refusal(json).starts_with("cannot read this as JSON"), "{json}");
    }
}

#[test]
fn nesting_stops_at_512_levels() {
    for (open, core, close) in [("[", "[]", "]"), (r#"{"a":"#, "{}", "}"), ("[", "[1]", "]")] {
        let nested = |levels: usize| open.repeat(levels - 1) + core + &close.repeat(levels - 1);
        assert_eq!(document(&nested(512)).to_string(), nested(512));
        assert_eq!(leaves(&nested(512)).len(), 1);
        assert!(refusal(&nested(513)).contains("512 levels"));
        assert!(refusal(&nested(100_000)).contains("512 levels"));
    }
}

#[test]
fn a_dot_in_a_key_does_not_make_a_step() {
    assert_eq!(leaves(r#"{"a.b":1,"a":{"b":2}}"#), ["$.a.b=2", r#"$["a.b"]=1"#]);
    let odd = leaves(r#"{"":[[],{}],"[*]":null,"a b":{" c":[[3]]}}"#);
    assert_eq!(odd, [r#"$[""][*]=[]"#, r#"$[""][*]={}"#, r#"$["[*]"]=null"#, r#"$.a b[" c"][*][*]=3"#]);
    assert_eq!(leaves("7"), ["$=7"]);

    let mut paths = Vec::new();
    document(r#"{"a":[{"b":1}]}"#).root().walk(&Path::root(), &mut |parent, step, node| {
        paths.push(format!("{} {}", parent.child(step), node.json_type()));
        parent.child(step)
    });
    assert_eq!(paths, ["$.a array", "$.a[*] object", "$.a[*].b number"]);
}

#[test]
fn many_values_under_a_long_key_are_refused_before_their_paths_are_spelled() {
    let under = |key: usize| document(&format!(r#"{{"{}":[{}0]}}"#, "k".repeat(key), "0,".repeat(10_000)));
    assert_eq!(under(255).check_paths(), Ok(()));
    assert!(under(1_000).check_paths().is_err());
}

#[test]
fn a_repeated_key_is_found_among_very_many() {
    let fields: String = (0..50_000).map(|key| format!(r#""shared prefix {key}":0,"#)).collect();
    assert_eq!(document(&format!(r#"{{{fields}"last":0}}"#)).root().fields().count(), 50_001);
    assert!(refusal(&format!(r#"{{{fields}"shared prefix 777":0}}"#)).contains("appears twice"));
}

#[test]
fn a_field_can_be_left_out() {
    let whole = document(r#"{"a":{"b":1,"c":2},"b":3}"#);
    assert_eq!(whole.without(&["b"]), document(r#"{"a":{"b":1,"c":2}}"#));
    assert_eq!(whole.without(&["a", "b"]), document(r#"{"a":{"c":2},"b":3}"#));
    assert_eq!(whole.without(&["b", "x"]), whole);
}

#[test]
fn the_floats_of_a_document_can_become_their_shortest_decimals() {
    let long = document(&format!(r#"{{"a":[0.1{}1,0.10000000000000001]}}"#, "0".repeat(40)));
    let short = document(r#"{"a":[0.1,0.10000000000000001]}"#);
    assert_ne!(long, short);
    assert_eq!(long.shortest_decimal(), short);
}

#[test]
fn a_value_becomes_the_document_that_spells_it() {
    let json = r#"[{"$ref":"x"},1.5]"#;
    assert_eq!(Document::try_from(&json.parse::<Value>().unwrap()), Ok(document(json)));
}

#[test]
fn damaged_bytes_are_refused_or_safe_to_walk() {
    let original = document(&format!(r#"{{"a":[1,2.5,{{"b":null}}],"c":"{}"}}"#, "x".repeat(255)));
    let bytes = bincode::serialize(&original).unwrap();
    assert_eq!(bincode::deserialize::<Document>(&bytes).unwrap(), original);
    let mut refused = 0;
    for (index, byte) in (0..bytes.len()).flat_map(|index| [0, 6, 8, 255].map(|byte| (index, byte))) {
        let mut damaged = bytes.clone();
        damaged[index] = byte;
        match bincode::deserialize::<Document>(&damaged) {
            Ok(document) => assert!(!document.to_string().is_empty()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 50);
}
