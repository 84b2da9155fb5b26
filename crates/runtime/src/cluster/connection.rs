//! A connection between two processes, which the Noise protocol seals if they have a secret.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::{Mutex, PoisonError};

use snow::{HandshakeState, StatelessTransportState};

use super::Secret;

/// Both sides prove that they know the secret, and the keys are new for each connection.
const PROTOCOL: &str = "Noise_NNpsk0_25519_AESGCM_BLAKE2s";
/// A caller's first bytes. They must never change, or another version would pass for a stranger.
const PLAIN: [u8; 8] = *b"recant\r\n";
const SEALED: [u8; 8] = *b"recant*\n";
const MOST_RECORD_BYTES: usize = u16::MAX as usize;
const TAG_BYTES: usize = 16;

/// One thread may read it while another writes.
pub(super) struct Connection {
    pub(super) socket: TcpStream,
    seal: Option<Box<Seal>>,
}

struct Seal {
    keys: StatelessTransportState,
    sending: Mutex<Records>,
    receiving: Mutex<(Records, Cursor<Vec<u8>>)>,
}

/// One direction. A record's number is its nonce, so none can be dropped, repeated or moved.
#[derive(Default)]
struct Records {
    count: u64,
    buffer: Vec<u8>,
}

impl Connection {
    /// `None` if the other side has another secret, or none.
    pub(super) fn call(mut socket: TcpStream, secret: Option<&Secret>) -> io::Result<Option<Self>> {
        socket.write_all(if secret.is_some() { &SEALED } else { &PLAIN })?;
        let Some(secret) = secret else { return Ok(Some(Self { socket, seal: None })) };
        let (mut handshake, mut record) = (handshake(secret, snow::Builder::build_initiator)?, Vec::new());
        write_record(&socket, &mut record, 0, |into| handshake.write_message(&[], into))?;
        read_record(&socket, &mut record)?;
        handshake.read_message(&record, &mut []).is_ok().then(|| Self::sealed(socket, handshake)).transpose()
    }

    /// `None` if the caller has another secret, or only one side has any. A recorded call can be played again, so the
    /// caller has proved itself only once something has been read from the connection.
    pub(super) fn answer(mut socket: TcpStream, secret: Option<&Secret>) -> io::Result<Option<Self>> {
        let (mut magic, mut record) = ([0; PLAIN.len()], Vec::new());
        socket.read_exact(&mut magic)?;
        match magic {
            PLAIN => return Ok(secret.is_none().then_some(Self { socket, seal: None })),
            SEALED => read_record(&socket, &mut record)?,
            _ => return Err(ErrorKind::InvalidData.into()),
        }
        let mut handshake = secret.map(|secret| handshake(secret, snow::Builder::build_responder)).transpose()?;
        let Some(mut handshake) = handshake.take_if(|own| own.read_message(&record, &mut []).is_ok()) else {
            return write_record(&socket, &mut record, 0, |_| Ok(0)).map(|()| None);
        };
        write_record(&socket, &mut record, 0, |into| handshake.write_message(&[], into))?;
        Self::sealed(socket, handshake).map(Some)
    }

    fn sealed(socket: TcpStream, handshake: HandshakeState) -> io::Result<Self> {
        let keys = handshake.into_stateless_transport_mode().map_err(failure)?;
        Ok(Self { socket, seal: Some(Box::new(Seal { keys, sending: Mutex::default(), receiving: Mutex::default() })) })
    }
}

impl Read for &Connection {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Some(seal) = &self.seal else { return (&self.socket).read(into) };
        let (records, opened) = &mut *seal.receiving.lock().unwrap_or_else(PoisonError::into_inner);
        while opened.position() == opened.get_ref().len() as u64 {
            read_record(&self.socket, &mut records.buffer)?;
            let mut bytes = vec![0; records.buffer.len().saturating_sub(TAG_BYTES)];
            seal.keys
                .read_message(records.count, &records.buffer, &mut bytes)
                .map_err(|_| io::Error::new(ErrorKind::InvalidData, "what it sent was altered on the way"))?;
            (records.count, *opened) = (records.count + 1, Cursor::new(bytes));
        }
        opened.read(into)
    }
}

impl Write for &Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(seal) = &self.seal else { return (&self.socket).write(bytes) };
        let Records { count, buffer } = &mut *seal.sending.lock().unwrap_or_else(PoisonError::into_inner);
        let (bytes, nonce) = (&bytes[..bytes.len().min(MOST_RECORD_BYTES - TAG_BYTES)], *count);
        // It counts even if it cannot be sent, since a nonce must never seal two records.
        *count += 1;
        write_record(&self.socket, buffer, bytes.len(), |into| seal.keys.write_message(nonce, bytes, into))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn handshake<'a>(
    secret: &'a Secret,
    build: impl FnOnce(snow::Builder<'a>) -> Result<HandshakeState, snow::Error>,
) -> io::Result<HandshakeState> {
    PROTOCOL
        .parse()
        .map(snow::Builder::new)
        .and_then(|it| build(it.prologue(&SEALED)?.psk(0, &secret.0)?))
        .map_err(failure)
}

/// A record is its length in two bytes, and what `fill` writes for a payload of this `length`.
fn write_record(
    mut socket: &TcpStream,
    buffer: &mut Vec<u8>,
    length: usize,
    fill: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
) -> io::Result<()> {
    const PUBLIC_KEY_BYTES: usize = 32;
    buffer.resize(buffer.len().max(2 + PUBLIC_KEY_BYTES + length + TAG_BYTES), 0);
    let length = fill(&mut buffer[2..]).map_err(failure)?;
    buffer[..2].copy_from_slice(&(length as u16).to_be_bytes());
    socket.write_all(&buffer[..2 + length])
}

fn read_record(mut socket: &TcpStream, buffer: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 2];
    socket.read_exact(&mut length)?;
    buffer.resize(u16::from_be_bytes(length).into(), 0);
    socket.read_exact(buffer)
}

fn failure(error: snow::Error) -> io::Error {
    io::Error::other(error.to_string())
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    /// The caller's end and the answerer's, for secrets that are made of these letters.
    fn connect(letters: [Option<u8>; 2]) -> [Option<Connection>; 2] {
        let [first, second] = letters.map(|letter| letter.map(|letter| Secret::new([letter; 32]).unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let called = thread::spawn(move || Connection::call(socket, first.as_ref()).unwrap());
        let answered = Connection::answer(listener.accept().unwrap().0, second.as_ref()).unwrap();
        [called.join().unwrap(), answered]
    }

    fn sealed() -> [Connection; 2] {
        connect([Some(b'a'); 2]).map(Option::unwrap)
    }

    #[test]
    fn bytes_of_many_records_arrive_whole_in_both_directions() {
        let ([first, second], sent) = (sealed(), Vec::from_iter((0..200_000_u32).map(|at| (at % 251) as u8)));
        for (mut from, mut to) in [(&first, &second), (&second, &first)] {
            let mut received = vec![0; sent.len()];
            thread::scope(|scope| {
                scope.spawn(|| from.write_all(&sent).unwrap());
                to.read_exact(&mut received).unwrap();
            });
            assert!(received == sent);
        }
    }

    #[test]
    fn only_the_same_secret_is_accepted() {
        assert!(matches!(connect([Some(b'a'), Some(b'b')]), [None, None]));
        assert!(matches!(connect([Some(b'a'), None]), [None, None]));
        assert!(matches!(connect([None, Some(b'a')]), [_, None]));
    }

    #[test]
    fn a_record_is_unreadable_on_the_wire_and_is_refused_if_altered_or_repeated() {
        for (flip, copies, readable) in [(0, 1, 1), (1, 1, 0), (0, 2, 1)] {
            let ([first, second], mut record) = (sealed(), [0; 2 + 6 + TAG_BYTES]);
            (&first).write_all(b"salary").unwrap();
            (&second.socket).read_exact(&mut record).unwrap();
            assert_ne!(&record[2..8], b"salary");
            record[4] ^= flip;
            (&first.socket).write_all(&record.repeat(copies)).unwrap();
            let outcomes =
                Vec::from_iter((0..copies).map(|_| (&second).read_exact(&mut [0; 6]).map_err(|it| it.kind())));
            assert_eq!(outcomes[..readable], vec![Ok(()); readable]);
            assert_eq!(outcomes[readable..], vec![Err(ErrorKind::InvalidData); copies - readable]);
        }
    }
}
