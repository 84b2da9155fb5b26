//! Each group's outliers as dots on a strip, beside its median and the values within a MAD of that.

use std::cmp::Reverse;

use plotters::style::text_anchor::HPos;

use super::axis::{ValueAxis, label};
use super::canvas::{Canvas, Drawn, GRID, MARGIN, PALETTE, WIDTH, page, room_for, shorten};
use super::{Point, Series, series_name};

const MOST_STRIPS: usize = 20;
const ROW_HEIGHT: i32 = 28;
const BOX_HEIGHT: i32 = 12;
const LABEL_GAP: i32 = 16;
const TICK_DIGITS: usize = 12;

/// A series has three measures: the outlying value, the median and the MAD.
pub fn render(series: &Series) -> Drawn<String> {
    let mut strips: Vec<_> = series.iter().filter_map(|(key, lines)| Strip::new(series_name(key), lines)).collect();
    let note = match strips.len() {
        0 => "no outliers to draw".to_owned(),
        1..=MOST_STRIPS => "the box reaches one MAD from the median".to_owned(),
        all => format!("the {MOST_STRIPS} of {all} groups with the most outliers; {} left out", all - MOST_STRIPS),
    };
    strips.sort_by_key(|strip| Reverse(strip.outliers.len()));
    strips.truncate(MOST_STRIPS);

    let axis = ValueAxis::covering(strips.iter().flat_map(|strip| strip.values().chain(strip.middle)));
    let overhang = room_for(axis.ticks.iter().map(|&tick| label(tick, TICK_DIGITS))) / 2;
    let left = MARGIN + overhang.max(room_for(strips.iter().map(|strip| &strip.name)) + LABEL_GAP);
    let place = |value| axis.place(value, &(left..WIDTH - MARGIN - overhang));
    let (top, bottom) = (2 * MARGIN, 2 * MARGIN + ROW_HEIGHT * strips.len() as i32);
    page(bottom + 2 * MARGIN, |canvas| {
        canvas.title("outliers", MARGIN)?;
        canvas.text(&note, (WIDTH - MARGIN, MARGIN), HPos::Right)?;
        for &tick in axis.ticks.iter().filter(|_| !strips.is_empty()) {
            canvas.line([(place(tick), top), (place(tick), bottom)], GRID, 1)?;
            canvas.text(&label(tick, TICK_DIGITS), (place(tick), bottom + LABEL_GAP), HPos::Center)?;
        }
        for (strip, y) in strips.iter().zip((top + ROW_HEIGHT / 2..).step_by(ROW_HEIGHT as usize)) {
            canvas.text(&strip.name, (left - LABEL_GAP, y), HPos::Right)?;
            strip.draw(canvas, place, y)?;
        }
        Ok(())
    })
}

struct Strip<'a> {
    name: String,
    outliers: &'a [Point],
    /// The median, between the ends of the box.
    middle: [f64; 3],
}

impl<'a> Strip<'a> {
    fn new(name: String, lines: &'a [Vec<Point>]) -> Option<Self> {
        let [outliers, medians, mads] = lines else { return None };
        let (median, mad) = (medians.first()?.1, mads.first()?.1);
        let middle = [median - mad, median, median + mad].map(|value| value.clamp(f64::MIN, f64::MAX));
        Some(Self { name: shorten(&name), outliers, middle })
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.outliers.iter().map(|&(_, value)| value)
    }

    fn draw(&self, canvas: &Canvas, place: impl Fn(f64) -> i32, y: i32) -> Drawn {
        let [low, median, high] = self.middle.map(&place);
        canvas.bar([(low, y - BOX_HEIGHT / 2), (high, y + BOX_HEIGHT / 2)], PALETTE[5])?;
        canvas.line([(median, y - BOX_HEIGHT), (median, y + BOX_HEIGHT)], PALETTE[0], 2)?;
        canvas.dots(self.values().map(|value| (place(value), y)), PALETTE[1])
    }
}
