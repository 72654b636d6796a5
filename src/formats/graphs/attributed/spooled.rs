//! Batches of edges that wait for the end of their file.

use std::path::Path;
use std::sync::Arc;

use super::edges::Direction;
use super::vertices::Naming;
use crate::error::{Error, Result};
use crate::formats::cast::cast;
use crate::storage::{Column, ColumnSpool, Type, Workspace};

pub(super) struct Spooled {
    columns: ColumnSpool,
    /// For each batch, the places of its attributes in the header.
    batches: Vec<Vec<usize>>,
}

pub(super) struct EdgeRows {
    pub ends: [Column; 2],
    lines: Column,
    directions: Column,
    /// The edges that have a weight, and their weights.
    weights: Option<[Column; 2]>,
}

/// What the whole file has shown.
pub(super) struct Reading<'a> {
    pub name: &'a Path,
    pub naming: &'a Naming,
    pub is_reversed: bool,
    /// If the graph is weighted, one row with the weight of an edge that has none.
    pub default_weight: Option<Column>,
    /// If a directed graph has undirected edges, the direction of an edge that does not say.
    pub usual_among_mixed: Option<Direction>,
}

impl Spooled {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { columns: ColumnSpool::new(workspace), batches: Vec::new() }
    }

    /// Takes sources, targets, lines and directions, and each attribute with its place in the header.
    pub fn push(&mut self, columns: [Column; 4], attributes: Vec<(usize, [Column; 2])>) -> Result<()> {
        if columns[0].len() == 0 {
            return Ok(());
        }
        self.batches.push(attributes.iter().map(|&(place, _)| place).collect());
        let attributes = attributes.into_iter().flat_map(|(_, columns)| columns);
        columns.into_iter().chain(attributes).try_for_each(|column| self.columns.push(column))
    }

    /// Every batch, with the attribute at `weight` in the header.
    pub fn batches(
        &mut self,
        weight: Option<usize>,
    ) -> Result<impl Iterator<Item = Result<EdgeRows>> + Send> {
        let mut columns = self.columns.columns()?;
        Ok(self.batches.iter().map(move |places| {
            let mut next =
                || columns.next().unwrap_or_else(|| Err(Error::internal("a spool that ends early")));
            let mut rows =
                EdgeRows { ends: [next()?, next()?], lines: next()?, directions: next()?, weights: None };
            for &place in places {
                let attribute = Some([next()?, next()?]).filter(|_| Some(place) == weight);
                rows.weights = rows.weights.or(attribute);
            }
            Ok(rows)
        }))
    }
}

impl Reading<'_> {
    /// Sources, targets and perhaps weights.
    pub fn edges(&self, rows: EdgeRows) -> Result<Vec<Column>> {
        let (Column::Long(lines), Column::Int(directions)) = (&rows.lines, &rows.directions) else {
            return Err(Error::internal("a batch of edges in other types"));
        };
        let locate = |error: Error, row: usize| error.at_line(self.name, lines[row] as u64);
        let mut edges: Vec<Column> =
            rows.ends.iter().map(|ends| self.naming.ids_of(ends, locate)).collect::<Result<_>>()?;
        edges.swap(0, usize::from(self.is_reversed));
        if let Some(default) = &self.default_weight {
            edges.push(filled(rows.weights, default, lines.len())?);
        }
        let Some(usual) = self.usual_among_mixed else { return Ok(edges) };
        let settled = |own: i32| if own == Direction::Default as i32 { usual as i32 } else { own };
        with_reverses(&edges, |row| settled(directions[row]) == Direction::Undirected as i32)
    }
}

/// A weight for each of `len` edges.
fn filled(given: Option<[Column; 2]>, default: &Column, len: usize) -> Result<Column> {
    let Some([Column::Int(rows), values]) = given else { return Ok(default.take(&vec![0; len])) };
    if rows.len() == len {
        return Ok(values);
    }
    let mut picks = vec![rows.len() as u32; len];
    rows.iter().zip(0..).for_each(|(&row, at)| picks[row as usize] = at);
    Ok(joined(&values, default, Type::Double)?.take(&picks))
}

/// The edges, and the reverses of those that `goes_back`, unless they are loops.
fn with_reverses(edges: &[Column], goes_back: impl Fn(usize) -> bool) -> Result<Vec<Column>> {
    let len = edges[0].len() as u32;
    let ends = joined(&edges[0], &edges[1], Type::String)?;
    let is_loop = |row: u32| ends.value(row as usize) == ends.value((len + row) as usize);
    let back: Vec<u32> = (0..len).filter(|&row| goes_back(row as usize) && !is_loop(row)).collect();
    let rows = |forth: u32, reversed: u32| {
        Vec::from_iter((forth..forth + len).chain(back.iter().map(|row| reversed + row)))
    };
    let weights = edges.get(2).map(|weights| weights.take(&rows(0, 0)));
    Ok([ends.take(&rows(0, len)), ends.take(&rows(len, 0))].into_iter().chain(weights).collect())
}

/// Two columns end to end, in the `wider` type if theirs differ.
fn joined(first: &Column, second: &Column, wider: Type) -> Result<Column> {
    let ty = if first.ty() == second.ty() { first.ty() } else { wider };
    Column::concat(&ty, &[&cast(first, &ty)?, &cast(second, &ty)?])
}
