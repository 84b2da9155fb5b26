//! Training and reading.

use std::borrow::Borrow;

use super::clean::clean;
use super::evidence::features_of;
use super::line::{self, Letter};
use super::{Feature, features};
use crate::base::error::{Result, require};
use crate::learn::{Learner, Prediction, Rules};
use crate::trajectory::Bitmap;

/// Italics lean by about one column in this many rows.
const ITALIC_RUN: i64 = 5;
/// How much nearer a letter must be when it is taken for italic, for that reading to win.
const ITALIC_PENALTY: f64 = 0.05;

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
        let mut pixels = clean(bitmap)?;
        let upright = self.rules.classify(features_of(&pixels))?;
        pixels.iter_mut().for_each(|(x, y)| *x -= *y / ITALIC_RUN);
        let italic = self.rules.classify(features_of(&pixels))?;
        Some(if italic.distance() + ITALIC_PENALTY < upright.distance() { italic } else { upright })
    }

    /// Splits a picture of one line into letters and reads them, from left to right. A blank picture has none.
    ///
    /// Specks are left out. A letter may be in several pieces, and may overhang its neighbour. Letters that touch are
    /// read as one.
    pub fn read_line(&self, bitmap: &Bitmap) -> Vec<Letter<L>> {
        line::read(bitmap, |patch| self.read(&patch.to_bitmap()))
    }
}
