//! A black and white picture.

use crate::Result;
use crate::base::error::require;

const MOST_PIXELS: usize = 1 << 30;

/// A black and white picture. A column is a slice, its number is the slice's time, and position 0 is the bottom row.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bitmap {
    width: usize,
    height: usize,
    /// Column after column.
    black: Vec<bool>,
}

impl Bitmap {
    /// A white picture. Refuses more than 2^30 pixels, columns or rows.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        Self::from_fn(width, height, |_, _| false)
    }

    /// A picture that is black where `black(column, position)` holds, within the limit of [`new`](Self::new).
    pub fn from_fn(width: usize, height: usize, black: impl FnMut(usize, usize) -> bool) -> Result<Self> {
        let fits = width.max(1).saturating_mul(height.max(1)) <= MOST_PIXELS;
        require(fits, "the size of the picture", format_args!("{width} x {height}"), "at most 2^30 pixels")?;
        Ok(Self::paint(width, height, black))
    }

    fn paint(width: usize, height: usize, mut black: impl FnMut(usize, usize) -> bool) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for column in 0..width {
            pixels.extend((0..height).map(|position| black(column, position)));
        }
        Self { width, height, black: pixels }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Whether a pixel is black. Everything outside the picture is white.
    pub fn get(&self, column: usize, position: usize) -> bool {
        self.index(column, position).is_some_and(|index| self.black[index])
    }

    /// Paints a pixel. Outside the picture, it does nothing.
    pub fn set(&mut self, column: usize, position: usize, black: bool) {
        if let Some(index) = self.index(column, position) {
            self.black[index] = black;
        }
    }

    fn index(&self, column: usize, position: usize) -> Option<usize> {
        (column < self.width && position < self.height).then(|| column * self.height + position)
    }

    /// The black pixels as (slice time, position), in order.
    pub fn pixels(&self) -> impl Iterator<Item = (i64, i64)> + '_ {
        let columns = self.black.chunks(self.height.max(1)).zip(0..);
        columns.flat_map(|(column, time)| {
            column.iter().zip(0..).filter_map(move |(black, at)| black.then_some((time, at)))
        })
    }

    /// The picture scanned by rows: the bottom row is the first slice, and position 0 is the left column.
    pub fn transposed(&self) -> Self {
        Self::paint(self.height, self.width, |column, position| self.get(position, column))
    }

    /// The least rectangle that holds all the ink. It is 0 x 0 for a white picture.
    pub fn cropped(&self) -> Self {
        let corners = self.pixels().map(|(time, position)| [time, time, position, position].map(|at| at as usize));
        match corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].max(b[3])]) {
            Some([left, right, bottom, top]) => {
                Self::paint(right - left + 1, top - bottom + 1, |column, at| self.get(left + column, bottom + at))
            }
            None => Self::default(),
        }
    }
}
