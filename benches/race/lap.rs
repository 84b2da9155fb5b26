//! What every contestant reports of one run over a load.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::checksum::Checksum;
use crate::load::{Change, Load};

/// An output row in the form that all contestants share: key, window start, and two results, or one and 0.
/// For lag: key, the earlier and the later event time, and the sign of the change in value.
pub type Answer = [i64; 4];

/// All of a contestant's output so far.
#[derive(Clone, Copy, Default)]
pub struct Output {
    pub changes: usize,
    pub checksum: Checksum,
}

impl Output {
    #[inline]
    pub fn take(&mut self, answer: Answer, diff: isize) {
        self.changes += 1;
        self.checksum.update(answer, diff);
    }
}

#[derive(Serialize, Deserialize)]
pub struct Lap {
    /// For each logical time, how long it took from its first change in to its last change out.
    pub batches: Vec<Duration>,
    pub corrections: Vec<Duration>,
    /// Of the batches only.
    pub changes_in: usize,
    pub changes_out: usize,
    /// Of the accumulated output after every logical time.
    pub checksum: Checksum,
    /// Of the accumulated output at the end.
    pub result: Checksum,
}

impl Lap {
    /// Times `step`, which takes one logical time's changes and waits for their output.
    pub fn run<R, E>(load: &Load<R>, mut step: impl FnMut(&[Change<R>]) -> Result<Output, E>) -> Result<Self, E> {
        let (mut output, mut checksum) = (Output::default(), Checksum::default());
        let mut timed = |changes| {
            let began = Instant::now();
            output = step(changes)?;
            checksum = checksum.followed_by(output.checksum);
            Ok((began.elapsed(), output.changes))
        };
        let (batches, counts): (_, Vec<_>) = load.batches().map(&mut timed).collect::<Result<_, E>>()?;
        let corrections = load.corrections().map(|changes| Ok(timed(changes)?.0)).collect::<Result<_, E>>()?;
        let (changes_in, changes_out) = (load.batches().map(<[_]>::len).sum(), counts.last().copied().unwrap_or(0));
        Ok(Self { batches, corrections, changes_in, changes_out, checksum, result: output.checksum })
    }

    pub fn seconds(&self) -> f64 {
        self.batches.iter().sum::<Duration>().as_secs_f64()
    }
}

/// Four figures in one field of an [`Answer`].
pub fn packed((a, b, c, d): (i64, i64, i64, i64)) -> i64 {
    [a, b, c, d].into_iter().fold(0, |packed, figure| packed.wrapping_mul(1_000_003).wrapping_add(figure))
}
