//! Measurements as a table.

use std::io::{self, Write};
use std::time::Duration;

use super::{Measurement, Setting};

type Column = (&'static str, fn(&Measurement) -> String);

const COLUMNS: [Column; 17] = [
    ("name", |row| text(row.name())),
    ("change_size", |row| setting(row, Setting::ChangeSize)),
    ("history", |row| setting(row, Setting::History)),
    ("lateness", |row| setting(row, Setting::Lateness)),
    ("workers", |row| setting(row, Setting::Workers)),
    ("times", |row| row.times().to_string()),
    ("changes_in", |row| row.changes_in().to_string()),
    ("changes_late", |row| row.changes_late().to_string()),
    ("changes_out", |row| row.changes_out().to_string()),
    ("out_per_in", |row| row.changes_out_per_change_in().to_string()),
    ("state_bytes", |row| row.state_bytes().to_string()),
    ("p50_us", |row| latency(row, 0.5)),
    ("p95_us", |row| latency(row, 0.95)),
    ("p99_us", |row| latency(row, 0.99)),
    ("max_us", |row| latency(row, 1.0)),
    ("from_scratch_us", |row| microseconds(row.from_scratch())),
    ("speed_up", |row| format!("{:.3}", row.speed_up())),
];

/// Writes a header, and a line for each measurement: its name, its settings and its figures, with times in µs.
///
/// A name that a spreadsheet would run as a formula gets a leading `'`. Later releases may add columns at the end.
pub fn write_csv(measurements: &[Measurement], mut out: impl Write) -> io::Result<()> {
    writeln!(out, "{}", COLUMNS.map(|(name, _)| name).join(","))?;
    measurements.iter().try_for_each(|row| writeln!(out, "{}", COLUMNS.map(|(_, cell)| cell(row)).join(",")))?;
    out.flush()
}

fn text(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    // Some spreadsheets split at a semicolon or a tab, and would find a formula after it.
    if name.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", name.replace('"', "\"\""))
    } else {
        format!("{guard}{name}")
    }
}

fn setting(row: &Measurement, setting: Setting) -> String {
    row.setting(setting).map(|value| value.to_string()).unwrap_or_default()
}

fn latency(row: &Measurement, quantile: f64) -> String {
    row.latency(quantile).map(microseconds).unwrap_or_default()
}

fn microseconds(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e6)
}
