//! Finding the rows of a relation that have given keys.

use std::ops::Range;
use std::sync::Arc;

use super::estimate::request_index;
use crate::error::{Error, Result};
use crate::exec::journal::Postings;
use crate::exec::keys::{Clusters, Codec, is_unique};
use crate::exec::tasks::in_pieces;
use crate::exec::{Relation, Shape};
use crate::kernel::{Array, Vertices, eval};
use crate::limits::{Limits, check_addressable, column_bytes, take_affordably};
use crate::plan::{Expr, Op};
use crate::storage::{
    Batch, Bitmap, Codes, Column, Csr, Deferred, DictionaryColumn, Graph, Type, Weights, positions,
};

/// Expressions of a relation's columns, nearly always the plain columns. None can fail.
pub(in crate::exec) type Keys = Arc<[Expr]>;

/// The build side of a join: a relation arranged so that the rows of each key are consecutive.
pub(in crate::exec) struct Index {
    locator: Locator,
    columns: Vec<Deferred<Column>>,
    /// A graph's third column as it is stored, which is often far narrower than its type.
    weights: Option<(Deferred<Weights>, Type)>,
    /// Where the first key alone finds one row at most, the columns that the other keys are compared with.
    compared: Vec<(usize, Codec)>,
}

enum Locator {
    /// With no key, all of this many rows match.
    All(u32),
    Clusters(Arc<Clusters>),
    /// A graph is its own index: by one end, and within that end's sorted row by the other.
    Adjacency(Csr, Codec),
    /// So are arrays of this many vertices.
    Arrays(usize, Option<Bitmap>, Codec),
    Journal(Arc<Postings>),
    /// The last key is a row's position among those that have the others, counted from this number.
    Positions(Arc<Clusters>, i64),
}

impl Index {
    /// Built on first use, and kept for as long as the relation is.
    pub fn of(relation: &Relation, keys: &Keys, limits: &Limits) -> Result<Arc<Self>> {
        if let (Shape::Journal(journal), Some(keys)) = (relation.shape(), own_index(relation, keys)) {
            let columns = journal.added.columns.iter().cloned().map(Deferred::ready).collect();
            return Ok(Arc::new(Self::new(Locator::Journal(journal.index(&keys, limits)?), columns)));
        }
        let build = || match (relation.shape(), graph_end(keys)) {
            (Shape::Vertices { table, .. }, _) if let Some(keys) = own_index(relation, keys) => {
                Self::of_arrays(table, relation.schema(), limits)?.comparing(&keys[1..], limits)
            }
            (Shape::Graph(graph), Some(end)) => Self::of_graph(graph, end, relation.schema(), limits),
            _ => Self::of_rows(&relation.batch()?, keys, limits),
        };
        if keys.is_empty() {
            build().map(Arc::new)
        } else {
            relation.cached(keys.clone(), || build().map(Arc::new))
        }
    }

    /// Whether [`of`](Self::of) has next to nothing to build.
    pub fn is_free(relation: &Relation, keys: &[Expr]) -> bool {
        keys.is_empty()
            || (matches!(relation.shape(), Shape::Graph(_)) && graph_end(keys).is_some())
            || own_index(relation, keys).is_some()
    }

    fn new(locator: Locator, columns: Vec<Deferred<Column>>) -> Self {
        Self { locator, columns, weights: None, compared: Vec::new() }
    }

    fn comparing(self, columns: &[usize], limits: &Limits) -> Result<Self> {
        let compared = columns.iter().map(|&column| Ok((column, Codec::like(self.column(column)?, limits))));
        Ok(Self { compared: compared.collect::<Result<_>>()?, ..self })
    }

    fn of_rows(batch: &Batch, keys: &[Expr], limits: &Limits) -> Result<Self> {
        if keys.is_empty() {
            check_addressable(batch.rows)?;
            let columns = batch.columns.iter().cloned().map(Deferred::ready).collect();
            return Ok(Self::new(Locator::All(batch.rows as u32), columns));
        }
        // One vertex is found in an array, where a pair would be hashed.
        if let Some([first, others @ ..]) = plain_columns(keys).as_deref()
            && !others.is_empty()
            && matches!(batch.columns[*first], Column::Dictionary(_))
            && is_unique(&batch.columns[*first], limits)?
        {
            return Self::of_rows(batch, &keys[..1], limits)?.comparing(others, limits);
        }
        let keys = key_columns(batch, keys, limits)?;
        let (segments, first) = numbered_segments(&keys, limits)?.unzip();
        let locator = |clusters| match first {
            Some(first) => Locator::Positions(clusters, first),
            None => Locator::Clusters(clusters),
        };
        let clusters = Arc::new(segments.map_or_else(|| Clusters::of(&keys, limits), Ok)?);
        let arranged = |column: &Column| {
            let (column, clusters, lease) = (column.clone(), clusters.clone(), limits.empty_lease());
            Deferred::new(move || lease.cover(column_bytes(&column)).map(|()| clusters.arrange(&column)))
        };
        let columns = batch.columns.iter().map(arranged).collect();
        Ok(Self::new(locator(clusters), columns))
    }

    fn of_graph(graph: &Graph, end: usize, schema: &[Type], limits: &Limits) -> Result<Self> {
        let side = [&graph.outgoing, &graph.incoming][end].clone();
        let csr = side.csr.get()?.clone();
        let entries = csr.neighbors.len();
        check_addressable(entries)?;
        let codes = Codes::Listed(csr.neighbors.clone());
        let neighbors = Column::Dictionary(DictionaryColumn {
            codes,
            dictionary: graph.ids.clone(),
            ty: schema[1 - end].clone(),
        });
        let key = Deferred::new(|| Err(Error::internal("the key of a graph's index was read")));
        let mut columns = vec![Deferred::ready(neighbors)];
        columns.insert(end, key);
        let weights = schema.get(2).map(|ty| (side.weights.clone(), ty.clone()));
        if let Some((weights, ty)) = weights.clone() {
            columns.push(Deferred::new(move || Ok(weights.get()?.column(0..entries, &ty))));
        }
        let codec = Codec::new(&schema[end], Some(graph.ids.clone()), limits);
        Ok(Self { weights, ..Self::new(Locator::Adjacency(csr, codec), columns) })
    }

    fn of_arrays(table: &Vertices, schema: &[Type], limits: &Limits) -> Result<Self> {
        table.fetch()?;
        let (vertices, ids) = (table.ids.len(), Array::of_ids(&table.ids, schema[0].clone()));
        let column = |(array, ty): (&Array, &Type)| {
            let (array, ty) = (array.clone(), ty.clone());
            Deferred::new(move || Ok(array.slice(0..vertices)?.with_type(&ty)))
        };
        let columns = [&ids].into_iter().chain(&table.columns).zip(schema).map(column).collect();
        let codec = Codec::new(&schema[0], Some(table.ids.clone()), limits);
        Ok(Self::new(Locator::Arrays(vertices, table.present.bitmap()?.cloned(), codec), columns))
    }

    /// If there is such a list, [`locate`](Self::locate) gives spans of it, and it has the positions.
    pub fn listed(&self) -> Option<&[u32]> {
        if let Locator::Journal(postings) = &self.locator { postings.listed() } else { None }
    }

    /// A column of the relation, in the order that [`locate`](Self::locate) refers to.
    pub fn column(&self, column: usize) -> Result<&Column> {
        self.columns[column].get()
    }

    /// Consecutive rows of a [`column`](Self::column). Only those of a graph's weights are widened.
    pub fn slice(&self, column: usize, rows: Range<usize>) -> Result<Column> {
        match &self.weights {
            Some((weights, ty)) if column == Op::WEIGHT_COLUMN => Ok(weights.get()?.column(rows, ty)),
            _ => Ok(self.column(column)?.slice(rows)),
        }
    }

    /// The same for any rows.
    pub fn take(&self, column: usize, rows: &[u32]) -> Result<Column> {
        match &self.weights {
            Some((weights, ty)) if column == Op::WEIGHT_COLUMN => {
                Ok(weights.get()?.take(rows).column(0..rows.len(), ty))
            }
            _ => take_affordably(self.column(column)?, rows),
        }
    }

    /// Where the rows of each key start, and then where the last end. Only plain rows have them.
    pub fn boundaries(&self) -> Vec<u32> {
        match &self.locator {
            Locator::All(rows) => vec![0, *rows],
            Locator::Clusters(clusters) => clusters.boundaries(),
            Locator::Positions(segments, _) => (0..=segments.offsets[segments.offsets.len() - 1]).collect(),
            _ => Vec::new(),
        }
    }

    /// Where the matches of each probe row lie.
    pub fn locate<'a>(
        &self,
        mut keys: impl Iterator<Item = &'a Column>,
        rows: usize,
    ) -> Result<Vec<Range<u32>>> {
        let mut spans = self.locator.locate(&mut keys, rows)?;
        for ((column, codec), wanted) in self.compared.iter().zip(keys) {
            let found = positions(&spans, |span| !span.is_empty());
            let places = Vec::from_iter(found.iter().map(|&row| spans[row as usize].start));
            let (own, wanted) = (codec.encode(&self.column(*column)?.take(&places))?, codec.look_up(wanted)?);
            for (row, own) in found.into_iter().map(|row| row as usize).zip(own) {
                spans[row].end -= u32::from(own != wanted[row]);
            }
        }
        Ok(spans)
    }
}

impl Locator {
    /// Takes as many of `keys` as it was built on.
    fn locate(&self, keys: &mut dyn Iterator<Item = &Column>, rows: usize) -> Result<Vec<Range<u32>>> {
        match self {
            Self::All(all) => Ok(vec![0..*all; rows]),
            Self::Clusters(clusters) => Ok(clusters.spans(clusters.directory.find(keys, rows)?)),
            Self::Journal(postings) => postings.locate(keys, rows),
            Self::Positions(segments, first) => {
                let mut keys = Vec::from_iter(keys);
                let Some(Column::Long(positions)) = keys.pop().map(Column::decoded) else {
                    return Err(Error::internal("a position is not a long"));
                };
                let mut spans = segments.spans(segments.directory.find(keys.into_iter(), rows)?);
                for (span, &position) in spans.iter_mut().zip(&positions[..]) {
                    let start =
                        span.start + (position.wrapping_sub(*first) as u64).min(span.len() as u64) as u32;
                    *span = start..span.end.min(start.saturating_add(1));
                }
                Ok(spans)
            }
            Self::Arrays(vertices, present, codec) => {
                let span = |vertex: i64| {
                    let at = vertex as usize;
                    let is_found =
                        at < *vertices && present.as_ref().is_none_or(|present| present.contains(at));
                    vertex as u32..(vertex as u32).wrapping_add(is_found.into())
                };
                let vertices = keys.next().map(|column| codec.look_up(column)).transpose()?;
                Ok(vertices.unwrap_or_default().into_iter().map(span).collect())
            }
            Self::Adjacency(csr, codec) => {
                let mut vertices = || keys.next().map(|column| codec.look_up(column)).transpose();
                let row = |vertex: i64| if vertex < 0 { 0..0 } else { csr.rows.range(vertex as usize) };
                let narrow = |span: Range<usize>| span.start as u32..span.end as u32;
                let near = vertices()?.unwrap_or_default();
                Ok(match vertices()? {
                    None => near.iter().map(|&vertex| narrow(row(vertex))).collect(),
                    Some(far) => {
                        near.iter().zip(far).map(|(&u, v)| narrow(edges_to(csr, row(u), v))).collect()
                    }
                })
            }
        }
    }
}

/// The rows that have these values in these columns, from an index. `None` the first time that they are asked
/// for, since one scan costs less.
pub(in crate::exec) fn rows_with(
    relation: &Relation,
    values: &[(usize, &Column)],
    limits: &Limits,
) -> Result<Option<Batch>> {
    let keys: Keys =
        values.iter().map(|&(column, _)| Expr::Variable(column, relation.schema()[column].clone())).collect();
    if Index::is_free(relation, &keys) || request_index(relation, &keys)? {
        return Ok(None);
    }
    let index = Index::of(relation, &keys, limits)?;
    let span = index.locate(values.iter().map(|(_, value)| *value), 1)?.remove(0);
    let column = |column| Ok(index.column(column)?.slice(span.start as usize..span.end as usize));
    Ok(Some(Batch::new((0..relation.schema().len()).map(column).collect::<Result<_>>()?)))
}

/// The columns of `keys`, if the relation is held in a way that finds rows by them.
pub(super) fn own_index(relation: &Relation, keys: &[Expr]) -> Option<Vec<usize>> {
    let fits = match (relation.shape(), keys.first()?) {
        (Shape::Vertices { others, .. }, first) => others.rows == 0 && first.as_variable() == Some(0),
        // A table that may never change is indexed sooner by all threads at once.
        (Shape::Journal(journal), _) => !journal.is_first,
        _ => false,
    };
    fits.then(|| plain_columns(keys))?
}

/// The rows by all keys but the last, if that numbers the rows of each as a window or a rank does, and the first number.
fn numbered_segments(keys: &Batch, limits: &Limits) -> Result<Option<(Clusters, i64)>> {
    let [_, .., numbers @ Column::Long(positions)] = &keys.columns[..] else { return Ok(None) };
    let Some(&first @ (0 | 1)) = positions.first() else { return Ok(None) };
    if !positions.array_windows().all(|&[a, b]| b == first || b.wrapping_sub(1) == a) {
        return Ok(None);
    }
    let segments = Clusters::of(&keys.project(0..keys.columns.len() - 1), limits)?;
    let expected =
        segments.offsets.array_windows().flat_map(|&[start, end]| first..first + i64::from(end - start));
    let is_numbered =
        matches!(segments.arrange(numbers), Column::Long(own) if own.iter().copied().eq(expected));
    Ok(is_numbered.then_some((segments, first)))
}

fn plain_columns(keys: &[Expr]) -> Option<Vec<usize>> {
    keys.iter().map(Expr::as_variable).collect()
}

/// The entries of a sorted row that name `neighbor`.
fn edges_to(csr: &Csr, row: Range<usize>, neighbor: i64) -> Range<usize> {
    let start = row.start + csr.neighbors[row.clone()].partition_point(|&other| i64::from(other) < neighbor);
    start
        ..start
            + csr.neighbors[start..row.end].iter().take_while(|&&other| i64::from(other) == neighbor).count()
}

/// The end whose adjacency answers a lookup by these keys.
fn graph_end(keys: &[Expr]) -> Option<usize> {
    match keys {
        [Expr::Variable(end @ (0 | 1), _)] => Some(*end),
        [Expr::Variable(0, _), Expr::Variable(1, _)] => Some(0),
        _ => None,
    }
}

pub(super) fn key_columns(batch: &Batch, keys: &[Expr], limits: &Limits) -> Result<Batch> {
    let column = |key: &Expr| match key.as_variable() {
        Some(column) => Ok(batch.columns[column].clone()),
        None => {
            let evaluate =
                |rows: Range<usize>| eval::evaluate(key, &batch.slice(rows.clone()).columns, rows.len());
            let pieces = in_pieces(batch.rows, eval::BATCH, limits, evaluate)?;
            Column::concat(&key.ty(), &pieces.iter().collect::<Vec<_>>())
        }
    };
    Ok(Batch { rows: batch.rows, columns: keys.iter().map(column).collect::<Result<_>>()? })
}
