//! What the first rows of a CSV file show of its columns. It settles the cells that mean nothing sure on their own.

use super::numbers;

pub const SAMPLE_ROWS: usize = 1000;
pub const SAMPLE_BYTES: usize = 1 << 20;

/// The cells of one column.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    numbers: usize,
    texts: usize,
    /// Whether a number has a point that cannot mark thousands, as `19.5` has.
    pub has_decimal_point: bool,
    /// Whether a number has a comma that cannot mark thousands, as `19,5` has.
    pub has_decimal_comma: bool,
}

impl Sample {
    pub fn add(&mut self, text: &str) {
        self.has_decimal_point = self.has_decimal_point || numbers::has_sure_mark(text, b'.');
        self.has_decimal_comma = self.has_decimal_comma || numbers::has_sure_mark(text, b',');
        let is_number =
            b".,".iter().any(|&mark| numbers::plain(text, mark).or_else(|| numbers::amount(text, mark)).is_some());
        match numbers::could_be_code(text) {
            true if !is_number || text.starts_with('0') => self.texts += 1,
            // Codes are more often in capitals than numbers are, so this one shows nothing.
            true if text.contains('E') => {}
            _ if is_number => self.numbers += 1,
            _ => self.texts += 1,
        }
    }

    pub fn is_mostly_numbers(self) -> bool {
        self.numbers > self.texts
    }

    pub fn is_mostly_text(self) -> bool {
        self.texts > self.numbers
    }
}
