//! Groups as horizontal bars, the largest first.

use plotters::style::text_anchor::HPos;

use super::axis::{ValueAxis, label};
use super::canvas::{Canvas, Drawn, MARGIN, MUTED, PALETTE, WIDTH, page, room_for, shorten};
use super::{Last, Series, series_name};

const MOST_BARS: usize = 20;
const ROW_HEIGHT: i32 = 24;
const BAR_HEIGHT: i32 = 16;
const LABEL_GAP: i32 = 8;
const VALUE_DIGITS: usize = 5;

struct Panel<'a> {
    measure: &'a str,
    /// With whether each ranks last.
    bars: Vec<(String, f64, bool)>,
    note: Option<String>,
}

pub fn render(measures: &[String], series: &Series, last: &Last) -> Drawn<String> {
    let panels: Vec<_> =
        measures.iter().enumerate().map(|(index, name)| Panel::new(name, index, series, last)).collect();
    let left = MARGIN + room_for(panels.iter().flat_map(|panel| &panel.bars).map(|(name, ..)| name)) + LABEL_GAP;
    page(MARGIN + panels.iter().map(Panel::height).sum::<i32>(), |canvas| {
        let mut top = MARGIN;
        for panel in &panels {
            panel.draw(canvas, left, top)?;
            top += panel.height();
        }
        Ok(())
    })
}

impl<'a> Panel<'a> {
    fn new(measure: &'a str, index: usize, series: &Series, last: &Last) -> Self {
        let mut bars: Vec<_> = series.iter().filter_map(|(key, lines)| Some((key, lines[index].last()?.1))).collect();
        let note = match bars.len() {
            0 => Some("no numbers to draw".to_owned()),
            1..=MOST_BARS => None,
            all => Some(format!("the {MOST_BARS} largest of {all} groups; {} left out", all - MOST_BARS)),
        };
        bars.sort_by(|a, b| last.contains(a.0).cmp(&last.contains(b.0)).then(b.1.abs().total_cmp(&a.1.abs())));
        bars.truncate(MOST_BARS);
        bars.sort_by(|a, b| last.contains(a.0).cmp(&last.contains(b.0)).then(b.1.total_cmp(&a.1)));
        let bars =
            bars.into_iter().map(|(key, value)| (shorten(&series_name(key)), value, last.contains(key))).collect();
        Self { measure, bars, note }
    }

    /// A row for the title, one for each bar, and a blank one.
    fn height(&self) -> i32 {
        (self.bars.len() as i32 + 2) * ROW_HEIGHT
    }

    fn draw(&self, canvas: &Canvas, left: i32, top: i32) -> Drawn {
        canvas.title(self.measure, top)?;
        if let Some(note) = &self.note {
            canvas.text(note, (WIDTH - MARGIN, top), HPos::Right)?;
        }
        let values = || self.bars.iter().map(|&(_, value, _)| value);
        // Those that rank last are cut off, so that they do not flatten the others.
        let scaled = self.bars.iter().filter(|bar| !bar.2 || self.bars[0].2).map(|bar| bar.1);
        let axis = ValueAxis::covering(scaled.chain([0.0]));
        let pixels = left..WIDTH - MARGIN - LABEL_GAP - room_for(values().map(|value| label(value, VALUE_DIGITS)));
        let zero = axis.place(0.0, &pixels);
        for (row, (name, value, is_last)) in (1..).zip(&self.bars) {
            let (end, y) = (axis.place(axis.clamp(*value), &pixels), top + row * ROW_HEIGHT + 4);
            let corners = [(zero.min(end), y - BAR_HEIGHT / 2), (zero.max(end), y + BAR_HEIGHT / 2)];
            canvas.text(name, (left - LABEL_GAP, y), HPos::Right)?;
            canvas.bar(corners, PALETTE[if *is_last { 7 } else { usize::from(*value < 0.0) }])?;
            canvas.line([(zero, y - ROW_HEIGHT / 2), (zero, y + ROW_HEIGHT / 2)], MUTED, 1)?;
            canvas.text(&label(*value, VALUE_DIGITS), (zero.max(end) + LABEL_GAP, y), HPos::Left)?;
        }
        Ok(())
    }
}
