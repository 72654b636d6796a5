//! What can be told of a product before it runs: the form of its term, and whether its mask matters.

use std::ops::Range;

use crate::cpu::parts::{self, WORD};
use crate::error::Result;
use crate::kernel::{Array, Edges, Presence, Vertices};
use crate::parallel;
use crate::plan::{EdgeInput, EdgeTerm, Expr, Function};
use crate::storage::{Bitmap, Graph, Value};

/// The terms that have loops of their own.
pub(super) enum Shape {
    Constant(Value),
    /// A numeric column of the source.
    Column(Array),
    /// A float column of the source, times a term that reads nothing else of the source.
    Scaled(Array, EdgeTerm),
    Other,
}

impl Shape {
    pub fn of(edges: &Edges) -> Self {
        let EdgeTerm { filter, value: Some(value), .. } = edges.term else { return Self::Other };
        match (value, source_column(edges, value), filter) {
            _ if !value.ty().is_number() => Self::Other,
            (Expr::Constant(value), _, None) => Self::Constant(value.clone()),
            (_, Some(Array::Constant(value)), None) => Self::Constant(value.clone()),
            (_, Some(array), None) => Self::Column(array.clone()),
            _ => Self::scaled(edges, value).unwrap_or(Self::Other),
        }
    }

    fn scaled(edges: &Edges, value: &Expr) -> Option<Self> {
        let one = Expr::call(Function::Cast, vec![Expr::Constant(1.into())], value.ty(), None);
        let factors = match value.as_call() {
            Some((Function::Multiply, [a, b])) => [(a, b), (b, a)],
            _ => [(value, &one); 2],
        };
        let (array, factor) = factors.into_iter().find_map(|(a, b)| Some((source_column(edges, a)?, b)))?;
        let term = EdgeTerm { value: Some(factor.clone()), ..edges.term.clone() };
        let reads_source =
            term.inputs_read().any(|input| matches!(input, EdgeInput::Source(_) | EdgeInput::SourceId));
        (value.ty().is_float() && !reads_source).then(|| Self::Scaled(array.clone(), term))
    }
}

fn source_column<'a>(edges: &Edges<'a>, expr: &Expr) -> Option<&'a Array> {
    let EdgeInput::Source(column) = edges.term.inputs[expr.as_variable()?] else { return None };
    edges.source?.columns.get(column)
}

/// The table, with every vertex marked present if the absent ones have no out-edges anyway.
pub(super) fn without_redundant_mask(source: &Vertices, graph: &Graph) -> Result<Vertices> {
    let Some(present) = source.present.bitmap()? else { return Ok(source.clone()) };
    let is_redundant = have_no_edges(graph, &|vertices| !present.words[vertices.start / WORD])?;
    Ok(if is_redundant { Vertices { present: Presence::All, ..source.clone() } } else { source.clone() })
}

/// Whether no edge leaves a set of vertices, of which `word` gives the bits for 64 at a time.
pub(super) fn have_no_edges(graph: &Graph, word: &(dyn Fn(Range<usize>) -> u64 + Sync)) -> Result<bool> {
    let rows = &graph.outgoing.csr.get()?.rows;
    let are_empty = |vertices: Range<usize>| rows.offset(vertices.start) == rows.offset(vertices.end);
    let is_clear = |vertices: Range<usize>| {
        let word = word(vertices.clone());
        let members = Bitmap::ones(word).map(|bit| vertices.start + bit as usize);
        word == 0
            || are_empty(vertices.clone())
            || members
                .take_while(|vertex| vertices.contains(vertex))
                .all(|vertex| are_empty(vertex..vertex + 1))
    };
    let clear = parallel::map(parts::even(rows.len()), |part| parallel::pieces(part, WORD).all(is_clear));
    Ok(!clear.contains(&false))
}

/// Whether the present targets have so few of the edges that their rows are quicker than all tiles.
pub(super) fn wants_few_edges(edges: &Edges) -> Result<bool> {
    const TILE_SPEEDUP: usize = 3;
    let Some(targets) = edges.present_targets()? else { return Ok(false) };
    let rows = &edges.graph.incoming.csr.get()?.rows;
    let estimate = |vertices: Range<usize>| {
        let present = targets.words[vertices.start / WORD].count_ones() as usize;
        (rows.offset(vertices.end) - rows.offset(vertices.start)) * present / vertices.len()
    };
    let of_part = |part| parallel::pieces(part, WORD).map(estimate).sum::<usize>();
    let wanted = parallel::map(parts::even(rows.len()), of_part);
    Ok(wanted.iter().sum::<usize>() * TILE_SPEEDUP < rows.extent().len())
}
