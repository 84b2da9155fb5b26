//! Slow and obvious versions of what the library computes. They share no code with it.

pub mod arithmetic;
pub mod ranks;
pub mod time;
