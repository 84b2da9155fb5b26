//! The limit: Recant's kernels in a plain loop on one thread, with no engine. Results go straight into the checksum.

use std::time::Instant;

use recant::bare::{self, Step};

use super::recant::{every, lag_answer, p99_aggregate, p99_answer};
use crate::checksum::Checksum;
use crate::driver::{Answer, Lap};
use crate::load::{Change, Load, Row, SLIDE};

pub type Loop = fn(&Load) -> Lap;

pub fn p99(load: &Load) -> Lap {
    run(load, bare::window(every(SLIDE).into(), p99_aggregate()), |result| Some(p99_answer(result)))
}

pub fn lag(load: &Load) -> Lap {
    run(load, bare::lag(1), lag_answer)
}

fn run<Out>(load: &Load, mut kernel: impl Step<Row, Out>, answer: impl Fn(Out) -> Option<Answer>) -> Lap {
    let (mut checksum, mut history) = (Checksum::default(), Checksum::default());
    let mut step = |changes: &[Change]| {
        let (began, mut emitted) = (Instant::now(), 0);
        kernel.step(changes.iter().copied(), |result, diff| {
            if let Some(answer) = answer(result) {
                checksum.update(answer, diff);
                emitted += 1;
            }
        });
        history = history.followed_by(checksum);
        (began.elapsed(), emitted)
    };
    let (batches, emitted): (_, Vec<usize>) = load.batches().map(&mut step).unzip();
    let corrections = load.corrections().map(|correction| step(correction).0).collect();
    let changes_in = load.batches().map(<[_]>::len).sum();
    Lap { batches, corrections, changes_in, changes_out: emitted.iter().sum(), checksum: history }
}
