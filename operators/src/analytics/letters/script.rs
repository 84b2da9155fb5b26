//! Where the characters of Latin print stand on their line. Heights are from the baseline, in heights of a capital.

use super::ink::Patch;

/// What a character that is wholly out of place adds to its distance, for each end.
const MISPLACED: f64 = 0.35;
/// An end may be so far from its place at no cost, and is wholly out of place twice as far.
const SLACK: f64 = 0.09;
/// What it adds to have a dot, or not, against the rule.
const WRONG_DOT: f64 = 0.15;
/// That of `x`.
pub(super) const SMALL: f64 = 0.72;
const DESCENT: f64 = -0.28;

/// A line's baseline and the height of its capitals, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Ruling {
    pub(super) base: f64,
    pub(super) height: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Capital,
    Small,
    Digit,
    Other,
}

impl Class {
    pub(super) const ALL: [Self; 4] = [Self::Capital, Self::Small, Self::Digit, Self::Other];

    pub(super) fn of(label: &str) -> Self {
        match label.as_bytes() {
            [b'A'..=b'Z'] => Self::Capital,
            [b'a'..=b'z'] => Self::Small,
            [b'0'..=b'9'] => Self::Digit,
            _ => Self::Other,
        }
    }

    /// What it adds to a distance to follow the class `before` within a word, which that may have begun.
    pub(super) fn cost_after(self, before: Self) -> f64 {
        match (before, self) {
            _ if before == self => 0.0,
            (Self::Capital, Self::Small) | (Self::Other, _) | (_, Self::Other) => 0.02,
            _ => 0.25,
        }
    }
}

impl Ruling {
    /// The bottom and the top.
    fn ends(self, patch: &Patch) -> [f64; 2] {
        [patch.rows.start, patch.rows.end].map(|row| (row as f64 - self.base) / self.height)
    }

    /// What it adds to a distance that ink here, with a dot above it or not, has this label.
    pub(super) fn misfit(self, patch: &Patch, has_dot: bool, label: &str) -> f64 {
        let (bottoms, tops) = match label.as_bytes() {
            [b'g' | b'p' | b'q' | b'y'] => (DESCENT..=DESCENT, SMALL..=SMALL + 0.05),
            [b'j'] => (DESCENT..=DESCENT, 1.0..=1.0),
            [b'J' | b'Q' | b'f'] => (DESCENT..=0.0, 1.0..=1.0),
            [b't'] => (0.0..=0.0, 0.85..=0.95),
            [b'b' | b'd' | b'h' | b'i' | b'k' | b'l' | b'A'..=b'Z' | b'0'..=b'9'] => (0.0..=0.0, 0.98..=1.02),
            [b'a'..=b'z'] => (0.0..=0.0, SMALL..=SMALL),
            _ => (DESCENT..=0.1, SMALL..=1.1),
        };
        let cost = |(end, place): (f64, std::ops::RangeInclusive<f64>)| {
            let off = (end - end.clamp(*place.start(), *place.end())).abs() - 0.5 / self.height;
            MISPLACED * (off / SLACK - 0.5).clamp(0.0, 1.0)
        };
        let is_dotted_wrongly = Class::of(label) != Class::Other && has_dot != matches!(label, "i" | "j");
        self.ends(patch).into_iter().zip([bottoms, tops]).map(cost).sum::<f64>()
            + WRONG_DOT * f64::from(is_dotted_wrongly)
    }

    /// The punctuation that a small piece of ink is, by its size and place alone.
    pub(super) fn mark(self, patch: &Patch) -> Option<&'static str> {
        let ([bottom, top], pixel) = (self.ends(patch), 1.0 / self.height);
        let (width, height) = (patch.columns.length() as f64 * pixel, top - bottom);
        let is_flat = width >= 1.8 * height && width > 0.2;
        match () {
            () if is_flat && top < 0.05 => Some("_"),
            () if is_flat => (bottom > 0.2 && top < 0.65).then_some("-"),
            () if width > 0.3 + pixel || height > 0.55 => None,
            () if top < 0.3 + pixel && bottom < -0.08 => Some(","),
            () if top < 0.3 + pixel && bottom < 0.1 => Some("."),
            () if bottom > 0.5 && top > 0.9 && height > 0.15 => Some("'"),
            () => None,
        }
    }

    /// Whether three pieces lie as those of `%` do.
    pub(super) fn is_percent(self, pieces @ [upper, stroke, lower]: [&Patch; 3]) -> bool {
        let [[floor, _], [bottom, top], [_, ceiling]] = pieces.map(|piece| self.ends(piece));
        floor > 0.3 && top - bottom > 0.85 && ceiling < 0.68 && upper.gap(stroke).max(stroke.gap(lower)) < 0
    }

    /// Whether a piece of ink is as the upper dot of a colon.
    pub(super) fn is_raised_dot(self, patch: &Patch) -> bool {
        let ([bottom, top], most) = (self.ends(patch), 0.3 * self.height + 1.0);
        bottom > 0.35 && top < 0.9 && patch.columns.length().max(patch.rows.length()) as f64 <= most
    }
}
