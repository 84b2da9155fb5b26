//! The made-up request log in `examples/data/requests.csv`: a quarter of an hour on three hosts.

use std::io::{self, Write};
use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const SEED: u64 = 1;
const MINUTES: u32 = 15;
const REQUESTS_A_MINUTE: u32 = 40;
const USERS: u32 = 60;
/// Each with its median latency in milliseconds.
const HOSTS: [(&str, f64); 3] = [("web-1", 40.0), ("web-2", 55.0), ("web-3", 75.0)];
const LATENCY_SIGMA: f64 = 0.3;

const INCIDENT_HOST: &str = "web-2";
const INCIDENT_MINUTES: Range<u32> = 7..10;
const INCIDENT_SLOWDOWN: f64 = 7.0;

/// A request's number, and the minutes by which it is late.
const LATE: [(u32, u32); 6] = [(52, 1), (97, 3), (171, 6), (263, 2), (330, 4), (455, 1)];
/// A request's number, and the minutes until its latency, first logged in microseconds, is corrected.
const MISLOGGED: [(u32, u32); 3] = [(66, 2), (214, 1), (421, 3)];

#[derive(Clone, Copy)]
struct Request {
    second: u32,
    host: &'static str,
    user: u32,
    latency_ms: f64,
}

/// Writes the log as CSV. An epoch is the minute in which a row arrives.
pub fn sample(out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "epoch,diff,time,host,user,latency_ms")?;
    for (epoch, diff, Request { second, host, user, latency_ms }) in changes() {
        let time = format!("2026-03-02T09:{:02}:{:02}Z", second / 60, second % 60);
        writeln!(out, "{epoch},{diff},{time},{host},u{user:02},{latency_ms:.1}")?;
    }
    Ok(())
}

/// (epoch, diff, request), in order of arrival.
fn changes() -> Vec<(u32, isize, Request)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(SEED);
    let mut changes = Vec::new();
    for number in 0..MINUTES * REQUESTS_A_MINUTE {
        let request = request(number * 60 / REQUESTS_A_MINUTE, &mut random);
        let minute = request.second / 60;
        let delay_in = |table: &[(u32, u32)]| table.iter().find(|entry| entry.0 == number).map(|entry| entry.1);
        if let Some(delay) = delay_in(&MISLOGGED) {
            let wrong = Request { latency_ms: request.latency_ms * 1000.0, ..request };
            changes.extend([(minute, 1, wrong), (minute + delay, -1, wrong), (minute + delay, 1, request)]);
        } else {
            changes.push((minute + delay_in(&LATE).unwrap_or(0), 1, request));
        }
    }
    changes.sort_by_key(|&(epoch, ..)| epoch);
    changes
}

fn request(second: u32, random: &mut Xoshiro256PlusPlus) -> Request {
    let (host, median) = HOSTS[random.random_range(0..HOSTS.len())];
    let in_incident = host == INCIDENT_HOST && INCIDENT_MINUTES.contains(&(second / 60));
    let slowdown = if in_incident { INCIDENT_SLOWDOWN } else { 1.0 };
    let latency = median * slowdown * (LATENCY_SIGMA * random.sample::<f64, _>(StandardNormal)).exp();
    Request { second, host, user: random.random_range(1..=USERS), latency_ms: (latency * 10.0).round() / 10.0 }
}
