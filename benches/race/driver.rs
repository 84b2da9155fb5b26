//! Feeds a load to a timely dataflow and times it, in the same way for every contestant.

use std::cell::Cell;
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Barrier;

use differential_dataflow::input::Input;
use differential_dataflow::{Data, VecCollection};
use timely::worker::Worker;

use crate::Result;
use crate::lap::{Answer, Lap, Output};
use crate::load::{Change, Load, Row};

pub type Rows<'s, D> = VecCollection<'s, u64, D>;
pub type Dataflow<R = Row> = for<'s> fn(Rows<'s, R>) -> Rows<'s, Answer>;

pub fn drive<R: Data + Copy + Send + Sync>(dataflow: Dataflow<R>, load: &Load<R>, workers: usize) -> Result<Lap> {
    let config = if workers == 1 { timely::Config::thread() } else { timely::Config::process(workers) };
    let (load, start) = (load.clone(), Barrier::new(workers));
    let guards = timely::execute(config, move |worker| drive_worker(worker, dataflow, &load, &start))?;
    let mut laps = guards.join().into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let changes_out = laps.iter().map(|lap| lap.changes_out).sum();
    let (checksum, result) = (laps.iter().map(|lap| lap.checksum).sum(), laps.iter().map(|lap| lap.result).sum());
    // Workers wait for each other at every logical time, so the slowest one's clock stands for all.
    laps.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    Ok(Lap { changes_out, checksum, result, ..laps.swap_remove(0) })
}

fn drive_worker<R: Data + Copy>(worker: &mut Worker, dataflow: Dataflow<R>, load: &Load<R>, start: &Barrier) -> Lap {
    let mut step = stepper(worker, dataflow);
    start.wait();
    let Ok(lap) = Lap::run::<_, Infallible>(load, |changes| Ok(step(changes)));
    lap
}

/// Builds the dataflow. The function feeds it this worker's share of a logical time, and returns all output so far.
pub fn stepper<R: Data + Copy>(worker: &mut Worker, dataflow: Dataflow<R>) -> impl FnMut(&[Change<R>]) -> Output {
    let output = Rc::new(Cell::new(Output::default()));
    let sink = Rc::clone(&output);
    let (mut input, probe) = worker.dataflow(|scope| {
        let (input, rows) = scope.new_collection();
        let answers = dataflow(rows).inspect_batch(move |_, changes| {
            let mut output = sink.get();
            changes.iter().for_each(|&(answer, _, diff)| output.take(answer, diff));
            sink.set(output);
        });
        (input, answers.probe().0)
    });

    let (index, workers) = (worker.index(), worker.peers());
    move |changes| {
        share(changes, index, workers).iter().for_each(|&(row, diff)| input.update(row, diff));
        input.advance_to(input.time() + 1);
        input.flush();
        worker.step_while(|| probe.less_than(input.time()));
        output.get()
    }
}

pub fn share<C>(changes: &[C], index: usize, workers: usize) -> &[C] {
    changes.chunks(changes.len().div_ceil(workers)).nth(index).unwrap_or_default()
}
