//! A document's leaf, on its own.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::JsonType;
use crate::{Item, Number, Numeric};

/// A JSON value that is neither an array nor an object. Scalars sort by type, and then by value.
///
/// As an [`Item`], a number or a string has its own bytes. `null`, `false` and `true` are 0xFD, 0xFE and 0xFF.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    Text(Arc<str>),
}

impl Scalar {
    /// Its type.
    pub fn json_type(&self) -> JsonType {
        match self {
            Self::Null => JsonType::Null,
            Self::Bool(_) => JsonType::Bool,
            Self::Number(_) => JsonType::Number,
            Self::Text(_) => JsonType::Text,
        }
    }
}

impl Numeric for Scalar {
    #[inline]
    fn number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }
}

impl Item for Scalar {
    #[inline]
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        match self {
            Self::Null => read(&[0xFD]),
            Self::Bool(bool) => read(&[0xFE + u8::from(*bool)]),
            Self::Number(number) => number.with_bytes(read),
            Self::Text(text) => read(text.as_bytes()),
        }
    }
}

/// JSON.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(bool) => write!(f, "{bool}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{}", serde_json::Value::from(&**text)),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
