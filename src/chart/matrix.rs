//! A share for each ordered pair of names, as a grid of shaded squares.

use std::collections::BTreeSet;

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;
use recant_formats::output::Destination;

use super::canvas::{GRID, MARGIN, PALETTE, WIDTH, page, room_for, shorten};
use super::save;
use recant_plan::Result;

const MOST_NAMES: usize = 32;
const WIDEST_SQUARE: i32 = 32;
const LABEL_GAP: i32 = 8;

/// Each share is from 0 to 1, and has the name of its row and of its column. The names with the greatest are drawn.
pub fn draw_matrix(title: &str, mut shares: Vec<(f64, String, String)>, destination: Destination) -> Result<()> {
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut names = BTreeSet::new();
    for name in shares.iter().flat_map(|(_, row, column)| [row, column]) {
        names.extend((names.len() < MOST_NAMES).then_some(name));
    }
    let names = Vec::from_iter(names);
    let labels: Vec<_> = (1..).zip(&names).map(|(number, name)| format!("{} {number:2}", shorten(name))).collect();
    let (left, top, count) = (MARGIN + room_for(&labels), 3 * MARGIN, names.len() as i32);
    let side = ((WIDTH - MARGIN - left) / count.max(1)).min(WIDEST_SQUARE);
    let note = match shares.iter().all(|(_, row, column)| names.contains(&row) && names.contains(&column)) {
        _ if shares.is_empty() => "no pairs to draw".to_owned(),
        true => "from nothing (grey) to all (blue)".to_owned(),
        false => format!("from nothing (grey) to all (blue), for {MOST_NAMES} fields"),
    };
    let svg = page(top + count * side + MARGIN, |canvas| {
        canvas.title(title, MARGIN)?;
        canvas.text(&note, (WIDTH - MARGIN, MARGIN), HPos::Right)?;
        for (index, label) in (0..).zip(&labels) {
            let middle = index * side + side / 2;
            canvas.text(label, (left - LABEL_GAP, top + middle), HPos::Right)?;
            canvas.text(&(index + 1).to_string(), (left + middle, top - MARGIN / 2), HPos::Center)?;
        }
        for (share, row, column) in &shares {
            let [Ok(row), Ok(column)] = [row, column].map(|name| names.binary_search(&name)) else { continue };
            let (x, y) = (left + column as i32 * side, top + row as i32 * side);
            canvas.bar([(x, y), (x + side - 1, y + side - 1)], shade(*share))?;
        }
        Ok(())
    });
    save(svg, destination)
}

fn shade(share: f64) -> RGBColor {
    let mix = |none: u8, all: u8| (f64::from(none) + share * (f64::from(all) - f64::from(none))) as u8;
    RGBColor(mix(GRID.0, PALETTE[0].0), mix(GRID.1, PALETTE[0].1), mix(GRID.2, PALETTE[0].2))
}
