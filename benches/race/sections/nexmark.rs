//! Nexmark against dbsp.

use crate::checksum::agreed;
use crate::contestants::dbsp;
use crate::contestants::nexmark::QUERIES;
use crate::driver::drive;
use crate::load::Load;
use crate::measures::RATE;
use crate::report::{self, Comparison, Target};
use crate::rounds::{interleave, median};
use crate::{Options, Result};

const EACH: Target = Target::AtLeast(1.0);
const GEOMETRIC_MEAN: Target = Target::AtLeast(2.0);

pub fn run(options: &Options) -> Result<()> {
    report::line(format_args!("## Nexmark, over {} changes\n", options.changes));
    let (load, mut heats) = (Load::nexmark(options.changes), Vec::new());
    for query in QUERIES.iter().filter(|query| query.is_raced && options.wants(query.name)) {
        let laps =
            interleave(options.rounds, [(true, 1), (false, 1), (true, 2), (false, 2)], |&(is_ours, workers)| {
                match is_ours {
                    true => drive(query.dataflow, &load, workers).map(Some),
                    false => {
                        (!options.without_dbsp).then(|| dbsp::run(query.name, options.changes, workers)).transpose()
                    }
                }
            })?;
        let laps = laps.map(|laps| laps.into_iter().flatten().collect::<Vec<_>>());
        report::agreement(query.name, agreed(query.name, laps.iter().flatten().map(|lap| lap.checksum))?);
        heats.push((query.name, laps));
    }
    for (first, workers) in [(0, "1 worker"), (2, "2 workers")] {
        if options.without_dbsp {
            report::heading(&format!("On {workers}"), &["Query", RATE.unit]);
            heats.iter().for_each(|(name, laps)| report::row(&[name, &report::figure(RATE.median(&laps[first]))]));
            continue;
        }
        let table = Comparison::begin(&format!("Against dbsp, on {workers}"), ["Recant", "dbsp"], RATE);
        let mut logs = 0.0;
        for (name, laps) in &heats {
            table.row(name, &laps[first], &laps[first + 1], EACH);
            logs +=
                median(laps[first].iter().zip(&laps[first + 1]).map(|(ours, peer)| peer.seconds() / ours.seconds()))
                    .ln();
        }
        let mean = (logs / heats.len() as f64).exp();
        let [target, verdict] = GEOMETRIC_MEAN.judge(mean, "x");
        report::row(&["Geometric mean", "", "", &format!("{}x", report::figure(mean)), &target, &verdict]);
    }
    Ok(())
}
