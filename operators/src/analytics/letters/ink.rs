//! Sets of pixels, and the connected ones of a picture.

use crate::trajectory::Bitmap;

/// (column, position), as in [`Bitmap::pixels`].
pub(super) type Pixel = (i64, i64);

/// The columns or the rows from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: i64,
    pub(super) end: i64,
}

impl Span {
    fn at(start: i64) -> Self {
        Self { start, end: start + 1 }
    }

    pub(super) fn length(self) -> i64 {
        self.end - self.start
    }

    /// How much lies between the two. If they overlap, it is minus the overlap.
    pub(super) fn gap(self, other: Self) -> i64 {
        self.start.max(other.start) - self.end.min(other.end)
    }

    /// Whether the two share at least half of the shorter.
    pub(super) fn mostly_overlaps(self, other: Self) -> bool {
        -2 * self.gap(other) >= self.length().min(other.length())
    }

    fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// One or more pixels, with their bounding box.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    pub(super) pixels: Vec<Pixel>,
    pub(super) columns: Span,
    pub(super) rows: Span,
}

impl Patch {
    fn at(pixel: Pixel) -> Self {
        Self { pixels: vec![pixel], columns: Span::at(pixel.0), rows: Span::at(pixel.1) }
    }

    fn push(&mut self, pixel: Pixel) {
        self.pixels.push(pixel);
        self.columns = self.columns.hull(Span::at(pixel.0));
        self.rows = self.rows.hull(Span::at(pixel.1));
    }

    pub(super) fn joined(mut self, other: &Self) -> Self {
        self.absorb(other);
        self
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        other.pixels.iter().for_each(|&pixel| self.push(pixel));
    }

    /// What lies left of a `column`, and the rest, unless one has no pixel.
    pub(super) fn cut(&self, column: i64) -> Option<[Self; 2]> {
        let half = |is_left| {
            let mut pixels = self.pixels.iter().copied().filter(|pixel| (pixel.0 < column) == is_left);
            let mut half = Self::at(pixels.next()?);
            pixels.for_each(|pixel| half.push(pixel));
            Some(half)
        };
        Some([half(true)?, half(false)?])
    }

    /// How far apart the two bounding boxes are.
    pub(super) fn gap(&self, other: &Self) -> i64 {
        self.columns.gap(other.columns).max(self.rows.gap(other.rows))
    }

    /// The bounding box as a picture.
    pub(super) fn to_bitmap(&self) -> Bitmap {
        let size = Bitmap::new(self.columns.length() as usize, self.rows.length() as usize);
        let mut bitmap = size.expect("a patch is no larger than the picture that it came from");
        for (x, y) in &self.pixels {
            bitmap.set((x - self.columns.start) as usize, (y - self.rows.start) as usize, true);
        }
        bitmap
    }
}

/// The connected pieces of ink, by their first column. Diagonal neighbours are connected.
pub(super) fn pieces(bitmap: &Bitmap) -> Vec<Patch> {
    regions(bitmap, true, &[(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])
}

/// The white regions that the ink encloses.
pub(super) fn holes(bitmap: &Bitmap) -> impl Iterator<Item = Patch> {
    let inside = |span: Span, size: usize| span.start > 0 && span.end < size as i64;
    let whites = regions(bitmap, false, &[(-1, 0), (1, 0), (0, -1), (0, 1)]).into_iter();
    whites.filter(move |white| inside(white.columns, bitmap.width()) && inside(white.rows, bitmap.height()))
}

fn regions(bitmap: &Bitmap, colour: bool, neighbours: &[Pixel]) -> Vec<Patch> {
    let (columns, rows) = (0..bitmap.width() as i64, 0..bitmap.height() as i64);
    let mut unclaimed = bitmap.clone();
    let mut claim = |(x, y): Pixel| {
        let free = columns.contains(&x) && rows.contains(&y) && unclaimed.get(x as usize, y as usize) == colour;
        if free {
            unclaimed.set(x as usize, y as usize, !colour);
        }
        free
    };
    let mut regions = Vec::new();
    for seed in columns.clone().flat_map(|x| rows.clone().map(move |y| (x, y))) {
        if claim(seed) {
            let (mut region, mut visited) = (Patch::at(seed), 0);
            while let Some(&(x, y)) = region.pixels.get(visited) {
                let around = neighbours.iter().map(|(dx, dy)| (x + dx, y + dy));
                around.filter(|&pixel| claim(pixel)).for_each(|pixel| region.push(pixel));
                visited += 1;
            }
            regions.push(region);
        }
    }
    regions
}
