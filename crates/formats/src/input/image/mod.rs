//! From a file to a black and white picture. The format is told by the contents, not by the name.

mod art;
mod folder;
mod raster;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use image::ImageFormat;
use recant_operators::trajectory::Bitmap;

pub use folder::labelled_images;
use recant_plan::{Error, Result};

/// A page of A4 at 400 dpi fits.
const MOST_PIXELS: u64 = 4096 * 4096;
const MOST_BYTES: u64 = 256 << 20;

/// A bitmap with some ink on it.
pub struct Picture {
    pub bitmap: Bitmap,
    /// What the user should know about how it was read.
    pub note: Option<String>,
}

/// Row after row, from the top.
struct Pixels {
    width: usize,
    height: usize,
    ink: Vec<bool>,
}

enum Refusal {
    /// The file is something else, such as prose.
    NoImage(String),
    Bad(String),
}

impl Picture {
    /// `-` is standard input. `invert` takes what is light for the ink.
    pub fn read(path: &Path, invert: bool) -> Result<Self> {
        Self::load(path, invert).map_err(|refusal| refusal.at(path))
    }

    fn load(path: &Path, invert: bool) -> Result<Self, Refusal> {
        let bytes = contents(path).map_err(|error| Refusal::Bad(error.to_string()))?;
        let pixels = decode(&bytes, invert).map_err(|refusal| match refusal {
            Refusal::NoImage(why) if ImageFormat::from_path(path).is_ok_and(is_readable) => Refusal::Bad(why),
            refusal => refusal,
        })?;
        let shade = if invert { "light" } else { "dark" };
        if !pixels.ink.contains(&true) {
            return Err(Refusal::Bad(format!("the image is blank: no pixel is {shade}")));
        }
        let note = pixels.has_ink_all_round().then(|| {
            format!("{}: the whole border is {shade}, and is read as ink; if it is not, {}", name(path), mend(invert))
        });
        let Pixels { width, height, ink } = pixels;
        let bitmap = Bitmap::from_fn(width, height, |column, position| ink[(height - 1 - position) * width + column]);
        Ok(Self { bitmap: bitmap.map_err(|error| Refusal::Bad(error.to_string()))?, note })
    }
}

impl Pixels {
    /// The usual sign of light writing on a dark ground. A solid block, such as a cropped I, has no writing on it.
    fn has_ink_all_round(&self) -> bool {
        let rows = || self.ink.chunks(self.width);
        let mut top_and_bottom = rows().take(1).chain(rows().next_back());
        top_and_bottom.all(|row| !row.contains(&false))
            && rows().all(|row| row[0] && row[self.width - 1])
            && self.ink.contains(&false)
    }
}

impl Refusal {
    fn at(self, path: &Path) -> Error {
        let (Self::NoImage(why) | Self::Bad(why)) = self;
        Error::Run(format!("{}: {why}", name(path)))
    }
}

/// What to call an image in a message.
pub fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn mend(invert: bool) -> &'static str {
    if invert { "do not invert it" } else { "see --invert" }
}

fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let file: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    match file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MOST_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("the file is over {} MiB; crop it or scale it down", MOST_BYTES >> 20))),
    }
}

fn decode(bytes: &[u8], invert: bool) -> Result<Pixels, Refusal> {
    const FORMATS: &str = "save it as PNG, PBM or text art in UTF-8";
    // An editor may give a plain PBM a byte-order mark too.
    let unmarked = Encoding::for_bom(bytes).map(|_| UTF_8.decode(bytes).0);
    let bytes = unmarked.as_deref().map_or(bytes, str::as_bytes);
    match (image::guess_format(bytes), str::from_utf8(bytes)) {
        (Ok(format), _) if is_readable(format) => raster::decode(bytes, format, invert),
        (_, Ok("")) => Err(Refusal::NoImage("the file is empty".into())),
        (_, Ok(text)) if !text.contains('\0') => art::decode(text, invert),
        (Ok(format), _) => Err(Refusal::NoImage(format!("{} cannot be read; {FORMATS}", format.to_mime_type()))),
        (Err(_), _) => Err(Refusal::NoImage(format!("this is no image of a known format; {FORMATS}"))),
    }
}

fn is_readable(format: ImageFormat) -> bool {
    matches!(format, ImageFormat::Png | ImageFormat::Pnm)
}

/// Called before any memory is set aside for pixels.
fn check_size(width: u64, height: u64) -> Result<(), Refusal> {
    match width.saturating_mul(height) {
        0 => Err(Refusal::Bad("the image is blank: it has no pixels".into())),
        1..=MOST_PIXELS => Ok(()),
        _ => Err(Refusal::Bad(format!(
            "the image is too large: {width} x {height} is over {MOST_PIXELS} pixels; crop it or scale it down"
        ))),
    }
}
