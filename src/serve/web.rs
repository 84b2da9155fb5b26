//! The HTTP client with which the service fetches keys and pushes metrics.

use std::net::IpAddr;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

const PATIENCE: Duration = Duration::from_secs(10);

/// It trusts the system's authorities. It follows no redirect, which could lead away from TLS.
pub fn agent() -> Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let config = Agent::config_builder().tls_config(tls).timeout_global(Some(PATIENCE));
    config.max_redirects(0).http_status_as_error(false).build().into()
}

pub fn url(text: &str) -> Result<Uri, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    url.ok_or("expected a URL that starts with http:// or https://")
}

/// Whether nobody on the network can change what it answers.
pub fn is_protected(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    url.scheme_str() == Some("https") || host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
