//! A stream joined to a table that is kept by upserts.
//!
//! Each order gets its product's name, by a left join, and the price that held when it was placed, by an as-of join.
//! A mistyped price is then corrected, and only the order that was placed under it changes.

use recant::RunError;
use recant::prelude::*;

type Product = u32;
type Day = i64;
type Cents = u32;

fn main() -> Result<(), RunError> {
    run()?.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn run() -> Result<Vec<String>, RunError> {
    let (mut run, (names, prices, orders, report)) = Runner::with_workers(2).build(|flow| {
        // Both tables arrive as (identity, sequence number, row). A price is known by its number in the price list.
        let (names, name_log) = flow.input::<(Product, u64, Option<String>)>();
        let (prices, price_log) = flow.input::<(u32, u64, Option<(Product, (Day, Cents))>)>();
        let (orders, placed) = flow.input::<(Product, (Day, char))>();

        let priced = placed.asof_join(price_log.upsert().rows.map(|(_, price)| price));
        (names, prices, orders, flow.output(priced.left_join(name_log.upsert().rows)))
    })?;

    names.insert((1, 0, Some("pears".into())));
    prices.insert((100, 0, Some((1, (1, 240)))));
    prices.insert((101, 1, Some((1, (5, 26_000)))));
    orders.insert((1, (3, 'A')));
    orders.insert((1, (6, 'B')));
    orders.insert((2, (6, 'C')));
    run.commit()?;

    prices.insert((101, 2, Some((1, (5, 260)))));
    run.commit()?;

    let lines = report.changes().into_iter().map(|Change { payload, time, diff }| {
        let (product, ((day, (order, price)), name)) = payload;
        let name = name.unwrap_or_else(|| format!("product {product}"));
        let price = price.map_or("no price".into(), |(_, cents)| format!("{cents} cents"));
        format!("time {time}: {diff:+} order {order}, day {day}: {name}, {price}")
    });
    Ok(lines.collect())
}

#[test]
fn a_corrected_price_changes_only_the_order_placed_under_it() {
    let expected = [
        "time 0: +1 order A, day 3: pears, 240 cents",
        "time 0: +1 order B, day 6: pears, 26000 cents",
        "time 0: +1 order C, day 6: product 2, no price",
        "time 1: -1 order B, day 6: pears, 26000 cents",
        "time 1: +1 order B, day 6: pears, 260 cents",
    ];
    assert_eq!(run().unwrap(), expected);
}
