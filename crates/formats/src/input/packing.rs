//! Gzip and zstd.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use super::decoding::BYTE_ORDER_MARK;

/// The most that `zstd --long` writes. The default refuses much less.
const ZSTD_WINDOW_LOG: u32 = 31;
const SIGNATURE_BYTES: u64 = 4;
const GZIP_BUFFER_BYTES: usize = 32 << 10;

#[derive(Clone, Copy)]
pub enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    /// What starts as text is not packed, whatever its name says: browsers unpack downloads, and Parquet files, which
    /// start with `PAR1`, are often named after the codec of their pages.
    pub fn unpack(self, mut stored: impl Read + 'static) -> io::Result<Box<dyn Read>> {
        let mut head = Vec::new();
        stored.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut head)?;
        let is_text = head.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        let is_plain = (is_text && head.len() as u64 == SIGNATURE_BYTES) || head.starts_with(BYTE_ORDER_MARK);
        let stored = Cursor::new(head).chain(stored);
        Ok(match self {
            _ if is_plain => Box::new(stored),
            Self::Gzip => {
                let first = GzDecoder::new(BufReader::with_capacity(GZIP_BUFFER_BYTES, stored));
                Box::new(Explained { format: "gzip", inner: Members(Some(first)) })
            }
            Self::Zstd => {
                let mut inner = zstd::Decoder::new(stored)?;
                inner.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(Explained { format: "zstd", inner })
            }
        })
    }
}

/// The members of a gzip file. Archivers pad them with zeros, which `MultiGzDecoder` refuses.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            match member.read(buffer)? {
                0 if skip_zeros(member.get_mut())? => self.0 = self.0.take().map(|m| GzDecoder::new(m.into_inner())),
                0 => self.0 = None,
                length => return Ok(length),
            }
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(bytes: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = bytes.fill_buf()?;
        match buffered.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zeros => bytes.consume(zeros),
        }
    }
}

/// Words a decoder's own errors for the user.
struct Explained<R> {
    format: &'static str,
    inner: R,
}

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| match error.raw_os_error() {
            None if error.kind() != ErrorKind::Interrupted => io::Error::other(format!(
                "the {} data is cut short or damaged ({error}); get a whole copy",
                self.format
            )),
            _ => error,
        })
    }
}
