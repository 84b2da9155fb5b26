//! A port, and the TLS of its connections.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{self, AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream, lookup_host};
use tokio::sync::mpsc;
use tokio::time::{interval, sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_stream::wrappers::ReceiverStream;

use super::log::Problem;
use super::options::Options;
use recant_plan::{Error, Result};

const HANDSHAKE: Duration = Duration::from_secs(10);
/// How often the certificate is read again, so that a renewed one needs no restart.
const RENEWAL: Duration = Duration::from_secs(30);
/// After a failure to accept, as when no file descriptor is left.
const PAUSE: Duration = Duration::from_millis(100);

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<Tls>,
}

impl Listener {
    /// Refuses an address beyond loopback that would be open to all.
    pub async fn bind(flag: &str, address: &str, options: &Options) -> Result<Self> {
        let found = lookup_host(address).await;
        let found: Vec<_> = found.map_err(|error| Error::Usage(format!("{flag} {address}: {error}")))?.collect();
        let is_protected = options.tls_cert.is_some() && options.jwks.is_some();
        if !(is_protected || options.insecure || found.iter().all(|address| address.ip().is_loopback())) {
            return Err(Error::Usage(format!(
                "{flag} {address} can be reached from other machines; pass --tls-cert, --tls-key and --jwks, or \
                 --insecure to let anyone use it"
            )));
        }
        let files = options.tls_cert.clone().zip(options.tls_key.clone());
        let tls = files.map(|(certificate, key)| Tls::load(certificate, key)).transpose()?;
        let failure = |error| Error::io(format_args!("{flag} {address}"), error);
        let socket = TcpListener::bind(&*found).await.map_err(failure)?;
        Ok(Self { address: socket.local_addr().map_err(failure)?, socket, tls })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Each handshake is a task of its own, so that a silent client holds up no other.
    pub fn connections(mut self) -> ReceiverStream<Result<Connection, Infallible>> {
        let (ready, connections) = mpsc::channel(1);
        tokio::spawn(async move {
            let (mut renewal, problem) = (interval(RENEWAL), Problem::new("renewing the certificate".into()));
            loop {
                let accepted = tokio::select! {
                    accepted = self.socket.accept() => accepted,
                    () = ready.closed() => return,
                    _ = renewal.tick() => {
                        problem.set(self.tls.as_mut().and_then(|tls| tls.renew().err()).map(|why| why.to_string()));
                        continue;
                    }
                };
                let Ok((socket, _)) = accepted else {
                    sleep(PAUSE).await;
                    continue;
                };
                let (acceptor, ready) = (self.tls.as_ref().map(|tls| tls.acceptor.clone()), ready.clone());
                tokio::spawn(async move {
                    if let Ok(Ok(connection)) = timeout(HANDSHAKE, Connection::open(socket, acceptor)).await {
                        let _ = ready.send(Ok(connection)).await;
                    }
                });
            }
        });
        ReceiverStream::new(connections)
    }
}

/// tonic's own TLS offers only HTTP/2, which a probe or `curl` may not speak, and cannot renew a certificate.
struct Tls {
    certificate: PathBuf,
    key: PathBuf,
    acceptor: TlsAcceptor,
}

impl Tls {
    fn load(certificate: PathBuf, key: PathBuf) -> Result<Self> {
        let chain = CertificateDer::pem_file_iter(&certificate).and_then(Iterator::collect);
        let chain = chain.map_err(|error| Error::Run(format!("--tls-cert {}: {error}", certificate.display())))?;
        let secret = PrivateKeyDer::from_pem_file(&key).map_err(|error| {
            Error::Run(format!("--tls-key {}: {error}; give a private key as PEM, with no password", key.display()))
        })?;
        let config =
            ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
        let config = config.and_then(|config| config.with_no_client_auth().with_single_cert(chain, secret));
        let mut config = config.map_err(|why| {
            Error::Run(format!("{} and {} are no certificate and its key: {why}", certificate.display(), key.display()))
        })?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Self { certificate, key, acceptor: Arc::new(config).into() })
    }

    fn renew(&mut self) -> Result<()> {
        Self::load(self.certificate.clone(), self.key.clone()).map(|renewed| *self = renewed)
    }
}

trait Duplex: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Duplex for T {}

/// With TLS or without.
pub struct Connection(Pin<Box<dyn Duplex>>);

impl Connection {
    async fn open(socket: TcpStream, acceptor: Option<TlsAcceptor>) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        Ok(Self(match acceptor {
            Some(acceptor) => Box::pin(acceptor.accept(socket).await?),
            None => Box::pin(socket),
        }))
    }
}

impl tonic::transport::server::Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.as_mut().poll_shutdown(context)
    }
}
