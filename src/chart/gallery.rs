//! Many small figures, three in a row, under headings.

use plotters::style::text_anchor::HPos;
use recant_formats::output::Destination;
use serde::Deserialize;

use super::axis::{ValueAxis, label};
use super::canvas::{Canvas, Drawn, GRID, MARGIN, MUTED, PALETTE, Pixel, WIDTH, page, room_for, shorten, shorten_to};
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
const TICK: i32 = 8;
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
        let below = top + BODY_HEIGHT + LINE * 2 / 3;
        match self {
            Self::Histogram(bins) => bins.draw(canvas, corner),
            Self::Shares(shares) => (0..).zip(shares.iter().take(MOST_SHARES)).try_for_each(|(row, (value, share))| {
                let (start, y) = (left + FIGURE_WIDTH * 2 / 5, top + row * LINE + LINE / 2);
                let end = start + scaled(*share, FIGURE_WIDTH * 2 / 5);
                canvas.text(&shorten_to(value, LETTERS_OF_A_VALUE), (start - LINE / 3, y), HPos::Right)?;
                canvas.bar([(start, y - LINE / 3), (end, y + LINE / 3)], PALETTE[0])?;
                canvas.text(&format!("{:.1}%", share * 100.0), (end + LINE / 3, y), HPos::Left)
            }),
            Self::Digits { found, expected } => {
                let most = found.iter().chain(expected).copied().fold(0.0, f64::max);
                columns(canvas, corner, FIGURE_WIDTH, &found.map(|share| share / most))?;
                (1..).zip(expected).try_for_each(|(digit, share)| {
                    let x = left + FIGURE_WIDTH * (2 * digit - 1) / 18;
                    canvas.dot((x, top + BODY_HEIGHT - scaled(share / most, BODY_HEIGHT)), PALETTE[1])?;
                    canvas.text(&digit.to_string(), (x, below), HPos::Center)
                })
            }
        }
    }
}

impl Bins {
    /// With the counts up its side, and some of the edges below.
    fn draw(&self, canvas: &Canvas, (left, top): Pixel) -> Drawn {
        let most = self.counts.iter().copied().max().unwrap_or(0) as f64;
        let counts = ValueAxis::covering([0.0, most.max(3.0)].into_iter());
        let highest = counts.clamp(f64::MAX);
        let (start, bottom) = (left + room_for([label(highest, EDGE_DIGITS)]) + TICK, top + BODY_HEIGHT);
        let (width, bins) = (left + FIGURE_WIDTH - start, self.counts.len());
        for &tick in counts.ticks.iter().step_by(counts.ticks.len().div_ceil(4)) {
            let y = counts.place(tick, &(bottom..top));
            canvas.line([(start - TICK / 2, y), (start + width, y)], GRID, 1)?;
            canvas.text(&label(tick, EDGE_DIGITS), (start - TICK, y), HPos::Right)?;
        }
        columns(canvas, (start, top), width, &Vec::from_iter(self.counts.iter().map(|&count| count as f64 / highest)))?;
        let edges = Vec::from_iter((0..=bins).map(|index| self.edge(index as f64 / bins as f64)));
        let most_ticks = (width / (room_for(&edges) + 2 * TICK)).max(1) as usize;
        for (index, edge) in edges.iter().enumerate().step_by(bins.div_ceil(most_ticks).max(1)) {
            let x = start + width * index as i32 / bins.max(1) as i32;
            canvas.line([(x, bottom), (x, bottom + TICK / 2)], MUTED, 1)?;
            canvas.text(edge, (x, bottom + LINE * 3 / 4), HPos::Center)?;
        }
        canvas.text(
            if self.is_logarithmic { "log scale" } else { "" },
            (start + width / 2, bottom + LINE * 3 / 2),
            HPos::Center,
        )
    }

    /// The one at this `share` of the way along.
    fn edge(&self, share: f64) -> String {
        match self.is_logarithmic {
            true => label(self.from.powf(1.0 - share) * self.to.powf(share), 2),
            false => {
                let edge = self.from * (1.0 - share) + self.to * share;
                label(if edge.abs() < self.to.abs().max(self.from.abs()) * 1e-9 { 0.0 } else { edge }, EDGE_DIGITS)
            }
        }
    }
}

/// Upright bars side by side, each as a share of the full height.
fn columns(canvas: &Canvas, (left, top): Pixel, width: i32, heights: &[f64]) -> Drawn {
    let (edge, bottom) = (|index| left + width * index / heights.len() as i32, top + BODY_HEIGHT);
    for (index, &height) in (0..).zip(heights) {
        canvas.bar([(edge(index) + 1, bottom - scaled(height, BODY_HEIGHT)), (edge(index + 1), bottom)], PALETTE[5])?;
    }
    canvas.line([(left, bottom), (left + width, bottom)], MUTED, 1)
}

/// Rounded up, so that the least share still shows.
fn scaled(share: f64, pixels: i32) -> i32 {
    (share.clamp(0.0, 1.0) * f64::from(pixels)).ceil() as i32
}
