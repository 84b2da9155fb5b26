//! Groups of bars, each group on a scale of its own.

use std::path::Path;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Result;
use crate::report::figure;

const COLUMN_WIDTH: i32 = 210;
const LONGEST_BAR: f64 = 150.0;
const LABEL_WIDTH: i32 = 150;
const ROW_HEIGHT: i32 = 26;
const TOP: i32 = 64;
const OURS: RGBColor = RGBColor(0, 114, 178);
const THEIRS: RGBColor = RGBColor(168, 176, 186);
const INK: RGBColor = RGBColor(50, 56, 66);

/// Each group has a name, and a figure for each of the `contestants`. The first of them is Recant.
pub fn bars(path: &Path, title: &str, contestants: &[&str], groups: &[(&str, Vec<f64>)]) -> Result<()> {
    let size = (LABEL_WIDTH + COLUMN_WIDTH * groups.len() as i32, TOP + ROW_HEIGHT * contestants.len() as i32 + 8);
    let page = SVGBackend::new(path, (size.0 as u32, size.1 as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    let write = |text: &str, weight, at| {
        let style = ("sans-serif", 17, weight).into_font().color(&INK);
        page.draw_text(text, &style.pos(Pos::new(HPos::Left, VPos::Center)), at)
    };
    let middles = || (0..).map(|row| TOP + ROW_HEIGHT * row + ROW_HEIGHT / 2);

    write(title, FontStyle::Bold, (12, 20))?;
    middles().zip(contestants).try_for_each(|(y, name)| write(name, FontStyle::Normal, (12, y)))?;
    for (left, (name, figures)) in (LABEL_WIDTH..).step_by(COLUMN_WIDTH as usize).zip(groups) {
        write(name, FontStyle::Normal, (left, TOP - 12))?;
        let greatest = figures.iter().copied().fold(0.0, f64::max);
        for (row, (y, &value)) in middles().zip(figures).enumerate() {
            let right = left + (LONGEST_BAR * value / greatest).ceil() as i32;
            page.draw(&Rectangle::new([(left, y - 9), (right, y + 9)], if row == 0 { OURS } else { THEIRS }.filled()))?;
            write(&figure(value), FontStyle::Normal, (right + 6, y))?;
        }
    }
    Ok(page.present()?)
}
