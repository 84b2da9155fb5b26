//! Text art: a character for each pixel, and a line for each row.

use super::{Pixels, Refusal, check_size};

const BLACK: &str = "#Xx*1@%█▓■●⬛";
const WHITE: &str = " .0-_·░□○⬜\u{a0}\u{3000}";

/// Lines may differ in length, and are white beyond their ends.
pub fn decode(text: &str, invert: bool) -> Result<Pixels, Refusal> {
    let text = text.replace("\r\n", "\n");
    let lines = || text.trim_end_matches(['\n', '\r']).split(['\n', '\r']);
    for (index, line) in lines().enumerate() {
        if let Some((column, stray)) = line.chars().enumerate().find(|&(_, character)| !is_pixel(character)) {
            return Err(refuse(&text, index + 1, column + 1, stray));
        }
    }

    // In `0 1 0` or `. # .` white has a character of its own, and the spaces only set the pixels apart.
    let is_spaced = text.contains(|character| character != ' ' && WHITE.contains(character))
        && lines().all(|line| line.chars().skip(1).step_by(2).all(|character| character == ' '));
    let rows = || lines().map(|line| line.chars().step_by(if is_spaced { 2 } else { 1 }));
    let (width, height) = (rows().map(Iterator::count).max().unwrap_or(0), rows().count());
    check_size(width as u64, height as u64)?;

    let mut ink = Vec::with_capacity(width * height);
    for (index, row) in rows().enumerate() {
        ink.extend(row.map(|character| BLACK.contains(character) != invert));
        ink.resize((index + 1) * width, invert);
    }
    Ok(Pixels { width, height, ink })
}

fn is_pixel(character: char) -> bool {
    BLACK.contains(character) || WHITE.contains(character)
}

/// A drawing with a slip in it is a bad image, but prose is no image at all.
fn refuse(text: &str, line: usize, column: usize, stray: char) -> Refusal {
    let marks = || text.chars().filter(|character| !character.is_whitespace());
    let why = format!(
        "line {line}, column {column}: {stray:?} is not a pixel; text art has one of # X * 1 @ █ for black, and a \
         space or one of . 0 - _ for white"
    );
    match marks().filter(|&mark| is_pixel(mark)).count() * 4 > marks().count() * 3 {
        true => Refusal::Bad(why),
        false => Refusal::NoImage(why),
    }
}
