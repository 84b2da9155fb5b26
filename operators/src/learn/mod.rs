//! A sparse learner of rules over any features.
