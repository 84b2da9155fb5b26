//! The runner and the command, as their users see them. One test binary keeps the build short.

mod aggregates;
mod bad_input;
mod command;
mod exports;
mod joins;
mod lateness;
mod manual;
mod real_data;
mod runner;
mod streams;
