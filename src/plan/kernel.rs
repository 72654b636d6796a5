//! What each kernel is asked to compute, apart from any data or hardware.

use super::{Expr, Extreme, Fold, Function, Names};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Kernel {
    Propagate(Propagate),
    /// One propagation for each value of a column, which the recursion carries along.
    PropagateEach(Propagate, usize),
    Spmv(Spmv),
    Topological(Topological),
    Levels(Levels),
    /// The same undirected graph, with its ids dealt out again so that they ascend in stored order.
    Relabel,
    Intersect(Intersect),
    Closure(Closure),
}

/// What an operand is to a kernel. Only matrices and demands may be several, and a table may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Role {
    /// Source, target and perhaps weight. That of a propagation may have any columns instead of a weight.
    Matrix,
    /// A vertex table joined at the source of each edge.
    Sources,
    /// A vertex table joined at the target of each edge.
    Targets,
    /// The rows that the result starts from.
    Seeds,
    /// Vertices whose rows are read. A search with any such demand may leave out other rows, or not finish them.
    Wanted,
    /// Numbers, of which the worst is the last value that is read.
    Limit,
}

impl Role {
    pub fn is_demand(self) -> bool {
        matches!(self, Self::Wanted | Self::Limit)
    }
}

impl Kernel {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Propagate(_) | Self::PropagateEach(..) => "propagate",
            Self::Spmv(_) => "spmv",
            Self::Topological(_) => "topological",
            Self::Levels(_) => "levels",
            Self::Relabel => "relabel",
            Self::Intersect(_) => "intersect",
            Self::Closure(_) => "closure",
        }
    }

    /// What must hold of the data, as a clause for `explain`.
    pub fn guard(&self) -> &'static str {
        match self {
            Self::Propagate(_) => "the operands fit a matrix and vertex arrays",
            Self::Topological(_) => {
                "the operands fit a matrix and vertex arrays, and the edges have no cycle"
            }
            Self::PropagateEach(..) => "the operands fit a matrix and vertex arrays, and the searches go far",
            Self::Spmv(_) => "the operands fit a matrix and vertex arrays, and many edges take part",
            Self::Intersect(_) | Self::Closure(_) | Self::Levels(_) | Self::Relabel => {
                "the operands fit matrices"
            }
        }
    }

    /// Whether its result has one row for a vertex.
    pub fn gives_arrays(&self) -> bool {
        match self {
            Self::Propagate(_) | Self::Spmv(_) => true,
            Self::Topological(solve) => solve.origins.is_empty(),
            Self::Intersect(pattern) => pattern.group_by.len() == 1,
            Self::PropagateEach(..) | Self::Closure(_) | Self::Levels(_) | Self::Relabel => false,
        }
    }

    /// If it runs once for each origin, the column of that in each table that has one. The seeds come first, and
    /// the result has the origin where they do.
    pub fn origins(&self) -> Vec<(Role, usize)> {
        match self {
            Self::PropagateEach(_, column) => vec![(Role::Seeds, *column)],
            Self::Levels(_) => vec![(Role::Seeds, 0)],
            Self::Topological(solve) => solve.origins.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether a repeated edge cannot change its result.
    pub fn ignores_repeats(&self) -> bool {
        match self {
            Self::Propagate(_) | Self::PropagateEach(..) | Self::Levels(_) => true,
            Self::Spmv(product) => product.fold.as_ref().is_none_or(Fold::is_idempotent),
            _ => false,
        }
    }

    /// What it computes along each edge, if that is an expression.
    #[cfg(feature = "cluster")]
    pub fn term(&self) -> Option<&EdgeTerm> {
        match self {
            Self::Propagate(Propagate { term, .. })
            | Self::PropagateEach(Propagate { term, .. }, _)
            | Self::Spmv(Spmv { term, .. }) => Some(term),
            _ => None,
        }
    }
}

/// What one edge contributes to its target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct EdgeTerm {
    /// The meaning of each variable of `filter` and `value`.
    pub inputs: Vec<EdgeInput>,
    /// An edge that fails this contributes nothing, and its `value` is not evaluated.
    pub filter: Option<Expr>,
    /// A number or a vertex id, or `None` if only reaching the target matters.
    pub value: Option<Expr>,
}

impl EdgeTerm {
    pub fn only_drops_self_loops(&self) -> bool {
        let Some((Function::NotEqual, [a, b])) = self.filter.as_ref().and_then(Expr::as_call) else {
            return false;
        };
        let ends = [a, b].map(|end| end.as_variable().map(|variable| self.inputs[variable]));
        ends.contains(&Some(EdgeInput::SourceId)) && ends.contains(&Some(EdgeInput::TargetId))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum EdgeInput {
    /// The value that a propagation holds for the source.
    State,
    /// One of the [`Carried`] columns of the source.
    Carried(usize),
    Weight,
    /// A column after the two ends, in a matrix that has more than a weight.
    Column(usize),
    SourceId,
    TargetId,
    /// A column of the vertex table joined at the source.
    Source(usize),
    /// A column of the vertex table joined at the target.
    Target(usize),
}

/// `x[target] ⊕= term(x[source], edge)`, from seeds to a fixpoint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Propagate {
    pub term: EdgeTerm,
    pub extreme: Extreme,
    /// Edges are also followed backwards.
    pub both_ways: bool,
    pub parent: Option<Parent>,
    /// Empty if there is a parent.
    pub carried: Carried,
}

/// The columns that come with a propagated value. Neither the term's value nor its filter reads them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Carried {
    /// What an edge gives for each, from the term's inputs.
    pub columns: Vec<Expr>,
    /// As in [`Fold::Best`].
    pub tie_breakers: usize,
}

/// Which source is recorded beside a propagated value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Parent {
    /// One that strictly improved the value, so that parents form a tree.
    Any,
    /// The least id among those that give the final value, a seed's own parent included.
    Least,
}

/// `y[target] = ⊕ term(edge)` over the edges into each target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spmv {
    pub term: EdgeTerm,
    /// A sum, or a bare minimum or maximum. `None` goes with a term that has no value.
    pub fold: Option<Fold>,
}

/// `x[target] = seed ⊕ term(x[source], edge)`, over edges that have no cycle.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Topological {
    pub term: EdgeTerm,
    /// A sum, also of logarithms, or a bare minimum or maximum.
    pub fold: Fold,
    /// As [`Kernel::origins`] gives them.
    pub origins: Vec<(Role, usize)>,
}

/// Breadth-first searches whose seeds are an origin and a vertex. Gives origin, depth, and a count of the vertices there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Levels {
    /// The depth of the seeds, and what each edge adds.
    pub first: i32,
    pub step: i32,
    /// What must hold of a depth, as variable 0, for a search to go on from it.
    pub filter: Option<Expr>,
}

/// A join of matrices on vertex variables, whose shape has a cycle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Intersect {
    pub variables: usize,
    /// Matrix `i` must hold the edge from variable `edges[i][0]` to variable `edges[i][1]`.
    pub edges: Vec<[usize; 2]>,
    pub constraints: Vec<Constraint>,
    /// Matches are counted by these variables. Naming them all lists the matches.
    pub group_by: Vec<usize>,
    /// Of the variables.
    #[cfg_attr(feature = "cluster", serde(skip))]
    pub names: Names,
}

/// A condition on the original ids of two variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Constraint {
    Less(usize, usize),
    NotEqual(usize, usize),
}

/// The least binary relations that each hold the products of their chains.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Closure {
    pub relations: Vec<Vec<Chain>>,
}

/// The pairs `(a, b)` with a path from `a` to `b` that takes an edge of each link in turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Chain {
    /// At least one.
    pub links: Vec<Link>,
    /// Leaves out the pairs `(a, a)`.
    pub distinct_ends: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Link {
    pub matrix: Matrix,
    pub transposed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Matrix {
    /// An input of the kernel.
    Given(usize),
    /// One of the relations that it computes.
    Derived(usize),
}
