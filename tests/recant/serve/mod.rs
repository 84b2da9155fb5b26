//! `recant serve`, through its gRPC port. `tests/interop` has TLS, tokens, Prometheus and OTLP, with other people's clients.
#![cfg(all(unix, feature = "serve"))]

mod calls;
mod fixture;
#[cfg(feature = "kafka")]
mod kafka;
mod kills;
mod limits;
mod model;
mod service;

#[allow(dead_code, reason = "the server's half is not needed")]
mod api {
    tonic::include_proto!("recant.aggregator.v1");
}
