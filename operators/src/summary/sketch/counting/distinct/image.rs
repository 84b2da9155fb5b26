//! The HLL image of Apache DataSketches. Its Rust crate does not expose registers, so they are packed and unpacked here.

use datasketches::hll::HllSketch;

use super::cell::{Cell, MAX_RANK};
use super::registers::Registers;
use crate::Result;
use crate::sketch::reader::Reader;

const VERSION: u8 = 1;
const FAMILY: u8 = 7;

// Flags.
const BIG_ENDIAN: u8 = 1;
const EMPTY: u8 = 4;
const COMPACT: u8 = 8;
const OUT_OF_ORDER: u8 = 16;
/// Set by a union whose summary of its registers is stale.
const STALE_SUMMARY: u8 = 32;

// Modes, each with the length of its preamble in 4-byte words.
const LIST: (u8, u8) = (0, 2);
const SET: (u8, u8) = (1, 3);
const DENSE: (u8, u8) = (2, 10);

// Widths of a dense register.
const HLL_4: u8 = 0;
const HLL_6: u8 = 1;
const HLL_8: u8 = 2;

/// In place of an HLL_4 register: its rank is among the exceptions that follow the registers.
const EXCEPTION: u8 = 15;

pub(super) fn write(registers: &Registers) -> Vec<u8> {
    let preamble = |(mode, words), lg_slots, flags, least| {
        vec![words, VERSION, FAMILY, registers.precision(), lg_slots, COMPACT | flags, least, mode | HLL_4 << 2]
    };
    if registers.is_empty() {
        return preamble(LIST, 3, EMPTY, 0);
    }
    let ranks = registers.to_vec();
    let summary = Summary::of(&ranks);
    let least = ranks.iter().copied().min().unwrap_or(0);
    let nibble = |rank: u8| (rank - least).min(EXCEPTION);
    let cells = (0..).zip(&ranks).map(|(register, &rank)| Cell::new(register, rank));
    let exceptions: Vec<_> = cells.filter(|cell| nibble(cell.rank()) == EXCEPTION).collect();

    // The running estimate depends on the order of the items. The flag tells readers that there is none.
    let mut bytes = preamble(DENSE, 0, OUT_OF_ORDER, least);
    bytes.extend([0.0, summary.weights[0], summary.weights[1]].into_iter().flat_map(f64::to_le_bytes));
    bytes.extend(
        [summary.histogram[usize::from(least)], exceptions.len() as u32].into_iter().flat_map(u32::to_le_bytes),
    );
    bytes.extend(ranks.chunks_exact(2).map(|pair| nibble(pair[0]) | nibble(pair[1]) << 4));
    bytes.extend(exceptions.iter().flat_map(|cell| cell.0.to_le_bytes()));
    bytes
}

/// The registers, and the estimate that DataSketches gives for these bytes.
pub(super) fn read(bytes: &[u8]) -> Result<(Registers, f64)> {
    let mut reader = Reader::new("a DataSketches HLL sketch", bytes);
    let [words, version, family, precision, lg_slots, flags, count_or_least, mode] = reader.array()?;
    reader.require(family == FAMILY, "it is of another family")?;
    reader.require(version == VERSION && flags & BIG_ENDIAN == 0, "its version or byte order is unknown")?;
    let mut registers = Registers::new(precision).map_err(|error| reader.malformed(error))?;
    let mut image = Image { reader, precision, lg_slots, flags, width: mode >> 2 };
    image.reader.require(image.width <= HLL_8, "its registers are of an unknown width")?;

    let mode = (mode & 3, words);
    let (cells, running_estimate) = match mode {
        LIST => (image.coupons(count_or_least.into())?, None),
        SET => (image.reader.u32().and_then(|count| image.coupons(count))?, None),
        DENSE => image.dense(count_or_least)?,
        _ => return Err(image.reader.malformed("its mode is unknown")),
    };
    image.reader.finish()?;
    image.reader.require(flags & EMPTY == 0 || cells.is_empty(), "it is marked as empty, but is not")?;
    cells.iter().for_each(|cell| registers.raise(cell.at_precision(precision)));

    // The other estimates come from tables in the crate, which only ever sees what has been checked.
    let by_tables = |bytes: &[u8]| HllSketch::deserialize(bytes).map(|sketch| sketch.estimate());
    let estimate = match running_estimate {
        Some(estimate) => Ok(estimate),
        None if mode == DENSE => by_tables(&write(&registers)),
        None => by_tables(bytes),
    };
    Ok((registers, estimate.map_err(|error| image.reader.malformed(error))?))
}

/// What follows the first eight bytes.
struct Image<'a> {
    reader: Reader<'a>,
    precision: u8,
    /// The base-2 logarithm of the size of an updatable image's table of coupons.
    lg_slots: u8,
    flags: u8,
    width: u8,
}

impl Image<'_> {
    /// Reads `count` coupons. An updatable image has them in a table, where zero is a free slot.
    fn coupons(&mut self, count: u32) -> Result<Vec<Cell>> {
        let slots = if self.flags & COMPACT != 0 {
            count as usize
        } else if count == 0 {
            // Writers differ in whether they include an empty table, and in whether they give its size.
            (self.reader.remaining() / 4).min(1 << self.precision)
        } else {
            1 << self.lg_slots.min(31)
        };
        let mut coupons = Vec::new();
        for _ in 0..slots {
            coupons.extend(Some(Cell(self.reader.u32()?)).filter(|coupon| coupon.0 != 0));
        }
        coupons.sort_unstable_by_key(|coupon| coupon.0);
        self.reader.require(coupons.len() == count as usize, "it has the wrong number of coupons")?;
        self.reader.require(coupons.is_sorted_by(|a, b| a.0 < b.0), "a coupon is repeated")?;
        self.reader.require(coupons.iter().all(|coupon| coupon.rank() > 0), "a coupon has no rank")?;
        Ok(coupons)
    }

    /// The occupied registers, and the writer's running estimate if it is valid.
    fn dense(&mut self, least: u8) -> Result<(Vec<Cell>, Option<f64>)> {
        let mut float = || self.reader.u64().map(f64::from_bits);
        let (estimate, weights) = (float()?, [float()?, float()?]);
        let (at_least, exceptions) = (self.reader.u32()?, self.reader.u32()?);
        self.reader.require(least <= MAX_RANK, "its least rank is too high")?;
        self.reader.require(self.width == HLL_4 || exceptions == 0, "only HLL_4 can have exceptions")?;
        let registers = 1 << self.precision;
        let ranks = match self.width {
            HLL_4 => self.four_bit_ranks(least, exceptions)?,
            HLL_6 => {
                let packed = self.reader.take(registers * 3 / 4 + 1)?;
                let rank = |bit: usize| (u16::from_le_bytes([packed[bit / 8], packed[bit / 8 + 1]]) >> (bit % 8)) & 63;
                (0..registers).map(|register| rank(6 * register) as u8).collect()
            }
            _ => self.reader.take(registers)?.to_vec(),
        };
        self.reader.require(ranks.iter().all(|&rank| rank <= MAX_RANK), "a rank is too high")?;

        let summary = Summary::of(&ranks);
        let agrees = summary.weights == weights && summary.histogram[usize::from(least)] == at_least;
        self.reader.require(agrees || self.flags & STALE_SUMMARY != 0, "its registers disagree with its summary")?;
        let estimate = (self.flags & OUT_OF_ORDER == 0).then_some(estimate);
        let is_count = |estimate| (0.0..f64::INFINITY).contains(&estimate);
        self.reader.require(estimate.is_none_or(is_count), "its estimate is not a count")?;
        let cells = (0..).zip(ranks).map(|(register, rank)| Cell::new(register, rank));
        Ok((cells.filter(|cell| cell.rank() > 0).collect(), estimate))
    }

    fn four_bit_ranks(&mut self, least: u8, exceptions: u32) -> Result<Vec<u8>> {
        const UNKNOWN: u8 = u8::MAX;
        let nibbles = self.reader.take(1 << (self.precision - 1))?.iter().flat_map(|pair| [pair & 15, pair >> 4]);
        let mut ranks: Vec<_> = nibbles.map(|above| if above == EXCEPTION { UNKNOWN } else { least + above }).collect();
        for exception in self.coupons(exceptions)? {
            let rank = &mut ranks[exception.at_precision(self.precision).register() as usize];
            self.reader.require(*rank == UNKNOWN, "an exception is for a register that has a rank")?;
            *rank = exception.rank();
        }
        self.reader.require(!ranks.contains(&UNKNOWN), "an exception is missing")?;
        Ok(ranks)
    }
}

/// What a dense image says about its registers.
struct Summary {
    histogram: [u32; 64],
    /// The sums of 2^-rank over the ranks below 32, and over the others. Apart, each is exact in a float.
    weights: [f64; 2],
}

impl Summary {
    fn of(ranks: &[u8]) -> Self {
        let (mut histogram, mut weights) = ([0; 64], [0.0; 2]);
        ranks.iter().for_each(|&rank| histogram[usize::from(rank)] += 1);
        for (rank, &count) in histogram.iter().enumerate() {
            weights[rank / 32] += f64::from(count) / (1_u64 << rank) as f64;
        }
        Self { histogram, weights }
    }
}
