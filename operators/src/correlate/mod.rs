//! Learns the usual short patterns of a stream, and repairs it.
