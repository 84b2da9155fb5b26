//! How far a distribution has moved.
