//! The messages of `proto/recant/v1/results.proto`, with conversions from and to the library's types.
//!
//! The schema can gain fields, so a message is made from its `default()`, or by `From`. [`Message`] encodes and decodes.
//!
//! ```
//! use recant::export::v1::{self, Message};
//!
//! let sum = recant::Number::from(i128::from(u64::MAX) * 3);
//! let bytes = v1::Number::from(sum).encode_to_vec();
//! assert_eq!(recant::Number::try_from(&v1::Number::decode(&*bytes)?)?, sum);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod convert;

pub use prost::Message;

// Checked in, so that building needs no protobuf compiler. A test keeps it equal to what the schema gives.
include!("recant.v1.rs");
