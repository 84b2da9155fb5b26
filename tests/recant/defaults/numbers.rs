//! Decimals are the numbers that they spell.
