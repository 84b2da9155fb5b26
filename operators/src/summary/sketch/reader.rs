//! Reads little-endian fields from bytes that may be anything.

use crate::{Error, Result};

/// The version of our own layouts.
const VERSION: u8 = 1;

/// How each of our own layouts begins.
pub(super) fn header(magic: &[u8; 4]) -> Vec<u8> {
    [&magic[..], &[VERSION]].concat()
}

pub(super) struct Reader<'a> {
    format: &'static str,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(super) fn new(format: &'static str, bytes: &'a [u8]) -> Self {
        Self { format, rest: bytes }
    }

    pub(super) fn malformed(&self, reason: impl ToString) -> Error {
        Error::Malformed { format: self.format, reason: reason.to_string() }
    }

    pub(super) fn require(&self, valid: bool, reason: &str) -> Result<()> {
        if valid { Ok(()) } else { Err(self.malformed(reason)) }
    }

    /// Reads what [`header`] wrote.
    pub(super) fn header(&mut self, magic: &[u8; 4]) -> Result<()> {
        let (found, [version]) = (self.array()?, self.array()?);
        self.require(found == *magic, "it begins with the wrong four bytes")?;
        self.require(version == VERSION, "its version is unknown")
    }

    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(|| self.malformed("it ends too soon"))
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("N bytes were taken"))
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub(super) fn remaining(&self) -> usize {
        self.rest.len()
    }

    pub(super) fn finish(&self) -> Result<()> {
        self.require(self.rest.is_empty(), "more bytes follow its end")
    }
}
