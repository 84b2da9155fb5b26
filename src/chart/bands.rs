//! A panel for each series: its values over time, the band in which they are normal, and those that are outside it.

use std::cmp::Reverse;

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::ValueAxis;
use super::canvas::{Canvas, Drawn, MARGIN, PALETTE, WIDTH, page, shorten};
use super::lines::{Frame, PANEL_HEIGHT, PLOT_HEIGHT, thin};
use super::{Point, Series, series_name};

const MOST_SERIES: usize = 8;
const CLOSE_UP_POINTS: usize = 300;
const BAND: RGBColor = RGBColor(190, 222, 242);

/// A series has four measures: the value, the two ends of its band, and the value again if it is an outlier.
pub fn render(series: &Series, label_time: &dyn Fn(i64) -> String) -> Drawn<String> {
    let mut shown = Vec::from_iter(series);
    shown.sort_by_key(|(_, lines)| Reverse(lines[3].len()));
    shown.truncate(MOST_SERIES);
    let mut panels = Vec::new();
    for (key, lines) in shown {
        let name = shorten(&series_name(key));
        panels.push((name.clone(), lines.clone()));
        panels.extend(close_up(lines).map(|lines| (format!("{name}, around the farthest outlier"), lines)));
    }
    let note = match series.len() {
        0 => "no row has a score, so nothing to draw".to_owned(),
        1..=MOST_SERIES => "the band is normal by the baseline; dots are outliers".to_owned(),
        all => format!("the {MOST_SERIES} of {all} series with the most outliers"),
    };
    page(MARGIN + PANEL_HEIGHT * panels.len().max(1) as i32, |canvas| {
        canvas.text(&note, (WIDTH - MARGIN, MARGIN), HPos::Right)?;
        for ((title, lines), top) in panels.iter().zip((MARGIN..).step_by(PANEL_HEIGHT as usize)) {
            canvas.title(title, top)?;
            draw(canvas, &Frame::new(lines[0].iter().map(|&(time, _)| time), label_time, 0), lines, top + MARGIN)?;
        }
        Ok(())
    })
}

/// The stretch around the outlier that is farthest from the middle of its band, if the whole is too dense to show a band.
fn close_up(lines: &[Vec<Point>]) -> Option<Vec<Vec<Point>>> {
    let [values, lows, highs, outliers] = lines else { return None };
    let place = |line: &[Point], time: i64| line.partition_point(|point| point.0 < time);
    let distance = |&(time, value): &Point| {
        let [low, high] = [lows, highs].map(|line| line.get(place(line, time)).map_or(value, |point| point.1));
        (value - low.midpoint(high)).abs()
    };
    let farthest = outliers
        .iter()
        .max_by(|a, b| distance(a).total_cmp(&distance(b)))
        .filter(|_| values.len() > 3 * CLOSE_UP_POINTS)?;
    let first = place(values, farthest.0).saturating_sub(CLOSE_UP_POINTS / 2).min(values.len() - CLOSE_UP_POINTS);
    let times = values[first].0..=values[first + CLOSE_UP_POINTS - 1].0;
    Some(lines.iter().map(|line| line.iter().copied().filter(|point| times.contains(&point.0)).collect()).collect())
}

/// The values set the scale, since one wide stretch of the band would flatten them.
fn draw(canvas: &Canvas, frame: &Frame, lines: &[Vec<Point>], top: i32) -> Drawn {
    let [values, lows, highs, outliers] = lines else { return Ok(()) };
    let (axis, bottom) = (ValueAxis::covering(values.iter().map(|&(_, value)| value)), top + PLOT_HEIGHT);
    let pixels = |line: &[Point]| {
        let pixel = |&(time, value): &Point| (frame.times.place(time), axis.place(axis.clamp(value), &(bottom..top)));
        Vec::from_iter(line.iter().map(pixel))
    };
    let edge = |line: &[Point], outermost: fn(i32, i32) -> i32| {
        let pixels = pixels(line);
        Vec::from_iter(
            pixels
                .chunk_by(|a, b| a.0 == b.0)
                .filter_map(|column| Some((column[0].0, column.iter().map(|it| it.1).reduce(outermost)?))),
        )
    };
    canvas.area(edge(highs, i32::min).into_iter().chain(edge(lows, i32::max).into_iter().rev()).collect(), BAND)?;
    frame.draw_grid(canvas, &axis, top)?;
    canvas.line(thin(&pixels(values)), PALETTE[0], 1)?;
    canvas.dots(pixels(outliers), PALETTE[1])
}
