//! The shape and the statistics of documents.
