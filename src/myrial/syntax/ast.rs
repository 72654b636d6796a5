//! The syntax tree. A column is a [`Name`], which for a position is spelled `$n`.

use std::sync::Arc;

use crate::error::Span;
use crate::myrial::Action;
use crate::plan::Draw;
use crate::storage::{Type, Value};
pub(crate) use crate::syntax::Name;
use crate::syntax::{Operands, Tree};

pub enum Statement {
    Assign(Assignment),
    Define(Name, Arc<Definition>),
    /// `uda* whole {part, merge}`.
    Decompose([Name; 3]),
    /// `store`, `dump`, `sink` or `export`.
    Effect {
        action: Action,
        variable: Name,
        /// What the result is called: a store's target, or else the variable.
        name: Name,
        /// The columns that a store is partitioned by.
        placement: Vec<Name>,
    },
    While(Loop),
    /// The `do`, and the rules.
    Converge(Name, Vec<Rule>),
}

pub struct Loop {
    /// The `do`.
    pub keyword: Name,
    pub body: Vec<Assignment>,
    pub condition: Relation,
}

pub struct Assignment {
    pub variable: Name,
    pub value: Relation,
}

/// `variable = [head] <- body`.
pub struct Rule {
    pub variable: Name,
    pub head: Vec<Output>,
    pub body: Relation,
}

pub struct Definition {
    pub parameters: Vec<Name>,
    /// What a `uda` or an `apply` remembers. A `def` or `const` has none.
    pub state: Option<State>,
    pub results: Vec<Expr>,
}

pub struct State {
    /// Whether this is a `uda`.
    pub is_aggregate: bool,
    pub names: Vec<Name>,
    pub initial: Vec<Expr>,
    pub update: Vec<Expr>,
}

pub struct Relation {
    pub operator: Operator,
    pub span: Span,
}

pub enum Operator {
    Variable(Name),
    Scan(Name),
    Sample(Name, Draw),
    Load { location: Name, schema: Schema, options: Vec<(Name, Value)> },
    Empty(Schema),
    Literal(Vec<Output>),
    Query(Box<Query>),
    Algebra(Algebra, Vec<Relation>),
}

pub type Schema = Vec<(Name, Type)>;

/// The operators whose operands are relations.
pub enum Algebra {
    /// `+` and `unionall`.
    Concatenate,
    /// `union`, and with one operand `distinct`.
    Union,
    Intersect,
    Diff,
    /// The columns of each side. A `cross` names none.
    Join([Vec<Name>; 2]),
    CountAll,
    Limit(usize),
}

pub struct Query {
    pub distinct: bool,
    pub outputs: Vec<Output>,
    /// Each with its alias.
    pub sources: Vec<(Relation, Name)>,
    pub condition: Option<Expr>,
    pub top: Option<Top>,
}

/// The keys of `order by`, each with whether it descends, and the limit.
pub type Top = (Vec<(Name, bool)>, usize);

pub enum Output {
    /// `*` or `alias.*`.
    All(Option<Name>, Span),
    /// With the names after `as`, if any.
    Value(Expr, Vec<Name>),
}

pub type Expr = Tree<Form>;

pub enum Form {
    Constant(Value),
    /// With its alias, if any. Without one it may also be a parameter or a `const`.
    Column(Option<Name>, Name),
    /// `*variable`, and its column.
    Unbox(Name, Name),
    /// An operator, a `case` or a built-in function, named in lower case.
    Builtin(Name, Vec<Expr>),
    Call(Name, Vec<Expr>),
    /// `is null`, or with `false`, `is not null`.
    IsNull(Box<Expr>, bool),
}

impl Operands for Form {
    fn operands(&self) -> &[Expr] {
        match self {
            Self::Builtin(_, operands) | Self::Call(_, operands) => operands,
            Self::IsNull(operand, _) => std::slice::from_ref(operand),
            Self::Constant(_) | Self::Column(..) | Self::Unbox(..) => &[],
        }
    }
}
