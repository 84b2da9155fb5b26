//! Networks of the intervals in a stream of black and white slices.
