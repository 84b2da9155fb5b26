//! The runner and the command, as their users see them. One test binary keeps the build short.

mod aggregates;
mod bad_input;
mod command;
mod compare;
mod compare_config;
mod compare_real_data;
mod exports;
mod joins;
mod lateness;
mod manual;
mod pictures;
mod real_data;
mod runner;
mod streams;
