//! The fields of a document, and small numbers that stand for their values.

use std::fmt::Write;

use foldhash::HashMap;

use crate::document::{Document, JsonType, Node, Scalar, Step};

/// Visits each boolean, number and string outside all arrays, with the text of its path.
pub(super) fn for_each_field(document: &Document, mut visit: impl FnMut(&str, Node)) {
    fn descend(object: Node, path: &mut String, visit: &mut impl FnMut(&str, Node)) {
        let length = path.len();
        for (key, value) in object.fields() {
            path.truncate(length);
            write!(path, "{}", Step::Key(key)).expect("a string takes any text");
            match value.json_type() {
                JsonType::Object => descend(value, path, visit),
                JsonType::Null | JsonType::Array => {}
                JsonType::Bool | JsonType::Number | JsonType::Text => visit(path, value),
            }
        }
    }
    descend(document.root(), &mut "$".to_owned(), &mut visit);
}

/// Numbers a field's values. The numbers depend on the history, so they must never reach a result.
#[derive(Default)]
pub(super) struct Dictionary {
    codes: HashMap<Scalar, u32>,
    /// By code, with how many documents have it.
    values: Vec<(Scalar, i64)>,
    /// The codes that have lost documents in this logical time.
    thinned: Vec<u32>,
    free: Vec<u32>,
}

impl Dictionary {
    /// The value's code. It holds until [`Self::sweep`] finds that no document has it.
    pub(super) fn code(&mut self, value: Scalar, diff: i64) -> u32 {
        let code = *self.codes.entry(value).or_insert_with_key(|value| {
            let code = self.free.pop().unwrap_or_else(|| {
                self.values.push((Scalar::Null, 0));
                self.values.len() as u32 - 1
            });
            self.values[code as usize].0 = value.clone();
            code
        });
        let count = &mut self.values[code as usize].1;
        *count = count.wrapping_add(diff);
        self.thinned.extend((diff < 0).then_some(code));
        code
    }

    pub(super) fn value(&self, code: u32) -> &Scalar {
        &self.values[code as usize].0
    }

    pub(super) fn sweep(&mut self) {
        for code in std::mem::take(&mut self.thinned) {
            if let (value, 0) = &mut self.values[code as usize]
                && self.codes.remove(&std::mem::replace(value, Scalar::Null)).is_some()
            {
                self.free.push(code);
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        2 * size_of_val(&*self.values)
    }
}
