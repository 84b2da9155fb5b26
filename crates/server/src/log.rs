//! What the service says on standard error.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use recant_formats::output::visible;

/// Text from clients cannot start a line of its own. A line that cannot be written is no reason to stop.
pub fn line(text: fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{:.3} {}", jiff::Timestamp::now(), visible(&text.to_string()));
}

/// What is wrong with something that keeps trying. Only a change is logged.
pub struct Problem {
    subject: String,
    current: Mutex<Option<String>>,
}

impl Problem {
    pub fn new(subject: String) -> Self {
        Self { subject, current: Mutex::default() }
    }

    pub fn set(&self, problem: Option<String>) {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if *current != problem {
            line(format_args!("{}: {}", self.subject, problem.as_deref().unwrap_or("works again")));
            *current = problem;
        }
    }

    pub fn get(&self) -> Option<String> {
        let current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        current.as_ref().map(|problem| format!("{}: {problem}", self.subject))
    }
}
