//! Relations as vertex arrays.

use std::sync::Arc;

use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::exec::{Relation, Shape};
use crate::kernel::{Vertices, coded};
use crate::storage::{Batch, Buffer, Column, Dictionary, Type};

/// A relation keyed by its first column, cut in two by whether a dictionary has the key.
#[derive(Clone)]
pub(crate) struct VertexTable {
    pub known: Vertices,
    pub others: Batch,
}

/// The same cut, as rows: for seeds, which are often too few to be worth arrays.
pub(in crate::exec) struct VertexRows {
    pub vertices: Buffer<u32>,
    pub columns: Vec<Column>,
    pub others: Batch,
}

/// A cache key that stands for one dictionary.
struct KeyedBy(Arc<Dictionary>);

impl PartialEq for KeyedBy {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Whether so few rows are handled sooner one by one than in a pass over arrays.
pub(in crate::exec) fn are_few(rows: usize, ids: &Dictionary) -> bool {
    const VERTICES_PER_ROW: usize = 32;
    rows * VERTICES_PER_ROW < ids.len()
}

/// The dictionary of a relation that is held as vertex arrays.
pub(super) fn ids_of(relation: &Relation) -> Option<&Arc<Dictionary>> {
    if let Shape::Vertices { table, .. } = relation.shape() { Some(&table.ids) } else { None }
}

impl VertexTable {
    pub fn of(relation: &Relation, ids: &Arc<Dictionary>) -> Attempt<Self> {
        if let Shape::Vertices { table, others } = relation.shape()
            && Arc::ptr_eq(&table.ids, ids)
        {
            return Ok(Self { known: table.clone(), others: others.clone() });
        }
        let scatter = || {
            let VertexRows { vertices, columns, others } = VertexRows::of(relation, ids)?;
            let known = Vertices::scatter(ids.clone(), &vertices, &columns);
            Ok(Self { known: known.or_decline("a table has more than one row for a vertex")?, others })
        };
        Ok(relation.cached(KeyedBy(ids.clone()), || settle(scatter()))??)
    }

    pub fn into_relation(self, schema: &[Type]) -> Relation {
        Relation::new(Shape::Vertices { table: self.known, others: self.others }, schema.to_vec())
    }
}

impl VertexRows {
    pub fn of(relation: &Relation, ids: &Arc<Dictionary>) -> Attempt<Self> {
        let is_id = |key: &Type| key.can_name(&ids.ty());
        require(relation.schema().first().is_some_and(is_id), "a table's key is not of the vertices' type")?;
        require(!matches!(relation.shape(), Shape::Graph(_)), "a table has more than one row for a vertex")?;
        let mut rows = relation.batch()?;
        let mut vertices = ids.find(&rows.columns[0]);
        let mut others = Batch::empty(relation.schema());
        if vertices.contains(&Dictionary::MISSING) {
            let (known, missing): (Vec<u32>, Vec<u32>) =
                (0..rows.rows as u32).partition(|&row| vertices[row as usize] != Dictionary::MISSING);
            vertices = known.iter().map(|&row| vertices[row as usize]).collect();
            (rows, others) = (rows.take(&known), rows.take(&missing));
        }
        let columns =
            rows.columns[1..].iter().map(|column| as_array(column, ids)).collect::<Option<Vec<_>>>();
        Ok(Self { vertices, columns: columns.or_decline("a column holds text or lists")?, others })
    }
}

/// The column as numbers, bools, or vertices of `ids`.
fn as_array(column: &Column, ids: &Arc<Dictionary>) -> Option<Column> {
    match (column, column.ty()) {
        (Column::Dictionary(coded), _) if Arc::ptr_eq(&coded.dictionary, ids) => Some(column.clone()),
        (_, Type::String) if ids.ty() == Type::String => {
            let codes = Some(ids.find(column)).filter(|codes| !codes.contains(&Dictionary::MISSING))?;
            Some(coded(codes, ids, Type::String))
        }
        (_, ty) => (ty == Type::Bool || ty.is_number()).then(|| column.decoded()),
    }
}
