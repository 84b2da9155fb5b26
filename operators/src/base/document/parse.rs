//! From JSON text to packed bytes, by way of simd-json's tape.

use std::cell::RefCell;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use simd_json::{Buffers, ErrorType, INPUT_PADDING, Node, StaticNode, Tape};

use super::Document;
use super::bytes::{self, ARRAY, FALSE, NULL, OBJECT, TEXT, TRUE};
use crate::Number;

/// Lengths take 4 bytes, and packing makes text at most 5 times as long.
const LONGEST_TEXT: usize = 512 << 20;
/// A longer text gets buffers of its own, so that no thread holds on to large ones.
const LONGEST_WITH_KEPT_BUFFERS: usize = 1 << 18;

pub(super) fn pack(json: &str) -> Result<Arc<[u8]>, String> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    match json.len() {
        0..=LONGEST_WITH_KEPT_BUFFERS => PARSER.with_borrow_mut(|parser| parser.pack(json)),
        length if length <= LONGEST_TEXT => Parser::new().pack(json),
        _ => Err("it is longer than 512 MiB".into()),
    }
}

struct Parser {
    /// simd-json unescapes strings in place.
    text: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
    packer: Packer,
}

impl Parser {
    fn new() -> Self {
        let buffers = Buffers::with_max_depth(0, Document::MAX_DEPTH);
        Self { text: Vec::new(), buffers, tape: Tape(Vec::new()), packer: Packer::default() }
    }

    fn pack(&mut self, json: &str) -> Result<Arc<[u8]>, String> {
        let mut wide: Vec<Range<usize>> = Vec::new();
        loop {
            self.text.clear();
            self.text.extend_from_slice(json.as_bytes());
            self.text.extend_from_slice(&[b' '; INPUT_PADDING]);
            for word in &wide {
                self.text[word.clone()].fill(b' ');
                self.text[word.start] = b'0';
            }
            let mut tape = Tape(mem::take(&mut self.tape.0)).reset();
            match simd_json::fill_tape_padded(&mut self.text, json.len(), &mut self.buffers, &mut tape) {
                Ok(()) => {
                    let words = number_words(json, self.buffers.structural_indexes()).map(|word| &json[word]);
                    let packed = self.packer.pack(&tape.0, words, !wide.is_empty());
                    self.tape = tape.reset();
                    return packed;
                }
                Err(error) if *error.error() == ErrorType::InvalidNumber && wide.is_empty() => {
                    wide = wide_integers(json, self.buffers.structural_indexes())?;
                    if wide.is_empty() {
                        return Err(reason(&error));
                    }
                }
                Err(error) => return Err(reason(&error)),
            }
        }
    }
}

/// Where each number is. `tokens` are the starts of all the tokens.
fn number_words(json: &str, tokens: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let (json, starts) = (json.as_bytes(), tokens.iter().map(|&start| start as usize));
    starts.filter(|&start| matches!(json.get(start), Some(b'-' | b'0'..=b'9'))).map(|start| {
        let is_in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        start..start + json[start..].iter().take_while(is_in_number).count()
    })
}

/// Where the integers past 64 bits are. simd-json refuses those, so it is shown a 0 in their place.
fn wide_integers(json: &str, tokens: &[u32]) -> Result<Vec<Range<usize>>, String> {
    let wide = number_words(json, tokens).filter_map(|place| {
        let (word, start) = (&json[place.clone()], place.start);
        let digits = word.strip_prefix('-').unwrap_or(word);
        let is_wide = digits.len() > 18 && !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
        let value = is_wide.then(|| word.parse::<Number>().ok())?.filter(|value| value.is_finite())?;
        Some(match digits.trim_end_matches('0').len() <= 38 || word == format!("{:.0}", value.to_f64()) {
            true => Ok(place),
            false => Err(format!("an integer of over 38 digits would lose some; put it in quotes (near byte {start})")),
        })
    });
    wide.collect()
}

/// Whether `node`, which simd-json made of `word`, says all of it, if a float is taken as its shortest decimal.
#[inline]
fn is_faithful(node: StaticNode, word: &str) -> bool {
    match node {
        // No two decimals of at most 15 digits have the same nearest normal float.
        StaticNode::F64(float) => (word.len() <= 15 && float.is_normal()) || zmij::Buffer::new().format(float) == word,
        _ => word.len() <= 18,
    }
}

fn reason(error: &simd_json::Error) -> String {
    let what = match error.error() {
        ErrorType::DepthLimitExceeded => "it is nested more than 512 levels deep",
        ErrorType::Eof => "there is no value",
        ErrorType::InvalidNumber | ErrorType::InvalidExponent => "a number is malformed, or too large for a float",
        ErrorType::InvalidEscape | ErrorType::InvalidUnicodeEscape => "a string has a malformed escape",
        ErrorType::InvalidUnicodeCodepoint | ErrorType::InvalidUtf8 => "a string has an escape that is no character",
        ErrorType::ExpectedTrue | ErrorType::ExpectedFalse | ErrorType::ExpectedNull => "a word lacks its quotes",
        ErrorType::ExpectedObjectColon => "expected `:`",
        ErrorType::ExpectedObjectKey => "expected a key in double quotes",
        ErrorType::ExpectedObjectContent => "expected a field, `,` or `}`",
        ErrorType::ExpectedArrayContent => "expected a value, `,` or `]`",
        ErrorType::TrailingData => "expected the end",
        _ => "a value, a closing quote or a bracket is missing, or a string has a raw control character",
    };
    match error.index() {
        0 => what.to_owned(),
        index => format!("{what} (near byte {index})"),
    }
}

#[derive(Default)]
struct Packer {
    out: Vec<u8>,
    /// The keys of the objects that are being packed: their first 8 bytes, for a quick sort, and their places on the tape.
    keys: Vec<(u64, usize)>,
    /// The numbers that the tape has wrong, by their places on it.
    respelled: Vec<(usize, Number)>,
}

impl Packer {
    /// `words` are the numbers as they were written.
    fn pack<'a>(
        &mut self,
        tape: &[Node],
        words: impl Iterator<Item = &'a str>,
        has_wide_integers: bool,
    ) -> Result<Arc<[u8]>, String> {
        self.out.clear();
        self.keys.clear();
        self.respelled.clear();
        if has_wide_integers || tape.iter().any(|node| matches!(node, Node::Static(StaticNode::F64(_)))) {
            let numbers = tape.iter().enumerate().filter_map(|(at, node)| match *node {
                Node::Static(node @ (StaticNode::I64(_) | StaticNode::U64(_) | StaticNode::F64(_))) => Some((at, node)),
                _ => None,
            });
            for ((at, _), word) in numbers.zip(words).filter(|&((_, node), word)| !is_faithful(node, word)) {
                self.respelled.push((at, word.parse::<Number>().map_err(|error| error.to_string())?));
            }
        }
        self.value(tape, 0)?;
        Ok(self.out.as_slice().into())
    }

    #[inline]
    fn value(&mut self, tape: &[Node], at: usize) -> Result<(), String> {
        match tape[at] {
            Node::String(text) => {
                self.out.push(TEXT);
                bytes::push_key(text, &mut self.out);
            }
            Node::Static(StaticNode::Null) => self.out.push(NULL),
            Node::Static(StaticNode::Bool(bool)) => self.out.push(if bool { TRUE } else { FALSE }),
            Node::Static(_) if let Ok(index) = self.respelled.binary_search_by_key(&at, |number| number.0) => {
                bytes::push_number(self.respelled[index].1, &mut self.out);
            }
            Node::Static(StaticNode::I64(integer)) => bytes::push_number(integer.into(), &mut self.out),
            Node::Static(StaticNode::U64(integer)) => bytes::push_number(integer.into(), &mut self.out),
            Node::Static(StaticNode::F64(float)) => bytes::push_shortest(float, &mut self.out),
            Node::Array { len, .. } => return self.array(tape, at + 1, len),
            Node::Object { len, .. } => return self.object(tape, at + 1, len),
        }
        Ok(())
    }

    fn array(&mut self, tape: &[Node], mut at: usize, elements: usize) -> Result<(), String> {
        let start = bytes::open(ARRAY, &mut self.out);
        for _ in 0..elements {
            self.value(tape, at)?;
            at = after(tape, at);
        }
        bytes::close(start, &mut self.out);
        Ok(())
    }

    fn object(&mut self, tape: &[Node], mut at: usize, fields: usize) -> Result<(), String> {
        let key = |at: usize| if let Node::String(key) = tape[at] { key } else { "" };
        let first = self.keys.len();
        for _ in 0..fields {
            self.keys.push((prefix(key(at).as_bytes()), at));
            at = after(tape, at + 1);
        }
        let keys = &mut self.keys[first..];
        keys.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| key(a.1).cmp(key(b.1))));
        if let Some(pair) = keys.windows(2).find(|pair| pair[0].0 == pair[1].0 && key(pair[0].1) == key(pair[1].1)) {
            let shown: String = key(pair[0].1).chars().take(60).collect();
            return Err(format!("the key {shown:?} appears twice in one object"));
        }
        let start = bytes::open(OBJECT, &mut self.out);
        for index in first..first + fields {
            let at = self.keys[index].1;
            bytes::push_key(key(at), &mut self.out);
            self.value(tape, at + 1)?;
        }
        bytes::close(start, &mut self.out);
        self.keys.truncate(first);
        Ok(())
    }
}

/// The place after the value at `at` and all that is inside it.
#[inline]
fn after(tape: &[Node], at: usize) -> usize {
    match tape[at] {
        Node::Array { count, .. } | Node::Object { count, .. } => at + 1 + count,
        _ => at + 1,
    }
}

/// Sorts as `text` does, where it differs.
#[inline]
fn prefix(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(chunk) => u64::from_be_bytes(*chunk),
        None => text.iter().rfold(0, |prefix, &byte| prefix >> 8 | u64::from(byte) << 56),
    }
}
