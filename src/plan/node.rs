//! The operator graph.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Accumulation, Expr, Extreme, Kernel, Names, Random, Reduction, Role, Select, Step, Window};
use crate::error::{Error, ErrorKind, Span};
use crate::storage::Type;

/// A handle on a node. Two handles are equal only if they are the same node.
#[derive(Clone)]
pub(crate) struct Plan(Arc<Node>);

#[derive(Clone)]
pub(crate) struct Node {
    pub op: Op,
    pub inputs: Vec<Plan>,
    /// Empty for [`Op::Fixpoint`] and [`Op::Loop`], whose results [`Op::Output`] reads.
    pub schema: Vec<Type>,
    pub origin: Option<Origin>,
}

/// The table that a node computes, for `explain`, statistics and errors.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub table: Arc<str>,
    /// The rule or statement.
    pub span: Option<Span>,
    /// Of the node's columns.
    pub columns: Names,
    /// The logical types of the columns, if erasure changed any.
    pub types: Option<Arc<[Type]>>,
}

impl Origin {
    pub fn new(table: impl Into<Arc<str>>, span: Option<Span>) -> Self {
        Self { table: table.into(), span, columns: Names::default(), types: None }
    }
}

/// Says which table a failure belongs to, unless an operator further in has.
pub(crate) fn blame(origin: &Option<Origin>) -> impl Fn(Error) -> Error {
    move |error| match origin {
        Some(Origin { table, span, .. }) if error.kind() != ErrorKind::Cancelled => {
            span.iter().fold(error.in_table(table), Error::at)
        }
        _ => error,
    }
}

/// Ties each [`Op::Variable`] to its fixpoint or loop. An inner one is greater than those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scope(u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Op {
    /// A table that exists before the plan runs. No two rows agree on its first `key` columns.
    Scan {
        name: Arc<str>,
        key: Option<usize>,
    },
    /// The graph's vertices, in the schema's type.
    Nodes,
    /// The graph's distinct edges, in the schema's types. A third column is the weight.
    Edges,
    Select(Select),
    /// All rows of all inputs. With no input, the empty relation.
    Union,
    Reduce(Reduction),
    /// The first `limit` rows, in order of some columns, each with whether it descends.
    /// The other columns break ties. With no column to go by, any `limit` rows.
    Top {
        order: Vec<(usize, bool)>,
        limit: usize,
    },
    Window(Window),
    /// Passes its input on, or fails with `message` and the first row where `condition` is false.
    Check {
        condition: Expr,
        message: Arc<str>,
    },
    /// The least relations that hold their seeds and their steps, each under its reduction.
    /// The inputs are a seed for each relation, then a step for each: a [`Op::Select`], or a
    /// union of them, whose atoms read the variables.
    Fixpoint {
        scope: Scope,
        reductions: Vec<Reduction>,
    },
    /// Like a fixpoint, but with any reductions, and steps that may negate the variables. Each key is computed
    /// once, from the final rows of those that it reads, and one that depends on itself is an error.
    Recursion {
        scope: Scope,
        reductions: Vec<Reduction>,
        /// The names of the relations. Any after those are the front end's own.
        tables: Vec<Arc<str>>,
        /// If given, the aggregates are sums, and no match is lost or changed as they move this way. So
        /// while no term moves one back, a cycle has a meaning too: the least fixpoint.
        growth: Option<Extreme>,
    },
    /// While variable 0 has a row, replaces all variables at once by their next values.
    /// The inputs are a first value for each variable, then a next value for each.
    Loop {
        scope: Scope,
    },
    /// The current value of a relation of an enclosing fixpoint or loop.
    Variable {
        scope: Scope,
        index: usize,
    },
    /// The final value of a relation of its input, which is a fixpoint or a loop.
    Output(usize),
    /// One pass of a table that has a pass number as its first column, without that column.
    /// The inputs are the table, and one row with the pass number. A pass never written is
    /// empty, and a discarded one is an error.
    ReadPass,
    /// Such a table with one pass replaced, and only its two newest kept.
    /// The inputs are those of [`Op::ReadPass`], then the pass's rows.
    WritePass,
    /// Given edges, each vertex that lies on a cycle, and the least vertex of its strong component.
    Cycles,
    /// A fused form of its first input, which is the fallback if the data does not fit the kernel.
    /// The other inputs are the kernel's operands, with a role for each.
    Kernel(Kernel, Vec<Role>),
    // Serde numbers the variants that it skips only when it writes, so those stay last.
    #[cfg_attr(feature = "cluster", serde(skip))]
    Accumulate(Accumulation),
    /// Draws on its first input. Inside a loop a second input, which is not read, is a variable
    /// of that loop, so that each pass draws again.
    #[cfg_attr(feature = "cluster", serde(skip))]
    Random(Random),
}

impl Op {
    /// Where [`Op::Edges`] has the weight.
    pub const WEIGHT_COLUMN: usize = 2;

    /// The scope of its variables, if it is a loop or a recursion.
    pub fn binds(&self) -> Option<Scope> {
        if let Self::Loop { scope } = self { Some(*scope) } else { Some(self.recursion()?.0) }
    }

    /// The scope and the reductions of either kind of recursion.
    pub fn recursion(&self) -> Option<(Scope, &[Reduction])> {
        match self {
            Self::Fixpoint { scope, reductions } | Self::Recursion { scope, reductions, .. } => {
                Some((*scope, reductions))
            }
            _ => None,
        }
    }

    /// What `explain` and statistics call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Scan { .. } => "scan",
            Self::Nodes => "nodes",
            Self::Edges => "edges",
            Self::Select(_) => "select",
            Self::Union => "union",
            Self::Reduce(_) => "reduce",
            Self::Top { .. } => "top",
            Self::Window(_) => "window",
            Self::Accumulate(_) => "accumulate",
            Self::Random(_) => "random",
            Self::Check { .. } => "check",
            Self::Fixpoint { .. } => "fixpoint",
            Self::Recursion { .. } => "recursion",
            Self::Loop { .. } => "loop",
            Self::Variable { .. } => "variable",
            Self::Output(_) => "output",
            Self::ReadPass => "read pass",
            Self::WritePass => "write pass",
            Self::Cycles => "cycles",
            Self::Kernel(kernel, _) => kernel.name(),
        }
    }
}

impl Scope {
    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Self>, schema: Vec<Type>) -> Self {
        Node { op, inputs, schema, origin: None }.into()
    }

    pub fn select(select: Select, inputs: Vec<Self>) -> Self {
        let schema = select.output.iter().map(Expr::ty).collect();
        Self::new(Op::Select(select), inputs, schema)
    }

    /// One row, of expressions that read no variable.
    pub fn row(output: Vec<Expr>) -> Self {
        Self::select(Select { output, ..Select::default() }, Vec::new())
    }

    pub fn union(schema: Vec<Type>, parts: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => Self::new(Op::Union, parts, schema),
        }
    }

    pub fn reduce(&self, reduction: Reduction) -> Self {
        Self::new(Op::Reduce(reduction), vec![self.clone()], self.schema.clone())
    }

    pub fn distinct(&self) -> Self {
        self.reduce(Reduction::distinct(self.schema.len()))
    }

    /// Column `index`, as an expression for [`map`](Self::map) or [`filter`](Self::filter).
    pub fn column(&self, index: usize) -> Expr {
        Expr::Variable(index, self.schema[index].clone())
    }

    pub fn columns(&self) -> Vec<Expr> {
        (0..self.schema.len()).map(|index| self.column(index)).collect()
    }

    pub fn map(&self, output: Vec<Expr>) -> Self {
        Self::select(Select::over(&self.schema, Vec::new(), output), vec![self.clone()])
    }

    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.map(columns.into_iter().map(|index| self.column(index)).collect())
    }

    pub fn filter(&self, condition: Expr) -> Self {
        Self::select(
            Select::over(&self.schema, vec![Step::Filter(condition)], self.columns()),
            vec![self.clone()],
        )
    }

    /// A copy of this node with another origin. Call it before the node is shared.
    pub fn with_origin(&self, origin: Option<Origin>) -> Self {
        Node { origin, ..Node::clone(self) }.into()
    }

    pub fn with_inputs(&self, inputs: Vec<Self>) -> Self {
        Node { op: self.op.clone(), inputs, schema: self.schema.clone(), origin: self.origin.clone() }.into()
    }

    pub fn as_select(&self) -> Option<&Select> {
        if let Op::Select(select) = &self.op { Some(select) } else { None }
    }

    /// The inputs of a union, or else just this node.
    pub fn branches(&self) -> &[Self] {
        if self.op == Op::Union { &self.inputs } else { std::slice::from_ref(self) }
    }

    /// The operands of a kernel, each with its role. Any other node has none.
    pub fn operands(&self) -> impl Iterator<Item = (Role, &Self)> {
        let roles = if let Op::Kernel(_, roles) = &self.op { &roles[..] } else { &[] };
        roles.iter().copied().zip(self.inputs.iter().skip(1))
    }

    pub fn operands_as(&self, role: Role) -> impl Iterator<Item = &Self> {
        self.operands().filter(move |(own, _)| *own == role).map(|(_, operand)| operand)
    }

    /// The loops and fixpoints around this node whose variables it reads, given those of its inputs.
    pub fn scopes(&self, of_inputs: impl Iterator<Item = Scope>) -> BTreeSet<Scope> {
        let own = if let Op::Variable { scope, .. } = self.op { Some(scope) } else { None };
        of_inputs.chain(own).filter(|&scope| Some(scope) != self.op.binds()).collect()
    }

    /// Every node under `roots` once, each after its inputs.
    pub fn post_order(roots: &[Self]) -> Vec<Self> {
        let mut seen = hashbrown::HashSet::new();
        let mut order = Vec::new();
        let mut stack: Vec<(&Self, bool)> = roots.iter().rev().map(|root| (root, false)).collect();
        while let Some((plan, inputs_done)) = stack.pop() {
            if inputs_done {
                order.push(plan.clone());
            } else if seen.insert(plan) {
                stack.push((plan, true));
                stack.extend(plan.inputs.iter().rev().map(|input| (input, false)));
            }
        }
        order
    }
}

impl From<Node> for Plan {
    fn from(node: Node) -> Self {
        Self(Arc::new(node))
    }
}

impl std::ops::Deref for Plan {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Plan {}

impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

/// Frees a long chain of nodes in a loop, where the default would recurse.
impl Drop for Plan {
    fn drop(&mut self) {
        let orphans =
            |plan: &mut Self| Arc::get_mut(&mut plan.0).map(|node| std::mem::take(&mut node.inputs));
        let mut pending = orphans(self).unwrap_or_default();
        while let Some(mut plan) = pending.pop() {
            pending.extend(orphans(&mut plan).unwrap_or_default());
        }
    }
}
