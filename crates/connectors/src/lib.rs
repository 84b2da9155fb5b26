//! Feeds a [`Session`](recant_engine::Session) from files and pipes, on one process or several, and writes its results.

// Imports point one way, up this list of layers.

mod console;
mod options;
pub mod zone;

mod input;
mod results;

mod run;
mod session;

mod tables;

pub use console::{Console, Stats};
pub use options::RunOptions;
pub use recant_formats::input::InputFormat;
pub use results::{Results, Sink, Tally};
pub use run::Job;
pub use session::{SessionIo, storage};
pub use tables::{Fed, Files};
