//! The two sets of glyphs: archives of `FONT-SIZE/LETTER.pbm`.

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use rand::{Rng, RngExt};
use recant_operators::trajectory::Bitmap;

#[derive(Clone)]
pub struct Glyph {
    /// With its size, as in `DejaVuSans-32`.
    pub font: String,
    pub letter: char,
    pub bitmap: Bitmap,
}

impl Glyph {
    /// With each pixel flipped at a chance of 1%, in the margin too.
    pub fn speckled(&self, random: &mut impl Rng) -> Self {
        let flip = |x, y| self.bitmap.get(x, y) ^ random.random_bool(0.01);
        Self { bitmap: Bitmap::from_fn(self.bitmap.width(), self.bitmap.height(), flip).unwrap(), ..self.clone() }
    }
}

/// The glyphs of an archive in the folder `RECANT_DATA`, by font and letter.
pub fn load(archive: &str) -> Result<Vec<Glyph>, Box<dyn Error>> {
    let folder = std::env::var_os("RECANT_DATA").ok_or("set RECANT_DATA to the folder with the glyph archives")?;
    let path = PathBuf::from(folder).join(archive);
    let file = File::open(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut glyphs = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(file)).entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        entry.read_to_end(&mut bytes)?;
        let name = entry.path()?.display().to_string();
        if let Some((font, letter)) = name.strip_suffix(".pbm").and_then(|stem| stem.split_once('/')) {
            let bitmap = decode(&bytes).ok_or_else(|| format!("{name} is not a binary PBM"))?;
            glyphs.push(Glyph { font: font.to_owned(), letter: letter.parse()?, bitmap });
        }
    }
    glyphs.sort_by_key(|glyph| (glyph.font.clone(), glyph.letter));
    Ok(glyphs)
}

/// The archives' headers have no comments, and one byte between fields.
pub fn decode(pbm: &[u8]) -> Option<Bitmap> {
    let mut fields = pbm.strip_prefix(b"P4\n")?.splitn(3, u8::is_ascii_whitespace);
    let mut number = || str::from_utf8(fields.next()?).ok()?.parse::<usize>().ok();
    let (width, height) = (number()?, number()?);
    let stride = width.div_ceil(8);
    let raster = fields.next()?.get(..stride.checked_mul(height)?)?;
    Bitmap::from_fn(width, height, |x, y| raster[(height - 1 - y) * stride + x / 8] & 0x80 >> (x % 8) != 0).ok()
}
