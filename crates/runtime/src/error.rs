//! What can go wrong in a run.

/// Why a [`Runner`](crate::Runner) could not start or go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The workers could not be started.
    #[error("cannot start the workers: {0}")]
    Start(String),
    /// Code in the dataflow panicked, with this message. All the workers have stopped.
    #[error("a worker panicked: {0}")]
    Panic(String),
    /// An operator rejected a change, and nothing reads its `rejected` output. All the workers have stopped.
    #[error(
        "{operator} rejected a change ({why}), and nothing reads its `rejected` output; pass that to `flow.output`, or \
         build the runner with `ignore_rejections`"
    )]
    #[non_exhaustive]
    Rejected {
        /// The operator's name.
        operator: &'static str,
        /// The reason.
        why: recant_operators::Rejection,
    },
    /// A process of the [`Cluster`](crate::Cluster) is missing, mismatched or lost, or has failed. The message says
    /// which and why. The others stop too.
    #[error("{0}")]
    Cluster(String),
    /// The [`Store`](crate::Store) cannot be read or written.
    #[cfg(feature = "store")]
    #[error(transparent)]
    Store(#[from] crate::StoreError),
}
