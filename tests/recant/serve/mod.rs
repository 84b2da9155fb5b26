//! `recant serve`, through its gRPC port. `tests/interop` has TLS, tokens, Prometheus and OTLP, with other people's clients.
#![cfg(all(unix, feature = "serve"))]

mod calls;
mod fixture;
#[cfg(feature = "kafka")]
mod kafka;
mod kills;
mod limits;
mod model;
mod scripts;
mod service;

use recant_server::api;
