//! Apache DataSketches' bytes for a t-digest of doubles.

use datasketches::tdigest::TDigestMut;

use super::{Centroid, TDigest};
use crate::Result;
use crate::sketch::quantiles::wire::{CUT_SHORT, Parsed, ensure_length, malformed, take};

const VERSION: u8 = 1;
const FAMILY: u8 = 20;
const EMPTY: u8 = 1;
const SINGLE: u8 = 2;
const DOWNWARDS: u8 = 4;

/// `digest` must have no backlog.
pub(super) fn write(digest: &TDigest) -> Vec<u8> {
    let header = |longs, flags| {
        let [k_low, k_high] = digest.k.to_le_bytes();
        [longs, VERSION, FAMILY, k_low, k_high, flags, 0, 0]
    };
    let direction = if digest.downwards { DOWNWARDS } else { 0 };
    match digest.finite {
        0 => header(1, EMPTY).to_vec(),
        1 => [header(1, SINGLE | direction), digest.min.to_le_bytes()].concat(),
        _ => {
            let pieces: Vec<_> = digest.centroids.iter().flat_map(pieces).collect();
            // The upper half of the length is the number of buffered values: none.
            let length = (pieces.len() as u64).to_le_bytes();
            let preamble = [header(2, direction), length, digest.min.to_le_bytes(), digest.max.to_le_bytes()];
            [preamble.as_flattened(), pieces.as_flattened().as_flattened()].concat()
        }
    }
}

/// The format cannot mark a centroid as uniform. A single value at either end has that effect on every reader.
fn pieces(&Centroid { mean, weight, uniform }: &Centroid) -> impl Iterator<Item = [[u8; 8]; 2]> + use<> {
    let weights = if uniform && weight > 1 { [1, weight - 2, 1] } else { [weight, 0, 0] };
    weights.into_iter().filter(|&weight| weight > 0).map(move |weight| [mean.to_le_bytes(), weight.to_le_bytes()])
}

impl TDigest {
    /// Reads Apache DataSketches' t-digest of doubles, or either layout of the reference implementation.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes).map_err(malformed("a t-digest"))
    }
}

fn parse(bytes: &[u8]) -> Parsed<TDigest> {
    // The crate would allocate for any number of centroids that a header claims.
    ensure_length(bytes, declared_length(bytes)?)?;
    // It checks everything else, and turns each layout into the one that `write` gives.
    let bytes = TDigestMut::deserialize(bytes).map_err(|error| error.to_string())?.serialize();
    let mut rest = &bytes[..];
    let [_, _, _, k_low, k_high, flags, _, _] = take(&mut rest)?;
    let mut digest = TDigest::with_k(u16::from_le_bytes([k_low, k_high]));
    match rest.as_chunks::<8>().0 {
        [value] => digest.update(f64::from_le_bytes(*value).into(), 1),
        [_length, min, max, pieces @ ..] => {
            (digest.min, digest.max) = (f64::from_le_bytes(*min), f64::from_le_bytes(*max));
            let pieces: Vec<_> = pieces.as_chunks().0.iter().map(read_piece).collect();
            for run in pieces.chunk_by(|a, b| a.mean == b.mean) {
                let uniform = run[0].uniform && run[run.len() - 1].uniform;
                if uniform {
                    digest.add(Centroid { weight: run.iter().map(|piece| piece.weight).sum(), ..run[0] });
                } else {
                    run.iter().for_each(|&piece| digest.add(piece));
                }
            }
        }
        _ => {}
    }
    digest.compressed = digest.centroids.len();
    digest.downwards = flags & DOWNWARDS != 0;
    Ok(digest)
}

fn read_piece(&[mean, weight]: &[[u8; 8]; 2]) -> Centroid {
    let weight = u64::from_le_bytes(weight);
    Centroid { mean: f64::from_le_bytes(mean), weight, uniform: weight == 1 }
}

fn declared_length(bytes: &[u8]) -> Parsed<u64> {
    let word = |at: usize| take::<4>(&mut bytes.get(at..).ok_or(CUT_SHORT)?);
    let big_endian = |at| word(at).map(|word| u64::from(u32::from_be_bytes(word)));
    let little_endian = |at| word(at).map(|word| u64::from(u32::from_le_bytes(word)));
    match *bytes {
        // The reference layouts, of doubles and of floats. The latter counts its centroids in 16 bits.
        [0, 0, 0, 1, ..] => Ok(32 + 16 * big_endian(28)?),
        [0, 0, 0, 2, ..] => Ok(30 + 8 * (big_endian(26)? & 0xffff)),
        [_, _, FAMILY, _, _, flags, ..] if flags & EMPTY != 0 => Ok(8),
        [_, _, FAMILY, _, _, flags, ..] if flags & SINGLE != 0 => Ok(16),
        [_, _, FAMILY, ..] => Ok(32 + 16 * little_endian(8)? + 8 * little_endian(12)?),
        _ => Err("it does not start as any known layout does".into()),
    }
}
