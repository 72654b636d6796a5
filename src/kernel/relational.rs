//! Joins, reductions and rankings of plain rows, as steps of an accelerator. `exec/rows/` is their driver.
//!
//! Each step gives exactly the rows of the vector operator, or declines.
#![cfg_attr(not(feature = "gpu"), allow(dead_code))]

use std::any::Any;
use std::sync::Arc;

use super::{Kernels, Vertices};
use crate::attempt::Attempt;
use crate::error::Result;
use crate::limits::Limits;
use crate::plan::{Expr, Op, Reduction, Select, Window};
use crate::storage::{Batch, Column, Dictionary, Side, Type};

/// Why a join declines if it outgrows its limits. It may then be run on fewer rows.
pub(crate) const TOO_MANY_ROWS: &str = "its rows do not fit in memory";

/// A table in an accelerator's memory.
pub(crate) trait DeviceRows: Any + Send + Sync {
    fn len(&self) -> usize;

    /// The dictionary of all its coded columns. A step takes only tables that share one.
    fn ids(&self) -> &Arc<Dictionary>;

    fn is_coded(&self, column: usize) -> bool;

    fn read_back(&self) -> Result<Batch>;
}

pub(crate) type Rows = Arc<dyn DeviceRows>;

/// What a join does next with each partial match. An `L` finds the rows that agree with it.
pub(crate) enum Stage<L> {
    /// The only row of a table.
    Constants(Vec<(usize, Column)>),
    Filter(Expr),
    Bind(usize, Expr),
    /// A look-up in vertex arrays by a variable, and the variable of each array.
    Gather(Vertices, usize, Vec<usize>),
    /// Extends a row by each match, with a variable for some of the columns.
    Expand(L, Vec<(usize, usize)>),
    Absent(L),
}

/// The rows of an index whose leading columns equal some variables.
pub(crate) struct Probe {
    pub index: RowIndex,
    pub variables: Vec<usize>,
}

pub(crate) enum RowIndex {
    /// A graph's vertex, neighbour and weight.
    Adjacency(Arc<Side>),
    /// The vertices of a table, and none of its arrays.
    Vertices(Vertices),
    /// What [`RowSteps::index`] gave.
    Sorted(Rows),
}

/// A select that scans one table, whose order its rows keep, and looks the others up.
pub(crate) struct StagedJoin<'a> {
    /// For its variables and its output.
    pub select: &'a Select,
    pub scanned: Rows,
    /// The variable of each scanned column.
    pub variables: &'a [usize],
    /// Each with the variables that are read after it.
    pub stages: Vec<(Stage<Probe>, &'a [usize])>,
}

pub(crate) trait RowSteps: Sync {
    /// Declines an operation that no data would let it run. `schema` is that of its result.
    fn admit(&self, op: &Op, schema: &[Type]) -> Attempt<()>;

    fn upload(&self, rows: &Batch, ids: &Arc<Dictionary>) -> Attempt<Rows>;

    /// The rows of at least one table, in order.
    fn concat(&self, parts: &[Rows]) -> Attempt<Rows>;

    /// The same rows, arranged to be looked up by this many leading columns.
    fn index(&self, rows: &Rows, keys: usize) -> Attempt<Rows>;

    fn join(&self, join: &StagedJoin, limits: &Limits) -> Attempt<Rows>;

    /// The groups come in the order of their first rows.
    fn reduce(&self, rows: &Rows, reduction: &Reduction) -> Attempt<Rows>;

    /// A window of positions.
    fn number(&self, rows: &Rows, window: &Window) -> Attempt<Rows>;

    /// Rows whose first column is a vertex and repeats none, as arrays.
    fn arrays(&self, rows: &Rows) -> Attempt<Vertices>;
}

impl Kernels {
    /// The accelerator's, if it is to take such work.
    pub fn row_steps(&self) -> Option<&dyn RowSteps> {
        self.accelerator.as_ref()?.row_steps()
    }
}
