//! The HTTP client with which the service fetches keys and pushes metrics.

use std::net::IpAddr;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

const PATIENCE: Duration = Duration::from_secs(10);

/// A client for `url`, which trusts the system's authorities. It follows no redirect, which could lead away from TLS,
/// and takes no proxy to loopback, which could lead away from this machine.
pub fn agent(url: &Uri) -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let proxy = Proxy::try_from_env().filter(|_| !is_loopback(url));
    let config = Agent::config_builder().tls_config(tls).proxy(proxy).timeout_global(Some(PATIENCE));
    config.max_redirects(0).http_status_as_error(false).build().into()
}

pub fn url(text: &str) -> Result<Uri, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    url.ok_or("expected a URL that starts with http:// or https://")
}

/// Whether nobody on the network can read what is sent to it, or change what it answers.
pub fn is_protected(url: &Uri) -> bool {
    url.scheme_str() == Some("https") || is_loopback(url)
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}
