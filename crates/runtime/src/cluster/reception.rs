//! Answers calls in the background, each on a thread of its own, so that a silent caller holds up no other.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem};

use serde::{Deserialize, Serialize};

use super::connection::Connection;
use super::{Secret, frame};

const POLL: Duration = Duration::from_millis(2);
/// How long a caller may be silent before its hello.
const PATIENCE: Duration = Duration::from_secs(10);
/// More than so many who have yet to say hello are hung up on, and call again if they are peers.
const MOST_CALLERS: usize = 256;

/// Its form must never change, or another version would pass for a stranger and not for a mismatch.
#[derive(Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) from: usize,
    pub(super) to: usize,
    /// What must be the same everywhere, in words.
    pub(super) terms: Vec<String>,
}

pub(super) enum Caller {
    Greets(Hello, Connection),
    /// It speaks the protocol, and does not have the same secret.
    Refused,
}

/// Dropping it closes the port.
pub(super) struct Reception {
    pub(super) callers: Receiver<Caller>,
    open: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Reception {
    pub(super) fn open(address: &str, secret: Option<Secret>) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let ((sender, callers), (opener, is_open)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new((secret, sender));
        let thread = thread::Builder::new().name("reception".into()).spawn(move || {
            while is_open.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                let sockets = listener.incoming().take(MOST_CALLERS).map_while(Result::ok);
                for socket in sockets.filter(|_| Arc::strong_count(&shared) <= MOST_CALLERS) {
                    let own = shared.clone();
                    // A caller that does not say hello, such as a health check, is hung up on.
                    let answer = move || _ = hear(socket, own.0.as_ref()).map(|caller| own.1.send(caller));
                    drop(thread::Builder::new().spawn(answer));
                }
            }
        })?;
        Ok(Self { callers, open: Some((opener, thread)) })
    }
}

impl Drop for Reception {
    fn drop(&mut self) {
        if let Some((opener, thread)) = mem::take(&mut self.open) {
            drop(opener);
            drop(thread.join());
        }
    }
}

fn hear(socket: TcpStream, secret: Option<&Secret>) -> io::Result<Caller> {
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    let Some(connection) = Connection::answer(socket, secret)? else { return Ok(Caller::Refused) };
    Ok(Caller::Greets(frame::read(&connection)?, connection))
}
