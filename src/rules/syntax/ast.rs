//! The syntax tree.

use std::sync::Arc;

use crate::error::Span;
use crate::plan::Function;
use crate::storage::{Type, Value};
pub(crate) use crate::syntax::Name;
use crate::syntax::{Operands, Tree};

pub enum Statement {
    Declaration(Declaration),
    Rule(Rule),
    Query(Atom),
    Clear(Name),
    Drop(Name),
    Parameter(Name, Value),
    Use(Use),
    /// The bodies of an `error` or a `note`, as rules whose head keeps the least message.
    Message(Severity, Vec<Rule>),
    Loop(Box<Loop>),
    /// Ends a block.
    Then,
}

impl Statement {
    pub fn as_default(&self) -> Option<(&Name, &Value)> {
        if let Self::Parameter(name, value) = self { Some((name, value)) } else { None }
    }
}

pub struct Use {
    /// A path, or else the name of a bundled program.
    pub program: Name,
    pub is_file: bool,
    /// Its tables and parameters, and what each is given.
    pub arguments: Vec<(Name, Expr)>,
    /// What to call its result.
    pub alias: Option<Name>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Note,
}

pub struct Declaration {
    pub name: Name,
    pub columns: Vec<Column>,
    pub multiset: bool,
    /// A column, and whether it descends.
    pub sort_by: Option<(usize, bool)>,
    /// Its tokens, for telling a repeated declaration from a different one.
    pub spelling: String,
}

pub struct Column {
    pub ty: ColumnType,
    pub name: Name,
    pub range: Option<[Expr; 2]>,
    pub is_pass: bool,
}

pub struct ColumnType {
    /// With `[]` after it for an array.
    pub name: Name,
    /// The type of a value or an item, if it has a scale or a zone in parentheses.
    pub explicit: Option<Type>,
    pub is_optional: bool,
}

/// A head with one body. `; :-` gives several rules that share a head.
pub struct Rule {
    pub head: Arc<Atom>,
    pub body: Vec<Literal>,
    /// The head, or for a later body the `:-` that starts it.
    pub span: Span,
}

/// The counter of a loop over rows that names none, and that loop's bound. No program can spell them.
pub const ROW_NUMBER: &str = "(row)";
pub const ROW_COUNT: &str = "(rows)";

pub struct Loop {
    pub counter: Name,
    pub bounds: [Expr; 2],
    /// The matches that it goes through, if it has no range.
    pub rows: Option<Subquery>,
    pub body: Vec<Statement>,
    pub until: Option<Vec<Literal>>,
}

/// A call with a body of its own: `$name(values sortby order : body)` or `$rank(order per groups : body)`.
#[derive(Clone)]
pub struct Subquery {
    pub name: Name,
    pub values: Vec<Expr>,
    /// Each with whether it descends.
    pub order: Vec<(Expr, bool)>,
    pub groups: Vec<Expr>,
    pub body: Vec<Literal>,
}

#[derive(Clone)]
pub struct Atom {
    pub table: Name,
    pub arguments: Vec<Expr>,
    /// The positions of the variables that only pass their column's value on, and so also match a null.
    pub carried: Vec<usize>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Literal {
    Atom(Atom),
    Negated(Atom),
    /// Binds one side if that is an unbound variable, and is otherwise a test.
    Assignment(Expr, Expr),
    /// Variables or `_`, and the array or tuple that they take apart.
    Unpacking(Vec<Expr>, Expr),
    Comparison(Function, Expr, Expr),
    /// A call or a [`Form::Logic`], and the truth value that it must have.
    Condition(Expr, bool),
    /// Alternatives. In a finished body some join or bind, since an `or` of tests is a condition.
    Or(Vec<Vec<Literal>>, Span),
}

impl Literal {
    /// Its outermost expressions, and those of its alternatives.
    pub fn expressions(&self) -> Vec<&Expr> {
        match self {
            Self::Atom(atom) | Self::Negated(atom) => atom.arguments.iter().collect(),
            Self::Assignment(left, right) | Self::Comparison(_, left, right) => vec![left, right],
            Self::Unpacking(targets, packed) => targets.iter().chain([packed]).collect(),
            Self::Condition(condition, _) => vec![condition],
            Self::Or(alternatives, _) => alternatives.iter().flatten().flat_map(Self::expressions).collect(),
        }
    }
}

/// A body in disjunctive normal form: its literals for each way to choose among its alternatives.
pub fn branches(body: &[Literal]) -> Vec<Vec<&Literal>> {
    let mut all = vec![Vec::new()];
    for literal in body {
        if let Literal::Or(alternatives, _) = literal {
            let ends = Vec::from_iter(alternatives.iter().flat_map(|alternative| branches(alternative)));
            all =
                all.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat())).collect();
        } else {
            all.iter_mut().for_each(|branch| branch.push(literal));
        }
    }
    all
}

pub type Expr = Tree<Form>;

#[derive(Clone)]
pub enum Form {
    Wildcard,
    /// No value: it may only stand for a whole argument of an atom or a head.
    Null,
    Variable(Arc<str>),
    Constant(Value),
    /// `$name`: a loop's counter, or else a parameter.
    Dollar(Arc<str>),
    Call(Name, Vec<Expr>),
    Field(Box<Expr>, Name),
    Cast(Type, Box<Expr>),
    /// With one operand or two.
    Arithmetic(Function, Vec<Expr>),
    /// A comparison, `And`, `Or` or `Not` of conditions, or `If` with a condition and two values.
    Logic(Function, Vec<Expr>),
    /// Its expressions are in a scope of their own, and so are no operands.
    Subquery(Arc<Subquery>),
    /// Zero or empty, in the type of a helper table's column. Only the compiler writes it.
    Blank(usize, usize),
}

impl Operands for Form {
    fn operands(&self) -> &[Expr] {
        match self {
            Self::Wildcard | Self::Variable(_) | Self::Constant(_) | Self::Dollar(_) => &[],
            Self::Null | Self::Subquery(_) | Self::Blank(..) => &[],
            Self::Call(_, operands) | Self::Arithmetic(_, operands) | Self::Logic(_, operands) => operands,
            Self::Field(operand, _) | Self::Cast(_, operand) => std::slice::from_ref(operand),
        }
    }
}

impl Expr {
    pub fn as_variable(&self) -> Option<&str> {
        if let Form::Variable(name) = &self.form { Some(name) } else { None }
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.form, Form::Wildcard)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.form, Form::Null)
    }

    /// The text that holds both.
    pub fn span_with(&self, other: &Self) -> Span {
        let (a, b) = (&self.span.bytes, &other.span.bytes);
        Span { bytes: a.start.min(b.start)..a.end.max(b.end), ..self.span.clone() }
    }

    /// Each mention of a variable, from left to right.
    pub fn variables(&self) -> Vec<(&str, &Self)> {
        match self.as_variable() {
            Some(name) => vec![(name, self)],
            None => self.form.operands().iter().flat_map(Self::variables).collect(),
        }
    }

    /// Splits off added integer constants: `$t + 2 - 1` is `$t` and 1, and `7` is nothing and 7.
    pub fn split_offset(&self) -> (Option<&Self>, i128) {
        let (sign, operands) = match &self.form {
            Form::Constant(value) if let Some(value) = value.as_i64() => return (None, value.into()),
            Form::Arithmetic(Function::Add, operands) => (1, operands),
            Form::Arithmetic(Function::Subtract, operands) => (-1, operands),
            _ => return (Some(self), 0),
        };
        match (operands[0].split_offset(), operands[1].split_offset()) {
            ((base, left), (None, right)) => (base, left + sign * right),
            ((None, left), (base, right)) if sign == 1 => (base, left + right),
            _ => (Some(self), 0),
        }
    }
}
