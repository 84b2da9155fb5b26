//! Motifs against a walk of serde_json's trees.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use recant_operators::document::Document;
use recant_operators::prelude::*;
use recant_operators::similar::Similarity;
use serde_json::{Map, Value, json};

use super::model::{components, jaccard};
use crate::generate::{Random, history, pick, seeds};
use crate::harness::{Batch, Dataflow, SETUPS, inserts, net};

fn document(random: &mut Random) -> String {
    let mut address = json!({"a": 1, "b": "x", "c": true, "d": [1, 2], "e": {}});
    for key in ["a", "f", "g"].into_iter().filter(|_| random.random_ratio(1, 3)) {
        address[key] = json!(null);
    }
    pick(random, &[json!({"to": address}), json!([address, address, 7]), address, json!(3)]).to_string()
}

/// What `describe` makes of each subtree, with its net count and the least path at which that is positive.
fn occurrences<D: Ord>(past: &[Batch<String>], describe: fn(&Value) -> Option<D>) -> Vec<(D, i64, String)> {
    let mut counts = BTreeMap::<D, BTreeMap<String, i64>>::new();
    for (text, count) in net(past) {
        let mut pending = vec![("$".to_owned(), serde_json::from_str::<Value>(&text).unwrap())];
        while let Some((path, value)) = pending.pop() {
            let before = pending.len();
            pending.extend(value.as_array().into_iter().flatten().map(|child| (format!("{path}[*]"), child.clone())));
            pending.extend(value.as_object().into_iter().flatten().map(|(k, v)| (format!("{path}.{k}"), v.clone())));
            if let Some(description) = describe(&value).filter(|_| pending.len() > before) {
                *counts.entry(description).or_default().entry(path).or_default() += count as i64;
            }
        }
    }
    let total = |(description, paths): (D, BTreeMap<String, i64>)| {
        let count = Some(paths.values().sum()).filter(|&count| count > 0)?;
        Some((description, count, paths.into_iter().find(|path| path.1 > 0)?.0))
    };
    counts.into_iter().filter_map(total).collect()
}

fn size(value: &Value) -> u64 {
    let children = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    1 + children.map(size).sum::<u64>()
}

#[test]
fn repeated_subtrees_match_the_model() {
    let dataflow = Dataflow::new(|texts| {
        let found = texts.map(|text: String| text.parse::<Document>().unwrap()).repeated_subtrees();
        found.map(|it| ((it.preview, it.values), it.count, it.path.to_string()))
    });
    for mut random in seeds(4) {
        dataflow.check(&history(&mut random, |random, _| document(random)), |past| {
            let found = occurrences(past, |value| Some((value.to_string(), size(value))));
            inserts(found.into_iter().filter(|found| found.1 > 1).map(|((mut text, size), count, path)| {
                if text.len() > 100 {
                    text.replace_range(100.., "…");
                }
                ((text, size), count, path)
            }))
        });
    }
}

type Shape = BTreeSet<(String, &'static str)>;

fn shape(value: &Value) -> Option<Shape> {
    let name = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    Some(value.as_object()?.iter().map(|(key, value)| (key.clone(), name(value))).collect())
}

fn text(shape: &Shape) -> String {
    Value::from_iter(shape.iter().cloned()).to_string()
}

/// The family, the shape, its count and its path.
fn near_motifs(similarity: Similarity) -> Dataflow<String, (String, String, i64, String)> {
    Dataflow::new(move |texts| {
        let found = texts.map(|text: String| text.parse::<Document>().unwrap()).near_motifs(similarity);
        found.map(|it| (it.family.to_string(), it.shape.to_string(), it.count, it.path.to_string()))
    })
}

#[test]
fn near_motifs_match_the_model() {
    let name = |shape: &Shape| {
        recant_operators::canon::Fingerprint::merkle(text(shape).parse::<Document>().unwrap().root()).to_string()
    };
    // With this recall, none of the few pairs is missed.
    let dataflow = near_motifs(Similarity::default().recall(0.999_999).unwrap());
    for mut random in seeds(4) {
        dataflow.check(&history(&mut random, |random, _| document(random)), |past| {
            let found = occurrences(past, shape);
            let pairs = found.iter().flat_map(|a| found.iter().map(move |b| (&a.0, &b.0)));
            let near = pairs.filter(|(a, b)| a != b && jaccard(a, b) >= 0.8);
            let families = components(&near.map(|(a, b)| (name(a), name(b))).collect::<Vec<_>>());
            inserts(found.into_iter().filter_map(|(shape, count, path)| {
                Some((families.get(&name(&shape))?.clone(), text(&shape), count, path))
            }))
        });
    }
}

#[test]
fn wide_shapes_that_differ_in_a_field_are_near_whatever_their_size() {
    let object = |keys: std::ops::Range<u32>| Value::from_iter(keys.map(|key| (key.to_string(), 0))).to_string();
    for (fields, first) in [(255, 0), (512, 1000), (2000, 2000)] {
        let objects = [first..first + fields, first..first + fields + 1, 9000..9000 + fields].map(object);
        let history = [inserts(objects.clone()), vec![(objects[0].clone(), -1)]];
        let changes = near_motifs(Similarity::default()).run(SETUPS[3], &history).changes;
        let [((a, ..), 1), ((b, ..), 1)] = &changes[0][..] else { panic!("{} changes", changes[0].len()) };
        assert_eq!(a, b);
        assert_eq!(net(&changes), []);
    }
}
