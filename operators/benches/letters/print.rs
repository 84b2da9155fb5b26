//! Lines of mixed case, digits and punctuation, as `render.py` writes them.

use std::error::Error;
use std::fs;
use std::path::Path;

use recant_operators::letters::LetterReader;
use recant_operators::trajectory::Bitmap;

use crate::glyphs::decode;

/// At one size.
struct Font {
    name: String,
    glyphs: Vec<(char, Bitmap)>,
    lines: Vec<(String, Bitmap)>,
}

pub fn report(folder: &Path, is_serif: fn(&str) -> bool) -> Result<(), Box<dyn Error>> {
    let (train, test) = (load(&folder.join("train"))?, load(&folder.join("test"))?);
    let learn = |wanted: &dyn Fn(&Font) -> bool| {
        LetterReader::train(
            train.iter().filter(|font| wanted(font)).flat_map(|font| &font.glyphs).map(|(a, b)| (*a, b)),
        )
    };
    println!("\n| Fonts | Lines | Characters right | By shape alone | Lines wholly right |\n|---|---|---|---|---|");
    let mut unseen = Vec::new();
    for families in [["DejaVu", "Lato"], ["Liberation", "Cantarell"], ["OpenSans", "Caladea"]] {
        let is_left_out = |font: &Font| families.iter().any(|family| font.name.starts_with(family));
        let reader = learn(&|font| !is_left_out(font))?;
        unseen.extend(train.iter().filter(|font| is_left_out(font)).flat_map(|font| read(&reader, font)));
    }
    row("Training fonts, each left out", &unseen);
    let reader = learn(&|_| true)?;
    for (title, serif) in [("Unseen sans", false), ("Unseen serif", true)] {
        let fonts = test.iter().filter(|font| is_serif(&font.name) == serif);
        row(title, &Vec::from_iter(fonts.flat_map(|font| read(&reader, font))));
    }
    Ok(())
}

/// For each line: the truth, the text that is read, and its letters by their shapes alone.
fn read(reader: &LetterReader<char>, font: &Font) -> Vec<[String; 3]> {
    let read = |(truth, line): &(String, Bitmap)| {
        let shapes = reader.read_line(line).iter().map(|letter| letter.prediction.label()).collect();
        [truth.clone(), reader.read_text(line).map(|text| text.text).unwrap_or_default(), shapes]
    };
    font.lines.iter().map(read).collect()
}

/// Shapes alone have no spaces, so they are not asked for any.
fn row(title: &str, lines: &[[String; 3]]) {
    let right = |pairs: Vec<(String, &String)>| {
        let errors: usize = pairs.iter().map(|(truth, read)| strsim::levenshtein(truth, read)).sum();
        100.0 - 100.0 * errors as f64 / pairs.iter().map(|(truth, _)| truth.len()).sum::<usize>() as f64
    };
    let text = right(lines.iter().map(|line| (line[0].clone(), &line[1])).collect());
    let shapes = right(lines.iter().map(|line| (line[0].replace(' ', ""), &line[2])).collect());
    let whole = 100.0 * lines.iter().filter(|line| line[0] == line[1]).count() as f64 / lines.len() as f64;
    println!("| {title} | {} | {text:.1}% | {shapes:.1}% | {whole:.0}% |", lines.len());
}

fn load(folder: &Path) -> Result<Vec<Font>, Box<dyn Error>> {
    let font = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry?;
        let picture = |name: String| decode(&fs::read(entry.path().join(name)).ok()?);
        let glyphs = ('!'..='~').filter_map(|glyph| Some((glyph, picture(format!("glyph-{}.pbm", u32::from(glyph)))?)));
        let lines = fs::read_to_string(entry.path().join("lines.txt"))?;
        let lines =
            lines.lines().zip(0..).filter_map(|(text, n)| Some((text.into(), picture(format!("line-{n}.pbm"))?)));
        Ok(Font { name: entry.file_name().display().to_string(), glyphs: glyphs.collect(), lines: lines.collect() })
    };
    fs::read_dir(folder)?.map(font).collect()
}
