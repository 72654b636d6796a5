//! A query with its Rust types erased: a graph of immutable terms.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::checkpoint::Checkpoint;
use super::columns::Shape;
use super::source::Source;
use crate::plan::{Function, NamedFunction};
use crate::storage::{Type, Value};

/// An untyped query.
#[derive(Clone)]
pub struct Term(Arc<Node>);

pub struct Node {
    /// Ascends in the order that terms are made, so a term's inputs come before it.
    pub(super) serial: u64,
    pub(super) kind: Kind,
    pub(super) inputs: Vec<Term>,
}

/// The primitives, of which the typed methods are made.
///
/// The inputs of one that [`has_closure`](Self::has_closure) are a list, a variable and a body.
pub(super) enum Kind {
    Variable,
    Constant(Value),
    /// Zeros and empty lists: what an option holds when it holds nothing.
    Blank(Shape),
    Call(Function, Type),
    /// A [`LogicalFunction`](crate::plan::LogicalFunction) by its name, whose value is given this type.
    Logical(&'static str, Type),
    /// A Rust closure, on the scalars of its input. A generator gives a list of the shape.
    Apply {
        function: NamedFunction,
        result: Shape,
        /// Tells the closure from the program's others.
        code: TypeId,
        captures: bool,
    },
    Record,
    Field(usize),
    /// Of two values that hold no list.
    Equal,
    /// A condition and two branches, each evaluated only where it is chosen.
    If,
    /// Its second input, or a failure where its first is false.
    Require(Arc<str>),

    Source(Arc<Source>, Shape),
    Vertices(Type),
    Edges {
        id: Type,
        weighted: bool,
    },
    /// The edges or the vertices, each with an item of its properties.
    Properties {
        of_edges: bool,
        id: Type,
        names: Vec<String>,
        item: Shape,
    },
    /// The items of a scalar that is an array.
    Items(Type),
    Once,
    Checkpoint(Checkpoint, Shape),

    FlatMap,
    Filter,
    Append,
    Reverse,
    /// Stable, by the closure's key.
    Sort {
        descending: bool,
    },
    /// Pairs of a position and an item, for as many items as a second input says.
    Number,
    /// Pairs of a key and its items, by ascending key.
    Group,
    /// The first item with each key.
    Distinct,

    /// Field by field, of a list of numbers or records of them.
    Sum,
    Exists,
    /// An option of the first item.
    First,
    /// An option of all items combined. The variable is a pair.
    Reduce,
}

impl Kind {
    pub fn has_closure(&self) -> bool {
        matches!(
            self,
            Self::FlatMap | Self::Filter | Self::Sort { .. } | Self::Group | Self::Distinct | Self::Reduce
        )
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Sum | Self::Exists | Self::First | Self::Reduce)
    }

    pub fn of(self, inputs: impl Into<Vec<Term>>) -> Term {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let inputs = inputs.into();
        Term(Arc::new(Node { serial: NEXT.fetch_add(1, Ordering::Relaxed), kind: self, inputs }))
    }

    /// Calls `body` once, on a new variable.
    pub fn over(self, list: &Term, body: impl FnOnce(Term) -> Term) -> Term {
        let variable = Self::Variable.of([]);
        let body = body(variable.clone());
        self.of([list.clone(), variable, body])
    }
}

impl Term {
    /// A record of these fields.
    pub fn record(fields: Vec<Self>) -> Self {
        Kind::Record.of(fields)
    }

    /// One field of a record.
    pub fn field(&self, index: usize) -> Self {
        Kind::Field(index).of([self.clone()])
    }

    /// This where `condition` holds, and elsewhere a failure that names the caller's line.
    #[track_caller]
    pub(super) fn requiring(self, condition: Self, problem: &str) -> Self {
        Kind::Require(format!("{problem}, at {}", std::panic::Location::caller()).into())
            .of([condition, self])
    }
}

impl std::ops::Deref for Term {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

/// Frees a long chain of terms in a loop, where the default would recurse.
impl Drop for Node {
    fn drop(&mut self) {
        while let Some(Term(input)) = self.inputs.pop() {
            if let Some(mut orphan) = Arc::into_inner(input) {
                self.inputs.append(&mut orphan.inputs);
            }
        }
    }
}
