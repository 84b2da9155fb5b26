//! Two window jobs on the standard workload, under each of the four sweeps.

use std::iter;

use recant::differential_dataflow::ExchangeData;
use recant::experiment::{Experiment, Setting};
use recant::prelude::*;

use crate::workload::{Event, Workload};
use crate::{Result, Sweep};

const SEED: u64 = 1;
const TIMES: usize = 21;
const MINUTE: u64 = 60_000;

type Row = (u32, (i64, i64));

/// `history` is the longest, and the other sizes are fractions of it.
pub fn sweeps(history: usize) -> Result<Vec<Sweep>> {
    let mut sweeps = measure("count and sum", (Count, Sum), history)?;
    for (sweep, more) in sweeps.iter_mut().zip(measure("p99", Quantiles::new([0.99])?, history)?) {
        sweep.measurements.extend(more.measurements);
    }
    Ok(sweeps)
}

fn measure<A>(name: &str, aggregate: A, history: usize) -> Result<Vec<Sweep>>
where
    A: Aggregate<i64, Output: ExchangeData> + Clone + Send + Sync,
{
    let spec = Sliding::new(5 * MINUTE as i64, MINUTE as i64)?;
    let job = Experiment::<Row, _>::new(name, move |rows, watermark| {
        rows.window_with(spec, aggregate.clone(), watermark).results
    });
    let (job, batch, live) = (job.times(TIMES), history / 100, history / 10);
    let stream = log(Workload::new(SEED).take(history + TIMES * batch), batch);
    let replacements = log(replacements(live).take(live + TIMES * 2 * live), batch);

    let powers = |first: u64, last: usize| {
        iter::successors(Some(first), |size| Some(size * 10)).take_while(move |&size| size <= last as u64)
    };
    let sizes = powers(1, live / 10).chain([live / 2, live, 2 * live].map(|size| size as u64)).collect();
    let histories = powers(history as u64 / 1000, history).collect();
    let long = job.clone().history(history).change_size(batch);
    let watermarked = long.clone().lateness(0, |&(_, (time, _))| time);
    let plans: [(_, _, Vec<u64>, _, _); 4] = [
        ("change-size", Setting::ChangeSize, sizes, job.clone().history(live), &replacements),
        ("history", Setting::History, histories, job.change_size(10), &stream),
        ("lateness", Setting::Lateness, vec![0, MINUTE, 5 * MINUTE, 10 * MINUTE], watermarked, &stream),
        ("workers", Setting::Workers, vec![1, 2], long, &stream),
    ];
    let sweeps = plans.into_iter().map(|(name, setting, values, job, log)| {
        Ok(Sweep { name, setting, measurements: job.sweep(setting, values, log)? })
    });
    sweeps.collect()
}

/// After `live` inserts, a retraction goes before each insert. The work from scratch then stays the same, however large
/// a change is.
fn replacements(live: usize) -> impl Iterator<Item = (Event, isize)> {
    let mut workload = Workload::new(SEED).without_retractions();
    (0..).map_while(move |index| {
        if index >= live && (index - live).is_multiple_of(2) { Some(workload.correction()) } else { workload.next() }
    })
}

fn log(events: impl Iterator<Item = (Event, isize)>, batch: usize) -> Vec<Change<Row>> {
    let changes = events.enumerate().map(|(index, (Event { key, time, value, .. }, diff))| Change {
        payload: (key, (time, value)),
        time: (index / batch) as u64,
        diff,
    });
    changes.collect()
}
