//! whole_window
