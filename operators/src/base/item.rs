//! Values that are counted or told apart, rather than added up.

use std::fmt::Debug;
use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::number::{Decimal, Form, Number};

/// Something that distinct counts and frequency sketches can take.
///
/// Sketches hash an item's bytes, never its `Hash`, so they agree between builds, machines and languages. The bytes are
/// those that Apache DataSketches hashes:
///
/// | Item | Bytes |
/// |---|---|
/// | text, a `char` | UTF-8 |
/// | `Vec<u8>` | as they are |
/// | an integer that fits an `i64`, a `bool` | 8, little-endian |
/// | a larger integer | 16, little-endian |
/// | a [`Number`] that is not whole, or is a float from 2<sup>64</sup> on | the 8 of its nearest `f64`, little-endian |
/// | but a decimal that is not the shortest text of an `f64` | 16 of its digits and 4 of its exponent, little-endian |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an item that can be counted",
    note = "use a `String`, a `char`, a `Vec<u8>`, a `bool`, an integer or a `Number`, which is how to count floats"
)]
pub trait Item: Clone + Ord + Hash + Debug + Send + Serialize + DeserializeOwned + 'static {
    /// Calls `read` with the item's bytes. Equal items must give equal bytes.
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R;
}

/// A value that the aggregates of items can read: an [`Item`], or an `Option` of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an item that can be counted, or an `Option` of one",
    note = "use a `String`, a `char`, a `Vec<u8>`, a `bool`, an integer or a `Number`, which is how to count floats"
)]
pub trait Categorical {
    /// What is counted.
    type Item: Item;

    /// The item, or `None` for a null, which aggregates skip.
    fn item(&self) -> Option<&Self::Item>;
}

impl<I: Item> Categorical for I {
    type Item = I;

    #[inline]
    fn item(&self) -> Option<&I> {
        Some(self)
    }
}

impl<I: Item> Categorical for Option<I> {
    type Item = I;

    #[inline]
    fn item(&self) -> Option<&I> {
        self.as_ref()
    }
}

impl Item for String {
    #[inline]
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        read(self.as_bytes())
    }
}

impl Item for Vec<u8> {
    #[inline]
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        read(self)
    }
}

impl Item for char {
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        read(self.encode_utf8(&mut [0; 4]).as_bytes())
    }
}

impl Item for Number {
    #[inline]
    fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        match (self.hashed_integer(), self.form()) {
            (Some(integer), _) => integer.with_bytes(read),
            (_, Form::Decimal(decimal)) if !self.is_shortest() => {
                let Decimal { digits, exponent } = decimal.trimmed();
                read(&[&digits.to_le_bytes()[..], &exponent.to_le_bytes()].concat())
            }
            _ => read(&self.to_f64().to_le_bytes()),
        }
    }
}

impl Number {
    /// The integer whose bytes stand for this number, if they are not those of a float or a decimal.
    #[inline]
    pub(crate) fn hashed_integer(self) -> Option<i128> {
        let Form::Integer(integer) = self.form() else { return None };
        (integer.unsigned_abs() >> 64 == 0 || self.to_f64() as i128 != integer).then_some(integer)
    }
}

macro_rules! integer_items {
    ($($integer:ty),*) => {$(
        impl Item for $integer {
            #[inline]
            fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
                let wide = *self as i128;
                read(&wide.to_le_bytes()[..if i64::try_from(wide).is_ok() { 8 } else { 16 }])
            }
        }
    )*};
}
integer_items!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize);
