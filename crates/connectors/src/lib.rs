//! Feeds a [`Session`](recant_engine::Session) from files, pipes, databases and topics, on one process or several, and
//! writes its results.

// Imports point one way, up this list of layers.

mod console;
pub mod settings;
mod stream;
pub mod zone;

#[cfg(feature = "kafka")]
pub mod kafka;
#[cfg(feature = "postgres")]
mod postgres;

mod options;

mod input;
mod results;

mod run;
mod session;

mod tables;

pub use console::{Console, Stats};
pub use options::{PeerOptions, RunOptions};
pub use recant_formats::input::InputFormat;
pub use results::{Letter, Results, Sink};
pub use run::Job;
pub use session::{SessionIo, storage, storage_by_name};
pub use stream::{KafkaOptions, LastMessages, Offsets};
pub use tables::{Fed, Files};
