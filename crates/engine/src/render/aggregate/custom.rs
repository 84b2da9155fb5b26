//! A plan's custom aggregate as one of the library's again.

use recant_operators::aggregate::{Aggregate, Context};
use recant_plan::Cell;
use recant_plan::operators::{Custom, CustomState};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone)]
pub struct Erased(pub Custom);

/// A state that has come from another process stays encoded, since only its aggregate can read it.
pub enum AnyState {
    Live(Box<dyn CustomState>),
    Encoded(Vec<u8>),
}

impl Erased {
    fn decoded(&self, bytes: &[u8]) -> Box<dyn CustomState> {
        let mut state = self.0.make();
        state.decode(bytes);
        state
    }

    fn with<R>(&self, state: &AnyState, read: impl FnOnce(&dyn CustomState) -> R) -> R {
        match state {
            AnyState::Live(state) => read(&**state),
            AnyState::Encoded(bytes) => read(&*self.decoded(bytes)),
        }
    }

    fn live<'a>(&self, state: &'a mut AnyState) -> &'a mut dyn CustomState {
        if let AnyState::Encoded(bytes) = state {
            *state = AnyState::Live(self.decoded(bytes));
        }
        let AnyState::Live(live) = state else { unreachable!("it has just been decoded") };
        &mut **live
    }
}

impl Aggregate<Cell> for Erased {
    type State = AnyState;
    type Output = Cell;

    fn make(&self) -> AnyState {
        AnyState::Live(self.0.make())
    }

    fn update(&self, state: &mut AnyState, value: &Cell, diff: isize) {
        // A row that a filter has masked may be one that the program's code cannot take.
        if diff != 0 {
            self.live(state).update(value, diff);
        }
    }

    fn merge(&self, state: &mut AnyState, other: &AnyState) {
        self.with(other, |other| self.live(state).merge(other));
    }

    fn settle(&self, state: &mut AnyState) {
        self.live(state).settle();
    }

    fn is_zero(&self, state: &AnyState) -> bool {
        self.with(state, |state| state.is_zero())
    }

    fn read(&self, state: &AnyState, context: &Context) -> Cell {
        self.with(state, |state| state.read(context))
    }

    fn heap_bytes(&self, state: &AnyState) -> usize {
        match state {
            AnyState::Live(state) => state.bytes(),
            AnyState::Encoded(bytes) => bytes.len(),
        }
    }
}

impl Clone for AnyState {
    fn clone(&self) -> Self {
        match self {
            Self::Live(state) => Self::Live(state.copy()),
            Self::Encoded(bytes) => Self::Encoded(bytes.clone()),
        }
    }
}

impl Serialize for AnyState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Live(state) => state.encode().serialize(serializer),
            Self::Encoded(bytes) => bytes.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for AnyState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::Encoded)
    }
}
