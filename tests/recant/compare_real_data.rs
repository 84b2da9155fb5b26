//! `recant compare` on public data sets, against plain loops.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use crate::compare::columns;
use crate::real_data::load;

fn direction<T: PartialOrd>(previous: T, current: T) -> &'static str {
    match current.partial_cmp(&previous).unwrap() {
        Ordering::Greater => "increasing",
        Ordering::Equal => "stable",
        Ordering::Less => "decreasing",
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn shuffled_and_partly_retracted_taxi_counts_give_the_trace_of_the_sorted_remainder() {
    let (folder, rows) = load("metrics/nyc_taxi.csv");
    let is_retracted = |index: &usize| index % 7 < 2;
    let mut shuffled: Vec<usize> = (0..rows.len()).collect();
    shuffled.sort_by_key(|&index| (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let inserts = shuffled.iter().map(|&index| format!("1,{}\n", rows[index].join(",")));
    let retractions = shuffled.iter().copied().filter(is_retracted).map(|i| format!("-1,{}\n", rows[i].join(",")));
    let log = format!("diff,timestamp,value\n{}", inserts.chain(retractions).collect::<String>());

    let kept: Vec<_> = (0..rows.len()).filter(|index| !is_retracted(index)).map(|index| &rows[index]).collect();
    let line = |pair: &[&Vec<String>]| {
        let [from, to] = [0, 1].map(|side| pair[side][0].replace(' ', "T"));
        let [a, b] = [0, 1].map(|side| pair[side][1].parse::<i64>().unwrap());
        format!("{from}Z,{to}Z,{a},{b},{},observed,1.0,{a},{b},,,{},{:?}", direction(a, b), b - a, b as f64 / a as f64)
    };
    let expected: Vec<_> = kept.windows(2).map(line).collect();
    assert!(expected.len() > 7000);
    for flags in ["-w 1", "-w 3 --batch 97"] {
        let run = folder.run(&format!("compare --value value --order timestamp --diff diff {flags}"), &log);
        assert!(run.rows() == expected, "{flags}");
    }
}

type Point = [f64; 3];

/// The relation, and the measure if the mode has one.
fn relate(mode: &str, a: Point, b: Point) -> (&'static str, Option<f64>) {
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let near = |is_near| if is_near { "stable" } else { "mixed" };
    let [old, new] = [a, b].map(|point| BTreeSet::from(point.map(|number| (number + 0.0).to_bits())));
    let shared = old.intersection(&new).count() as f64;
    match mode {
        "aggregate" | "levels" => (direction(dot(a, [1.0; 3]), dot(b, [1.0; 3])), None),
        "structure" | "depth" => ("stable", None),
        "lexicographic" => (direction(a, b), None),
        "elementwise" => match ((0..3).any(|axis| b[axis] > a[axis]), (0..3).any(|axis| b[axis] < a[axis])) {
            (true, true) => ("mixed", None),
            (rises, falls) => (direction(falls, rises), None),
        },
        "set" if old.is_subset(&new) || new.is_subset(&old) => (direction(old.len(), new.len()), Some(shared)),
        "set" => (if shared > 0.0 { "mixed" } else { "incomparable" }, Some(shared)),
        "euclidean --threshold 10" => {
            let step = [0, 1, 2].map(|axis| b[axis] - a[axis]);
            (near(dot(step, step) <= 100.0), Some(dot(step, step).sqrt()))
        }
        "cosine --threshold 0.99" => {
            let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
            (near(cosine >= 0.99), Some(cosine))
        }
        _ => (near(shared > 0.0), Some(shared / old.union(&new).count() as f64)),
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn earthquake_coordinates_match_a_plain_loop_in_every_mode() {
    let (folder, _) = load("json/earthquakes.jsonl");
    let point = |line: &str| {
        let quake: serde_json::Value = serde_json::from_str(line).unwrap();
        [0, 1, 2].map(|axis| quake["geometry"]["coordinates"][axis].as_f64().unwrap())
    };
    let points: Vec<Point> = folder.read("earthquakes.jsonl").lines().map(point).collect();
    assert!(points.len() > 1000);
    let orders = ["aggregate", "levels", "structure", "depth", "lexicographic", "elementwise", "set"];
    let measures = ["euclidean --threshold 10", "cosine --threshold 0.99", "jaccard --threshold 0.1"];
    for mode in orders.into_iter().chain(measures) {
        let job = format!("compare earthquakes.jsonl --value geometry.coordinates --output jsonl --mode {mode}");
        let run = folder.run(&job, "");
        let (relations, measures): (Vec<_>, Vec<_>) = points.windows(2).map(|p| relate(mode, p[0], p[1])).unzip();
        assert!(columns(&run, "relation") == relations, "{mode}");
        if measures[0].is_some() {
            for (found, expected) in columns(&run, "measure").iter().zip(measures.into_iter().flatten()) {
                assert!((found.parse::<f64>().unwrap() - expected).abs() < 1e-9, "{mode}: {found}, not {expected}");
            }
        }
    }
}
