//! The kinds of join.

/// Which rows [`JoinRows::join_as`](super::JoinRows::join_as) gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JoinKind {
    /// Each pair of rows with the same key.
    Inner,
    /// The pairs, and the left rows that have no match.
    Left,
    /// The pairs, and the right rows that have no match.
    Right,
    /// The pairs, and the rows of either side that have no match.
    Full,
    /// The left rows that have a match.
    Semi,
    /// The left rows that have none.
    Anti,
}

/// Which of one side's rows come out on their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Singles {
    None,
    Matched,
    Unmatched,
}

impl JoinKind {
    pub(super) fn has_pairs(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }

    /// Those of the left, and those of the right.
    pub(super) fn singles(self) -> [Singles; 2] {
        match self {
            Self::Inner => [Singles::None, Singles::None],
            Self::Left | Self::Anti => [Singles::Unmatched, Singles::None],
            Self::Right => [Singles::None, Singles::Unmatched],
            Self::Full => [Singles::Unmatched, Singles::Unmatched],
            Self::Semi => [Singles::Matched, Singles::None],
        }
    }
}
