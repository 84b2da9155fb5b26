//! Inputs that are large enough for the engine to stop combining, to sort in buckets and to print on several threads.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::command::Folder;

/// A time, a key and an amount.
type Sale = (i64, u32, i64);

/// A few keys have amounts whose sums outgrow the quick form of a total.
fn sales(seed: u64, rows: i64, keys: u32) -> Vec<Sale> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let sale = |time| match random.random_range(0..50) {
        0 => (time / 2, random.random_range(0..3), random.random_range(-8_000_000_000_000..8_000_000_000_000)),
        _ => (time, random.random_range(0..keys), random.random_range(0..1000)),
    };
    (0..rows).map(sale).collect()
}

fn lines(sales: &[Sale], end: &str) -> String {
    sales.iter().map(|(time, key, amount)| format!("{time},{key},{amount}{end}\n")).collect()
}

#[test]
fn many_groups_and_windows_match_the_model() {
    let sales = sales(1, 90_000, 300_000);
    let (gone, kept) = sales.split_at(5000);
    let folder = Folder::new().with("in.csv", format!("t,k,v,d\n{}{}", lines(&sales, ",1"), lines(gone, ",-1")));
    let model = |starts: fn(i64) -> Vec<i64>, bounds: fn(i64) -> String| {
        let mut groups = BTreeMap::<_, (i64, i64)>::new();
        for &(time, key, amount) in kept {
            for start in starts(time) {
                let (count, sum) = groups.entry((key, start)).or_default();
                (*count, *sum) = (*count + 1, *sum + amount);
            }
        }
        Vec::from_iter(groups.into_iter().map(|((key, at), (count, sum))| format!("{key}{},{count},{sum}", bounds(at))))
    };
    let groups = model(|_| vec![0], |_| String::new());
    let starts = |time| vec![time / 1000 * 1000 - 1000, time / 1000 * 1000];
    let windows = model(starts, |start| format!(",{start},{}", start + 2000));
    for (job, expected) in [("group", groups), ("window --time t --time-unit ms --size 2s --slide 1s", windows)] {
        for workers in [1, 3] {
            let run = folder.run(&format!("{job} in.csv --key k --diff d --agg count,sum:v -w {workers}"), "");
            assert!(run.rows() == expected, "{job} on {workers} workers");
        }
    }
}

#[test]
fn a_long_as_of_join_matches_the_model() {
    let (mut left, right) = (sales(2, 80_000, 20), sales(3, 80_000, 20));
    let latest: BTreeMap<_, _> = right.into_iter().map(|(time, key, amount)| ((key, time), amount)).collect();
    let right: Vec<_> = latest.iter().map(|(&(key, time), &amount)| (time, key, amount)).collect();
    let folder = Folder::new().with("left.csv", format!("t,k,v\n{}", lines(&left, "")));
    let folder = folder.with("right.csv", format!("t,k,w\n{}", lines(&right, "")));
    left.sort();
    let joined = |&(time, key, amount): &Sale| match latest.range((key, 0)..=(key, time)).next_back() {
        Some(((_, at), price)) => format!("{time},{key},{amount},{at},{price}"),
        None => format!("{time},{key},{amount},,"),
    };
    let expected: Vec<_> = left.iter().map(joined).collect();
    for workers in [1, 3] {
        let run = folder.run(&format!("join left.csv right.csv --on k --kind asof --time t -w {workers}"), "");
        assert!(run.rows() == expected, "on {workers} workers");
    }
}
