//! From bytes in any encoding to UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// Stands for bytes that mean nothing in their encoding. UTF-8 never has it, so it makes its row a bad one.
pub const MALFORMED: u8 = 0xff;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BUFFER_BYTES: usize = 64 << 10;

/// A byte-order mark overrides `encoding`, and is dropped. UTF-8 is passed on unchecked.
pub fn decoded<R: Read>(mut bytes: R, encoding: Option<&'static Encoding>) -> io::Result<impl Read + use<R>> {
    let mut head = Vec::new();
    let could_be_mark = |head: &[u8]| matches!(head, [] | [0xef | 0xfe | 0xff] | [0xef, 0xbb]);
    while could_be_mark(&head) && bytes.by_ref().take(1).read_to_end(&mut head)? > 0 {}
    let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((encoding.unwrap_or(UTF_8), 0));
    let decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
    let capacity = if decoder.is_some() { BUFFER_BYTES } else { 0 };
    let bytes = BufReader::with_capacity(capacity, Cursor::new(head.split_off(mark)).chain(bytes));
    Ok(Decoded { bytes, decoder, text: vec![0; 3 * capacity], unread: 0..0, has_ended: false })
}

struct Decoded<R> {
    bytes: R,
    decoder: Option<Decoder>,
    text: Vec<u8>,
    unread: Range<usize>,
    has_ended: bool,
}

impl<R: BufRead> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(decoder) = &mut self.decoder else { return self.bytes.read(buffer) };
        while self.unread.is_empty() && !self.has_ended {
            let (bytes, room) = (self.bytes.fill_buf()?, self.text.len() - 1);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut self.text[..room], bytes.is_empty());
            self.has_ended = bytes.is_empty() && result == DecoderResult::InputEmpty;
            self.bytes.consume(read);
            self.text[written] = MALFORMED;
            self.unread = 0..written + usize::from(matches!(result, DecoderResult::Malformed(..)));
        }
        let length = (&self.text[self.unread.clone()]).read(buffer)?;
        self.unread.start += length;
        Ok(length)
    }
}
