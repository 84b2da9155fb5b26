//! Reads a line as print: by each glyph's shape, its size and place on the line, and the kind of its neighbours.

use std::ops::Range;

use super::ink::{Patch, pieces};
use super::line::{attach_fragments, cut_touching, is_speck, join_broken, stack, tallest};
use super::marks::punctuation;
use super::script::{Class, Ruling, SMALL};
use crate::trajectory::Bitmap;

/// A gap parts words if it is wider than the usual one by this share of a capital's height, and over twice as wide.
const SPACE: f64 = 0.22;
/// Digits are mostly set in cells of one width, which is at least this share of their height.
const DIGIT_WIDTH: f64 = 0.6;

/// A line as it was read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Text {
    /// The labels and the punctuation, with a space between words.
    pub text: String,
    /// The [distance](crate::learn::Prediction::distance) of the farthest letter.
    pub distance: f64,
    /// The same text, but for the letter that was the closest call.
    pub runner_up: Option<String>,
    /// Whether some letters lie above others, as in a picture of several lines.
    pub is_stacked: bool,
}

struct Glyph<'l> {
    columns: Range<i64>,
    /// Each label that it may have, with its distance, and that with what its place adds.
    readings: Vec<(&'l str, f64, f64)>,
}

/// `distances` gives one for each of the `labels`.
pub(super) fn read(line: &Bitmap, labels: &[String], distances: impl Fn(&Patch) -> Vec<f64>) -> Option<Text> {
    let mut pieces = pieces(line);
    let tall = tallest(&pieces);
    // In small print a full stop is no larger than a speck, so those stay unless they are everywhere.
    if 2 * pieces.iter().filter(|piece| is_speck(piece, tall)).count() > pieces.len() + 2 {
        pieces.retain(|piece| !is_speck(piece, tall));
    }
    let dots = Vec::from_iter(pieces.iter().map(|piece| (piece.columns.start, piece.rows, piece.pixels.len())));
    let ruling = ruling(&stack(pieces.clone(), tall))?;
    let (marks, others) = punctuation(pieces, ruling, tall);
    let mark = |(label, patch): (_, Patch)| Glyph {
        columns: patch.columns.start..patch.columns.end,
        readings: vec![(label, 0.0, 0.0)],
    };
    let mut glyphs = Vec::from_iter(marks.into_iter().map(mark));
    let others = others.into_iter().filter(|patch| !is_speck(patch, tall)).collect();
    let letters = join_broken(attach_fragments(others, 0.4), tall, |patch| Some(distances(patch)), |all| nearest(all));
    let letters = Vec::from_iter(
        letters.into_iter().flat_map(|letter| cut_touching(letter, tall, &distances, |all| nearest(all))),
    );

    let has_dot = |patch: &Patch| {
        let inside = dots[dots.partition_point(|dot| dot.0 < patch.columns.start)..].iter();
        inside.take_while(|dot| dot.0 < patch.columns.end).any(|&(_, rows, size)| {
            rows.end == patch.rows.end && 3 * rows.length() <= patch.rows.length() && 2 * size < patch.pixels.len()
        })
    };
    // Labels of one case say nothing of size: a file of the letter A may well be called a.png.
    let has_cases = [Class::Capital, Class::Small].iter().all(|class| labels.iter().any(|it| Class::of(it) == *class));
    let placed = |ruling: Ruling| {
        let glyphs = Vec::from_iter(letters.iter().map(|(patch, distances)| {
            let has_dot = has_dot(patch);
            let misfit = |label| if has_cases { ruling.misfit(patch, has_dot, label) } else { 0.0 };
            let readings = labels.iter().zip(distances).map(|(label, &own)| (label.as_str(), own, own + misfit(label)));
            Glyph { columns: patch.columns.start..patch.columns.end, readings: readings.collect() }
        }));
        let least = |glyph: &Glyph| glyph.readings.iter().map(|reading| reading.2).fold(f64::INFINITY, f64::min);
        (glyphs.iter().map(least).sum::<f64>(), glyphs, ruling.height)
    };
    // The tallest letter may be a small one.
    let rulings = [ruling, Ruling { height: ruling.height / SMALL, ..ruling }];
    let (_, letters, height) = rulings.into_iter().map(placed).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_stacked = letters.windows(2).any(|pair| are_stacked(&pair[0].columns, &pair[1].columns));
    glyphs.extend(Some(letters).filter(|letters| !letters.is_empty())?);
    glyphs.sort_by_key(|glyph| glyph.columns.start + glyph.columns.end);
    Some(spell(&mut glyphs, height, is_stacked))
}

pub(super) fn nearest(distances: &[f64]) -> f64 {
    distances.iter().copied().fold(1.0, f64::min)
}

/// Most letters stand on the baseline, and the tall ones reach the height of a capital.
fn ruling(patches: &[Patch]) -> Option<Ruling> {
    let tall = tallest(patches);
    let letters = || patches.iter().filter(|patch| 2 * patch.rows.length() >= tall);
    let middle = |mut rows: Vec<i64>| {
        rows.sort_unstable();
        rows.get(rows.len() / 2).copied()
    };
    let base = middle(letters().map(|patch| patch.rows.start).collect())?;
    let top = letters().map(|patch| patch.rows.end).max()?;
    let top = middle(letters().map(|patch| patch.rows.end).filter(|end| 8 * (top - end) <= top - base).collect())?;
    Some(Ruling { base: base as f64, height: (top - base) as f64 })
}

/// Whether two neighbours share three quarters of the narrower one's columns, which no slant or kerning explains.
fn are_stacked(a: &Range<i64>, b: &Range<i64>) -> bool {
    4 * (a.end.min(b.end) - a.start.max(b.start)) >= 3 * (a.end - a.start).min(b.end - b.start)
}

fn spell(glyphs: &mut [Glyph], height: f64, is_stacked: bool) -> Text {
    glyphs.iter_mut().for_each(|glyph| glyph.readings.sort_by(|a, b| a.2.total_cmp(&b.2)));
    let chosen = choose(glyphs, &spaces(glyphs, height));
    for (glyph, index) in glyphs.iter_mut().zip(chosen) {
        glyph.readings[..=index].rotate_right(1);
    }
    let spaces = spaces(glyphs, height);
    let spelled = |doubted: Option<usize>| {
        let label = |at: usize| glyphs[at].readings[usize::from(doubted == Some(at))].0;
        (0..glyphs.len()).flat_map(|at| [if spaces[at] && at > 0 { " " } else { "" }, label(at)]).collect()
    };
    let margin = |(at, glyph): (usize, &Glyph)| Some((glyph.readings.get(1)?.2 - glyph.readings[0].2, at));
    let doubted = glyphs.iter().enumerate().filter_map(margin).min_by(|a, b| a.0.total_cmp(&b.0));
    let distance = glyphs.iter().map(|glyph| glyph.readings[0].1).fold(0.0, f64::max);
    Text { text: spelled(None), distance, runner_up: doubted.map(|(_, at)| spelled(Some(at))), is_stacked }
}

/// For each glyph, whether it begins a word, by its first reading.
fn spaces(glyphs: &[Glyph], height: f64) -> Vec<bool> {
    let margin = |Glyph { columns, readings }: &Glyph| match readings[0].0 {
        "1" => ((DIGIT_WIDTH * height - (columns.end - columns.start) as f64) / 2.0).max(0.0),
        "." | "," | ":" | ";" => 0.03 * height,
        _ => 0.0,
    };
    // Its tail reaches back under the space before it.
    let tail = |glyph: &Glyph| if matches!(glyph.readings[0].0, "j" | "J") { 0.15 * height } else { 0.0 };
    let gap = |pair: &[Glyph]| {
        (pair[1].columns.start - pair[0].columns.end) as f64 - margin(&pair[0]) - margin(&pair[1]) + tail(&pair[1])
    };
    let mut gaps = Vec::from_iter(glyphs.windows(2).map(gap));
    gaps.sort_by(f64::total_cmp);
    let usual = gaps.get(gaps.len() / 2).copied().unwrap_or(0.0).max(0.0);
    [true].into_iter().chain(glyphs.windows(2).map(|pair| gap(pair) > usual + usual.max(SPACE * height))).collect()
}

/// The index of a reading for each glyph, so that their costs and those of changing class within a word are least.
fn choose(glyphs: &[Glyph], begins_word: &[bool]) -> Vec<usize> {
    // For each glyph and class: the least cost up to it, its reading, and the class before it.
    let mut steps: Vec<[(f64, usize, usize); Class::ALL.len()]> = Vec::new();
    let cheapest =
        |costs: [f64; Class::ALL.len()]| (0..costs.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    for (glyph, &begins_word) in glyphs.iter().zip(begins_word) {
        let so_far = steps.last().map_or([0.0; _], |step| step.map(|(cost, ..)| cost));
        steps.push(Class::ALL.map(|class| {
            let reading = glyph.readings.iter().position(|reading| Class::of(reading.0) == class);
            let change = |before| if begins_word { 0.0 } else { class.cost_after(before) };
            let costs = Class::ALL.map(|before| so_far[before as usize] + change(before));
            let own = reading.map_or(f64::INFINITY, |index| glyph.readings[index].2);
            (costs[cheapest(costs)] + own, reading.unwrap_or(0), cheapest(costs))
        }));
    }
    let mut class = steps.last().map_or(0, |step| cheapest(step.map(|(cost, ..)| cost)));
    let mut chosen = Vec::from_iter(steps.iter().rev().map(|step| {
        let (_, reading, before) = step[class];
        class = before;
        reading
    }));
    chosen.reverse();
    chosen
}
