//! Many small figures, three in a row, under headings.

use plotters::style::text_anchor::HPos;
use recant_formats::output::Destination;
use serde::Deserialize;

use super::axis::label;
use super::canvas::{Canvas, Drawn, MARGIN, MUTED, PALETTE, Pixel, WIDTH, page, shorten, shorten_to};
use super::save;
use recant_plan::Result;

const MOST_FIGURES: usize = 24;
const IN_A_ROW: usize = 3;
const GAP: i32 = 36;
const FIGURE_WIDTH: i32 = (WIDTH - 2 * MARGIN + GAP) / IN_A_ROW as i32 - GAP;
const LINE: i32 = 18;
const MOST_SHARES: usize = 5;
const BODY_HEIGHT: i32 = MOST_SHARES as i32 * LINE;
const ROW_HEIGHT: i32 = BODY_HEIGHT + 4 * LINE;
const HEADING_HEIGHT: i32 = 2 * LINE;
const LETTERS_OF_A_VALUE: usize = 14;
const EDGE_DIGITS: usize = 6;

/// Equal bins from one edge to the other.
#[derive(Deserialize)]
pub struct Bins {
    pub from: f64,
    pub to: f64,
    pub is_logarithmic: bool,
    pub counts: Vec<i64>,
}

pub enum Figure {
    Histogram(Bins),
    /// Values with their shares of all.
    Shares(Vec<(String, f64)>),
    /// The shares of the digits from 1 to 9.
    Digits {
        found: [f64; 9],
        expected: [f64; 9],
    },
}

#[derive(Default)]
pub struct Gallery(Vec<Section>);

struct Section {
    heading: &'static str,
    figures: Vec<(String, Figure)>,
    left_out: usize,
}

impl Gallery {
    /// The first figures are drawn, and the others counted.
    pub fn add<'a>(&mut self, heading: &'static str, mut figures: impl Iterator<Item = (&'a str, Figure)>) {
        let first: Vec<_> = figures.by_ref().take(MOST_FIGURES).map(|(name, figure)| (shorten(name), figure)).collect();
        self.0.extend((!first.is_empty()).then(|| Section { heading, figures: first, left_out: figures.count() }));
    }

    pub fn write(self, destination: Destination) -> Result<()> {
        let svg = page(2 * MARGIN + self.0.iter().map(Section::height).sum::<i32>(), |canvas| {
            if self.0.is_empty() {
                canvas.text("no values that vary, so nothing to draw", (MARGIN, MARGIN), HPos::Left)?;
            }
            let mut top = MARGIN;
            for section in &self.0 {
                section.draw(canvas, top)?;
                top += section.height();
            }
            Ok(())
        });
        save(svg, destination)
    }
}

impl Section {
    fn height(&self) -> i32 {
        HEADING_HEIGHT + self.figures.len().div_ceil(IN_A_ROW) as i32 * ROW_HEIGHT
    }

    fn draw(&self, canvas: &Canvas, top: i32) -> Drawn {
        canvas.title(self.heading, top)?;
        if self.left_out > 0 {
            canvas.text(&format!("{} more left out", self.left_out), (WIDTH - MARGIN, top), HPos::Right)?;
        }
        for (index, (name, figure)) in self.figures.iter().enumerate() {
            let left = MARGIN + (index % IN_A_ROW) as i32 * (FIGURE_WIDTH + GAP);
            let top = top + HEADING_HEIGHT + (index / IN_A_ROW) as i32 * ROW_HEIGHT;
            canvas.text(name, (left, top), HPos::Left)?;
            figure.draw(canvas, (left, top + LINE))?;
        }
        Ok(())
    }
}

impl Figure {
    fn draw(&self, canvas: &Canvas, corner @ (left, top): Pixel) -> Drawn {
        let (right, below) = (left + FIGURE_WIDTH, top + BODY_HEIGHT + LINE * 2 / 3);
        match self {
            Self::Histogram(Bins { from, to, is_logarithmic, counts }) => {
                let most = counts.iter().copied().max().unwrap_or(0) as f64;
                columns(canvas, corner, &counts.iter().map(|&count| count as f64 / most).collect::<Vec<_>>())?;
                canvas.text(&label(*from, EDGE_DIGITS), (left, below), HPos::Left)?;
                if *is_logarithmic {
                    canvas.text("log scale", (left.midpoint(right), below), HPos::Center)?;
                }
                canvas.text(&label(*to, EDGE_DIGITS), (right, below), HPos::Right)
            }
            Self::Shares(shares) => (0..).zip(shares.iter().take(MOST_SHARES)).try_for_each(|(row, (value, share))| {
                let (start, y) = (left + FIGURE_WIDTH * 2 / 5, top + row * LINE + LINE / 2);
                let end = start + scaled(*share, FIGURE_WIDTH * 2 / 5);
                canvas.text(&shorten_to(value, LETTERS_OF_A_VALUE), (start - LINE / 3, y), HPos::Right)?;
                canvas.bar([(start, y - LINE / 3), (end, y + LINE / 3)], PALETTE[0])?;
                canvas.text(&format!("{:.1}%", share * 100.0), (end + LINE / 3, y), HPos::Left)
            }),
            Self::Digits { found, expected } => {
                let most = found.iter().chain(expected).copied().fold(0.0, f64::max);
                columns(canvas, corner, &found.map(|share| share / most))?;
                (1..).zip(expected).try_for_each(|(digit, share)| {
                    let x = left + FIGURE_WIDTH * (2 * digit - 1) / 18;
                    canvas.dot((x, top + BODY_HEIGHT - scaled(share / most, BODY_HEIGHT)), PALETTE[1])?;
                    canvas.text(&digit.to_string(), (x, below), HPos::Center)
                })
            }
        }
    }
}

/// Upright bars side by side, each as a share of the full height.
fn columns(canvas: &Canvas, (left, top): Pixel, heights: &[f64]) -> Drawn {
    let (edge, bottom) = (|index| left + FIGURE_WIDTH * index / heights.len() as i32, top + BODY_HEIGHT);
    for (index, &height) in (0..).zip(heights) {
        canvas.bar([(edge(index) + 1, bottom - scaled(height, BODY_HEIGHT)), (edge(index + 1), bottom)], PALETTE[5])?;
    }
    canvas.line([(left, bottom), (left + FIGURE_WIDTH, bottom)], MUTED, 1)
}

/// Rounded up, so that the least share still shows.
fn scaled(share: f64, pixels: i32) -> i32 {
    (share.clamp(0.0, 1.0) * f64::from(pixels)).ceil() as i32
}
