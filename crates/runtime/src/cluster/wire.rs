//! The connection that timely's threads use. They panic at any error, so it shows them none.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::ops::Range;
use std::sync::Arc;

use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;

use super::links::Links;

const READ_BYTES: usize = 256 << 10;
/// The message without a body that ends timely's stream.
const FAREWELL: MessageHeader =
    MessageHeader { channel: 0, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };

/// Passes on whole messages only, so that wherever the connection breaks, a farewell can follow.
pub(super) struct Wire {
    links: Arc<Links>,
    process: usize,
    buffer: Vec<u8>,
    /// The whole messages that timely has yet to take. The start of another follows them, up to `filled`.
    whole: Range<usize>,
    filled: usize,
    has_ended: bool,
}

impl Wire {
    pub(super) fn new(links: Arc<Links>, process: usize) -> Self {
        Self { links, process, buffer: Vec::new(), whole: 0..0, filled: 0, has_ended: false }
    }

    fn socket(&self) -> &TcpStream {
        &self.links.pairs[&self.process].data.socket
    }

    fn receive(&mut self) -> io::Result<()> {
        if self.whole.end > 0 {
            self.buffer.copy_within(self.whole.end..self.filled, 0);
            (self.filled, self.whole) = (self.filled - self.whole.end, 0..0);
        }
        self.buffer.resize(self.buffer.len().max(self.filled + READ_BYTES), 0);
        match (&self.links.pairs[&self.process].data).read(&mut self.buffer[self.filled..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => self.filled += count,
        }
        while !self.has_ended
            && let Some(header) = MessageHeader::try_read(&self.buffer[self.whole.end..self.filled])
        {
            self.whole.end += header.required_bytes();
            self.has_ended = header.length == 0;
        }
        if self.has_ended {
            // The other process waits for this, to know that everything it sent has arrived.
            let _ = self.socket().shutdown(Shutdown::Both);
        }
        Ok(())
    }
}

impl Read for Wire {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.whole.is_empty() && !self.has_ended {
            if let Err(error) = self.receive()
                && error.kind() != io::ErrorKind::Interrupted
            {
                self.links.report_cut(self.process, &error);
                self.buffer.clear();
                FAREWELL.write_to(&mut self.buffer)?;
                (self.whole, self.has_ended) = (0..self.buffer.len(), true);
            }
        }
        let count = (&self.buffer[self.whole.clone()]).read(into)?;
        self.whole.start += count;
        Ok(count)
    }
}

impl Write for Wire {
    /// The reading half finds the same break, and reports it.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = (&self.links.pairs[&self.process].data).write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Wire {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.links.clone(), self.process))
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket().set_nonblocking(nonblocking)
    }

    /// timely calls this after its own farewell, once every worker here has ended.
    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.links.report_workers_gone();
        let _ = self.socket().shutdown(how);
        Ok(())
    }
}
