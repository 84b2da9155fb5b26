//! Takes specks and pinholes out of a picture of one letter, and thickens its strokes.

use std::collections::BTreeSet;

use super::ink::{Patch, Pixel, holes, pieces};
use crate::trajectory::Bitmap;

/// In pixels. It bounds the time that a large blot takes.
const MOST_THICKENING: usize = 8;

/// The letter's pixels, from the corner of its bounding box. `None` only if the picture is blank.
///
/// Sizes are judged against the largest piece, so that a thin letter keeps what would be dirt on a heavy one.
pub(super) fn clean(bitmap: &Bitmap) -> Option<Vec<Pixel>> {
    let pieces = pieces(bitmap);
    let body = pieces.iter().max_by_key(|piece| piece.pixels.len())?;
    let kept = pieces.iter().filter(|piece| !is_speck(piece, body)).cloned();
    let letter = kept.reduce(|letter, piece| letter.joined(&piece))?.to_bitmap();
    let pinholes = holes(&letter).filter(|hole| hole.pixels.len() <= (body.pixels.len() / 100).max(1));
    Some(letter.pixels().chain(pinholes.flat_map(|hole| hole.pixels)).collect())
}

/// A piece is a speck if it is tiny, or small and far from the body.
fn is_speck(piece: &Patch, body: &Patch) -> bool {
    let (size, whole) = (piece.pixels.len(), body.pixels.len());
    let far = 2 * piece.gap(body) > body.columns.length().max(body.rows.length());
    size < whole && (size <= (whole / 30).max(2) || far && size <= whole / 3)
}

/// With strokes about twice as thick. A stroke's thickness is twice its area over its outline.
pub(super) fn emboldened(pixels: &[Pixel]) -> Vec<Pixel> {
    let mut ink = BTreeSet::from_iter(pixels.iter().copied());
    let steps = [(1, 0), (0, 1)];
    let ends = steps
        .iter()
        .flat_map(|(dx, dy)| ink.iter().map(move |(x, y)| (x + dx, y + dy)))
        .filter(|next| !ink.contains(next));
    for _ in 0..ink.len().div_ceil(ends.count().max(1)).min(MOST_THICKENING) {
        for (dx, dy) in steps {
            ink.extend(Vec::from_iter(ink.iter().map(|(x, y)| (x + dx, y + dy))));
        }
    }
    ink.into_iter().collect()
}
