//! Evaluates any edge term over batches of edges, so that a filter or a formula can run inside a kernel.

use std::ops::Range;

use super::selection::Selection;
use crate::error::{Error, Result};
use crate::kernel::simd::{CACHE_LINE, prefetch};
use crate::kernel::{Edges, Vertices, coded, eval};
use crate::plan::{EdgeInput, Expr};
use crate::storage::{Bitmap, Buffer, Column, Csr, Number, Side, Type, Weights, map_weights, with_number};

/// Beyond this many cache lines of a row, the hardware fetches ahead by itself.
const LINES_AHEAD: usize = 3;

/// Whether a kernel reads each vertex's in-edges or its out-edges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// A row holds the in-edges of a target.
    Pull,
    /// A row holds the out-edges of a source.
    Push,
}

/// Slices of CSR rows, collected for one call of the evaluator.
#[derive(Default)]
pub(super) struct EdgeBatch {
    /// A row, and how many of its entries are here.
    runs: Vec<(u32, u32)>,
    /// The entries, with adjacent ranges coalesced.
    spans: Vec<Range<usize>>,
    len: usize,
}

/// Edges as columns, which may be empty where the term does not read them.
pub(super) struct EdgeList {
    pub len: usize,
    pub rows: Buffer<u32>,
    pub neighbors: Buffer<u32>,
    pub weights: Weights,
}

/// What the edges of a batch give, with an entry for each.
pub(super) struct PerEdge {
    /// The edges whose ends are present and that pass the filter.
    pub passed: Selection,
    /// Arbitrary for the other edges. `None` if the term has no value or no edge passed.
    pub values: Option<Column>,
}

/// A graph's edges in one direction, bound to the term to evaluate on them.
pub(super) struct EdgeView<'a> {
    edges: Edges<'a>,
    pub direction: Direction,
    pub side: &'a Side,
    pub csr: &'a Csr,
    /// Unit weights, unless the term reads them.
    pub weights: &'a Weights,
    /// The type of each variable that the term reads.
    types: Vec<Option<Type>>,
    present_rows: Option<&'a Bitmap>,
    present_neighbors: Option<&'a Bitmap>,
}

impl EdgeBatch {
    #[inline]
    pub fn push(&mut self, row: u32, entries: Range<usize>) {
        self.runs.push((row, entries.len() as u32));
        self.len += entries.len();
        match self.spans.last_mut() {
            Some(last) if last.end == entries.start => last.end = entries.end,
            _ => self.spans.push(entries),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_full(&self) -> bool {
        self.len >= eval::BATCH
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.spans.clear();
        self.len = 0;
    }

    /// Each part of a row, and where it lies in the batch.
    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut end = 0;
        self.runs.iter().map(move |&(row, len)| {
            end += len as usize;
            (row as usize, end - len as usize..end)
        })
    }

    /// The row of each edge.
    fn rows(&self) -> Buffer<u32> {
        let mut rows = Vec::with_capacity(self.len);
        self.runs.iter().for_each(|&(row, len)| rows.extend(std::iter::repeat_n(row, len as usize)));
        rows.into()
    }
}

impl<'a> EdgeView<'a> {
    pub fn new(edges: &Edges<'a>, direction: Direction) -> Result<Self> {
        let Edges { graph, term, source, target } = *edges;
        let (sources, targets) = (edges.present_sources()?, edges.present_targets()?);
        let (side, present_rows, present_neighbors) = match direction {
            Direction::Pull => (&graph.incoming, targets, sources),
            Direction::Push => (&graph.outgoing, sources, targets),
        };
        source.into_iter().chain(target).try_for_each(Vertices::fetch)?;
        let (csr, weights, types) = (side.csr.get()?, &Weights::Unit, vec![None; term.inputs.len()]);
        Self { edges: *edges, direction, side, csr, weights, types, present_rows, present_neighbors }
            .also_reading(term.expressions())
    }

    /// Supplies the [variables](Self::variables) of these expressions too.
    pub fn also_reading<'e>(mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Self> {
        for expr in exprs {
            expr.walk(&mut |expr| {
                if let Expr::Variable(variable, ty) = expr {
                    self.types[*variable] = Some(ty.clone());
                }
            });
        }
        let mut inputs = self.edges.term.inputs.iter().zip(&self.types);
        if inputs.any(|input| matches!(input, (EdgeInput::Weight | EdgeInput::Column(_), Some(_)))) {
            self.weights = self.side.weights.get()?;
        }
        Ok(self)
    }

    /// For a caller that only batches rows that are present.
    pub fn given_present_rows(self) -> Self {
        Self { present_rows: None, ..self }
    }

    pub fn list(&self, batch: &EdgeBatch) -> EdgeList {
        let rows = if self.reads_rows() { batch.rows() } else { Buffer::default() };
        let weights = select_weights(self.weights, &batch.spans);
        EdgeList { len: batch.len, rows, neighbors: select(&self.csr.neighbors, &batch.spans), weights }
    }

    /// The edges at scattered `entries`, given the row of each.
    pub fn pick(&self, rows: Buffer<u32>, entries: impl ExactSizeIterator<Item = usize> + Clone) -> EdgeList {
        let (len, neighbors) = (entries.len(), &self.csr.neighbors[..]);
        let neighbors = entries.clone().map(|entry| neighbors[entry]).collect();
        let weights = map_weights!(self.weights, weights => entries.map(|entry| weights[entry]).collect());
        EdgeList { len, rows, neighbors, weights }
    }

    /// The term's value on the edges at `entries`, if it is just one of their columns.
    pub fn stored_values(&self, entries: impl Iterator<Item = usize>) -> Option<Column> {
        let Edges { graph, term, .. } = self.edges;
        let input = term.inputs[term.value.as_ref()?.as_variable()?];
        let (EdgeInput::Column(column), Weights::I32(rows)) = (input, self.weights) else { return None };
        Some(graph.columns[column].0.take(&Vec::from_iter(entries.map(|entry| rows[entry] as u32))))
    }

    /// Starts loading the edges' columns for these entries, as far as they lie in the entries' order.
    pub fn prefetch_columns(&self, entries: impl Iterator<Item = Range<usize>> + Clone) {
        for (column, _) in &self.edges.graph.columns {
            with_number!(column.ty(), T => {
                let items = T::items(column).map_or(&[][..], |items| items);
                let spans = entries.clone().filter_map(|span| items.get(span));
                spans.flat_map(|span| span.iter().step_by(CACHE_LINE / size_of::<T>()).take(LINES_AHEAD)).for_each(|item| prefetch(item));
            }, _ => ());
        }
    }

    pub fn reads_rows(&self) -> bool {
        let (source_is_row, target_is_row) = self.oriented(true, false);
        let is_of_row = |input| match input {
            EdgeInput::State | EdgeInput::Carried(_) | EdgeInput::SourceId | EdgeInput::Source(_) => {
                source_is_row
            }
            EdgeInput::TargetId | EdgeInput::Target(_) => target_is_row,
            EdgeInput::Weight | EdgeInput::Column(_) => false,
        };
        self.present_rows.is_some() || self.edges.term.inputs_read().any(is_of_row)
    }

    /// Puts a pair that is ordered (row, neighbour) into the order (source, target).
    pub fn oriented<T>(&self, rows: T, neighbors: T) -> (T, T) {
        if self.direction == Direction::Push { (rows, neighbors) } else { (neighbors, rows) }
    }

    /// `state` gives [`EdgeInput::State`] for each edge, if the term reads it.
    pub fn evaluate(&self, list: &EdgeList, state: Option<&dyn Fn() -> Column>) -> Result<PerEdge> {
        let mut passed = self.with_present_ends(&list.rows, &list.neighbors);
        if matches!(passed, Selection::None) {
            return Ok(PerEdge { passed, values: None });
        }
        let (term, variables) = (self.edges.term, self.variables(list, state)?);
        if let Some(filter) = &term.filter {
            passed = passed.filter(filter, &variables, list.len)?;
        }
        let values = term.value.as_ref().map(|value| passed.evaluate(value, &variables, list.len));
        Ok(PerEdge { values: values.transpose()?.flatten(), passed })
    }

    /// A column for each of the term's inputs. It is empty for one that is carried, or is not read.
    pub fn variables(&self, list: &EdgeList, state: Option<&dyn Fn() -> Column>) -> Result<Vec<Column>> {
        let &EdgeList { len, ref rows, ref neighbors, ref weights } = list;
        let Edges { graph, term, source, target } = self.edges;
        let (sources, targets) = self.oriented(rows, neighbors);
        let ids = |codes: &Buffer<u32>, ty: &Type| Ok(coded(codes.clone(), &graph.ids, ty.clone()));
        let field = |table: Option<&Vertices>, column: usize, ends: &[u32]| {
            let array = table.and_then(|table| table.columns.get(column));
            array.ok_or_else(|| Error::internal("an edge term reads a missing column"))?.take(ends)
        };
        let variable = |(input, ty): (&EdgeInput, &Option<Type>)| match (*input, ty) {
            (_, None) | (EdgeInput::Carried(_), _) => Ok(Column::empty(&Type::Bool)),
            (EdgeInput::State, _) => {
                state.map(|state| state()).ok_or_else(|| Error::internal("a product has no state"))
            }
            (EdgeInput::Weight, Some(ty)) => Ok(weights.column(0..len, ty)),
            (EdgeInput::Column(column), _) => match weights.column(0..len, &Type::Int) {
                Column::Int(rows) => Ok(graph.columns[column].0.take(bytemuck::cast_slice(&rows))),
                _ => Err(Error::internal("an edge has no row")),
            },
            (EdgeInput::SourceId, Some(ty)) => ids(sources, ty),
            (EdgeInput::TargetId, Some(ty)) => ids(targets, ty),
            (EdgeInput::Source(column), _) => field(source, column, sources),
            (EdgeInput::Target(column), _) => field(target, column, targets),
        };
        term.inputs.iter().zip(&self.types).map(variable).collect()
    }

    fn with_present_ends(&self, rows: &[u32], neighbors: &[u32]) -> Selection {
        let has = |present: &Bitmap, vertex: &u32| present.contains(*vertex as usize);
        Selection::flagged(match (self.present_rows, self.present_neighbors) {
            (None, None) => return Selection::All,
            (Some(present), None) => rows.iter().map(|row| has(present, row)).collect(),
            (None, Some(present)) => neighbors.iter().map(|neighbor| has(present, neighbor)).collect(),
            (Some(a), Some(b)) => rows.iter().zip(neighbors).map(|(u, v)| has(a, u) & has(b, v)).collect(),
        })
    }
}

/// The weights of the entries in `spans`.
pub(super) fn select_weights(weights: &Weights, spans: &[Range<usize>]) -> Weights {
    map_weights!(weights, weights => select(weights, spans))
}

/// Copies even a single span, as slicing would make all threads contend for one reference count.
fn select<T: Copy + Send + Sync + 'static>(items: &[T], spans: &[Range<usize>]) -> Buffer<T> {
    let mut selected = Vec::with_capacity(spans.iter().map(Range::len).sum());
    spans.iter().for_each(|span| selected.extend_from_slice(&items[span.clone()]));
    if let [only] = spans {
        // The next batch most likely follows this one.
        let next = items[only.end..].iter().take(only.len());
        next.step_by(CACHE_LINE / size_of::<T>()).for_each(|item| prefetch(item));
    }
    selected.into()
}
