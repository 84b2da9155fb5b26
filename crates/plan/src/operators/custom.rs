//! A user's [`Aggregate`] behind one type, so that a plan can hold it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use recant_operators::aggregate::{Aggregate, Context};

use crate::data::cell::Cell;
use crate::error::{Error, Result};
use crate::schema::Type;

/// Its name stands for it in a plan's text.
#[derive(Clone)]
pub struct Custom {
    pub name: String,
    pub result: Type,
    empty: Arc<dyn Fn() -> Box<dyn CustomState> + Send + Sync>,
}

/// One state of a custom aggregate, with the aggregate.
pub trait CustomState: Any + Send {
    fn update(&mut self, value: &Cell, diff: isize);
    /// `other` is of the same aggregate.
    fn merge(&mut self, other: &dyn CustomState);
    fn settle(&mut self);
    fn is_zero(&self) -> bool;
    fn read(&self, context: &Context) -> Cell;
    fn bytes(&self) -> usize;
    fn copy(&self) -> Box<dyn CustomState>;
    /// For its way to another process.
    fn encode(&self) -> Vec<u8>;
    fn decode(&mut self, bytes: &[u8]);
}

impl Custom {
    pub fn new<A>(name: &str, result: Type, aggregate: A) -> Result<Self>
    where
        A: Aggregate<Cell, Output: Into<Cell>> + Send + Sync,
    {
        if aggregate.is_append_only() || aggregate.order_matters() {
            return Err(Error::Usage(format!("the aggregate {name} must take retractions, in any order")));
        }
        let empty = move || -> Box<dyn CustomState> {
            Box::new(Held { state: aggregate.make(), aggregate: aggregate.clone() })
        };
        Ok(Self { name: name.to_owned(), result, empty: Arc::new(empty) })
    }

    pub fn make(&self) -> Box<dyn CustomState> {
        (self.empty)()
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

struct Held<A: Aggregate<Cell>> {
    aggregate: A,
    state: A::State,
}

impl<A: Aggregate<Cell, Output: Into<Cell>> + Send> CustomState for Held<A> {
    fn update(&mut self, value: &Cell, diff: isize) {
        self.aggregate.update(&mut self.state, value, diff);
    }

    fn merge(&mut self, other: &dyn CustomState) {
        let other: &Self = (other as &dyn Any).downcast_ref().expect("the states are of one aggregate");
        self.aggregate.merge(&mut self.state, &other.state);
    }

    fn settle(&mut self) {
        self.aggregate.settle(&mut self.state);
    }

    fn is_zero(&self) -> bool {
        self.aggregate.is_zero(&self.state)
    }

    fn read(&self, context: &Context) -> Cell {
        self.aggregate.read(&self.state, context).into()
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.aggregate.heap_bytes(&self.state)
    }

    fn copy(&self) -> Box<dyn CustomState> {
        Box::new(Self { aggregate: self.aggregate.clone(), state: self.state.clone() })
    }

    fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.state).expect("a state can be serialized")
    }

    fn decode(&mut self, bytes: &[u8]) {
        self.state = postcard::from_bytes(bytes).expect("a state reads back as it was written");
    }
}
