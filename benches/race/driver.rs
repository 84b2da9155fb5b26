//! Feeds a load to a timely dataflow and times it, in the same way for every contestant.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use differential_dataflow::VecCollection;
use differential_dataflow::input::Input;
use timely::worker::Worker;

use crate::Result;
use crate::checksum::Checksum;
use crate::load::{Change, Load, Row};

pub type Rows<'s, D> = VecCollection<'s, u64, D>;
/// An output row in the form that all contestants share: key, window start, and two results, or one and 0.
/// For lag: key, the earlier and the later event time, and the sign of the change in value.
pub type Answer = [i64; 4];
pub type Dataflow = for<'s> fn(Rows<'s, Row>) -> Rows<'s, Answer>;

/// One run of a dataflow over a load.
pub struct Lap {
    /// For each logical time, how long it took from its first change in to its last change out.
    pub batches: Vec<Duration>,
    pub corrections: Vec<Duration>,
    /// Of the batches only.
    pub changes_in: usize,
    pub changes_out: usize,
    /// Of the accumulated output after every logical time.
    pub checksum: Checksum,
}

impl Lap {
    pub fn seconds(&self) -> f64 {
        self.batches.iter().sum::<Duration>().as_secs_f64()
    }
}

pub fn drive(dataflow: Dataflow, load: &Load, workers: usize) -> Result<Lap> {
    let config = if workers == 1 { timely::Config::thread() } else { timely::Config::process(workers) };
    let (load, start) = (load.clone(), Barrier::new(workers));
    let guards = timely::execute(config, move |worker| drive_worker(worker, dataflow, &load, &start))?;
    let mut laps = guards.join().into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let changes_in = laps.iter().map(|lap| lap.changes_in).sum();
    let changes_out = laps.iter().map(|lap| lap.changes_out).sum();
    let checksum = laps.iter().map(|lap| lap.checksum).sum();
    // Workers wait for each other at every logical time, so the slowest one's clock stands for all.
    laps.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    Ok(Lap { changes_in, changes_out, checksum, ..laps.swap_remove(0) })
}

#[derive(Default)]
struct Output {
    changes: usize,
    checksum: Checksum,
    history: Checksum,
}

fn drive_worker(worker: &mut Worker, dataflow: Dataflow, load: &Load, start: &Barrier) -> Lap {
    let output = Rc::new(RefCell::new(Output::default()));
    let sink = Rc::clone(&output);
    let (mut input, probe) = worker.dataflow(|scope| {
        let (input, rows) = scope.new_collection();
        let answers = dataflow(rows).inspect_batch(move |_, changes| {
            let mut sink = sink.borrow_mut();
            sink.changes += changes.len();
            changes.iter().for_each(|&(answer, _, diff)| sink.checksum.update(answer, diff));
        });
        (input, answers.probe().0)
    });

    let (index, workers) = (worker.index(), worker.peers());
    let mut step = |changes: &[Change]| {
        let began = Instant::now();
        share(changes, index, workers).iter().for_each(|&(row, diff)| input.update(row, diff));
        input.advance_to(input.time() + 1);
        input.flush();
        worker.step_while(|| probe.less_than(input.time()));
        let mut output = output.borrow_mut();
        output.history = output.history.followed_by(output.checksum);
        began.elapsed()
    };

    let changes_in = load.batches().map(|batch| share(batch, index, workers).len()).sum();
    start.wait();
    let batches = load.batches().map(&mut step).collect();
    let changes_out = output.borrow().changes;
    let corrections = load.corrections().map(&mut step).collect();
    Lap { batches, corrections, changes_in, changes_out, checksum: output.borrow().history }
}

pub fn share(changes: &[Change], index: usize, workers: usize) -> &[Change] {
    changes.chunks(changes.len().div_ceil(workers)).nth(index).unwrap_or_default()
}
