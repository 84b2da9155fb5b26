//! One dataflow on two processes. The program starts a second copy of itself.
//!
//! Each process has the sales of one till. The second till refunds a sale that the first one made.

use std::env;
use std::error::Error;
use std::net::TcpListener;
use std::process::Command;

use recant::RunError;
use recant::prelude::*;

/// ((product, price), diff)
type Sale = ((&'static str, i64), isize);

/// For each till and day. The first till closes a day earlier.
const SALES: [&[&[Sale]]; 2] =
    [&[&[(("tea", 4), 2), (("cake", 7), 1)]], &[&[(("tea", 5), 1)], &[(("cake", 7), -1), (("tea", 4), 1)]]];

fn main() -> Result<(), Box<dyn Error>> {
    let given: Vec<String> = env::args().skip(1).collect();
    if !given.is_empty() {
        run(&given, 1)?;
        return Ok(());
    }
    let addresses = free_addresses()?;
    let mut second = Command::new(env::current_exe()?).args(&addresses).spawn()?;
    run(&addresses, 0)?.iter().for_each(|line| println!("{line}"));
    second.wait()?;
    Ok(())
}

fn free_addresses() -> std::io::Result<[String; 2]> {
    let (first, second) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    Ok([first.local_addr()?.to_string(), second.local_addr()?.to_string()])
}

/// Only process 0 gets any lines.
fn run(addresses: &[String], process: usize) -> Result<Vec<String>, RunError> {
    let cluster = Cluster::new(addresses, process).job("takings by product");
    let (mut run, (sales, takings)) = Runner::with_workers(2).cluster(cluster).build(|flow| {
        let (sales, rows) = flow.input::<(String, i64)>();
        (sales, flow.output(rows.group(Sum).results))
    })?;

    let mut days = SALES[process].iter();
    // A commit waits for every process, so one that has run out goes on for as long as another has more.
    while run.peers().all_gather(&days.len())?.iter().any(|&left| left > 0) {
        for &((product, price), diff) in days.next().copied().unwrap_or_default() {
            sales.update((product.to_owned(), price), diff);
        }
        run.commit()?;
    }
    let lines = takings.changes().into_iter().map(|Change { payload: (product, sum), time, diff }| {
        format!("day {time}: {diff:+} {product} {}", sum.unwrap_or_default())
    });
    Ok(lines.collect())
}

#[test]
fn process_0_sees_both_tills() {
    let addresses = free_addresses().unwrap();
    let theirs = addresses.clone();
    let second = std::thread::spawn(move || run(&theirs, 1));
    let expected = ["day 0: +1 cake 7", "day 0: +1 tea 13", "day 1: -1 cake 7", "day 1: -1 tea 13", "day 1: +1 tea 17"];
    assert_eq!(run(&addresses, 0).unwrap(), expected);
    assert_eq!(second.join().unwrap(), Ok(Vec::new()));
}
