//! A MinHash signature in a few bits for each minimum.

use serde::{Deserialize, Serialize};

use super::MinHash;
use crate::base::error::{Error, Result, require};
use crate::sketch::ErrorBound;
use crate::sketch::reader::{Reader, header};

const MAGIC: &[u8; 4] = b"RBMH";
/// The lowest bits of a product depend on too few bits of the item's hash.
const FIRST_BIT: u8 = 16;

/// A b-bit MinHash signature (Li and König, 2010), in 16 b bytes. It can be compared, but neither updated nor merged.
///
/// Unequal minima agree in b bits by chance, so a share P of agreements estimates the Jaccard similarity as
/// (P - 2<sup>-b</sup>) / (1 - 2<sup>-b</sup>). The standard error is at most 0.088 for 1 bit and 0.047 for 4.
///
/// # Bytes
///
/// `RBMH`, the version byte 1, the byte b, and b little-endian `u128`s. Bit i of the j-th is bit 16 + j of minimum i.
///
/// ```
/// use recant_operators::sketch::MinHash;
///
/// let (mut monday, mut tuesday) = (MinHash::default(), MinHash::default());
/// (0..900).for_each(|user| monday.update(&user));
/// (100..1000).for_each(|user| tuesday.update(&user));
/// assert!((monday.to_b_bit(2)?.similarity(&tuesday.to_b_bit(2)?)? - 0.8).abs() < 0.12);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BBitMinHash {
    /// Each holds the same bit of all the minima, so that one operation compares them all.
    planes: Box<[u128]>,
}

impl BBitMinHash {
    pub(super) fn new(minima: &[u64], bits: u8) -> Result<Self> {
        check_bits(bits)?;
        let plane = |bit| minima.iter().rfold(0, |plane, minimum| plane << 1 | u128::from(minimum >> bit & 1));
        Ok(Self { planes: (FIRST_BIT..FIRST_BIT + bits).map(plane).collect() })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("a b-bit MinHash signature", bytes);
        reader.header(MAGIC)?;
        let [bits] = reader.array()?;
        check_bits(bits).map_err(|error| reader.malformed(error))?;
        let planes = (0..bits).map(|_| reader.array().map(u128::from_le_bytes)).collect::<Result<_>>()?;
        reader.finish().map(|()| Self { planes })
    }

    /// The signature, to be stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        let planes = self.planes.iter().flat_map(|plane| plane.to_le_bytes());
        header(MAGIC).into_iter().chain([self.bits()]).chain(planes).collect()
    }

    /// How many bits of each minimum are kept.
    pub fn bits(&self) -> u8 {
        self.planes.len() as u8
    }

    /// About what share of the items in either set are in both, and never below 0. The bits must be as many.
    pub fn similarity(&self, other: &Self) -> Result<f64> {
        if self.bits() != other.bits() {
            return Err(Error::Unlike { parameter: "bits" });
        }
        let unequal = self.planes.iter().zip(&other.planes).fold(0, |unequal, (ours, theirs)| unequal | ours ^ theirs);
        let agreement = f64::from(unequal.count_zeros()) / MinHash::HASHES as f64;
        Ok(((agreement - self.chance()) / (1.0 - self.chance())).max(0.0))
    }

    /// How far an estimate can be from the truth.
    pub fn error_bound(&self) -> ErrorBound {
        ErrorBound::AbsoluteStandardError(0.5 / (MinHash::HASHES as f64).sqrt() / (1.0 - self.chance()))
    }

    fn chance(&self) -> f64 {
        libm::ldexp(1.0, -i32::from(self.bits()))
    }
}

fn check_bits(bits: u8) -> Result<()> {
    require((1..=16).contains(&bits), "the number of bits", bits, "from 1 to 16")
}
