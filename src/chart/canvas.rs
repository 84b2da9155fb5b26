//! The page, and the few marks that charts are made of.

use std::collections::BTreeMap;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use recant_formats::output::visible;
use unicode_width::UnicodeWidthStr;

pub const WIDTH: i32 = 960;
pub const MARGIN: i32 = 24;
/// A generous guess at a letter's pixels, since the viewer picks the font.
pub const LETTER_WIDTH: i32 = 8;
const LONGEST_LABEL: usize = 32;

/// Told apart with any common kind of colour blindness: Okabe and Ito's palette, with grey in place of yellow.
pub const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(150, 150, 150),
];
pub const GRID: RGBColor = RGBColor(228, 231, 235);
pub const MUTED: RGBColor = RGBColor(90, 98, 110);
const INK: RGBColor = RGBColor(30, 35, 42);

pub type Pixel = (i32, i32);
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// The SVG text of a white page after `draw`.
pub fn page(height: i32, draw: impl FnOnce(&Canvas) -> Drawn) -> Drawn<String> {
    let mut svg = String::new();
    let canvas = Canvas(SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area());
    canvas.0.fill(&WHITE)?;
    draw(&canvas)?;
    canvas.0.present()?;
    drop(canvas);
    Ok(svg)
}

impl Canvas<'_> {
    pub fn title(&self, text: &str, y: i32) -> Drawn {
        let style = ("sans-serif", 19, FontStyle::Bold).into_font().color(&INK);
        self.0.draw_text(&visible(text), &style.pos(Pos::new(HPos::Left, VPos::Center)), (MARGIN, y))
    }

    pub fn text(&self, text: &str, at: Pixel, anchor: HPos) -> Drawn {
        let style = ("sans-serif", 15).into_font().color(&MUTED);
        self.0.draw_text(&visible(text), &style.pos(Pos::new(anchor, VPos::Center)), at)
    }

    pub fn line(&self, pixels: impl Into<Vec<Pixel>>, colour: RGBColor, width: u32) -> Drawn {
        self.0.draw(&PathElement::new(pixels, colour.stroke_width(width)))
    }

    pub fn dot(&self, centre: Pixel, colour: RGBColor) -> Drawn {
        self.0.draw(&Circle::new(centre, 3, colour.filled()))
    }

    /// Leaves out those that another all but hides, so that their number is bounded.
    pub fn dots(&self, centres: impl IntoIterator<Item = Pixel>, colour: RGBColor) -> Drawn {
        let apart: BTreeMap<_, _> = centres.into_iter().map(|(x, y)| ((x / 3, y / 3), (x, y))).collect();
        apart.into_values().try_for_each(|centre| self.dot(centre, colour))
    }

    pub fn area(&self, outline: Vec<Pixel>, colour: RGBColor) -> Drawn {
        self.0.draw(&Polygon::new(outline, colour.filled()))
    }

    pub fn bar(&self, corners: [Pixel; 2], colour: RGBColor) -> Drawn {
        self.0.draw(&Rectangle::new(corners, colour.filled()))
    }
}

/// Text that fits beside a chart. The middle goes, since paths and host names often differ only at the end.
pub fn shorten(text: &str) -> String {
    shorten_to(text, LONGEST_LABEL)
}

pub fn shorten_to(text: &str, width: usize) -> String {
    let letters: Vec<char> = visible(text).chars().collect();
    let whole = String::from_iter(&letters);
    if letters.len() <= width && whole.width() <= width {
        return whole;
    }
    let ends =
        |kept: usize| String::from_iter(letters[..kept].iter().chain(&['…']).chain(&letters[letters.len() - kept..]));
    (0..=letters.len().min(width) / 2).rev().map(ends).find(|text| text.width() <= width).unwrap_or(whole)
}

/// The pixels that the widest of `texts` needs.
pub fn room_for(texts: impl IntoIterator<Item = impl AsRef<str>>) -> i32 {
    texts.into_iter().map(|text| text.as_ref().width() as i32 * LETTER_WIDTH).max().unwrap_or(0)
}
