//! Jobs of windows and groups behind gRPC.

// Imports point one way, up this list of layers.

// The vocabulary.
pub mod api;
pub mod ipc;
mod log;
mod options;
mod web;

// One job, what it sends and takes of its own accord, and all the jobs.
mod job;

mod connect;
mod folder;

mod registry;

// The two ports, and who may use them.
mod access;
mod form;
mod grpc;
mod listener;
mod metrics;
mod streams;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::ServingStatus;

use access::Verifier;
use api::aggregator_service_server::{AggregatorServiceServer, SERVICE_NAME};
use listener::Listener;
pub use options::Options;
use recant_plan::{Error, Result};
use registry::Registry;
pub use ureq::http::Uri;
pub use web::url;

/// How long calls and commits may take to end after a signal. Nothing that was answered depends on it.
const GRACE: Duration = Duration::from_secs(10);
const KEEPALIVE: Duration = Duration::from_secs(30);
const CALLS_PER_CONNECTION: u32 = 256;

pub fn run(options: Options) -> Result<()> {
    let runtime = Runtime::new().map_err(|error| Error::io("cannot start the threads", error))?;
    let outcome = runtime.block_on(serve(options));
    runtime.shutdown_background();
    outcome
}

async fn serve(options: Options) -> Result<()> {
    let calls = Listener::bind("--listen", &options.listen, &options).await?;
    let scrapes = Listener::bind("--metrics", &options.metrics, &options).await?;
    let verifier = Verifier::start(&options)?;
    let signal = signal().map_err(|error| Error::io("cannot listen for signals", error))?;
    let registry = Arc::new(Registry::open(&options)?);

    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let service = AggregatorServiceServer::new(grpc::Aggregator(registry.clone())).accept_compressed(Gzip);
    let routes = with_reflection(Routes::new(service.max_decoding_message_size(job::MOST_MESSAGE_BYTES)))?;
    let grpc =
        access::guarded(routes.add_service(health_service.accept_compressed(Gzip)).into_axum_router(), &verifier);
    let pages = access::guarded(metrics::pages(registry.clone(), options.max_series), &verifier);

    log::line(format_args!("gRPC on {}, metrics on {}/metrics", calls.url(), scrapes.url()));
    let (stop, stopping) = watch::channel(());
    let ports = async { tokio::try_join!(answer(calls, grpc, stopping.clone()), answer(scrapes, pages, stopping)) };
    tokio::pin!(ports);
    tokio::select! {
        outcome = &mut ports => return outcome.map(drop),
        () = signal => log::line(format_args!("stopping")),
    }
    for name in ["", SERVICE_NAME] {
        health.set_service_status(name, ServingStatus::NotServing).await;
    }
    stop.send_replace(());
    let _ = tokio::time::timeout(GRACE, async { tokio::join!(registry.stop(), ports) }).await;
    Ok(())
}

/// Tools differ in which version of reflection they ask for.
fn with_reflection(routes: Routes) -> Result<Routes> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(api::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let failure = |error| Error::Run(format!("cannot describe the service: {error}"));
    let routes = routes.add_service(reflection().build_v1().map_err(failure)?.accept_compressed(Gzip));
    Ok(routes.add_service(reflection().build_v1alpha().map_err(failure)?.accept_compressed(Gzip)))
}

async fn answer(listener: Listener, router: Router, mut stopping: watch::Receiver<()>) -> Result<()> {
    let server = Server::builder()
        .accept_http1(true)
        .max_concurrent_streams(CALLS_PER_CONNECTION)
        .http2_keepalive_interval(Some(KEEPALIVE));
    let stopped = async move { drop(stopping.changed().await) };
    let served = server.serve_with_incoming_shutdown(Routes::from(router), listener.connections(), stopped).await;
    served.map_err(|error| Error::Run(format!("cannot serve: {error}")))
}

/// Listens from now on, and not only once it is awaited.
#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
