//! The runner and the command, as their users see them. One test binary keeps the build short.

mod aggregates;
mod bad_input;
mod cluster;
mod command;
mod compare;
mod compare_config;
mod compare_real_data;
mod debezium;
mod defaults;
mod drift;
mod experiment;
mod exports;
mod formats;
mod joins;
mod lateness;
mod manual;
mod pictures;
mod profile;
mod program;
mod real_data;
mod runner;
mod serve;
mod signals;
mod similar;
mod state;
mod streams;
