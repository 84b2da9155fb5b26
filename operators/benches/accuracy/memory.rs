//! The bytes for one key and window.

use recant_operators::aggregate::*;
use recant_operators::differential_dataflow::input::Input;
use recant_operators::sketch::*;
use recant_operators::{Result, StateMeter, Tumbling, WindowRows, timely};

use crate::data::{Case, Data, EVENTS, Outcome, ROWS_PER_TIME, count};
use crate::frequencies::CAPACITY;
use crate::report::{Faults, row, table};

const TARGET_BYTES: usize = 4_000_000;

pub fn list_sizes(data: &Data) -> Result<()> {
    let first = &data.events[..100];
    let counts = count(first.to_vec());
    let [whole, _] = data.cases();
    let legend = format!("For one key and window of the {} data. Serialized is `to_bytes`.", whole.name);
    let columns = ["Sketch", "State, 100 rows", "Serialized", "State, 10 million rows", "Serialized"];
    table("Bytes", &legend, &columns);
    let cases = [Case::new(String::new(), first, &[], &counts), whole];

    retracting(&cases, "DDSketch", Reading(Quantiles::new([])?, DdSketch::to_bytes));
    retracting(&cases, "HDR", Reading(HdrQuantiles::new([])?, HdrHistogram::to_bytes));
    summary(&cases, "t-digest", Reading(TDigestQuantiles::new([])?, TDigest::to_bytes));
    retracting(&cases, "Counting HyperLogLog", Reading(Distinct::default(), CountingHyperLogLog::to_bytes));
    summary(&cases, "HyperLogLog", Reading(PlainDistinct::default(), HyperLogLog::to_bytes));
    retracting(&cases, "Count-Min", Reading(Frequencies::<u64>::new([]), CountMin::to_bytes));
    summary(&cases, "Conservative", Reading(ConservativeFrequencies::<u64>::new([]), ConservativeCountMin::to_bytes));
    summary(&cases, "Space-Saving", Reading(HeavyHitters::<u64>::new(10, CAPACITY)?, SpaceSaving::<u64>::to_bytes));
    Ok(())
}

fn retracting(cases: &[Case], name: &str, aggregate: impl Aggregate<u64, Output = Vec<u8>>) {
    sizes(name, cases.iter().map(|case| case.streamed(aggregate.clone())));
}

fn summary(cases: &[Case], name: &str, summary: impl Summary<u64, Output = Vec<u8>>) {
    sizes(&format!("{name}, append-only"), cases.iter().filter_map(|case| case.appended(summary.clone())));
    sizes(&format!("{name}, rebuilt"), cases.iter().map(|case| case.rebuilt(summary.clone())));
}

fn sizes(name: &str, outcomes: impl Iterator<Item = Outcome<Vec<u8>>>) {
    let bytes = outcomes.flat_map(|outcome| [outcome.state_bytes, outcome.output.len()]);
    row(name, &bytes.map(|bytes| bytes.to_string()).collect::<Vec<_>>());
}

pub fn measure_window(faults: &mut Faults) -> Result<()> {
    let aggregate = (Sum, Quantiles::new([0.99])?, Distinct::default());
    let spec = Tumbling::new(EVENTS as i64)?;
    let (meter, mut config) = (StateMeter::default(), timely::Config::thread());
    meter.install(&mut config.worker);
    let workers = timely::execute(config, move |worker| {
        let (mut rows, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, rows) = scope.new_collection::<(u8, (i64, u64)), isize>();
            (input, rows.window(spec, aggregate.clone()).results.probe().0)
        });
        for (time, start) in (1..).zip((0..EVENTS).step_by(ROWS_PER_TIME)) {
            (start..start + ROWS_PER_TIME).for_each(|index| rows.insert((0, (index as i64, index as u64 + 1))));
            rows.advance_to(time);
            rows.flush();
            worker.step_while(|| probe.less_than(&time));
        }
    });
    workers.expect("a worker starts").join().into_iter().for_each(|end| end.expect("the worker finishes"));

    let legend = "The peak that a `StateMeter` reports for `window` with `(Sum, Quantiles, Distinct)`: one key, one \
                  window, and the values from 1 to 10 million in logical times of 10,000.";
    table("The memory target", legend, &["Measure", "Bytes", "Target"]);
    let peak = meter.peak_bytes();
    row("sum, p99 and HyperLogLog", &[peak.to_string(), format!("under {TARGET_BYTES}")]);
    faults.require((1..TARGET_BYTES).contains(&peak), format!("the meter reports {peak} bytes for a key and window"));
    Ok(())
}
