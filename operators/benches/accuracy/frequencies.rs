//! Each frequency sketch against the count of every live value.

use std::cmp::Reverse;

use recant_operators::Result;
use recant_operators::aggregate::{ConservativeFrequencies, Frequencies, HeavyHitters};

use crate::data::{Case, Data};
use crate::report::{Faults, or_refused, percent, row, table};

/// The command line's capacity for Space-Saving.
pub const CAPACITY: usize = 1_000;

/// (value, true count, estimate), for each value that a sketch reports on.
type Estimates = Vec<(u64, u64, i64)>;

pub fn compare(all: &[Data], faults: &mut Faults) -> Result<()> {
    let legend = "The worst overcount as a share of the total, and how many of the true top 10 are among the 10 highest \
                  estimates. Count-Min is asked about every live value, and Space-Saving about the 1,000 that it \
                  holds. Nothing is promised of a top 10 whose shares are below 0.1%.";
    let columns = [
        "Data",
        "Count-Min",
        "Conservative, append-only",
        "Conservative, rebuilt",
        "Space-Saving, append-only",
        "Space-Saving, rebuilt",
    ];
    table("Frequencies", legend, &columns);
    let heavy = HeavyHitters::new(CAPACITY, CAPACITY)?;
    for case in all.iter().flat_map(Data::cases) {
        let live = || case.counts.iter().map(|&(value, _)| value);
        let conservative = ConservativeFrequencies::new(live());
        let sketches = [
            Some(of_all(&case, case.streamed(Frequencies::new(live())).output)),
            case.appended(conservative.clone()).map(|got| of_all(&case, got.output)),
            Some(of_all(&case, case.rebuilt(conservative).output)),
            case.appended(heavy.clone()).map(|got| of_held(&case, got.output)),
            Some(of_held(&case, case.rebuilt(heavy.clone()).output)),
        ];
        for (sketch, estimates) in columns[1..].iter().zip(&sketches) {
            let low = estimates.iter().flatten().filter(|&&(_, count, estimate)| estimate < count as i64).count();
            faults.require(low == 0, format!("{}: {sketch} undercounts {low} values", case.name));
        }
        let top = case.top_ten();
        row(&case.name, &sketches.map(|estimates| or_refused(estimates.map(|all| score(all, &top, case.total())))));
    }
    Ok(())
}

fn of_all(case: &Case, estimates: Vec<impl TryInto<i64>>) -> Estimates {
    let signed = estimates.into_iter().map(|estimate| estimate.try_into().unwrap_or(i64::MAX));
    case.counts.iter().zip(signed).map(|(&(value, count), estimate)| (value, count, estimate)).collect()
}

fn of_held(case: &Case, held: Vec<(u64, u64, u64)>) -> Estimates {
    let count = |value| case.counts.binary_search_by_key(&value, |entry| entry.0).map_or(0, |at| case.counts[at].1);
    held.into_iter().map(|(value, estimate, _)| (value, count(value), estimate as i64)).collect()
}

fn score(mut estimates: Estimates, top: &[(u64, u64)], total: u64) -> String {
    let overcount = estimates.iter().map(|&(_, count, estimate)| estimate - count as i64).max().unwrap_or(0);
    let (highest, ..) = estimates.select_nth_unstable_by_key(top.len(), |&(value, _, guess)| (Reverse(guess), value));
    let recalled = highest.iter().filter(|&&(value, count, _)| top.contains(&(value, count))).count();
    format!("{}; {recalled}", percent(overcount as f64 / total as f64))
}
