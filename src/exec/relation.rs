//! What an operator returns: a bag of rows, in whichever shape they were made.

use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, Weak};

use super::journal::Journal;
use crate::error::Result;
use crate::kernel::Vertices;
use crate::kernel::lanes::Lanes;
use crate::kernel::relational::Rows;
use crate::limits::{afford, batch_bytes, column_bytes};
use crate::parallel::lock;
use crate::storage::graph::Entries;
use crate::storage::{Batch, Codes, Column, DictionaryColumn, Graph, Type, Value};

/// An immutable relation, with the indexes that have been built on it. Clones share both.
#[derive(Clone)]
pub(crate) struct Relation(Arc<Inner>);

struct Inner {
    shape: Shape,
    schema: Vec<Type>,
    /// Each entry is a `(K, V)` of [`Relation::cached`].
    cache: Mutex<Vec<Box<dyn Any + Send>>>,
}

#[derive(Clone)]
pub(crate) enum Shape {
    Rows(Batch),
    /// Keyed by its first column. `others` has the rows whose key the dictionary lacks.
    Vertices {
        table: Vertices,
        others: Batch,
    },
    /// Source, target and, if the schema has a third column, weight.
    Graph(Graph),
    Lanes(Arc<Lanes>),
    Passes(Passes),
    Journal(Journal),
    /// Plain rows that an accelerator made, and still holds.
    Resident(Rows),
}

/// A table whose first column is a pass number, as one relation for each pass.
#[derive(Clone, Default)]
pub(crate) struct Passes {
    /// Oldest first, and without the pass column.
    pub kept: Vec<(i32, Relation)>,
    pub discarded: Option<RangeInclusive<i32>>,
}

impl Relation {
    pub fn new(shape: Shape, schema: Vec<Type>) -> Self {
        Self(Arc::new(Inner { shape, schema, cache: Mutex::default() }))
    }

    pub fn empty(schema: &[Type]) -> Self {
        Batch::empty(schema).into()
    }

    /// Each vertex that has a row in `table`, and its columns.
    pub fn vertices(table: Vertices, schema: Vec<Type>) -> Self {
        Self::new(Shape::Vertices { table, others: Batch::empty(&schema) }, schema)
    }

    /// The graph's edges as [`Op::Edges`](crate::plan::Op::Edges) has them.
    pub fn edges(graph: &Graph, schema: Vec<Type>) -> Result<Self> {
        let graph = if schema.len() == 2 { graph.without_weights()? } else { graph.clone() };
        Ok(Self::new(Shape::Graph(graph), schema))
    }

    /// Rows whose first two columns are the ends of these entries, in their order.
    pub fn of_entries(rows: Batch, entries: Entries) -> Self {
        let relation = Self::from(rows);
        lock(&relation.0.cache).push(Box::new(((), entries)));
        relation
    }

    /// What [`of_entries`](Self::of_entries) was given.
    pub(super) fn entries(&self) -> Option<Entries> {
        self.known(&())
    }

    /// Tells this relation from any other, without keeping its rows alive.
    pub fn identity(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::<Inner>::downgrade(&self.0)
    }

    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub fn schema(&self) -> &[Type] {
        &self.0.schema
    }

    /// The number of rows. It can fail only where they have yet to be counted.
    pub fn len(&self) -> Result<usize> {
        Ok(match self.shape() {
            Shape::Vertices { table, others } => self.cached((), || table.count())? + others.rows,
            Shape::Passes(passes) => passes.kept.iter().map(|(_, pass)| pass.len()).sum::<Result<_>>()?,
            Shape::Rows(_) | Shape::Graph(_) | Shape::Lanes(_) | Shape::Journal(_) | Shape::Resident(_) => {
                self.len_estimate()
            }
        })
    }

    /// The number of rows, or a bound on it where counting would take a read-back.
    pub fn len_estimate(&self) -> usize {
        match self.shape() {
            Shape::Rows(batch) => batch.rows,
            Shape::Vertices { table, others } => {
                let count = || table.count_if_on_host().and_then(|count| self.cached((), || Ok(count)).ok());
                self.known(&()).or_else(count).unwrap_or(table.ids.len()) + others.rows
            }
            Shape::Graph(graph) => graph.facts.entries as usize,
            Shape::Lanes(lanes) => lanes.matrices.len,
            Shape::Passes(passes) => passes.kept.iter().map(|(_, pass)| pass.len_estimate()).sum(),
            Shape::Journal(journal) => journal.len(),
            Shape::Resident(rows) => rows.len(),
        }
    }

    /// The memory of its rows, unless a graph or vertex arrays hold them.
    pub(super) fn own_bytes(&self) -> usize {
        match self.shape() {
            Shape::Rows(batch) => batch_bytes(batch),
            Shape::Lanes(lanes) => {
                let on_host = lanes.matrices.values.iter().filter(|cells| cells.column.is_on_host());
                batch_bytes(&lanes.keys)
                    + on_host.flat_map(|cells| cells.host()).map(column_bytes).sum::<usize>()
            }
            Shape::Journal(journal) => batch_bytes(&journal.added),
            _ => 0,
        }
    }

    /// The only row, if this is a plain table with exactly one.
    pub fn single_row(&self) -> Option<Vec<Value>> {
        match self.shape() {
            Shape::Rows(batch) if batch.rows == 1 => Some(batch.row(0)),
            _ => None,
        }
    }

    /// The rows as flat columns, built at most once. Vertices stay coded.
    pub fn batch(&self) -> Result<Batch> {
        let schema = self.schema();
        match self.shape() {
            Shape::Rows(batch) => Ok(batch.clone()),
            Shape::Vertices { table, others } => self.cached((), || vertex_rows(table, others, schema)),
            Shape::Graph(graph) => self.cached((), || edge_rows(graph, schema)),
            Shape::Lanes(lanes) => self.cached((), || {
                afford(8 * lanes.matrices.len * schema.len()).and_then(|()| lanes.flattened())
            }),
            Shape::Passes(passes) => self.cached((), || pass_rows(passes, schema)),
            Shape::Journal(journal) => self.cached((), || Ok(journal.rows())),
            Shape::Resident(rows) => self.cached((), || rows.read_back()),
        }
    }

    /// The same for a caller that reads them once, so that they are not kept.
    #[cfg(feature = "cluster")]
    pub fn batch_once(&self) -> Result<Batch> {
        Self::new(self.shape().clone(), self.schema().to_vec()).batch()
    }

    /// The same rows, which need no mapped file.
    pub fn unmapped(&self) -> Result<Self> {
        let shape = match self.shape() {
            Shape::Vertices { table, others } => {
                Shape::Vertices { table: table.clone(), others: others.unmapped() }
            }
            Shape::Lanes(lanes) => Shape::Lanes(Arc::new(lanes.unmapped())),
            Shape::Passes(Passes { kept, discarded }) => {
                let kept = kept.iter().map(|(pass, rows)| Ok((*pass, rows.unmapped()?)));
                Shape::Passes(Passes { kept: kept.collect::<Result<_>>()?, discarded: discarded.clone() })
            }
            Shape::Rows(_) | Shape::Graph(_) | Shape::Journal(_) | Shape::Resident(_) => {
                Shape::Rows(self.batch()?.unmapped())
            }
        };
        Ok(Self::new(shape, self.schema().to_vec()))
    }

    /// Its rows, and perhaps some that it once had, for what needs only their encoding or a sample.
    pub fn like_its_rows(&self) -> Result<Batch> {
        if let Shape::Journal(journal) = self.shape() { Ok(journal.added.clone()) } else { self.batch() }
    }

    /// The same rows, as a table to change in place.
    pub(super) fn journal(&self) -> Result<Journal> {
        match self.shape() {
            Shape::Journal(journal) => Ok(journal.clone()),
            _ => Ok(Journal::new(self.batch()?, None)),
        }
    }

    fn known<K: PartialEq + 'static, V: Clone + 'static>(&self, key: &K) -> Option<V> {
        let cache = lock(&self.0.cache);
        let mut entries = cache.iter().filter_map(|entry| entry.downcast_ref::<(K, V)>());
        entries.find(|entry| entry.0 == *key).map(|(_, value)| value.clone())
    }

    /// What `make` gave for this key before, or else what it gives now.
    pub fn cached<K, V>(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V>
    where
        K: PartialEq + Send + 'static,
        V: Clone + Send + 'static,
    {
        if let Some(value) = self.known(&key) {
            return Ok(value);
        }
        // No lock is held, as `make` may ask this relation for something else.
        let value = make()?;
        lock(&self.0.cache).push(Box::new((key, value.clone())));
        Ok(value)
    }
}

impl From<Batch> for Relation {
    fn from(batch: Batch) -> Self {
        let schema = batch.types();
        Self::new(Shape::Rows(batch), schema)
    }
}

fn vertex_rows(table: &Vertices, others: &Batch, schema: &[Type]) -> Result<Batch> {
    let (codes, values) = table.gather()?;
    let keys =
        Column::Dictionary(DictionaryColumn { codes, dictionary: table.ids.clone(), ty: schema[0].clone() });
    let rows = Batch::new(std::iter::once(keys).chain(values).collect());
    Batch::concat(schema, &[rows.with_types(schema), others.clone()])
}

fn edge_rows(graph: &Graph, schema: &[Type]) -> Result<Batch> {
    let csr = graph.outgoing.csr.get()?;
    let sources = csr.rows_of(0..csr.neighbors.len());
    let ends = [sources.into(), csr.neighbors.clone()].into_iter().zip(schema).map(|(codes, ty)| {
        Column::Dictionary(DictionaryColumn {
            codes: Codes::Listed(codes),
            dictionary: graph.ids.clone(),
            ty: ty.clone(),
        })
    });
    let mut columns: Vec<Column> = ends.collect();
    if let Some(ty) = schema.get(2) {
        columns.push(graph.outgoing.weights.get()?.column(0..csr.neighbors.len(), ty));
    }
    Ok(Batch::new(columns))
}

fn pass_rows(passes: &Passes, schema: &[Type]) -> Result<Batch> {
    let numbered = |(pass, rows): &(i32, Relation)| {
        let mut batch = rows.batch()?;
        batch.columns.insert(0, Column::repeat(&Value::Int(*pass), batch.rows));
        Ok(batch)
    };
    Batch::concat(schema, &passes.kept.iter().map(numbered).collect::<Result<Vec<_>>>()?)
}

impl Column {
    /// A kernel's vertices have the type of the dictionary. This gives them the program's.
    pub fn with_type(self, ty: &Type) -> Self {
        match self {
            Self::Dictionary(coded) => Self::Dictionary(DictionaryColumn { ty: ty.clone(), ..coded }),
            plain => plain,
        }
    }
}

impl Batch {
    pub fn with_types(self, schema: &[Type]) -> Self {
        let columns = self.columns.into_iter().zip(schema).map(|(column, ty)| column.with_type(ty));
        Self { rows: self.rows, columns: columns.collect() }
    }
}
