//! Neighbours by numbering every copy of every row.

use recant_operators::Rejection;

use super::{Job, Output};
use crate::harness::{Batch, net};
use crate::model::time::{Row, is_late, watermark};

pub fn outputs(job: Job, history: &[Batch<Row>]) -> Batch<Output> {
    let (mut admitted, mut outputs) = (Batch::new(), Batch::new());
    let mut level = i64::MIN;
    for batch in history.chunks(1) {
        for &(row, diff) in &batch[0] {
            match is_late(row.1.0, level) {
                true => outputs.push((Output::Rejected(row, Rejection::Late), diff)),
                false => admitted.push((row, diff)),
            }
        }
        level = level.max(job.lateness.map_or(i64::MIN, |lateness| watermark(batch, lateness, None)));
    }
    let live: Vec<_> = net(&[admitted]).into_iter().filter(|row| row.1 > 0).collect();
    for rows in live.chunk_by(|a, b| a.0.0 == b.0.0) {
        // The copies of row i have the numbers from starts[i] up to starts[i + 1].
        let mut starts = vec![0];
        rows.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.1 as i128));
        let shift = if job.lead { job.k as i128 } else { -(job.k as i128) };
        for (i, &((key, row), count)) in rows.iter().enumerate() {
            let (from, to) = (starts[i] + shift, starts[i + 1] + shift);
            let first = starts.partition_point(|&start| start <= from).saturating_sub(1);
            let mut alone = count;
            for j in (first..rows.len()).take_while(|&j| starts[j] < to) {
                let shared = (to.min(starts[j + 1]) - from.max(starts[j])) as isize;
                outputs.push((Output::Pair(key, row, Some(rows[j].0.1)), shared));
                alone -= shared;
            }
            outputs.push((Output::Pair(key, row, None), alone));
        }
    }
    outputs
}
