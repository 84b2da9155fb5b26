//! Finds a line's punctuation by its size and place.

use super::ink::Patch;
use super::line::stack;
use super::script::Ruling;

type Marks = Vec<(&'static str, Patch)>;

/// The marks among the `pieces` of a line that is so `tall`, and the other ink with each glyph's pieces together.
pub(super) fn punctuation(pieces: Vec<Patch>, ruling: Ruling, tall: i64) -> (Marks, Vec<Patch>) {
    let colon = |low: &Patch, high: &Patch| match ruling.mark(low) {
        _ if low.columns.gap(high.columns) >= 0 || !ruling.is_raised_dot(high) => None,
        Some(".") => Some(":"),
        Some(",") => Some(";"),
        _ => None,
    };
    let quotes = |a: &Patch, b: &Patch| {
        ([a, b].map(|it| ruling.mark(it)) == [Some("'"); 2] && a.gap(b) as f64 <= ruling.height / 5.0).then_some("\"")
    };
    let mut marks = Marks::new();
    // Before pieces are stacked, a colon cannot be taken for one letter. After that, the dot of an i is no mark.
    let pieces = take_pairs(pieces, &mut marks, |a, b| colon(a, b).or_else(|| colon(b, a)));
    let mut others = Vec::<Patch>::new();
    for patch in take_pairs(stack(pieces, tall), &mut marks, quotes) {
        let is_broken_off = |letter: &Patch| patch.columns.end < letter.columns.end && patch.gap(letter) < 0;
        match (ruling.mark(&patch), &others[..]) {
            (Some(label), _) if matches!(label, "." | ",") || !others.last().is_some_and(is_broken_off) => {
                marks.push((label, patch))
            }
            (_, [.., ring, stroke]) if ruling.is_percent([ring, stroke, &patch]) => {
                let whole = others.split_off(others.len() - 2).iter().fold(patch, Patch::joined);
                others.push(whole);
            }
            _ => others.push(patch),
        }
    }
    (marks, others)
}

/// Moves the neighbours that have a `label` together to the `marks`, and returns the others.
fn take_pairs(
    patches: Vec<Patch>,
    marks: &mut Marks,
    label: impl Fn(&Patch, &Patch) -> Option<&'static str>,
) -> Vec<Patch> {
    let mut others = Vec::<Patch>::new();
    for patch in patches {
        match others.last().and_then(|last| label(last, &patch)) {
            Some(label) => marks.extend(others.pop().map(|last| (label, last.joined(&patch)))),
            None => others.push(patch),
        }
    }
    others
}
