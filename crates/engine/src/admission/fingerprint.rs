//! 128 bits that stand for a row. They depend on its cells, not on their layout, and hold for one build only.
//!
//! Each cell first becomes a word of 16 bytes, a column at a time, and then each row's words are hashed at once.

use std::hash::{Hash, Hasher};

use recant_plan::{Array, Batch, Cell};
use twox_hash::XxHash3_128;

pub type Fingerprint = (u64, u64);

/// A short text and its length, a number of millionths, or a hash. The last byte tells which.
type Word = [u8; 16];
const LONGEST_TEXT: usize = 15;
const MILLIONTHS: u8 = 16;
const HASH: u8 = 17;
const MILLION: i128 = 1_000_000;

#[derive(Default)]
pub struct Fingerprinter {
    words: Vec<Word>,
    /// Of one cell that is hashed.
    bytes: Bytes,
}

impl Fingerprinter {
    /// One for each row of the batch.
    pub fn of(&mut self, batch: &Batch) -> Vec<Fingerprint> {
        let (Self { words, bytes }, width) = (self, batch.columns.len().max(1));
        words.clear();
        words.resize(batch.len() * width, [0; 16]);
        for (at, column) in batch.columns.iter().enumerate() {
            let own = words.iter_mut().skip(at).step_by(width);
            match column {
                Array::Integers(all) if !column.has_nulls() => {
                    own.zip(all.values()).for_each(|(word, &it)| *word = marked(i128::from(it) * MILLION, MILLIONTHS));
                }
                Array::Decimals(all) if !column.has_nulls() => {
                    own.zip(all.values()).for_each(|(word, &it)| *word = marked(it.into(), MILLIONTHS));
                }
                _ => own.enumerate().for_each(|(index, word)| match column.text(index) {
                    Some(text) if text.len() <= LONGEST_TEXT => {
                        word[..text.len()].copy_from_slice(text.as_bytes());
                        word[LONGEST_TEXT] = text.len() as u8;
                    }
                    // No other cell's hash begins with this byte.
                    Some(text) => *word = bytes.word(&(u8::MAX, text)),
                    None => *word = of_cell(&column.cell(index), bytes),
                }),
            }
        }
        let hashes = words.chunks(width).map(|row| XxHash3_128::oneshot(row.as_flattened()));
        hashes.map(|hash| ((hash >> 64) as u64, hash as u64)).collect()
    }
}

/// A number that an array of integers or of decimals could hold has the same word as it would there.
fn of_cell(cell: &Cell, bytes: &mut Bytes) -> Word {
    match if let Cell::Number(number) = cell { number.to_decimal() } else { None } {
        Some((digits, 0)) if i64::try_from(digits).is_ok() => marked(digits * MILLION, MILLIONTHS),
        Some((digits, -6)) if i64::try_from(digits).is_ok() => marked(digits, MILLIONTHS),
        _ => bytes.word(cell),
    }
}

#[inline(always)]
fn marked(bits: i128, mark: u8) -> Word {
    (bits & (u128::MAX >> 8).cast_signed() | i128::from(mark) << 120).to_le_bytes()
}

/// Gathers what is hashed, since hashing it at once is several times as fast as in parts.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn word(&mut self, value: &impl Hash) -> Word {
        self.0.clear();
        value.hash(self);
        marked(XxHash3_128::oneshot(&self.0).cast_signed(), HASH)
    }
}

impl Hasher for Bytes {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use recant_operators::Number;
    use recant_plan::{BatchBuilder, Origin};

    use super::*;

    fn prints(cells: &[Cell]) -> Vec<Fingerprint> {
        let mut batch = BatchBuilder::new(1, cells.len());
        cells.iter().for_each(|cell| batch.push([cell.clone()], 1, Origin::NONE));
        Fingerprinter::default().of(&batch.finish())
    }

    #[test]
    fn a_cell_has_one_fingerprint_of_its_own_whatever_is_beside_it() {
        let integers = [0, 1, -1, 1_000_000, i64::MAX, i64::MIN].map(Cell::from);
        let decimals = [1, -1, 500_000, 19_900_000, i64::MAX, i64::MIN].map(|it| Cell::Number(Number::millionths(it)));
        let texts = ["", "\0", "1", "fifteen letters", "sixteen letters!", "sixteen letters?"].map(Cell::from);
        let others = [Cell::Null, 0.1.into(), 0.25.into(), 1e30.into(), f64::NAN.into(), true.into()];
        let all = [integers, decimals, texts, others].concat();
        let mixed = prints(&all);
        assert_eq!(HashSet::<_>::from_iter(&mixed).len(), all.len());
        for (a, first) in all.iter().enumerate() {
            for (b, second) in all.iter().enumerate() {
                assert_eq!(prints(&[first.clone(), second.clone()]), [mixed[a], mixed[b]], "{first:?} {second:?}");
            }
        }
    }
}
