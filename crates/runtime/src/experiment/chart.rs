//! A sweep as four panels of lines.

use std::io::{self, Write};

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, label};
use super::{Measurement, Setting};

const PANEL_WIDTH: i32 = 480;
const PANEL_HEIGHT: i32 = 290;
const LEFT: i32 = 72;
const RIGHT: i32 = PANEL_WIDTH - 32;
const TOP: i32 = 44;
const BOTTOM: i32 = PANEL_HEIGHT - 56;
const LINE_HEIGHT: i32 = 22;

/// Okabe and Ito's colours, which stay apart with colour blindness, less the yellow.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const GRID: RGBColor = RGBColor(228, 231, 235);
const INK: RGBColor = RGBColor(50, 56, 66);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;
type Figure = fn(&Measurement) -> f64;

/// Each has a title, the figure of its solid lines, and perhaps that of its dashed ones.
const PANELS: [(&str, &[Figure]); 4] = [
    (
        "Median time in ms (dashed: from scratch)",
        &[|run| run.latency(0.5).unwrap_or_default().as_secs_f64() * 1e3, |run| run.from_scratch().as_secs_f64() * 1e3],
    ),
    ("Speed-up over from scratch", &[Measurement::speed_up]),
    ("Changes out for each change in", &[Measurement::changes_out_per_change_in]),
    ("State in bytes", &[|run| run.state_bytes() as f64]),
];

struct Series<'a> {
    name: &'a str,
    colour: RGBColor,
    /// In order of the setting's value.
    points: Vec<(f64, &'a Measurement)>,
}

/// Draws time, speed-up, changes out for each change in, and state against `setting`. It needs the feature `charts`.
///
/// Measurements of one name make one line. Colours repeat after seven names. If a measurement has no value for
/// `setting`, nothing is written, and the error is of the kind [`InvalidInput`](io::ErrorKind::InvalidInput).
pub fn write_svg(measurements: &[Measurement], setting: Setting, mut out: impl Write) -> io::Result<()> {
    let mut svg = String::new();
    draw_page(&mut svg, &series(measurements, setting)?, setting).map_err(io::Error::other)?;
    out.write_all(svg.as_bytes())?;
    out.flush()
}

fn series(measurements: &[Measurement], setting: Setting) -> io::Result<Vec<Series<'_>>> {
    let mut all: Vec<Series> = Vec::new();
    for run in measurements {
        let name = run.name();
        let unset = || io::Error::new(io::ErrorKind::InvalidInput, format!("{name} has no {setting} to draw"));
        let point = (run.setting(setting).ok_or_else(unset)? as f64, run);
        match all.iter_mut().find(|series| series.name == name) {
            Some(series) => series.points.push(point),
            None => all.push(Series { name, colour: PALETTE[all.len() % PALETTE.len()], points: vec![point] }),
        }
    }
    all.iter_mut().for_each(|series| series.points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    Ok(all)
}

fn draw_page(svg: &mut String, all: &[Series], setting: Setting) -> Drawn {
    let legend_height = LINE_HEIGHT * (all.len() as i32 + 1);
    let size = (2 * PANEL_WIDTH as u32, (legend_height + 2 * PANEL_HEIGHT) as u32);
    let page = SVGBackend::with_string(svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    for (row, series) in (1..).zip(all) {
        let y = row * LINE_HEIGHT;
        page.draw(&PathElement::new([(LEFT, y), (LEFT + 24, y)], series.colour.stroke_width(3)))?;
        text(&page, &printable(series.name), (LEFT + 32, y), HPos::Left)?;
    }
    let panels = page.split_vertically(legend_height).1.split_evenly((2, 2));
    for (area, (title, figures)) in panels.iter().zip(PANELS) {
        let style = ("sans-serif", 18, FontStyle::Bold).into_font().color(&INK);
        area.draw_text(title, &style.pos(Pos::new(HPos::Left, VPos::Center)), (LEFT, TOP - LINE_HEIGHT))?;
        text(area, &setting.to_string(), ((LEFT + RIGHT) / 2, BOTTOM + 16 + LINE_HEIGHT), HPos::Center)?;
        draw_panel(area, all, figures)?;
    }
    page.present()
}

fn draw_panel(area: &Area, all: &[Series], figures: &[Figure]) -> Drawn {
    let points = || all.iter().flat_map(|series| &series.points);
    let across = Axis::covering(points().map(|point| point.0), 1.0);
    let up = Axis::covering(points().flat_map(|point| figures.iter().map(|figure| figure(point.1))), 0.0);
    for &tick in &across.ticks {
        let x = across.place(tick, LEFT, RIGHT);
        area.draw(&PathElement::new([(x, TOP), (x, BOTTOM)], GRID))?;
        text(area, &label(tick), (x, BOTTOM + 16), HPos::Center)?;
    }
    for &tick in &up.ticks {
        let y = up.place(tick, BOTTOM, TOP);
        area.draw(&PathElement::new([(LEFT, y), (RIGHT, y)], GRID))?;
        text(area, &label(tick), (LEFT - 8, y), HPos::Right)?;
    }
    for series in all {
        for (figure, is_dashed) in figures.iter().zip([false, true]) {
            let place = |&(value, run)| (across.place(value, LEFT, RIGHT), up.place(figure(run), BOTTOM, TOP));
            let (pixels, stroke) = (series.points.iter().map(place).collect::<Vec<_>>(), series.colour.stroke_width(2));
            let dot = if is_dashed { series.colour.stroke_width(1) } else { series.colour.filled() };
            pixels.iter().try_for_each(|&pixel| area.draw(&Circle::new(pixel, 3, dot)))?;
            if is_dashed {
                area.draw(&DashedPathElement::new(pixels, 8, 6, stroke))?;
            } else {
                area.draw(&PathElement::new(pixels, stroke))?;
            }
        }
    }
    Ok(())
}

fn text(area: &Area, text: &str, at: (i32, i32), anchor: HPos) -> Drawn {
    area.draw_text(text, &("sans-serif", 15).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center)), at)
}

/// plotters escapes markup, but passes on characters that XML does not allow at all.
fn printable(name: &str) -> String {
    name.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
