//! Splits a line into letters. Distances are judged against the height of its tallest piece of ink.

use std::ops::Range;

use super::ink::{Patch, pieces};
use crate::learn::Prediction;
use crate::trajectory::Bitmap;

/// How many patches to the left are searched for the rest of a letter, which keeps the cost linear.
const LOOK_BACK: usize = 4;
/// How much nearer two neighbours must be as one letter than on average apart, to be joined.
const JOIN_PENALTY: f64 = 0.1;

/// One letter of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Letter<L> {
    /// The columns that its ink spans.
    pub columns: Range<usize>,
    /// What it was read as.
    pub prediction: Prediction<L>,
}

pub(super) fn read<L>(line: &Bitmap, read: impl Fn(&Patch) -> Option<Prediction<L>>) -> Vec<Letter<L>> {
    let mut pieces = pieces(line);
    let height = tallest(&pieces);
    let speck = (height * height / 300).max(2).min(height - 1);
    pieces.retain(|piece| piece.pixels.len() as i64 > speck || 2 * piece.rows.length() > height);
    let bodies = attach_fragments(stack(pieces, height));

    // Only the rules can tell the halves of a broken H from two narrow letters.
    let mut letters: Vec<(Patch, Prediction<L>)> = Vec::new();
    for body in bodies {
        let Some(alone) = read(&body) else { continue };
        if let Some((left, so_far)) = letters.last_mut()
            && left.gap(&body) <= (height / 16).max(1)
            && let both = left.clone().joined(&body)
            && 4 * both.columns.length() <= 5 * height
            && let Some(together) = read(&both)
            && together.distance() + JOIN_PENALTY < (so_far.distance() + alone.distance()) / 2.0
        {
            (*left, *so_far) = (both, together);
        } else {
            letters.push((body, alone));
        }
    }
    let columns = |patch: Patch| patch.columns.start as usize..patch.columns.end as usize;
    letters.into_iter().map(|(patch, prediction)| Letter { columns: columns(patch), prediction }).collect()
}

fn tallest(patches: &[Patch]) -> i64 {
    patches.iter().map(|patch| patch.rows.length()).max().unwrap_or(0)
}

/// Joins pieces that lie one just above the other.
fn stack(pieces: Vec<Patch>, height: i64) -> Vec<Patch> {
    let mut stacks: Vec<Patch> = Vec::new();
    for piece in pieces {
        let stacked = |stack: &&mut Patch| {
            stack.columns.mostly_overlaps(piece.columns)
                && !stack.rows.mostly_overlaps(piece.rows)
                && stack.gap(&piece) <= height / 4
        };
        match stacks.iter_mut().rev().take(LOOK_BACK).find(stacked) {
            Some(stack) => stack.absorb(&piece),
            None => stacks.push(piece),
        }
    }
    stacks
}

/// Gives each patch that is too low for a letter to the nearer letter beside it, or drops it if neither is near.
fn attach_fragments(patches: Vec<Patch>) -> Vec<Patch> {
    let height = tallest(&patches);
    let (mut bodies, fragments): (Vec<_>, Vec<_>) = patches.into_iter().partition(|at| 2 * at.rows.length() >= height);
    for fragment in fragments {
        let next = bodies.partition_point(|body| body.columns.start <= fragment.columns.start);
        let beside = bodies.iter_mut().skip(next.saturating_sub(1)).take(2);
        let near = beside.filter(|body| body.gap(&fragment) <= height / 4);
        if let Some(body) = near.min_by_key(|body| body.gap(&fragment)) {
            body.absorb(&fragment);
        }
    }
    bodies
}
