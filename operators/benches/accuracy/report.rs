//! Markdown tables, and the verdict.

use std::process::ExitCode;

/// The promises that were broken.
#[derive(Default)]
pub struct Faults(Vec<String>);

impl Faults {
    pub fn require(&mut self, holds: bool, fault: String) {
        if !holds {
            self.0.push(fault);
        }
    }

    pub fn verdict(self) -> ExitCode {
        println!("\n## Verdict\n");
        if self.0.is_empty() {
            println!("Every check passed.");
            return ExitCode::SUCCESS;
        }
        self.0.iter().for_each(|fault| println!("- **FAILED:** {fault}."));
        ExitCode::FAILURE
    }
}

/// Starts a section and its table.
pub fn table(title: &str, legend: &str, columns: &[&str]) {
    println!("\n## {title}\n\n{legend}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(label: &str, cells: &[String]) {
    println!("| {label} | {} |", cells.join(" | "));
}

/// The cell of a sketch that may have no answer.
pub fn or_refused(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "cannot retract".to_owned())
}

pub fn percent(fraction: f64) -> String {
    format!("{:.4}%", 100.0 * fraction)
}

pub fn signed_percent(fraction: f64) -> String {
    format!("{:+.3}%", 100.0 * fraction)
}
