//! The highest rank in each register, and the estimate that follows from them.

use std::f64::consts::LN_2;
use std::hint::black_box;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, MAX_RANK};
use crate::base::error::{Error, Result, require};
use crate::sketch::ErrorBound;
use crate::sketch::counting::table_bytes;

/// The least at which 98% of estimates are within 1.5%.
const DEFAULT_PRECISION: u8 = 15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Registers {
    precision: u8,
    ranks: Ranks,
    /// How many registers have a rank. With `weight`, it is all that the estimate needs from the histogram of ranks.
    occupied: u32,
    /// The sum of their [`weight`]s. An integer, so that history leaves no trace in it.
    weight: u128,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Ranks {
    /// Never holds a zero.
    Sparse(HashMap<u32, u8>),
    Dense(Vec<u8>),
}

impl Default for Registers {
    fn default() -> Self {
        Self { precision: DEFAULT_PRECISION, ranks: Ranks::Sparse(HashMap::default()), occupied: 0, weight: 0 }
    }
}

impl Registers {
    pub(super) fn new(precision: u8) -> Result<Self> {
        require((4..=21).contains(&precision), "the precision", precision, "from 4 to 21")?;
        Ok(Self { precision, ..Self::default() })
    }

    #[inline]
    pub(super) fn precision(&self) -> u8 {
        self.precision
    }

    pub(super) fn len(&self) -> usize {
        1 << self.precision
    }

    pub(super) fn require_like(&self, other: &Self) -> Result<()> {
        if self.precision == other.precision { Ok(()) } else { Err(Error::Unlike { parameter: "precision" }) }
    }

    #[inline]
    pub(super) fn rank(&self, register: u32) -> u8 {
        match &self.ranks {
            Ranks::Sparse(ranks) => ranks.get(&register).copied().unwrap_or(0),
            Ranks::Dense(ranks) => ranks[register as usize],
        }
    }

    /// Gives the cell's register at least the cell's rank, which is not zero.
    #[inline]
    pub(super) fn raise(&mut self, cell: Cell) {
        self.contest(cell);
    }

    /// As [`Self::raise`], and returns the rank that lost: the cell's or the register's, which may be zero.
    #[inline(always)]
    pub(super) fn contest(&mut self, cell: Cell) -> u8 {
        let rank = match &mut self.ranks {
            Ranks::Sparse(ranks) => ranks.entry(cell.register()).or_insert(0),
            Ranks::Dense(ranks) => &mut ranks[cell.register() as usize],
        };
        if *rank >= cell.rank() {
            return cell.rank();
        }
        let old = std::mem::replace(rank, cell.rank());
        self.tally(old, cell.rank());
        // A table doubles when it is 7/8 full, so this gives way to the array just before it would.
        if matches!(&self.ranks, Ranks::Sparse(ranks) if ranks.len() >= self.len() * 7 / 512) {
            self.spread();
        }
        old
    }

    #[cold]
    fn spread(&mut self) {
        self.ranks = Ranks::Dense(self.to_vec());
    }

    /// Fetches the registers that `other` occupies. In a loop this short, the misses of the cache overlap.
    #[inline]
    pub(super) fn prepare_for(&self, other: &Self) {
        if let (Ranks::Dense(ranks), Ranks::Sparse(others)) = (&self.ranks, &other.ranks) {
            black_box(others.keys().fold(0, |any, &register| any | ranks[register as usize]));
        }
    }

    /// Empties a register.
    pub(super) fn clear(&mut self, register: u32) {
        let old = match &mut self.ranks {
            Ranks::Sparse(ranks) => ranks.remove(&register).unwrap_or(0),
            Ranks::Dense(ranks) => std::mem::take(&mut ranks[register as usize]),
        };
        self.tally(old, 0);
    }

    #[inline]
    fn tally(&mut self, old: u8, new: u8) {
        self.occupied = self.occupied + u32::from(new > 0) - u32::from(old > 0);
        self.weight = self.weight + weight(new) - weight(old);
    }

    /// Visits the occupied registers, in no particular order.
    #[inline]
    pub(super) fn for_each(&self, visit: impl FnMut(Cell)) {
        let cell = |(register, &rank)| Cell::new(register, rank);
        match &self.ranks {
            Ranks::Sparse(ranks) => ranks.iter().map(|(&register, rank)| cell((register, rank))).for_each(visit),
            Ranks::Dense(ranks) => (0..).zip(ranks).map(cell).filter(|cell| cell.rank() > 0).for_each(visit),
        }
    }

    pub(super) fn to_vec(&self) -> Vec<u8> {
        let mut ranks = vec![0; self.len()];
        self.for_each(|cell| ranks[cell.register() as usize] = cell.rank());
        ranks
    }

    /// The improved estimator of Ertl (2017). Its term for full registers is left out: that takes 2^62 items each.
    pub(super) fn estimate(&self) -> f64 {
        if self.is_empty() {
            return 0.0;
        }
        let registers = self.len() as f64;
        let empty = registers * sigma(1.0 - f64::from(self.occupied) / registers);
        let occupied = self.weight as f64 / (1_u64 << MAX_RANK) as f64;
        registers * registers / (2.0 * LN_2 * (empty + occupied))
    }

    pub(super) fn error_bound(&self) -> ErrorBound {
        ErrorBound::StandardError(1.04 / (self.len() as f64).sqrt())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        match &self.ranks {
            Ranks::Sparse(ranks) => table_bytes(ranks),
            Ranks::Dense(ranks) => ranks.capacity(),
        }
    }
}

/// 2^-rank in units of 2^-63, or nothing for an empty register.
#[inline]
fn weight(rank: u8) -> u128 {
    u128::from(u64::from(rank > 0) << (MAX_RANK - rank))
}

/// x + the sum over k >= 1 of x^(2^k) 2^(k - 1), for x below 1. It settles within 30 terms.
fn sigma(x: f64) -> f64 {
    let (mut sum, mut power, mut factor) = (x, x * x, 1.0);
    while sum + power * factor != sum {
        sum += power * factor;
        (power, factor) = (power * power, factor * 2.0);
    }
    sum
}
