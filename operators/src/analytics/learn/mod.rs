//! A sparse learner of rules over any features, in the manner of Yip and Sussman.
//!
//! An example is a label and the set of features that are on. A [`Learner`] makes [`Rules`] of examples, from as few
//! as one for each label. Rules classify new examples and fill in what is unknown about them. [`LearnRows`] does the
//! learning and classifying on collections, where an example can be retracted.
//!
//! ```
//! use recant_operators::learn::{Belief, Learner};
//!
//! let rules = Learner::default().learn([
//!     ("bird", ["feathers", "wings", "flies"]),
//!     ("bird", ["feathers", "wings", "swims"]),
//!     ("fish", ["scales", "fins", "swims"]),
//! ]);
//! assert_eq!(rules.as_slice()[0].to_string(), "bird: must {feathers, wings}, may {flies, swims}");
//!
//! let ostrich = rules.classify(["feathers", "wings", "runs"]).unwrap();
//! assert_eq!((*ostrich.label(), ostrich.distance()), ("bird", 1.0 / 3.0));
//!
//! let glimpse = rules.fill_in([("fins", true)]).unwrap();
//! assert_eq!(glimpse.features["scales"], Belief::Inferred(true));
//! ```

mod learner;
mod operators;
mod pattern;
mod rule;
mod rules;

pub use learner::Learner;
pub use operators::LearnRows;
pub use rule::Rule;
pub use rules::{Belief, Completion, Prediction, Rules};
