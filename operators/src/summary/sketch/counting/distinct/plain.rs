//! A distinct count of items that only go in.

use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::image;
use super::registers::Registers;
use crate::Item;
use crate::base::error::{Result, require};
use crate::sketch::{ErrorBound, Sketch, item_hash};

/// A HyperLogLog with the estimator of Ertl (2017), which exchanges bytes with Apache DataSketches.
///
/// With m registers the standard error is 1.04 / √m, and the bias at most about 1 / m at any size. The default of
/// 2<sup>15</sup> gives 0.57%. Neither order nor repeats change anything. An update and an estimate cost O(1). It is
/// sparse while small, and then takes a byte for each register.
///
/// Items are hashed as DataSketches hashes them. The empty string counts, whereas DataSketches skips it.
///
/// # Bytes
///
/// [`to_bytes`](Sketch::to_bytes) gives a compact HLL_4 image that is marked as out of order, so that readers estimate
/// from the registers. It has 8 bytes when empty, and otherwise 40 and half a byte for each register, plus 4 for each
/// rare high rank. The smaller list and set images need 26 bits of each item's hash, which registers do not keep.
///
/// ```
/// use recant_operators::sketch::{HyperLogLog, Sketch};
///
/// let (mut monday, mut tuesday) = (HyperLogLog::default(), HyperLogLog::default());
/// (0..30).for_each(|user| monday.update(&user));
/// (20..50).for_each(|user| tuesday.update(&user));
/// tuesday.merge(&HyperLogLog::from_bytes(&monday.to_bytes())?)?;
/// assert_eq!(tuesday.estimate().round(), 50.0);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HyperLogLog {
    registers: Registers,
    stored_estimate: Option<f64>,
}

impl HyperLogLog {
    /// An empty sketch of 2<sup>`precision`</sup> registers. The precision is from 4 to 21.
    pub fn new(precision: u8) -> Result<Self> {
        Registers::new(precision).map(Self::of_registers)
    }

    pub(super) fn of_registers(registers: Registers) -> Self {
        Self { registers, stored_estimate: None }
    }

    /// Reads a DataSketches HLL_4, HLL_6 or HLL_8 image, compact or updatable, in list, set or dense mode.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        image::read(bytes).map(|(registers, estimate)| Self { registers, stored_estimate: Some(estimate) })
    }

    /// Adds `item`.
    #[inline]
    pub fn update(&mut self, item: &impl Item) {
        self.update_hashed(item_hash(item));
    }

    #[inline]
    pub(crate) fn update_hashed(&mut self, hash: (u64, u64)) {
        self.stored_estimate = None;
        self.registers.raise(Cell::of_hash(hash, self.precision()));
    }

    /// About how many distinct items there are. It depends on the registers alone.
    pub fn estimate(&self) -> f64 {
        self.registers.estimate()
    }

    /// What DataSketches estimates from the image that this was read from, until the next update or merge.
    ///
    /// That is often a little closer than [`estimate`](Self::estimate), but depends on the order of the writer's items.
    pub fn stored_estimate(&self) -> Option<f64> {
        self.stored_estimate
    }

    /// The base-2 logarithm of the number of registers.
    #[inline]
    pub fn precision(&self) -> u8 {
        self.registers.precision()
    }

    /// The sketch that the same items give at a lower precision. A higher one is refused.
    pub fn reduced(&self, precision: u8) -> Result<Self> {
        require(precision <= self.precision(), "the precision", precision, "no higher than the sketch's")?;
        let mut registers = Registers::new(precision)?;
        self.registers.for_each(|cell| registers.raise(cell.at_precision(precision)));
        Ok(Self::of_registers(registers))
    }
}

impl crate::sealed::Sealed for HyperLogLog {}

impl Sketch for HyperLogLog {
    fn merge(&mut self, other: &Self) -> Result<()> {
        self.registers.require_like(&other.registers)?;
        self.stored_estimate = None;
        self.registers.prepare_for(&other.registers);
        other.registers.for_each(|cell| self.registers.raise(cell));
        Ok(())
    }

    fn to_bytes(&self) -> Vec<u8> {
        image::write(&self.registers)
    }

    fn error_bound(&self) -> ErrorBound {
        self.registers.error_bound()
    }

    fn is_zero(&self) -> bool {
        self.registers.is_empty()
    }

    #[inline]
    fn heap_bytes(&self) -> usize {
        self.registers.heap_bytes()
    }
}
