//! The JSON Canonicalization Scheme, and two ways to make it coarser.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::Fingerprint;
use crate::Number;
use crate::base::error::{Result, require};
use crate::base::number::Form;
use crate::document::{Content, Elements, Fields, Node};

/// What matters about an array's elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Arrays {
    /// Their order, as in RFC 8785.
    #[default]
    Preserve,
    /// Only which occur. They are sorted by the UTF-8 of their canonical text, and repeats are dropped.
    Set,
    /// How often each occurs. They are sorted in the same way.
    Multiset,
}

/// Writes documents as canonical text. The default is RFC 8785; with either option, the text is RFC 8785's for a
/// document that was normalized first. Canonical text is its own canonical text.
///
/// RFC 8785 knows only 64-bit floats. An integer that would lose digits as one is an error, and so are two keys of an
/// object that NFC makes equal. It costs O(n log n) for n bytes; sorting arrays also copies once for each level.
///
/// ```
/// use recant_operators::canon::{Arrays, Canon};
/// use recant_operators::document::Document;
///
/// let order: Document = r#"{"tags": ["new", "gift", "new"], "price": 4.50, "size": 1E21}"#.parse()?;
/// let text = Canon::default().arrays(Arrays::Set).text(order.root())?;
/// assert_eq!(text, r#"{"price":4.5,"size":1e+21,"tags":["gift","new"]}"#);
/// # Ok::<(), recant_operators::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Canon {
    nfc: bool,
    arrays: Arrays,
}

impl Canon {
    /// Sets whether keys and strings are put in Unicode's Normalization Form C.
    pub fn nfc(self, nfc: bool) -> Self {
        Self { nfc, ..self }
    }

    /// Sets what matters about arrays.
    pub fn arrays(self, arrays: Arrays) -> Self {
        Self { arrays, ..self }
    }

    /// The canonical text, which is one line.
    pub fn text(&self, node: Node) -> Result<String> {
        Ok(String::from_utf8(self.bytes(node)?).expect("all the parts are text"))
    }

    /// The content fingerprint: the BLAKE3 of the canonical text.
    pub fn fingerprint(&self, node: Node) -> Result<Fingerprint> {
        Ok(Fingerprint::new(blake3::hash(&self.bytes(node)?)))
    }

    fn bytes(&self, node: Node) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.write(node, &mut out).map(|()| out)
    }

    fn write(&self, node: Node, out: &mut Vec<u8>) -> Result<()> {
        match node.content() {
            Content::Null => out.extend_from_slice(b"null"),
            Content::Bool(bool) => out.extend_from_slice(if bool { b"true" } else { b"false" }),
            Content::Number(number) => write_number(number, out)?,
            Content::Text(text) => write_string(&self.normalized(text), out),
            Content::Array(elements) => self.write_array(elements, out)?,
            Content::Object(fields) => self.write_object(fields, out)?,
        }
        Ok(())
    }

    fn write_array(&self, elements: Elements, out: &mut Vec<u8>) -> Result<()> {
        if self.arrays == Arrays::Preserve {
            return write_list(b"[]", elements, out, |element, out| self.write(element, out));
        }
        let mut texts = elements.map(|element| self.bytes(element)).collect::<Result<Vec<_>>>()?;
        texts.sort_unstable();
        if self.arrays == Arrays::Set {
            texts.dedup();
        }
        write_list(b"[]", texts, out, |text, out| {
            out.extend(text);
            Ok(())
        })
    }

    fn write_object(&self, fields: Fields, out: &mut Vec<u8>) -> Result<()> {
        let mut fields: Vec<_> = fields.map(|(key, value)| (self.normalized(key), value)).collect();
        fields.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
        for [(key, _), (next, _)] in fields.array_windows() {
            require(key != next, "a key in NFC", format_args!("{key:?}"), "unlike the other keys of its object")?;
        }
        write_list(b"{}", fields, out, |(key, value), out| {
            write_string(&key, out);
            out.push(b':');
            self.write(value, out)
        })
    }

    fn normalized<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.nfc && !is_nfc(text) { text.nfc().collect() } else { text.into() }
    }
}

fn write_list<I>(
    &[open, close]: &[u8; 2],
    items: impl IntoIterator<Item = I>,
    out: &mut Vec<u8>,
    write: impl Fn(I, &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write(item, out)?;
    }
    out.push(close);
    Ok(())
}

/// serde_json escapes just what RFC 8785 does, and in the same way.
fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

/// Whether `number` is how a program writes `float`: in full, in its shortest digits, or rounded to 17 or more.
fn is_written_float(number: Number, float: f64) -> bool {
    let is_rounded_to = |places: usize| format!("{float:.places$e}").parse() == Ok(number);
    number == float.into() || number == Number::shortest(float) || (16..38).any(is_rounded_to)
}

fn write_number(number: Number, out: &mut Vec<u8>) -> Result<()> {
    let (float, mut buffer) = (number.to_f64(), ryu_js::Buffer::new());
    if let Form::Integer(integer) = number.form() {
        let is_float = is_written_float(number, float);
        require(
            is_float,
            "an integer",
            integer,
            "one that a 64-bit float holds, or RFC 8785 would round it; quote it",
        )?;
    }
    out.extend_from_slice(buffer.format_finite(float).as_bytes());
    Ok(())
}
