//! Calls to the service, with its token, tried again for as long as that may help.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use recant_server::api::aggregator_service_client::AggregatorServiceClient;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{sleep, timeout};
use tonic::transport::{self, Certificate, ClientTlsConfig, Endpoint, Uri};
use tonic::{Code, Request, Status};

use crate::failure::{Failure, Result};
use crate::patience::Watch;

const POLL: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A connection that has died in silence is noticed within twice this.
const KEEPALIVE: Duration = Duration::from_secs(20);

pub type Stub = AggregatorServiceClient<transport::Channel>;

#[derive(FromPyObject)]
pub struct Settings {
    address: String,
    job: String,
    /// The authority's certificate as PEM, if that is none of the system's.
    authority: Option<Vec<u8>>,
    /// A function that gives it.
    token: Option<Py<PyAny>>,
    /// For how many seconds a call that fails is tried again.
    patience: f64,
}

#[derive(Clone)]
pub struct Channel(Arc<Inner>);

struct Inner {
    runtime: Runtime,
    stub: Stub,
    settings: Settings,
    is_closed: AtomicBool,
}

impl Channel {
    /// It connects at the first call.
    pub fn open(settings: Settings) -> Result<Self> {
        let misspelt =
            |why: &dyn ToString| Failure::Usage(format!("{:?} is no address: {}", settings.address, why.to_string()));
        let uri: Uri = settings.address.parse().map_err(|why| misspelt(&why))?;
        let (host, place) = uri.host().zip(uri.authority()).ok_or_else(|| misspelt(&"it has no host"))?;
        let host = host.trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let has_tls = match uri.scheme_str() {
            None => !is_loopback || settings.authority.is_some(),
            Some("https") => true,
            Some("http") if settings.authority.is_none() && (is_loopback || settings.token.is_none()) => false,
            Some("http") => return Err(Failure::usage("with a token or a certificate, the address needs https")),
            Some(_) => return Err(misspelt(&"write host:port")),
        };
        let endpoint = Endpoint::from_shared(format!("http{}://{place}", if has_tls { "s" } else { "" }));
        let mut endpoint =
            endpoint.map_err(|why| misspelt(&why))?.connect_timeout(KEEPALIVE / 2).http2_keep_alive_interval(KEEPALIVE);
        if has_tls {
            let tls = ClientTlsConfig::new().domain_name(host);
            let tls = match &settings.authority {
                Some(pem) => tls.ca_certificate(Certificate::from_pem(pem)),
                None => tls.with_native_roots(),
            };
            endpoint = endpoint.tls_config(tls).map_err(|error| Failure::Usage(with_causes(&error)))?;
        }
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(PyErr::from)?;
        let stub = Stub::new(runtime.block_on(async { endpoint.connect_lazy() }));
        Ok(Self(Arc::new(Inner { runtime, stub, settings, is_closed: false.into() })))
    }

    pub fn job(&self) -> &str {
        &self.0.settings.job
    }

    /// Ends the calls that are under way too.
    pub fn close(&self) {
        self.0.is_closed.store(true, SeqCst);
    }

    /// The `attempt` must be safe to repeat.
    pub fn call<M: Clone, T>(
        &self,
        watch: &Watch,
        message: M,
        mut attempt: impl AsyncFnMut(Stub, Request<M>) -> Result<T, Status>,
    ) -> Result<T> {
        let (mut troubled, mut pause) = (None::<Instant>, POLL);
        loop {
            let (request, began) = (self.authorized(message.clone())?, Instant::now());
            let status = match self.wait(watch, attempt(self.0.stub.clone(), request))? {
                Ok(answer) => return Ok(answer),
                Err(status) => status,
            };
            // A call that has lasted was a subscription that worked, whose token may have expired since.
            let has_lasted = began.elapsed() > KEEPALIVE;
            troubled.take_if(|_| has_lasted);
            let is_renewed = status.code() == Code::Unauthenticated && troubled.is_none();
            let why = std::error::Error::source(&status).map_or(status.message().to_owned(), with_causes);
            let may_pass = may_pass(&status) && !why.contains("certificate");
            if !(may_pass || is_renewed)
                || troubled.get_or_insert(Instant::now()).elapsed().as_secs_f64() > self.0.settings.patience
            {
                return Err(Status::new(status.code(), why).into());
            }
            self.wait(watch, async { sleep(pause).await })?;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    fn authorized<M>(&self, message: M) -> Result<Request<M>> {
        let mut request = Request::new(message);
        if let Some(token) = &self.0.settings.token {
            let token: String = Python::attach(|py| token.call0(py)?.extract(py))?;
            let header =
                format!("Bearer {}", token.trim()).parse().map_err(|_| Failure::usage("the token is not ASCII"))?;
            request.metadata_mut().insert("authorization", header);
        }
        Ok(request)
    }

    fn wait<T>(&self, watch: &Watch, future: impl Future<Output = T>) -> Result<T> {
        self.0.runtime.block_on(async {
            let mut future = pin!(future);
            while !self.0.is_closed.load(SeqCst) {
                watch.check()?;
                if let Ok(outcome) = timeout(POLL, &mut future).await {
                    return Ok(outcome);
                }
            }
            Err(Failure::usage("the session is closed"))
        })
    }
}

/// A broken connection has any of several codes, and a cause of its own.
pub fn may_pass(status: &Status) -> bool {
    use Code::{Cancelled, DeadlineExceeded, ResourceExhausted, Unavailable, Unknown};
    matches!(status.code(), Unavailable | DeadlineExceeded | Cancelled | Unknown)
        || status.code() == ResourceExhausted && !status.message().starts_with(recant_server::api::PAST_MEMORY_LIMIT)
        || std::error::Error::source(status).is_some()
}

fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes =
        Vec::from_iter(std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string));
    causes.dedup();
    causes.join(": ")
}
