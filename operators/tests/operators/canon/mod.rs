//! Canonical text and fingerprints.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use recant_operators::Result;
use recant_operators::canon::{Arrays, Canon, Fingerprint};
use recant_operators::document::{Document, Node};

use crate::generate::{NUMBER_KINDS, number_of_kind, seeds};

fn text(canon: Canon, json: &str) -> Result<String> {
    canon.text(json.parse::<Document>()?.root())
}

#[track_caller]
fn assert_text(canon: Canon, json: &str, expected: &str) {
    assert_eq!(text(canon, json).as_deref(), Ok(expected), "{json}");
    assert_eq!(text(canon, expected).as_deref(), Ok(expected));
}

#[test]
#[ignore = "needs the public data sets"]
fn the_reference_vectors_come_out_byte_for_byte() {
    let folder = PathBuf::from(env::var("RECANT_DATA").unwrap()).join("rfc8785");
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    for name in ["arrays", "french", "structures", "unicode", "values", "weird"] {
        assert_text(Canon::default(), &read(&format!("input/{name}.json")), &read(&format!("output/{name}.json")));
    }
    let numbers = read("es6_numbers_10k.txt");
    assert_eq!(numbers.lines().count(), 10_000);
    for (bits, expected) in numbers.lines().map(|line| line.split_once(',').unwrap()) {
        let float = f64::from_bits(u64::from_str_radix(bits, 16).unwrap());
        for json in [format!("{float:e}"), format!("{float:.30e}"), format!("{float}")] {
            assert_text(Canon::default(), &json, expected);
        }
    }
}

#[test]
fn keys_sort_by_utf_16_and_only_what_must_be_is_escaped() {
    assert_text(Canon::default(), r#"{"\ufb33":1, "\ud83d\ude00":2, "z":3}"#, "{\"z\":3,\"😀\":2,\"\u{fb33}\":1}");
    assert_text(Canon::default(), r#""\/\u001F\u0008\u007f\u2028\"\\""#, "\"/\\u001f\\b\u{7f}\u{2028}\\\"\\\\\"");
    for json in [r#""\ud83d""#, r#""\ude00""#, r#""\ud83dx""#, r#""\ud83d\u0041""#] {
        assert!(text(Canon::default(), json).is_err(), "{json}");
    }
}

#[test]
fn numbers_are_written_as_javascript_writes_them_or_refused() {
    assert_text(
        Canon::default(),
        "[-0.0, 1e20, 1e21, 1E-6, 1e-7, 12.50]",
        "[0,100000000000000000000,1e+21,0.000001,1e-7,12.5]",
    );
    assert_text(Canon::default(), "1152921504606846976", "1152921504606847000");
    let error = text(Canon::default(), "[1152921504606846977]").unwrap_err().to_string();
    assert!(error.contains("1152921504606846977") && error.contains("quote"), "{error}");

    for (mut random, kind) in seeds(2000).zip((0..NUMBER_KINDS).cycle()) {
        let float = number_of_kind(&mut random, kind).to_f64();
        if float.is_finite() {
            let written = text(Canon::default(), &format!("{float:e}")).unwrap();
            assert_eq!(written.parse(), Ok(float));
            assert_text(Canon::default(), &written, &written);
        }
    }
}

#[test]
fn nfc_is_opt_in_and_comes_before_sorting() {
    let (json, nfc) = ("{\"e\u{301}\":\"A\u{30a}\",\"f\":0}", Canon::default().nfc(true));
    assert_text(Canon::default(), json, json);
    assert_text(nfc, json, "{\"f\":0,\"\u{e9}\":\"\u{c5}\"}");
    assert_text(nfc.arrays(Arrays::Set), "[\"e\u{301}\",\"\u{e9}\"]", "[\"\u{e9}\"]");
    assert!(text(nfc, "{\"e\u{301}\":1,\"f\":2,\"\u{e9}\":3}").unwrap_err().to_string().contains("NFC"));
}

#[test]
fn array_policies_apply_at_every_depth() {
    let json = r#"[{"a":[2,1]},10,9,{"a":[1,2,2]},9.0]"#;
    assert_text(Canon::default(), json, r#"[{"a":[2,1]},10,9,{"a":[1,2,2]},9]"#);
    assert_text(Canon::default().arrays(Arrays::Multiset), json, r#"[10,9,9,{"a":[1,2,2]},{"a":[1,2]}]"#);
    assert_text(Canon::default().arrays(Arrays::Set), json, r#"[10,9,{"a":[1,2]}]"#);
}

#[test]
fn the_deepest_document_has_text_and_fingerprints() {
    let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
    assert_text(Canon::default().arrays(Arrays::Set), &nested(512), &nested(512));
    let [deepest, other] = [512, 511].map(|depth| nested(depth).parse::<Document>().unwrap());
    for fingerprint in [Fingerprint::paths, Fingerprint::typed_paths, Fingerprint::merkle] {
        assert_ne!(fingerprint(deepest.root()), fingerprint(other.root()));
    }
}

#[test]
fn each_fingerprint_tells_apart_just_what_it_should() {
    // With the class of each for paths, typed paths and content.
    let documents = [
        (r#"{"a":[1,2]}"#, [0, 0, 0]),
        (r#"{ "a": [1.0, 2] }"#, [0, 0, 0]),
        (r#"{"a":[2,1]}"#, [0, 0, 1]),
        (r#"{"a":[7]}"#, [0, 0, 2]),
        (r#"{"a":["1",2]}"#, [0, 1, 3]),
        (r#"{"a":[1,2],"b":null}"#, [1, 2, 4]),
        (r#"{"a":[]}"#, [2, 3, 5]),
        (r#"{"a":{}}"#, [2, 4, 6]),
        (r#"{"a.b":1}"#, [3, 5, 7]),
        (r#"{"a":{"b":1}}"#, [4, 6, 8]),
        ("[[],1]", [5, 7, 9]),
        ("[[1]]", [6, 8, 10]),
        ("1", [7, 9, 11]),
    ];
    let content = |node: Node| Canon::default().fingerprint(node).unwrap();
    let kinds: [fn(Node) -> Fingerprint; 4] =
        [Fingerprint::paths, Fingerprint::typed_paths, content, Fingerprint::merkle];
    for (fingerprint, kind) in kinds.into_iter().zip([0, 1, 2, 2]) {
        let of = |json: &str| fingerprint(json.parse::<Document>().unwrap().root());
        for ((a, a_classes), (b, b_classes)) in documents.iter().flat_map(|a| documents.map(|b| (*a, b))) {
            assert_eq!(of(a) == of(b), a_classes[kind] == b_classes[kind], "{a} and {b}, kind {kind}");
        }
    }
}

/// Stored fingerprints depend on these bytes.
#[test]
fn fingerprints_hash_the_same_bytes_in_every_release() {
    let document: Document = r#"{"b": [true, "x"], "a": 1}"#.parse().unwrap();
    let content = Canon::default().fingerprint(document.root()).unwrap();
    assert_eq!(content.to_string(), blake3::hash(br#"{"a":1,"b":[true,"x"]}"#).to_string());

    let array = blake3::hash(b"[b\x01sx\xff");
    let object = blake3::hash(&[&b"{.a\xffi\x08\x01\0\0\0\0\0\0\0.b\xff#"[..], array.as_bytes()].concat());
    let mut subtrees = Vec::new();
    Fingerprint::for_each_subtree(document.root(), |node, hash| {
        assert_eq!(hash, Fingerprint::merkle(node));
        subtrees.push(hash.to_string());
    });
    assert_eq!(subtrees, [array.to_string(), object.to_string()]);

    let step = |parent: &[u8; 32], bytes: &[u8]| *blake3::keyed_hash(parent, bytes).as_bytes();
    let root = step(&[0; 32], b".$\xff");
    let paths =
        BTreeSet::from([root, step(&root, b".a\xff"), step(&root, b".b\xff"), step(&step(&root, b".b\xff"), b"*")]);
    assert_eq!(
        Fingerprint::paths(document.root()).as_bytes(),
        blake3::hash(&Vec::from_iter(paths).concat()).as_bytes()
    );
}
