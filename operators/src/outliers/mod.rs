//! Values that lie far from the median.
