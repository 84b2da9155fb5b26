//! Splits a line into letters. Distances are judged against the height of its tallest piece of ink.

use std::ops::Range;

use super::ink::{Patch, pieces};
use crate::learn::Prediction;
use crate::trajectory::Bitmap;

/// How many patches to the left are searched for the rest of a letter, which keeps the cost linear.
const LOOK_BACK: usize = 4;
/// How much nearer two neighbours must be as one letter than on average apart, to be joined.
const JOIN_PENALTY: f64 = 0.1;

/// A letter that is nearer than this is never cut, and two must be so much nearer than it on average.
const DOUBTFUL: f64 = 0.3;
const CUT_PENALTY: f64 = 0.18;
const MOST_CUTS: usize = 10;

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
    pieces.retain(|piece| !is_speck(piece, height));
    let letters = join_broken(attach_fragments(stack(pieces, height), 0.5), height, read, Prediction::distance);
    let columns = |patch: Patch| patch.columns.start as usize..patch.columns.end as usize;
    letters.into_iter().map(|(patch, prediction)| Letter { columns: columns(patch), prediction }).collect()
}

pub(super) fn is_speck(piece: &Patch, height: i64) -> bool {
    let most = (height * height / 300).max(2).min(height - 1);
    piece.pixels.len() as i64 <= most && 2 * piece.rows.length() <= height
}

/// Each letter with its reading. Only the rules can tell the halves of a broken H from two narrow letters.
pub(super) fn join_broken<R>(
    bodies: Vec<Patch>,
    height: i64,
    read: impl Fn(&Patch) -> Option<R>,
    distance: impl Fn(&R) -> f64,
) -> Vec<(Patch, R)> {
    let mut letters: Vec<(Patch, R)> = Vec::new();
    for body in bodies {
        let Some(alone) = read(&body) else { continue };
        if let Some((left, so_far)) = letters.last_mut()
            && left.gap(&body) <= (height / 16).max(1)
            && let both = left.clone().joined(&body)
            && 4 * both.columns.length() <= 5 * height
            && let Some(together) = read(&both)
            && distance(&together) + JOIN_PENALTY < (distance(so_far) + distance(&alone)) / 2.0
        {
            (*left, *so_far) = (both, together);
        } else {
            letters.push((body, alone));
        }
    }
    letters
}

/// A letter as it is, or two that touch if those read much better. Only its thinnest columns are tried for the cut.
pub(super) fn cut_touching<R>(
    (patch, whole): (Patch, R),
    height: i64,
    read: impl Fn(&Patch) -> R,
    distance: impl Fn(&R) -> f64,
) -> Vec<(Patch, R)> {
    let (start, narrowest) = (patch.columns.start, (height / 6).max(2));
    if distance(&whole) < DOUBTFUL || 2 * patch.columns.length() < height {
        return vec![(patch, whole)];
    }
    let mut ink = vec![0; patch.columns.length() as usize];
    patch.pixels.iter().for_each(|pixel| ink[(pixel.0 - start) as usize] += 1);
    let mut cuts = Vec::from_iter(start + narrowest..patch.columns.end - narrowest);
    cuts.retain(|&cut| 4 * ink[(cut - start) as usize] <= height);
    let cuts = cuts.iter().step_by(cuts.len().div_ceil(MOST_CUTS).max(1));
    let pairs = cuts.filter_map(|&cut| patch.cut(cut)).map(|halves| halves.map(|half| (read(&half), half)));
    let cost = |pair: &[(R, Patch); 2]| (distance(&pair[0].0) + distance(&pair[1].0)) / 2.0 + CUT_PENALTY;
    match pairs.min_by(|a, b| cost(a).total_cmp(&cost(b))).filter(|pair| cost(pair) < distance(&whole)) {
        Some(pair) => pair.map(|(reading, half)| (half, reading)).into(),
        None => vec![(patch, whole)],
    }
}

pub(super) fn tallest(patches: &[Patch]) -> i64 {
    patches.iter().map(|patch| patch.rows.length()).max().unwrap_or(0)
}

/// Joins pieces that lie one just above the other.
pub(super) fn stack(pieces: Vec<Patch>, height: i64) -> Vec<Patch> {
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

/// Gives each patch that is under the `least` share of the tallest to the nearer letter beside it, or drops it if neither is near.
pub(super) fn attach_fragments(patches: Vec<Patch>, least: f64) -> Vec<Patch> {
    let height = tallest(&patches);
    let (mut bodies, fragments): (Vec<_>, Vec<_>) =
        patches.into_iter().partition(|at| at.rows.length() as f64 >= least * height as f64);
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
