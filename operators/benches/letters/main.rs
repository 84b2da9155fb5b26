//! Compares the letter reader with a pixel baseline on fonts that neither has seen, and prints Markdown.
//!
//! Run it with `RECANT_DATA=FOLDER cargo bench -p recant-operators --bench letters`. It is seeded. With
//! `RECANT_PRINT`, a folder that `render.py` has filled, it reads lines of print instead.

mod baseline;
mod glyphs;
mod print;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::error::Error;
use std::time::Instant;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use recant_operators::letters::LetterReader;
use recant_operators::trajectory::Bitmap;

use crate::baseline::{Aspect, Baseline};
use crate::glyphs::Glyph;

const SERIFS: [&str; 5] = ["Serif", "Caladea", "Charis", "Libertine", "Garamond"];
const DRAWS: u64 = 5;

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` runs benchmarks too, unoptimized and with no arguments.
    if std::env::args_os().len() == 1 {
        return Ok(());
    }
    let is_serif = |font: &str| SERIFS.iter().any(|name| font.contains(name));
    if let Some(folder) = std::env::var_os("RECANT_PRINT") {
        return print::report(folder.as_ref(), is_serif);
    }
    let (train, test) = (glyphs::load("glyphs-train.tar.gz")?, glyphs::load("glyphs-test.tar.gz")?);
    let draw = |seed| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Vec::from_iter(test.iter().map(|glyph| glyph.speckled(&mut random)))
    };
    let draws = Vec::from_iter((0..DRAWS).map(draw));
    let (sin, cos) = 5f64.to_radians().sin_cos();

    println!("# Accuracy of the letter reader\n");
    println!("| Trial | Glyphs | Rules | Pixels, stretched | Pixels, aspect kept |\n|---|---|---|---|---|");
    let all = Contestants::train(&train)?;
    all.compare("All fonts", &test);
    all.compare(&format!("1% of pixels flipped, {DRAWS} draws"), &draws.concat());
    Contestants::train(&select(&train, |font| font == "DejaVuSans-32"))?.compare("26 samples", &test);
    Contestants::train(&select(&train, |font| !is_serif(font)))?.compare("Sans to serif", &select(&test, is_serif));
    all.compare("Slant 0.2", &warped(&test, |x, y| (x - 0.2 * y, y)));
    all.compare("Slant 0.2, backwards", &warped(&test, |x, y| (x + 0.2 * y, y)));
    all.compare("Rotated 5 degrees", &warped(&test, |x, y| (cos * x + sin * y, cos * y - sin * x)));

    let by_draw = Vec::from_iter(draws.iter().map(|draw| accuracy(draw, |bitmap| all.read(bitmap))));
    println!("\n- Each draw: {}.", by_draw.join(", "));
    println!("- Commonest errors, clean: {}.", all.errors(&test));
    println!("- Commonest errors, flipped: {}.", all.errors(&draws.concat()));
    println!("- Lines from A to Z split into 26: {} clean, {} flipped.", all.lines(&test), all.lines(&draws.concat()));

    let start = Instant::now();
    let reader = LetterReader::train(train.iter().map(|glyph| (glyph.letter, &glyph.bitmap)))?;
    let (rules, seconds) = (reader.rules().as_slice().len(), start.elapsed().as_secs_f64());
    println!("- Training on {} glyphs makes {rules} rules in {seconds:.2} s.", train.len());
    Ok(())
}

struct Contestants {
    reader: LetterReader<char>,
    baselines: [Baseline; 2],
}

impl Contestants {
    fn train(glyphs: &[Glyph]) -> recant_operators::Result<Self> {
        Ok(Self {
            reader: LetterReader::train(glyphs.iter().map(|glyph| (glyph.letter, &glyph.bitmap)))?,
            baselines: [Aspect::Stretched, Aspect::Kept].map(|aspect| Baseline::train(glyphs, aspect)),
        })
    }

    fn read(&self, bitmap: &Bitmap) -> Option<char> {
        self.reader.read(bitmap).map(|prediction| *prediction.label())
    }

    fn compare(&self, trial: &str, glyphs: &[Glyph]) {
        let ours = accuracy(glyphs, |bitmap| self.read(bitmap));
        let [stretched, kept] = self.baselines.each_ref().map(|pixels| accuracy(glyphs, |bitmap| pixels.read(bitmap)));
        println!("| {trial} | {} | {ours} | {stretched} | {kept} |", glyphs.len());
    }

    fn errors(&self, glyphs: &[Glyph]) -> String {
        let mut counts = BTreeMap::new();
        let readings = glyphs.iter().map(|glyph| (glyph.letter, self.read(&glyph.bitmap).unwrap_or('?')));
        readings.filter(|(truth, read)| truth != read).for_each(|error| *counts.entry(error).or_insert(0) += 1);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let listed = counts.iter().take(5).map(|((truth, read), count)| format!("{truth} as {read} ({count})"));
        if counts.is_empty() { "none".to_owned() } else { Vec::from_iter(listed).join(", ") }
    }

    /// Sets each font's alphabet in a line, with a white column between the margins of its pictures.
    fn lines(&self, glyphs: &[Glyph]) -> String {
        let is_split = |alphabet: &&[Glyph]| {
            let pictures = alphabet.iter().map(|glyph| &glyph.bitmap);
            let columns = pictures.clone().flat_map(|picture| (0..=picture.width()).map(move |x| (picture, x)));
            let (columns, height) = (Vec::from_iter(columns), pictures.map(Bitmap::height).max().unwrap_or(0));
            let line = Bitmap::from_fn(columns.len(), height, |x, y| columns[x].0.get(columns[x].1, y)).unwrap();
            self.reader.read_line(&line).len() == alphabet.len()
        };
        let alphabets = glyphs.chunk_by(|a, b| a.font == b.font);
        format!("{} of {}", alphabets.clone().filter(is_split).count(), alphabets.count())
    }
}

fn accuracy(glyphs: &[Glyph], read: impl Fn(&Bitmap) -> Option<char>) -> String {
    let right = glyphs.iter().filter(|glyph| read(&glyph.bitmap) == Some(glyph.letter)).count();
    format!("{:.1}%", 100.0 * right as f64 / glyphs.len() as f64)
}

fn select(glyphs: &[Glyph], wanted: impl Fn(&str) -> bool) -> Vec<Glyph> {
    glyphs.iter().filter(|glyph| wanted(&glyph.font)).cloned().collect()
}

/// `source` tells where each pixel comes from, measured from the centre.
fn warped(glyphs: &[Glyph], source: impl Fn(f64, f64) -> (f64, f64)) -> Vec<Glyph> {
    let warp = |bitmap: &Bitmap| {
        let (width, height) = (bitmap.width() as f64, bitmap.height() as f64);
        let margin = bitmap.width().max(bitmap.height()) / 4;
        let centred = |at: usize, size: f64| at as f64 + 0.5 - margin as f64 - size / 2.0;
        Bitmap::from_fn(bitmap.width() + 2 * margin, bitmap.height() + 2 * margin, |x, y| {
            let (x, y) = source(centred(x, width), centred(y, height));
            let (x, y) = (x + width / 2.0, y + height / 2.0);
            x >= 0.0 && y >= 0.0 && bitmap.get(x as usize, y as usize)
        })
    };
    glyphs.iter().map(|glyph| Glyph { bitmap: warp(&glyph.bitmap).unwrap(), ..glyph.clone() }).collect()
}
