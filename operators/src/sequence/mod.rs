//! Each row with its neighbours in order.
