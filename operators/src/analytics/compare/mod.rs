//! Compares each item of a stream with the one before it.
//!
//! An [`Evaluator`] reads each item on its own, and then relates two readings. It is plain code; [`CompareRows`] runs
//! it in a dataflow. Reading has these stages, of which only the last is required:
//!
//! 1. A [`Search`] picks the parts of interest, or passes the item over.
//! 2. A [`Model`] is chosen by confidence, pattern and budget.
//! 3. The first generation [`Rule`] that matches the whole replaces it.
//! 4. A walk from the top follows references, applies pruning rules and the models for parts, and stops at the depth limit.
//! 5. The [`Mode`] reduces what the walk saw to what is compared.
//!
//! ```
//! use recant_operators::compare::{Evaluator, Mode, Op, Relation, Replace, Rule, When};
//!
//! let long_lists = Rule::new("long", When::Length(3..=usize::MAX), Replace::Reduce(Op::Max));
//! let evaluator = Evaluator::new(Mode::Aggregate(Op::Sum)).prune(long_lists)?;
//!
//! let previous = evaluator.evaluate(&"[[5, 2], [9, 1, 3]]".parse()?);
//! let current = evaluator.evaluate(&"[[8, 3], [7]]".parse()?);
//! assert_eq!((&previous.value, &current.value), (&Some(16.into()), &Some(18.into())));
//! assert_eq!(evaluator.relate(&previous, &current).relation, Relation::Increasing);
//! # Ok::<(), recant_operators::Error>(())
//! ```
//!
//! Your own patterns, generators, estimators, models and quality measures must give the same answer for the same
//! arguments, on every worker: a retraction cancels an insert only if it is evaluated alike.

mod evaluator;
#[cfg(feature = "patterns")]
mod expression;
mod mode;
mod operators;
mod outcome;
mod parts;
mod reading;
mod trace;
mod walk;

pub use evaluator::Evaluator;
pub use mode::{Metric, Mode, Op, Overflow, Unequal};
pub use operators::{CompareRows, Compared, Comparison, Entry, TimedComparisons, Trend, TrendRows};
#[cfg(feature = "patterns")]
pub use operators::{Match, MatchRows, TracePattern};
pub use outcome::{Evaluation, Outcome, Relation, Status};
pub use parts::confidence::{Confidence, Grade, Quality};
pub use parts::estimate::{Estimate, Estimator};
pub use parts::graph::{Cycles, References, Referents, Vectors};
pub use parts::model::{Candidate, Compute, Model};
pub use parts::pattern::{Pattern, Place, When};
pub use parts::rule::{Generator, Replace, Rule, item_id};
pub use parts::search::{Extract, Search};
pub use trace::{Choice, Event, Finding, Firing, Path, SearchReport};
