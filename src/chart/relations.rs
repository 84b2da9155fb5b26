//! Sequences with their relations. Each key has a panel: a line of its numbers, over a band of the relations' colours.

use std::collections::BTreeMap;

use crate::Number;
use crate::compare::Relation;
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;
use recant_plan::Cell;

use super::axis::{TimeAxis, ValueAxis, label};
use super::canvas::{Canvas, Drawn, GRID, MARGIN, MUTED, PALETTE, WIDTH, page, room_for, shorten};
use super::lines::thin;
use super::{Destination, save, series_name};
use recant_plan::Result;

const MOST_PANELS: usize = 8;
const PLOT_HEIGHT: i32 = 190;
const BAND_HEIGHT: i32 = 28;
const LINE_HEIGHT: i32 = 22;
const GAP: i32 = 8;
const LEFT: i32 = 104;
const RIGHT: i32 = WIDTH - 170;
const TICK_DIGITS: usize = 12;
/// A line with no more points than this shows each as a dot.
const MOST_DOTS: usize = 200;
const STRIPE_WIDTH: i32 = 6;
/// Positions are any numbers, and are spread over so many steps of a time axis.
const STEPS: f64 = 1e9;

/// An item, and how it stands to the one before it.
pub struct Mark {
    pub position: Number,
    pub value: Option<Number>,
    pub relation: Option<Relation>,
}

pub struct RelationChart {
    title: String,
    /// The first keys to be added.
    series: BTreeMap<Vec<Cell>, Vec<Mark>>,
    has_more: bool,
}

type Label<'a> = &'a dyn Fn(Number) -> String;

impl RelationChart {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), series: BTreeMap::new(), has_more: false }
    }

    pub fn add(&mut self, key: &[Cell], mark: Mark) {
        if let Some(marks) = self.series.get_mut(key) {
            marks.push(mark);
        } else if self.series.len() < MOST_PANELS {
            self.series.insert(key.to_vec(), vec![mark]);
        } else {
            self.has_more = true;
        }
    }

    pub fn write(mut self, label_position: Label, destination: Destination) -> Result<()> {
        self.series.values_mut().for_each(|marks| marks.sort_by_key(|mark| mark.position));
        save(self.render(label_position), destination)
    }

    fn render(&self, label_position: Label) -> Drawn<String> {
        let panels: Vec<_> = self.series.values().map(|marks| Panel::new(marks)).collect();
        let legend_height = MARGIN + LINE_HEIGHT * Relation::ALL.len() as i32;
        page(MARGIN + panels.iter().map(Panel::height).sum::<i32>().max(legend_height), |canvas| {
            let mut top = MARGIN;
            for (key, panel) in self.series.keys().zip(&panels) {
                let subject = if panel.has_line { &self.title } else { "relation" };
                canvas.title(&format!("{subject}: {}", shorten(&series_name(key))), top)?;
                panel.draw(canvas, top + MARGIN, label_position)?;
                top += panel.height();
            }
            if panels.is_empty() {
                return canvas.text("no comparisons to draw", (WIDTH / 2, legend_height / 2), HPos::Center);
            }
            if self.has_more {
                canvas.text(&format!("the first {MOST_PANELS} keys only"), (WIDTH - MARGIN, MARGIN), HPos::Right)?;
            }
            draw_legend(canvas)
        })
    }
}

struct Panel<'a> {
    /// In order, and at least one.
    marks: &'a [Mark],
    /// The pixel of each mark's position.
    xs: Vec<i32>,
    has_line: bool,
}

impl<'a> Panel<'a> {
    fn new(marks: &'a [Mark]) -> Self {
        let offset = |mark: &Mark| half_distance(marks[0].position, mark.position);
        let extent = marks.last().map_or(0.0, offset);
        let step = |mark| if extent > 0.0 { (offset(mark) / extent * STEPS) as i64 } else { 0 };
        let axis = TimeAxis::covering(marks.iter().map(step), LEFT..RIGHT);
        let xs = marks.iter().map(|mark| axis.place(step(mark))).collect();
        Self { marks, xs, has_line: marks.iter().any(|mark| mark.height().is_some()) }
    }

    fn line_height(&self) -> i32 {
        if self.has_line { PLOT_HEIGHT + 2 * GAP } else { 0 }
    }

    fn height(&self) -> i32 {
        MARGIN + self.line_height() + BAND_HEIGHT + 7 * GAP
    }

    fn draw(&self, canvas: &Canvas, top: i32, label_position: Label) -> Drawn {
        let band = top + self.line_height();
        self.draw_ticks(canvas, top, band + BAND_HEIGHT, label_position)?;
        if self.has_line {
            self.draw_line(canvas, top)?;
        }
        self.draw_band(canvas, band)
    }

    fn draw_ticks(&self, canvas: &Canvas, top: i32, bottom: i32, label_position: Label) -> Drawn {
        let mut free_from = i32::MIN;
        let mut ticks: Vec<_> = self.xs.iter().zip(self.marks).collect();
        ticks.dedup_by_key(|(x, _)| **x);
        for (&x, mark) in ticks {
            let text = shorten(&label_position(mark.position));
            let reach = room_for([&text]).max(60) / 2 + GAP;
            if x - reach >= free_from {
                free_from = x + reach;
                canvas.line([(x, top), (x, bottom + 5)], GRID, 1)?;
                canvas.text(&text, (x, bottom + 2 * GAP), HPos::Center)?;
            }
        }
        Ok(())
    }

    fn draw_line(&self, canvas: &Canvas, top: i32) -> Drawn {
        let values = ValueAxis::covering(self.marks.iter().filter_map(Mark::height));
        let y = |value| values.place(value, &(top + PLOT_HEIGHT..top));
        for &tick in &values.ticks {
            canvas.line([(LEFT, y(tick)), (RIGHT, y(tick))], GRID, 1)?;
            canvas.text(&label(tick, TICK_DIGITS), (LEFT - GAP, y(tick)), HPos::Right)?;
        }
        let points = self.xs.iter().zip(self.marks).filter_map(|(&x, mark)| Some(((x, y(mark.height()?)), mark)));
        let (pixels, marks): (Vec<_>, Vec<_>) = points.unzip();
        canvas.line(thin(&pixels), MUTED, 1)?;
        if pixels.len() > MOST_DOTS {
            return Ok(());
        }
        pixels.iter().zip(marks).try_for_each(|(&pixel, mark)| canvas.dot(pixel, mark.relation.map_or(MUTED, colour)))
    }

    /// Each stripe is divided among the relations in it, by their shares.
    fn draw_band(&self, canvas: &Canvas, top: i32) -> Drawn {
        canvas.text("relation", (LEFT - GAP, top + BAND_HEIGHT / 2), HPos::Right)?;
        let mut stripes = BTreeMap::<i32, BTreeMap<Relation, u64>>::new();
        for (x, relation) in self.xs.iter().zip(self.marks).filter_map(|(x, mark)| Some((x, mark.relation?))) {
            *stripes.entry(x / STRIPE_WIDTH * STRIPE_WIDTH).or_default().entry(relation).or_default() += 1;
        }
        for (x, counts) in stripes {
            let (all, mut above) = (counts.values().sum::<u64>(), 0);
            let y = |count: u64| top + (count * BAND_HEIGHT as u64 / all) as i32;
            for (relation, count) in counts {
                canvas.bar([(x, y(above)), (x + STRIPE_WIDTH, y(above + count))], colour(relation))?;
                above += count;
            }
        }
        Ok(())
    }
}

impl Mark {
    fn height(&self) -> Option<f64> {
        self.value.filter(|value| value.is_finite()).map(Number::to_f64)
    }
}

/// Integers are subtracted before they are rounded, so that nanoseconds stay apart. Halves cannot overflow.
fn half_distance(from: Number, to: Number) -> f64 {
    let exact = from.to_i128().zip(to.to_i128()).map(|(from, to)| to.abs_diff(from) as f64 / 2.0);
    exact.unwrap_or(to.to_f64() / 2.0 - from.to_f64() / 2.0)
}

fn colour(relation: Relation) -> RGBColor {
    match relation {
        Relation::Increasing => PALETTE[0],
        Relation::Stable => PALETTE[2],
        Relation::Decreasing => PALETTE[1],
        Relation::Mixed => PALETTE[3],
        Relation::Incomparable => PALETTE[6],
        Relation::Unknown => PALETTE[7],
    }
}

fn draw_legend(canvas: &Canvas) -> Drawn {
    for (row, relation) in (0..).zip(Relation::ALL) {
        let (x, y) = (RIGHT + 3 * GAP, 2 * MARGIN + row * LINE_HEIGHT);
        canvas.bar([(x, y - 6), (x + 12, y + 6)], colour(relation))?;
        canvas.text(&relation.to_string(), (x + 12 + GAP, y), HPos::Left)?;
    }
    Ok(())
}
