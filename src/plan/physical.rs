//! The physical plan: the operator that runs each node, and how long each node's value is needed.
//!
//! Every node has a vector operator, which handles any data. A faster operator comes with a guard on
//! the data, and a fallback that runs if the guard fails.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Kernel, Op, Plan, Region, Scope, Select};

pub(crate) struct PhysicalPlan {
    pub nodes: HashMap<Plan, PhysicalNode>,
}

#[derive(Default)]
pub(crate) struct PhysicalNode {
    pub choice: Choice,
    /// The loops and fixpoints around the node whose variables it reads.
    pub scopes: BTreeSet<Scope>,
    /// How many nodes and results read it.
    pub users: usize,
    pub is_result: bool,
    /// Whether it is a select that a kernel reads. The kernel also asks for that one's inputs.
    pub is_hoisted: bool,
    /// Whether it is computed anew in each pass of a loop, which may be the caller's own.
    pub varies: bool,
    /// The nodes that it runs with, under [`Operator::RowByRow`] or [`Operator::SharedOut`].
    pub region: Option<Arc<Region>>,
}

/// The guarded operators of a node, each before its fallback. The vector operator runs if they all decline.
#[derive(Default)]
pub(crate) struct Choice(pub Vec<Operator>);

/// An operator that may decline. [`guard`](Self::guard) says when it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    /// The kernel of an [`Op::Kernel`].
    Kernel,
    /// Evaluates a select, or the reduction of one, with no join order and no hash table.
    SingleRow,
    /// Adds a union's other inputs to the input `table` in place, and to its indexes.
    Append { table: usize },
    /// Takes the rows that a select negates out of its table in place, and out of its indexes.
    Remove,
    /// A graph with its ends swapped or its weights dropped, which shares its arrays.
    GraphView,
    /// The distinct edges of a graph, or of a graph and its transpose.
    GraphDistinct,
    /// A join on one vertex, as a pass over arrays.
    VertexMap,
    /// Folds such joins to one row, without storing them.
    VertexFold,
    /// Reduces tables that each have one row for a vertex.
    VertexMerge,
    /// Folds rows into an array, by a key that is a vertex.
    VertexScatter,
    /// A select or a reduction on tables with a vector for each key, as arithmetic on rows of matrices.
    Lanes,
    /// Runs the node's [`Region`] for a block of keys at a time.
    RowByRow,
    /// Keeps a count of neighbours from the last pass, and follows only the edges of the sources that came or went.
    Incremental,
    /// Partitions one input of a join by a group key, and finishes each partition's groups in cache.
    PartitionedReduce,
    /// Shares the keys of the node's [`Region`] among a cluster's workers, each of which runs it for its own.
    SharedOut,
    /// In an accelerator's memory: a select or the reduction of some, as scans and look-ups, or a window, as a sort.
    OnDevice,
    /// A worker's share of the node, with the exchanges that it needs.
    Distributed,
}

impl PhysicalPlan {
    /// Whether nothing is lost if `input` is never held, and is computed as `user` consumes it.
    pub fn can_pipeline(&self, input: &Plan, user: &Plan) -> bool {
        self[input].users == 1 && self[input].scopes == self[user].scopes
    }
}

impl std::ops::Index<&Plan> for PhysicalPlan {
    type Output = PhysicalNode;

    fn index(&self, plan: &Plan) -> &PhysicalNode {
        &self.nodes[plan]
    }
}

impl Choice {
    /// Tries `operator` before this.
    pub fn after(mut self, operator: Operator) -> Self {
        self.0.insert(0, operator);
        self
    }

    pub fn operators(&self) -> impl Iterator<Item = Operator> {
        self.0.iter().copied()
    }

    pub fn has(&self, operator: Operator) -> bool {
        self.0.contains(&operator)
    }
}

impl Operator {
    /// What `explain` and statistics call it, on a node of `op`.
    pub fn name(self, op: &Op) -> &'static str {
        match self {
            Self::Kernel => op.name(),
            Self::SingleRow if matches!(op, Op::Select(_)) => "select (single row)",
            Self::SingleRow => "reduce (single row)",
            Self::Append { .. } => "append",
            Self::Remove => "remove",
            Self::GraphView => "graph (view)",
            Self::GraphDistinct => "graph (distinct)",
            Self::VertexMap => "vertex (map)",
            Self::VertexFold => "vertex (fold)",
            Self::VertexMerge => "vertex (merge)",
            Self::VertexScatter => "vertex (scatter)",
            Self::Lanes => "lanes",
            Self::RowByRow => match op {
                Op::Select(_) => "select (row by row)",
                Op::Union => "union (row by row)",
                Op::Reduce(_) => "reduce (row by row)",
                Op::Window(_) => "window (row by row)",
                Op::Top { .. } => "top (row by row)",
                Op::Kernel(Kernel::Levels(_), _) => "levels (source by source)",
                Op::Kernel(Kernel::Topological(_), _) => "topological (source by source)",
                _ => "propagate (source by source)",
            },
            Self::Incremental => "spmv (incremental)",
            Self::PartitionedReduce => "reduce (partitioned)",
            Self::SharedOut => "shared out",
            Self::OnDevice => match op {
                Op::Select(_) => "select (look-ups)",
                Op::Reduce(_) => "reduce (look-ups)",
                _ => "window (sort)",
            },
            Self::Distributed => "exchange",
        }
    }

    /// What must hold of the data, as a clause for `explain`.
    pub fn guard(self, plan: &Plan) -> &'static str {
        let bodies =
            if self == Self::VertexFold { plan.inputs[0].branches() } else { std::slice::from_ref(plan) };
        let looks_up = bodies.iter().filter_map(Plan::as_select).any(Select::joins_through_a_column);
        match (self, &plan.op) {
            (Self::Kernel, Op::Kernel(kernel, _)) => kernel.guard(),
            (Self::Kernel | Self::Distributed, _) => "the workers have what it reads",
            (Self::SharedOut, _) => "the rows that a worker's keys need fit in its memory",
            (Self::SingleRow, _) => "each input has a row",
            (Self::Append { .. } | Self::Remove, _) => "a large table changes little",
            (Self::GraphView | Self::GraphDistinct, _) => "the rows are held as a graph",
            (Self::VertexMap | Self::VertexFold, _) if looks_up => {
                "the inputs fit vertex arrays, with lookups through a column of vertices"
            }
            (Self::VertexMap | Self::VertexFold | Self::VertexMerge, _) => "the inputs fit vertex arrays",
            (Self::VertexScatter, _) => "there are many rows, and the key is a vertex",
            (Self::RowByRow, _) => "there are many rows, and those of one key fit in memory",
            (Self::Incremental, _) => "few sources have come or gone since the last pass",
            (Self::Lanes, _) => "a large table has a vector for each key",
            (Self::OnDevice, Op::Window(_)) => "there are many rows for the GPU",
            (Self::OnDevice, _) => "it scans many rows, and the GPU can look the others up",
            (Self::PartitionedReduce, _) => "the join is large, and fans out from a key",
        }
    }
}
