use rand::RngExt;
use recant_operators::letters::{LetterReader, features};
use recant_operators::trajectory::Bitmap;

use super::glyphs::{self, Glyph};
use crate::generate::seeds;

const FONT: [(char, &str); 5] = [
    ('H', "#...# #...# #...# ##### #...# #...# #...#"),
    ('I', "..#.. ..#.. ..#.. ..#.. ..#.. ..#.. ..#.."),
    ('L', "#.... #.... #.... #.... #.... #.... #####"),
    ('O', ".###. #...# #...# #...# #...# #...# .###."),
    ('T', "##### ..#.. ..#.. ..#.. ..#.. ..#.. ..#.."),
];

/// Letters of 5 x 7 cells, `pitch` cells apart, with a margin of 2 cells.
fn draw(text: &str, scale: usize, pitch: usize) -> Bitmap {
    let mut bitmap = Bitmap::new((text.len() * pitch + 5) * scale, 11 * scale).unwrap();
    for (place, letter) in text.chars().enumerate() {
        let art = FONT.iter().find(|(name, _)| *name == letter).unwrap().1;
        for (cell, _) in art.match_indices('#') {
            let (x, y) = (2 + place * pitch + cell % 6, 8 - cell / 6);
            (0..scale * scale).for_each(|at| bitmap.set(x * scale + at % scale, y * scale + at / scale, true));
        }
    }
    bitmap
}

fn letter(letter: char, scale: usize) -> Bitmap {
    draw(&letter.to_string(), scale, 6)
}

fn reader() -> LetterReader<char> {
    LetterReader::train(FONT.map(|(name, _)| (name, letter(name, 3)))).unwrap()
}

fn read_line(bitmap: &Bitmap) -> String {
    reader().read_line(bitmap).iter().map(|letter| letter.prediction.label()).collect()
}

#[test]
fn one_example_is_enough_for_other_sizes_noise_and_italics() {
    let reader = reader();
    for (mut random, (name, _)) in seeds(5).zip(FONT) {
        assert_eq!(reader.read(&letter(name, 3)).unwrap().distance(), 0.0);
        let large = Glyph { font: String::new(), letter: name, bitmap: letter(name, 5) };
        let italic = Bitmap::from_fn(70, 55, |x, y| large.bitmap.get(x.wrapping_sub(y / 5), y)).unwrap();
        for bitmap in [letter(name, 2), large.speckled(&mut random).bitmap, italic] {
            assert_eq!(reader.read(&bitmap).unwrap().label(), &name);
        }
    }
}

#[test]
fn specks_and_pinholes_change_no_feature() {
    let mut dirty = letter('L', 3);
    [(0, 0, true), (30, 30, true), (31, 30, true), (7, 15, false)]
        .into_iter()
        .for_each(|(x, y, on)| dirty.set(x, y, on));
    assert_eq!(features(&dirty), features(&letter('L', 3)));
}

#[test]
fn features_name_what_is_where() {
    let names = Vec::from_iter(features(&letter('L', 3)).unwrap().iter().map(ToString::to_string));
    assert!(names.iter().any(|name| name == "columns:short@e2>=1"), "{names:?}");
    assert!(!names.iter().any(|name| name.contains("@e5") || name.contains("split")), "{names:?}");
}

#[test]
fn blank_pictures_are_not_letters() {
    for blank in [Bitmap::default(), Bitmap::new(9, 9).unwrap()] {
        assert_eq!((reader().read(&blank), read_line(&blank)), (None, String::new()));
        assert!(LetterReader::train([('I', letter('I', 1)), ('?', blank)]).is_err());
    }
    assert!(LetterReader::train(Vec::<(char, Bitmap)>::new()).is_err());
}

#[test]
fn any_ink_gets_a_label() {
    let reader = reader();
    for mut random in seeds(100) {
        let (width, height, density) = (random.random_range(1..14), random.random_range(1..14), random.random());
        let bitmap = Bitmap::from_fn(width, height, |_, _| random.random_bool(density)).unwrap();
        let blank = bitmap.pixels().next().is_none();
        assert_eq!((reader.read(&bitmap).is_none(), reader.read_line(&bitmap).is_empty()), (blank, blank));
    }
}

#[test]
fn a_line_is_read_through_specks_and_breaks() {
    let clean = draw("HOTLII", 3, 6);
    assert_eq!(reader().read_line(&clean)[1].columns, 24..39);
    let glyph = Glyph { font: String::new(), letter: '?', bitmap: clean.clone() };
    for mut random in seeds(5) {
        assert_eq!(read_line(&glyph.speckled(&mut random).bitmap), "HOTLII");
    }
    // One white column cuts the H's crossbar, and one white row cuts every letter.
    for (column, row) in [(13, 0), (0, 20), (13, 20)] {
        let broken = Bitmap::from_fn(clean.width(), clean.height(), |x, y| x != column && y != row && clean.get(x, y));
        assert_eq!(read_line(&broken.unwrap()), "HOTLII", "{column}, {row}");
    }
}

#[test]
fn an_overhang_does_not_join_letters() {
    assert_eq!(read_line(&draw("LT", 3, 4)), "LT");
}

#[test]
#[ignore = "needs the public data sets"]
fn unseen_fonts_are_read_clean_and_speckled() {
    let [train, test] = ["glyphs-train.tar.gz", "glyphs-test.tar.gz"].map(|archive| glyphs::load(archive).unwrap());
    let reader = LetterReader::train(train.iter().map(|glyph| (glyph.letter, &glyph.bitmap))).unwrap();
    let mut random = seeds(1).next().unwrap();
    let speckled = test.iter().map(|glyph| glyph.speckled(&mut random)).collect();
    for (glyphs, percent) in [(test, 99), (speckled, 97)] {
        let right = glyphs.iter().filter(|glyph| reader.read(&glyph.bitmap).unwrap().label() == &glyph.letter).count();
        assert!(glyphs.len() == 1170 && 100 * right >= percent * glyphs.len(), "{right} of {}", glyphs.len());
    }
}

/// Each from the top down to the baseline. `o`, `O` and `0` have one shape, and so have `l` and `I`.
const PRINT: [(char, &str); 11] = [
    ('T', "##### ..#.. ..#.. ..#.. ..#.. ..#.. ..#.."),
    ('O', ".###. #...# #...# #...# #...# #...# .###."),
    ('0', ".###. #...# #...# #...# #...# #...# .###."),
    ('I', "# # # # # # #"),
    ('l', "# # # # # # #"),
    ('o', ".##. #..# #..# #..# .##."),
    ('t', ".#. ### .#. .#. .#. .##"),
    ('a', "###. ...# .### #..# ####"),
    ('1', "..# .## #.# ..# ..# ..# ..#"),
    ('2', ".###. #...# ....# ...#. ..#.. .#... #####"),
    ('5', "##### #.... ####. ....# ....# #...# .###."),
];

fn print(text: &str, scale: usize) -> Bitmap {
    let mut columns = Vec::<Vec<bool>>::new();
    for glyph in text.chars() {
        let all = PRINT.iter().chain(&[(' ', ".."), ('.', "#"), (':', "# . . . #"), ('-', "### ... ... ...")]);
        let rows = Vec::from_iter(all.into_iter().find(|it| it.0 == glyph).unwrap().1.rsplit(' '));
        columns.extend((0..=rows[0].len()).map(|x| rows.iter().map(|row| row.get(x..=x) == Some("#")).collect()));
    }
    Bitmap::from_fn(columns.len() * scale, 9 * scale, |x, y| columns[x / scale].get(y / scale) == Some(&true)).unwrap()
}

#[test]
fn a_line_is_read_by_size_and_place_too_and_keeps_its_punctuation() {
    let reader = LetterReader::train(PRINT.map(|(glyph, _)| (glyph, print(&glyph.to_string(), 3)))).unwrap();
    for (text, scale) in [("Total: 12.50", 3), ("Total: 12.50", 5), ("TOTO 10-20 tool", 4), ("ooa", 3)] {
        assert_eq!(reader.read_text(&print(text, scale)).unwrap().text, text);
    }
    assert_eq!(reader.read_text(&print(" ", 3)), None);
}
