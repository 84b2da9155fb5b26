//! BLAKE3 over the parts of a document. Stored fingerprints depend on these encodings, so they can never change.

use blake3::Hash;

use crate::Item;
use crate::document::{Content, JsonType, Node, Step};

/// Which values of a document are hashed, and what besides their paths.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    Path,
    TypedPath,
    LeafPath,
    LeafValue,
}

/// Visits a hash of each value's wildcard path and `detail`, the root's included.
///
/// A path is hashed step by step, with its parent's hash as the key, so long keys are not read again for each value.
pub(crate) fn for_each_place(root: Node, detail: Detail, mut visit: impl FnMut(Hash)) {
    let mut bytes = Vec::with_capacity(256);
    let mut enter = |parent: &Hash, step: Step, node: Node| {
        bytes.clear();
        match step {
            Step::Element => bytes.push(b'*'),
            Step::Key(key) => push_text(b'.', key, &mut bytes),
        }
        let path = if node.is_leaf() { *parent } else { blake3::keyed_hash(parent.as_bytes(), &bytes) };
        match detail {
            Detail::LeafPath | Detail::LeafValue if !node.is_leaf() => return path,
            Detail::Path | Detail::LeafPath => {}
            Detail::TypedPath => bytes.push(tag(node.json_type())),
            Detail::LeafValue => push_head(node, &mut bytes),
        }
        visit(blake3::keyed_hash(parent.as_bytes(), &bytes));
        path
    };
    let path = enter(&Hash::from_bytes([0; 32]), Step::Key("$"), root);
    root.walk(&path, &mut enter);
}

/// The Merkle hash of `node`, and how many values it holds, itself included.
///
/// `visit` gets the same for each array and object that is not empty, children first, with its place. `enter` makes a
/// child's place from its parent's.
pub(crate) fn merkle<'a, P>(
    node: Node<'a>,
    place: P,
    enter: fn(&P, Step) -> P,
    visit: &mut impl FnMut(P, Node<'a>, Hash, u64),
) -> (Hash, u64) {
    let (mut bytes, mut values) = (Vec::with_capacity(256), 1);
    push_head(node, &mut bytes);
    for (step, child) in node.children() {
        if let Step::Key(key) = step {
            push_text(b'.', key, &mut bytes);
        }
        if child.is_leaf() {
            push_head(child, &mut bytes);
            values += 1;
        } else {
            let (hash, inside) = merkle(child, enter(&place, step), enter, visit);
            bytes.push(b'#');
            bytes.extend_from_slice(hash.as_bytes());
            values += inside;
        }
    }
    let hash = blake3::hash(&bytes);
    if !node.is_leaf() {
        visit(place, node, hash, values);
    }
    (hash, values)
}

fn tag(json_type: JsonType) -> u8 {
    match json_type {
        JsonType::Null => b'n',
        JsonType::Bool => b'b',
        JsonType::Number => b'd',
        JsonType::Text => b's',
        JsonType::Array => b'[',
        JsonType::Object => b'{',
    }
}

/// All of a value but its children. No value's bytes begin another's.
fn push_head(node: Node, out: &mut Vec<u8>) {
    let tag = tag(node.json_type());
    match node.content() {
        Content::Null | Content::Array(_) | Content::Object(_) => out.push(tag),
        Content::Bool(bool) => out.extend([tag, bool.into()]),
        Content::Text(text) => push_text(tag, text, out),
        Content::Number(number) => number.with_bytes(|bytes| {
            out.extend([if number.hashed_integer().is_some() { b'i' } else { tag }, bytes.len() as u8]);
            out.extend_from_slice(bytes);
        }),
    }
}

/// UTF-8 has no byte 0xFF.
fn push_text(tag: u8, text: &str, out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(text.as_bytes());
    out.push(0xFF);
}
