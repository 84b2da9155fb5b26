//! `recant similar` and `recant canon`.
