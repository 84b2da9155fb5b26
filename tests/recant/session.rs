//! Plans against a naive model, through the session that a Rust program gets.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use recant::JoinKind;
use recant::engine::arrow_array::cast::AsArray;
use recant::engine::arrow_array::types::{Decimal128Type, Int64Type};
use recant::engine::arrow_array::{ArrayRef, Decimal128Array, Int64Array, RecordBatch, StringArray};
use recant::engine::*;

use crate::command::Folder;

/// A shop, if it has one, a time and cents.
type Sale = (Option<i64>, i64, i64);
/// Each row as text, with its count.
type Table = BTreeMap<String, isize>;

fn sales(name: &str) -> Plan {
    let source = Source::new(name).column("shop", Kind::Key).column("time", Kind::Time).column("price", Kind::Number);
    Plan::source(source.diff("diff")).unwrap()
}

fn money(cents: i64) -> String {
    (cents as f64 / 100.0).to_string()
}

fn key(shop: Option<i64>) -> String {
    shop.map_or("null".into(), |shop| format!("\"{shop}\""))
}

fn push(session: &mut Session, source: &str, changes: &[(Sale, i64)], as_arrow: bool) {
    if !as_arrow {
        let line = |&((shop, time, cents), diff): &(Sale, i64)| {
            format!("{},{time},{},{diff}\n", shop.map_or(String::new(), |shop| shop.to_string()), money(cents))
        };
        let text: String = changes.iter().map(line).collect();
        return session.push_text(source, InputFormat::Csv, format!("shop,time,price,diff\n{text}")).unwrap();
    }
    let integers = |part: fn(&(Sale, i64)) -> Option<i64>| Arc::new(changes.iter().map(part).collect::<Int64Array>());
    let prices = Decimal128Array::from_iter_values(changes.iter().map(|it| it.0.2.into()));
    let columns: [(_, ArrayRef); 4] = [
        ("diff", integers(|it| Some(it.1))),
        ("shop", integers(|it| it.0.0)),
        ("time", integers(|it| Some(it.0.1))),
        ("price", Arc::new(prices.with_precision_and_scale(9, 2).unwrap())),
    ];
    session.push_arrow(source, &RecordBatch::try_from_iter(columns).unwrap()).unwrap();
}

/// Random logical times for each source. `model` gets the live rows of each.
fn check(plan: &Plan, retracts: bool, model: impl Fn(&[Vec<Sale>]) -> Vec<String>) {
    for (seed, (workers, emit)) in
        (0..).zip([1, 3].into_iter().flat_map(|it| [(it, Emit::Changes), (it, Emit::Result)]))
    {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut session = Session::builder(plan.clone()).workers(workers).emit(emit).build().unwrap();
        let (mut live, mut seen) = (vec![Vec::new(); plan.sources().len()], Table::new());
        for time in 0..=25 {
            for (source, live) in plan.sources().into_iter().zip(&mut live) {
                let mut changes = Vec::new();
                for _ in 0..rng.random_range(0..12) {
                    changes.push(if retracts && !live.is_empty() && rng.random_bool(0.4) {
                        (live.swap_remove(rng.random_range(0..live.len())), -1)
                    } else {
                        let shop = Some(rng.random_range(7..13)).filter(|&shop| shop != 7);
                        (*live.push_mut((shop, rng.random_range(-20..20), rng.random_range(-8..8) * 25)), 1)
                    });
                }
                let (first, second) = changes.split_at(rng.random_range(0..=changes.len()));
                push(&mut session, &source.name, first, false);
                push(&mut session, &source.name, second, true);
            }
            assert!(if time == 25 { session.finish() } else { session.commit() }.unwrap().is_empty());
            session.changes().unwrap().iter().for_each(|(row, diff)| *seen.entry(row.to_string()).or_default() += diff);
            seen.retain(|_, count| *count != 0);
            let mut expected = Table::new();
            model(&live).into_iter().for_each(|row| *expected.entry(row).or_default() += 1);
            assert!(
                (emit == Emit::Result && time < 25) || seen == expected,
                "{plan} at {time}: {seen:?}, not {expected:?}"
            );
        }
    }
}

/// The count, the sum, the least and the nearest-rank p75 of each group.
fn measured(rows: impl Iterator<Item = (String, i64)>) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.for_each(|(group, cents)| groups.entry(group).or_default().push(cents));
    let measure = |(group, mut all): (String, Vec<i64>)| {
        all.sort();
        let [sum, least, p75] = [all.iter().sum(), all[0], all[(3 * all.len()).div_ceil(4) - 1]].map(money);
        format!("{group},{},{sum},{least},{p75}", all.len())
    };
    groups.into_iter().map(measure).collect()
}

const MEASURES: &[&str] = &["count", "sum:price", "min:price", "p75:price"];

#[test]
fn groups_and_windows_match_the_model() {
    let plain = Source::new("sales").column("shop", Kind::Key).column("time", Kind::Time).column("price", Kind::Number);
    for (input, retracts) in [(sales("sales"), true), (Plan::source(plain).unwrap(), false)] {
        let groups = input.clone().group(&["shop"], MEASURES).unwrap();
        check(&groups, retracts, |live| measured(live[0].iter().map(|&(shop, _, cents)| (key(shop), cents))));

        let sliding = WindowOptions { slide: Some("5".into()), ..WindowOptions::tumbling("time", "10") };
        check(&input.window(sliding, &["shop"], MEASURES).unwrap(), retracts, |live| {
            measured(live[0].iter().flat_map(|&(shop, time, cents)| {
                let starts = (-30..30).filter(move |start| start % 5 == 0 && (*start..start + 10).contains(&time));
                starts.map(move |start| (format!("{},{start},{}", key(shop), start + 10), cents))
            }))
        });
    }
}

#[test]
fn every_kind_of_join_matches_the_model() {
    use JoinKind::*;
    let values = |sale: Option<&Sale>| sale.map_or("null,null".into(), |sale| format!("{},{}", sale.1, money(sale.2)));
    for kind in [Inner, Left, Right, Full, Semi, Anti] {
        check(&sales("left").join(sales("right"), kind, &[("shop", "shop")]).unwrap(), true, |live| {
            let partners = |own: &Sale, side: usize| {
                Vec::from_iter(live[side].iter().filter(|it| it.0.is_some() && it.0 == own.0))
            };
            let pair = |shop, left, right| format!("{},{},{}", key(shop), values(left), values(right));
            let mut rows = Vec::new();
            for left in &live[0] {
                match (kind, &partners(left, 1)[..]) {
                    (Semi, [_, ..]) | (Anti, []) => rows.push(format!("{},{}", key(left.0), values(Some(left)))),
                    (Semi | Anti, _) => {}
                    (Left | Full, []) => rows.push(pair(left.0, Some(left), None)),
                    (_, rights) => rows.extend(rights.iter().map(|&right| pair(left.0, Some(left), Some(right)))),
                }
            }
            let alone = live[1].iter().filter(|right| matches!(kind, Right | Full) && partners(right, 0).is_empty());
            rows.extend(alone.map(|right| pair(right.0, None, Some(right))));
            rows
        });
    }
}

#[test]
fn a_group_over_a_join_matches_the_model() {
    let joined = sales("left").join(sales("right"), JoinKind::Inner, &[("shop", "shop")]).unwrap();
    check(&joined.select(&["shop", "price"]).unwrap().group(&["shop"], MEASURES).unwrap(), true, |live| {
        let pairs = live[0]
            .iter()
            .flat_map(|left| live[1].iter().filter(|it| it.0.is_some() && it.0 == left.0).map(move |_| left));
        measured(pairs.map(|&(shop, _, cents)| (key(shop), cents)))
    });
}

#[test]
fn a_file_goes_in_and_arrow_comes_out() {
    let folder = Folder::new().with("sales.csv", "shop,time,price,diff\n10,1,0.1,1\n9,2,5,1\n10,3,0.25,1\n");
    let mut session = Session::builder(sales("sales").group(&["shop"], &["sum:price"]).unwrap()).build().unwrap();
    assert!(session.read("sales", folder.path("sales.csv")).unwrap().is_empty());
    let [batch] = &session.arrow_changes().unwrap()[..] else { panic!("one batch holds two rows") };
    assert_eq!(batch["shop"].as_primitive::<Int64Type>().values(), &[9, 10]);
    let sums = batch["sum_price"].as_primitive::<Decimal128Type>();
    assert_eq!([sums.value_as_string(0), sums.value_as_string(1)], ["5.00", "0.35"]);
}

#[test]
fn a_bad_row_and_a_missing_column_are_errors_with_their_places() {
    let mut session = Session::builder(sales("sales")).build().unwrap();
    let names: ArrayRef = Arc::new(StringArray::from(vec!["a"]));
    let error = session.push_arrow("sales", &RecordBatch::try_from_iter([("shop", names)]).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("sales: no column \"time\""), "{error}");
    session.push_text("sales", InputFormat::Csv, "shop,time,price,diff\na,1,2,1\na,1,x,1\n").unwrap();
    assert!(session.commit().unwrap_err().to_string().starts_with("sales:3: column \"price\": \"x\""));
    assert!(sales("sales").group(&["shop"], &["sum:shop"]).is_err());
}

#[test]
fn a_row_past_the_limit_is_refused_in_any_arrow_batch() {
    let plan = recant::sql::Sql::new().plan("CREATE TABLE t (a TEXT, b TEXT); SELECT count(a), count(b) FROM t");
    let (mut session, half) = (Session::builder(plan.unwrap()).build().unwrap(), "x".repeat(33 << 20));
    let mut push = |a: [&str; 2], b: [&str; 2]| {
        let columns =
            [("a", a), ("b", b)].map(|(name, texts)| (name, Arc::new(StringArray::from(texts.to_vec())) as ArrayRef));
        session.push_arrow("t", &RecordBatch::try_from_iter(columns).unwrap())
    };
    push([&half, ""], ["", &half]).unwrap();
    let error = push(["", &half], ["", &half]).unwrap_err().to_string();
    assert!(error.starts_with("t:2: a row is longer than 64 MiB"), "{error}");
}

#[test]
fn later_arrow_batches_go_by_their_own_columns_and_name_their_own_rows() {
    let plan =
        recant::sql::Sql::new().plan("CREATE TABLE t (a BIGINT NOT NULL, b BIGINT); SELECT a - b FROM t").unwrap();
    let mut session = Session::builder(plan).skip_bad_rows().build().unwrap();
    for names in [["a", "b"], ["a", "b"], ["b", "a"], ["b", "a"], ["a", "b"]] {
        let column = |name| -> ArrayRef {
            Arc::new(Int64Array::from_iter(
                (1..=5000).map(|row| if name == "a" { (row != 4500).then_some(7) } else { Some(2) }),
            ))
        };
        session.push_arrow("t", &RecordBatch::try_from_iter(names.map(|name| (name, column(name)))).unwrap()).unwrap();
        let [bad] = &session.commit().unwrap()[..] else { panic!("one row is null") };
        assert!(bad.to_string().starts_with("t:4500: "), "{bad}");
        let changes = session.changes().unwrap();
        assert_eq!(Vec::from_iter(changes.iter().map(|(row, diff)| (row.to_string(), diff))), [("5".into(), 4999)]);
    }
}
