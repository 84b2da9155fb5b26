//! Writes made-up data as CSV to standard output, the same on every run.
//!
//! ```text
//! cargo run --release --example generate -- standard 5000000 > file.csv
//! cargo run --example generate -- sample > examples/data/requests.csv
//! ```

mod sample;
mod workload;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use sample::sample;
use workload::{Event, Workload};

const SEED: u64 = 1;
const USAGE: &str = "\
usage: generate standard N   N rows of the standard workload: time,key,user,value
       generate changes N    the same with retractions, and a diff column
       generate sample       the request log kept in examples/data/requests.csv";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let rows = args.get(1).and_then(|rows| rows.parse().ok());
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match (&args[..], rows) {
        ([kind, _], Some(rows)) if kind == "standard" => standard(rows, &mut out),
        ([kind, _], Some(rows)) if kind == "changes" => changes(rows, &mut out),
        ([kind], _) if kind == "sample" => sample(&mut out),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("generate: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn standard(rows: usize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "time,key,user,value")?;
    for (Event { key, time, user, value }, _) in Workload::new(SEED).without_retractions().take(rows) {
        writeln!(out, "{time},k{key:02},{user},{value}")?;
    }
    Ok(())
}

fn changes(rows: usize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "time,key,user,value,diff")?;
    for (Event { key, time, user, value }, diff) in Workload::new(SEED).take(rows) {
        writeln!(out, "{time},k{key:02},{user},{value},{diff}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_committed_sample_is_the_generated_one() {
        let mut generated = Vec::new();
        sample(&mut generated).unwrap();
        let committed = include_str!("../data/requests.csv");
        assert!(str::from_utf8(&generated).unwrap().lines().eq(committed.lines()), "run `generate sample` again");
    }

    #[test]
    fn one_change_in_a_hundred_retracts_a_live_row() {
        let mut live = HashSet::new();
        for (event, diff) in Workload::new(SEED).take(100_000) {
            assert!(if diff > 0 { live.insert(event) } else { live.remove(&event) });
        }
        let retractions = (100_000 - live.len()) / 2;
        assert!((900..1100).contains(&retractions), "{retractions}");
    }

    #[test]
    fn one_row_in_a_hundred_is_late_and_the_median_is_a_thousand() {
        let events: Vec<_> = Workload::new(SEED).without_retractions().take(100_000).map(|(event, _)| event).collect();
        let delays: Vec<i64> = (1_700_000_100_000..).zip(&events).map(|(now, event)| now - event.time).collect();
        assert!(delays.iter().all(|delay| (0..=600_000).contains(delay)));
        assert!((900..1100).contains(&delays.iter().filter(|&&delay| delay > 0).count()));
        assert!((49_000..51_000).contains(&events.iter().filter(|event| event.value <= 1000).count()));
    }
}
