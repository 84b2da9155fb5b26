//! The limit: Recant's kernels in a plain loop on one thread, with no engine. Results go straight into the checksum.

use std::convert::Infallible;

use recant::aggregate::{Count, Sum};
use recant::bare::{self, Step};

use super::recant::{count_answer, distinct_users, every, lag_answer, p99_aggregate, p99_answer, sum_answer};
use crate::lap::{Answer, Lap, Output};
use crate::load::{Load, Row, SLIDE};

pub type Loop = fn(&Load) -> Lap;

pub fn sum(load: &Load) -> Lap {
    run(load, bare::window(every(SLIDE).into(), (Count, Sum)), |result| Some(sum_answer(result)))
}

pub fn distinct(load: &Load) -> Lap {
    run(load, bare::window(every(SLIDE).into(), distinct_users()), |result| Some(count_answer(result)))
}

pub fn p99(load: &Load) -> Lap {
    run(load, bare::window(every(SLIDE).into(), p99_aggregate()), |result| Some(p99_answer(result)))
}

pub fn lag(load: &Load) -> Lap {
    run(load, bare::lag(1), lag_answer)
}

fn run<Out>(load: &Load, mut kernel: impl Step<Row, Out>, answer: impl Fn(Out) -> Option<Answer>) -> Lap {
    let mut output = Output::default();
    let Ok(lap) = Lap::run::<_, Infallible>(load, |changes| {
        kernel.step(changes.iter().copied(), |result, diff| {
            answer(result).into_iter().for_each(|answer| output.take(answer, diff));
        });
        Ok(output)
    });
    lap
}
