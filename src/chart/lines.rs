//! Series as lines or dots over time. The panels share their times, their series and their colours.

use std::cmp::Reverse;

use crate::Number;
use plotters::style::text_anchor::HPos;
use recant_plan::Cell;

use super::axis::{TimeAxis, ValueAxis, label};
use super::canvas::{Canvas, Drawn, GRID, MARGIN, PALETTE, Pixel, WIDTH, page, room_for, shorten};
use super::{Last, Point, Series, series_name};

pub const PANEL_HEIGHT: i32 = 270;
pub const PLOT_HEIGHT: i32 = 190;
const LINE_HEIGHT: i32 = 22;
const LEFT: i32 = 104;
const LABEL_GAP: i32 = 8;
const SWATCH_WIDTH: i32 = 16;
const TICK_DIGITS: usize = 12;
/// A line with no more points than this shows each as a dot.
const MOST_DOTS: usize = 48;
const PIXELS_IN_A_STRIPE: i32 = 2;

/// A key, and its points for each measure.
type Shown<'a> = (&'a Vec<Cell>, &'a Vec<Vec<Point>>);

/// How series are drawn, and which of them when there are too many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Those with the highest peaks.
    Lines,
    /// The same, but the points are not joined.
    Dots,
    /// Lines, of those whose first measure has the widest range.
    Swings,
}

pub fn render(
    measures: &[String],
    series: &Series,
    last: &Last,
    label_time: &dyn Fn(i64) -> String,
    style: Style,
) -> Drawn<String> {
    let shown = choose(series, last, style);
    let names: Vec<_> =
        shown.iter().filter(|(key, _)| !key.is_empty()).map(|(key, _)| shorten(&series_name(key))).collect();
    let times = shown.iter().flat_map(|(_, lines)| lines.iter().flatten()).map(|&(time, _)| time);
    let frame = Frame::new(times, label_time, 3 * LABEL_GAP + SWATCH_WIDTH + room_for(&names));

    let left_out = series.len() - shown.len();
    page(MARGIN + PANEL_HEIGHT * measures.len() as i32, |canvas| {
        for (index, measure) in measures.iter().enumerate() {
            let top = MARGIN + PANEL_HEIGHT * index as i32;
            let lines: Vec<&[Point]> = shown.iter().map(|(_, lines)| &lines[index][..]).collect();
            canvas.title(measure, top)?;
            if lines.iter().all(|line| line.is_empty()) {
                canvas.text("no numbers to draw", (WIDTH / 2, top + PLOT_HEIGHT / 2), HPos::Center)?;
            } else {
                frame.draw_plot(canvas, &lines, style != Style::Dots, top + MARGIN)?;
                draw_legend(canvas, &names, &lines, (frame.right + 2 * LABEL_GAP, top + MARGIN))?;
            }
        }
        if left_out > 0 {
            let best = if style == Style::Swings { "most variable" } else { "largest" };
            let note = format!("the {} {best} of {} series; {left_out} left out", shown.len(), series.len());
            canvas.text(&note, (WIDTH - MARGIN, MARGIN), HPos::Right)?;
        }
        Ok(())
    })
}

/// As many series as there are colours, in key order. Among peaks, earlier measures decide first.
fn choose<'a>(series: &'a Series, last: &Last, style: Style) -> Vec<Shown<'a>> {
    let peak = |line: &Vec<Point>| line.iter().map(|(_, value)| Number::from(value.abs())).max();
    let range = |line: &Vec<Point>| {
        let values = || line.iter().map(|&(_, value)| value);
        Some(Number::from(values().reduce(f64::max)? - values().reduce(f64::min)?))
    };
    let swing = |lines: &[Vec<Point>]| lines.first().filter(|_| style == Style::Swings).and_then(range);
    let mut shown: Vec<Shown> = series.iter().collect();
    shown.sort_by_cached_key(|(key, lines)| {
        Reverse((!last.contains(*key), swing(lines), lines.iter().map(peak).collect::<Vec<_>>()))
    });
    shown.truncate(PALETTE.len());
    shown.sort_by_key(|&(key, _)| key);
    shown
}

/// The horizontal layout, which is the same in every panel.
pub struct Frame {
    pub times: TimeAxis,
    ticks: Vec<(i32, String)>,
    right: i32,
}

impl Frame {
    pub fn new(times: impl Iterator<Item = i64> + Clone, label_time: &dyn Fn(i64) -> String, legend_room: i32) -> Self {
        let time_room =
            room_for(times.clone().min().into_iter().chain(times.clone().max()).map(|t| shorten(&label_time(t))));
        let right = WIDTH - MARGIN - legend_room.max(time_room / 2);
        let times = TimeAxis::covering(times, LEFT..right);
        let ticks = times.ticks(time_room.max(60) + LABEL_GAP).into_iter();
        let ticks = ticks.map(|time| (times.place(time), shorten(&label_time(time)))).collect();
        Self { times, ticks, right }
    }

    pub fn draw_grid(&self, canvas: &Canvas, values: &ValueAxis, top: i32) -> Drawn {
        let bottom = top + PLOT_HEIGHT;
        for &tick in &values.ticks {
            let y = values.place(tick, &(bottom..top));
            canvas.line([(LEFT, y), (self.right, y)], GRID, 1)?;
            canvas.text(&label(tick, TICK_DIGITS), (LEFT - LABEL_GAP, y), HPos::Right)?;
        }
        for (x, text) in &self.ticks {
            canvas.line([(*x, top), (*x, bottom + 5)], GRID, 1)?;
            canvas.text(text, (*x, bottom + 2 * LABEL_GAP), HPos::Center)?;
        }
        Ok(())
    }

    fn draw_plot(&self, canvas: &Canvas, lines: &[&[Point]], is_joined: bool, top: i32) -> Drawn {
        let values = ValueAxis::covering(lines.iter().copied().flatten().map(|&(_, value)| value));
        let height_of = |value| values.place(value, &(top + PLOT_HEIGHT..top));
        self.draw_grid(canvas, &values, top)?;
        for (line, colour) in lines.iter().zip(PALETTE) {
            let pixels: Vec<_> = line.iter().map(|&(time, value)| (self.times.place(time), height_of(value))).collect();
            if !is_joined {
                canvas.dots(pixels, colour)?;
                continue;
            }
            let thinned = thin(&pixels);
            if thinned.len() <= MOST_DOTS {
                thinned.iter().try_for_each(|&pixel| canvas.dot(pixel, colour))?;
            }
            let is_dense = thinned.len() as i32 > (self.right - LEFT) / PIXELS_IN_A_STRIPE;
            canvas.line(thinned, colour, if is_dense { 1 } else { 2 })?;
        }
        Ok(())
    }
}

fn draw_legend(canvas: &Canvas, names: &[String], lines: &[&[Point]], (x, top): Pixel) -> Drawn {
    let drawn = names.iter().zip(PALETTE).zip(lines).filter(|(_, line)| !line.is_empty());
    for (row, ((name, colour), _)) in (0..).zip(drawn) {
        let y = top + row * LINE_HEIGHT;
        canvas.line([(x, y), (x + SWATCH_WIDTH, y)], colour, 3)?;
        canvas.text(name, (x + SWATCH_WIDTH + LABEL_GAP, y), HPos::Left)?;
    }
    Ok(())
}

/// Keeps the highest and the lowest point of each narrow stripe, in their order, so that no spike is lost.
pub(super) fn thin(pixels: &[Pixel]) -> Vec<Pixel> {
    let mut kept = Vec::new();
    for stripe in pixels.chunk_by(|a, b| a.0 / PIXELS_IN_A_STRIPE == b.0 / PIXELS_IN_A_STRIPE) {
        let height = |&index: &usize| stripe[index].1;
        let mut extremes = [(0..stripe.len()).min_by_key(height), (0..stripe.len()).max_by_key(height)];
        extremes.sort();
        kept.extend(extremes.into_iter().flatten().map(|index| stripe[index]));
    }
    kept.dedup();
    kept
}
