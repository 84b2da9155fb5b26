//! Training and reading.

use std::borrow::Borrow;
use std::fmt::Display;

use super::clean::{clean, emboldened};
use super::evidence::features_of;
use super::line::{self, Letter};
use super::text::{self, Text};
use super::{Feature, features};
use crate::base::error::{Result, require};
use crate::learn::{Learner, Prediction, Rules};
use crate::trajectory::Bitmap;

/// Italics lean by about one column in this many rows.
const ITALIC_RUN: i64 = 5;
/// How much nearer a letter must be when it is taken for italic, for that reading to win.
const ITALIC_PENALTY: f64 = 0.05;
/// A letter that is this far from every rule may be drawn with a finer pen than any that was learned.
const UNLIKE: f64 = 0.6;

/// Rules for letters, or for any other shapes, with labels of type `L`. Size and place in the picture do not matter.
#[derive(Clone, Debug)]
pub struct LetterReader<L> {
    rules: Rules<Feature, L>,
}

impl<L: Clone + Ord> LetterReader<L> {
    /// Learns from pictures of one letter each, in any order. One for each label is enough.
    ///
    /// # Errors
    /// If there is no picture, or one is blank.
    pub fn train(examples: impl IntoIterator<Item = (L, impl Borrow<Bitmap>)>) -> Result<Self> {
        let described = examples.into_iter().map(|(label, bitmap)| (label, features(bitmap.borrow())));
        let examples: Vec<_> = described.collect();
        let blank = examples.iter().filter(|(_, features)| features.is_none()).count();
        require(!examples.is_empty(), "the number of training pictures", 0, "at least 1")?;
        require(blank == 0, "the number of blank training pictures", blank, "0")?;
        let examples = examples.into_iter().map(|(label, features)| (label, features.unwrap_or_default()));
        Ok(Self { rules: Learner::default().learn(examples) })
    }

    /// What was learned.
    pub fn rules(&self) -> &Rules<Feature, L> {
        &self.rules
    }

    /// The nearest label for a picture of one letter, upright or leaning right. `None` if the picture is blank.
    ///
    /// Any ink gets a label, so look at the distance if it may not be a letter.
    pub fn read(&self, bitmap: &Bitmap) -> Option<Prediction<L>> {
        let readings = readings(
            bitmap,
            |features| self.rules.classify(features),
            |it| it.as_ref().map_or(1.0, Prediction::distance),
        );
        let readings = readings.into_iter().filter_map(|(prediction, penalty)| Some((prediction?, penalty)));
        readings
            .min_by(|a, b| (a.0.distance() + a.1).total_cmp(&(b.0.distance() + b.1)))
            .map(|(prediction, _)| prediction)
    }

    /// Splits a picture of one line into letters and reads them, from left to right. A blank picture has none.
    ///
    /// Specks are left out. A letter may be in several pieces, and may overhang its neighbour. Letters that touch are
    /// read as one.
    pub fn read_line(&self, bitmap: &Bitmap) -> Vec<Letter<L>> {
        line::read(bitmap, |patch| self.read(&patch.to_bitmap()))
    }

    /// Reads a picture of one line as print, with its spaces. `None` if it has no letter.
    ///
    /// The marks `. , : ; - _ ' "` are known by their size and place, and need no training. If there are labels of both
    /// cases from A to Z, size and place tell `o` from `O` too. Where shapes are alike, as `l`, `I` and `1` are, a word
    /// tends to keep to small letters, capitals or digits.
    pub fn read_text(&self, bitmap: &Bitmap) -> Option<Text>
    where
        L: Display,
    {
        let by_label = self.rules.as_slice().chunk_by(|a, b| a.label() == b.label());
        let labels = Vec::from_iter(by_label.map(|rules| rules[0].label().to_string()));
        text::read(bitmap, &labels, |patch| {
            let readings =
                readings(&patch.to_bitmap(), |features| self.rules.distances(features), |all| text::nearest(all));
            let least = |label: usize| readings.iter().map(|(all, penalty)| all[label] + penalty).fold(1.0, f64::min);
            (0..labels.len()).map(least).collect()
        })
    }
}

/// A letter as it is, with the slant of italics taken out, and in bold if it is like nothing otherwise. With each reading is
/// what it must be nearer by. A blank picture has none.
fn readings<R>(bitmap: &Bitmap, read: impl Fn(Vec<Feature>) -> R, distance: impl Fn(&R) -> f64) -> Vec<(R, f64)> {
    let Some(pixels) = clean(bitmap) else { return Vec::new() };
    let upright = Vec::from_iter(pixels.iter().map(|&(x, y)| (x - y / ITALIC_RUN, y)));
    let mut readings = vec![(read(features_of(&pixels)), 0.0), (read(features_of(&upright)), ITALIC_PENALTY)];
    if readings.iter().all(|(reading, _)| distance(reading) > UNLIKE) {
        readings.push((read(features_of(&emboldened(&pixels))), 0.0));
    }
    readings
}
