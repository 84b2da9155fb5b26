//! Random documents, and their figures from serde_json's trees and the textbook formulas.

use std::collections::BTreeMap;

use rand::RngExt;
use recant_operators::Number;
use recant_operators::document::{Document, Scalar};
use serde_json::{Value, json};

use crate::generate::{Random, pick};
use crate::harness::Batch;

pub type Counts<V> = BTreeMap<V, isize>;

/// Few keys and values, so that they repeat. The strings differ around the length at which they are stored apart.
pub fn random_document(random: &mut Random, _: i64) -> Document {
    fn value(random: &mut Random, depth: u32) -> Value {
        match random.random_range(0..if depth == 0 { 8 } else { 11 }) {
            0 => Value::Null,
            1 => random.random::<bool>().into(),
            2 | 3 => pick(random, &["", "\0", "7", "fourteen bytes", "fourteen bytes!", "thirteen byteé"]).into(),
            4 | 5 => random.random_range(-2..4).into(),
            6 | 7 => (f64::from(random.random_range(-99..999)) / 4.0).into(),
            8 if random.random() => {
                json!([random.random_range(0..3), pick(random, &["2026-03-01", "2025/12/31 23:59"])])
            }
            8 => (0..random.random_range(0..5)).map(|_| value(random, depth - 1)).collect(),
            _ => object(random, depth - 1),
        }
    }
    fn object(random: &mut Random, depth: u32) -> Value {
        let keys = ["a", "b", "a.b", "c"].map(|key| (key, random.random_bool(0.7))).into_iter().filter(|key| key.1);
        Value::Object(keys.map(|(key, _)| (key.to_owned(), value(random, depth))).collect())
    }
    let tree = if random.random_bool(0.1) { value(random, 1) } else { object(random, 1) };
    tree.to_string().parse().unwrap()
}

/// Every value of a document with its path, containers included.
pub fn values(document: &Document) -> Vec<(String, Value)> {
    let (mut waiting, mut all) = (vec![("$".to_owned(), document.to_string().parse::<Value>().unwrap())], Vec::new());
    while let Some((path, value)) = waiting.pop() {
        for element in value.as_array().into_iter().flatten() {
            waiting.push((format!("{path}[*]"), element.clone()));
        }
        let is_short = |all: &&Vec<Value>| {
            (2..=6).contains(&all.len()) && all.iter().all(|it| it.is_null() || scalar(it).is_some())
        };
        for (place, element) in value.as_array().filter(is_short).into_iter().flatten().enumerate() {
            all.push((format!("{path}[{place}]"), element.clone()));
        }
        for (key, field) in value.as_object().into_iter().flatten() {
            let step = if key.contains('.') { format!("[{key:?}]") } else { format!(".{key}") };
            waiting.push((format!("{path}{step}"), field.clone()));
        }
        all.push((path, value));
    }
    all
}

pub fn scalar(value: &Value) -> Option<Scalar> {
    match value {
        Value::Bool(bool) => Some(Scalar::Bool(*bool)),
        Value::Number(number) => Some(Scalar::Number(number.as_f64()?.into())),
        Value::String(text) => Some(Scalar::Text(text.as_str().into())),
        _ => None,
    }
}

#[derive(Default)]
pub struct Tally {
    /// In the order null, boolean, number, string, array, object.
    pub types: [isize; 6],
    pub empty: isize,
    pub documents: isize,
    /// Only the positive counts.
    pub scalars: Counts<Scalar>,
}

impl Tally {
    pub fn numbers(&self) -> Vec<(Number, isize)> {
        let number =
            |(value, &count): (&Scalar, _)| if let Scalar::Number(n) = value { Some((*n, count)) } else { None };
        self.scalars.iter().filter_map(number).collect()
    }
}

pub fn tallies(documents: &Batch<Document>) -> BTreeMap<String, Tally> {
    let mut tallies = BTreeMap::<String, Tally>::new();
    for (document, diff) in documents {
        let values = values(document);
        for (index, (path, value)) in values.iter().enumerate() {
            let tally = tallies.entry(path.clone()).or_default();
            let kinds = [Value::is_null, Value::is_boolean, Value::is_number, Value::is_string, Value::is_array];
            tally.types[kinds.iter().position(|is| is(value)).unwrap_or(5)] += diff;
            tally.empty += diff * isize::from([json!([]), json!({})].contains(value));
            tally.documents += diff * isize::from(values[..index].iter().all(|earlier| earlier.0 != *path));
            scalar(value).into_iter().for_each(|scalar| *tally.scalars.entry(scalar).or_default() += diff);
        }
    }
    tallies.values_mut().for_each(|tally| tally.scalars.retain(|_, count| *count > 0));
    let count = |path: String| tallies.get(&path).map_or(0, |tally| tally.types.iter().sum());
    let is_hidden = |path: &&String| {
        let array =
            path.rsplit_once('[').filter(|(_, place)| place.starts_with(char::is_numeric)).map(|(array, _)| array);
        array.is_some_and(|array| {
            let arrays = tallies[array].types[4];
            arrays < 2 || (0..6).any(|place| ![0, arrays].contains(&count(format!("{array}[{place}]"))))
        })
    };
    let hidden = Vec::from_iter(tallies.keys().filter(is_hidden).cloned());
    tallies.retain(|path, tally| tally.types.iter().sum::<isize>() > 0 && !hidden.contains(path));
    tallies
}

pub fn entropy<V>(counts: &Counts<V>) -> f64 {
    let total = counts.values().sum::<isize>() as f64;
    counts.values().map(|&count| count as f64 / total * (total / count as f64).log2()).sum()
}

/// Coarse enough to hide the model's own rounding.
pub fn rounded(figure: f64) -> i64 {
    (figure * 1e7).round() as i64
}
