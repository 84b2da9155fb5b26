//! The flags that make a run one of several processes.

use std::net::SocketAddr;

use recant_plan::{Error, Result};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct PeerArgs {
    /// Run on several processes, which listen at these addresses. Each reads its own FILEs, and process 0 writes the
    /// output
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', value_parser = address)]
    #[arg(requires = "process", conflicts_with = "upsert", help_heading = "Running")]
    pub peers: Vec<String>,

    /// Which of --peers this process is, counted from 0
    #[arg(long, value_name = "I", requires = "peers", help_heading = "Running")]
    pub process: Option<usize>,

    /// How long to wait for the other processes to start, or to give a sign of life [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    #[arg(requires = "peers", help_heading = "Running")]
    pub peer_timeout: Option<u64>,

    /// Allow --peers beyond loopback, although the links are neither encrypted nor authenticated
    #[arg(long, requires = "peers", help_heading = "Running")]
    insecure: bool,
}

impl PeerArgs {
    pub fn check(&self) -> Result<()> {
        let Some(process) = self.process else { return Ok(()) };
        let (peers, last) = (&self.peers, self.peers.len() - 1);
        if process > last {
            return Err(Error::Usage(format!("--process {process} is not in --peers, which are 0 to {last}")));
        }
        if let Some(twice) = (0..last).find(|&index| peers[index + 1..].contains(&peers[index])) {
            return Err(Error::Usage(format!("--peers has {} twice; give each process its own port", peers[twice])));
        }
        if let Some(exposed) = peers.iter().find(|peer| !self.insecure && !is_loopback(peer)) {
            return Err(Error::Usage(format!(
                "--peers {exposed} is not a loopback address, and the links are neither encrypted nor authenticated; \
                 pass --insecure if you trust the network"
            )));
        }
        Ok(())
    }
}

/// No name is looked up, since it could lead elsewhere by the time that the link is made.
fn is_loopback(address: &str) -> bool {
    address.to_ascii_lowercase().starts_with("localhost:")
        || address.parse().is_ok_and(|address: SocketAddr| address.ip().to_canonical().is_loopback())
}

fn address(text: &str) -> Result<String, &'static str> {
    match text.trim().rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
        Some((host, Ok(1..))) if !host.is_empty() => Ok(text.trim().to_owned()),
        _ => Err("expected HOST:PORT, as in 10.0.0.5:7000"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(other: &str, insecure: bool) -> bool {
        let peers = vec!["127.0.0.1:1".into(), other.into()];
        PeerArgs { peers, process: Some(0), peer_timeout: None, insecure }.check().is_ok()
    }

    #[test]
    fn only_loopback_is_allowed_without_insecure() {
        for address in ["127.0.0.2:2", "[::1]:2", "[::ffff:127.0.0.1]:2", "LocalHost:2"] {
            assert!(is_allowed(address, false), "{address}");
        }
        for address in ["0.0.0.0:2", "[::]:2", "localhost.invalid:2", "127.0.0.1.invalid:2"] {
            assert!(!is_allowed(address, false) && is_allowed(address, true), "{address}");
        }
    }
}
