//! The nearest neighbour by pixels: crop to the ink, box-filter to 16 x 16 greys, take the Euclidean distance.

use recant_operators::trajectory::Bitmap;

use crate::glyphs::Glyph;

const SIDE: usize = 16;

type Greys = [f32; SIDE * SIDE];

#[derive(Clone, Copy)]
pub enum Aspect {
    Stretched,
    Kept,
}

pub struct Baseline {
    aspect: Aspect,
    examples: Vec<(char, Greys)>,
}

impl Baseline {
    pub fn train(glyphs: &[Glyph], aspect: Aspect) -> Self {
        Self { aspect, examples: glyphs.iter().map(|glyph| (glyph.letter, greys(&glyph.bitmap, aspect))).collect() }
    }

    pub fn read(&self, bitmap: &Bitmap) -> Option<char> {
        let query = greys(bitmap, self.aspect);
        let distance = |example: &Greys| example.iter().zip(&query).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
        let distances = self.examples.iter().map(|(letter, example)| (distance(example), *letter));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, letter)| letter)
    }
}

fn greys(bitmap: &Bitmap, aspect: Aspect) -> Greys {
    let ink = bitmap.cropped();
    let (width, height) = (ink.width() as f32, ink.height() as f32);
    let (frame_width, frame_height) = match aspect {
        Aspect::Stretched => (width, height),
        Aspect::Kept => (width.max(height), width.max(height)),
    };
    let mut greys = [0.0; SIDE * SIDE];
    for (x, y) in ink.pixels() {
        for (column, across) in cells(x, width, frame_width) {
            for (row, up) in cells(y, height, frame_height) {
                greys[column * SIDE + row] += across * up;
            }
        }
    }
    greys
}

/// The cells that a pixel covers along one axis, and how much of each, when ink of `size` is centred in `frame`.
fn cells(pixel: i64, size: f32, frame: f32) -> impl Iterator<Item = (usize, f32)> {
    let [start, end] = [pixel, pixel + 1].map(|edge| (edge as f32 + (frame - size) / 2.0) / frame * SIDE as f32);
    let covered = start as usize..(end.ceil() as usize).min(SIDE);
    covered.map(move |cell| (cell, end.min(cell as f32 + 1.0) - start.max(cell as f32)))
}
