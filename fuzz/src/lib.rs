//! The parsers are private to the `recant` packages, so their files are compiled again here, in the same places.

#![allow(dead_code, unused_imports, reason = "the targets call only a part of these files")]

#[path = "../../src/failure.rs"]
pub mod failure;
#[path = "../../src/list.rs"]
pub mod list;
#[path = "../../src/row/mod.rs"]
pub mod row;

#[path = "../../src/input"]
pub mod input {
    mod args;
    mod clock;
    pub mod dates;
    pub mod image;
    mod names;
    pub mod numbers;
    pub mod path;
    mod schema;

    pub use args::InputArgs;
    pub use clock::{Clock, TimeStyle, TimeUnit};
    pub use schema::{Kind, Schema};

    /// No target resumes a run.
    type Position = ();

    mod known {
        mod args;

        pub use args::{KnownArgs, Side};
    }
}

#[path = "../../src/output"]
pub mod output {
    mod column;

    pub use column::{Column, Role};
}

#[path = "../../src/cli"]
pub mod cli {
    pub mod aggregates;

    pub mod args {
        /// All that the aggregates ask of the other flags.
        pub struct RunArgs {
            pub retracts: bool,
        }

        impl RunArgs {
            pub fn may_retract(&self) -> bool {
                self.retracts
            }
        }
    }
}
