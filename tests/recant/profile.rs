//! `recant profile`.
