//! How often each item occurs.

mod conservative;
mod count_min;
mod grid;
mod rarest_first;
mod space_saving;

pub use conservative::ConservativeCountMin;
pub use count_min::CountMin;
pub use space_saving::SpaceSaving;
