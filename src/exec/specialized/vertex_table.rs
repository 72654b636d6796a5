//! Relations as vertex arrays.

use std::sync::Arc;

use super::{vertex_query, vertex_reduce};
use crate::error::Result;
use crate::exec::relation::Shape;
use crate::exec::{Executor, Relation};
use crate::kernel::Vertices;
use crate::plan::{Op, Plan};
use crate::storage::{Batch, Buffer, Coded, Codes, Column, Dictionary, Type};

/// A relation keyed by its first column, cut in two by whether a dictionary has the key.
#[derive(Clone)]
pub(super) struct VertexTable {
    pub known: Vertices,
    pub others: Batch,
}

/// The same cut, as rows: for seeds, which are often too few to be worth arrays.
pub(super) struct VertexRows {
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

/// The dictionary of a relation that is held as vertex arrays.
pub(super) fn ids_of(relation: &Relation) -> Option<&Arc<Dictionary>> {
    if let Shape::Vertices { table, .. } = relation.shape() { Some(&table.ids) } else { None }
}

/// Evaluates a node for a kernel over `ids`. What changes with each pass is computed on vertex
/// arrays even where its inputs are plain rows, so that their keys are looked up only once.
pub(super) fn evaluate_over(executor: &mut Executor, plan: &Plan, ids: &Arc<Dictionary>) -> Result<Relation> {
    let arrays = match &plan.op {
        Op::Select(_) if executor.varies(plan) => vertex_query::select(executor, plan, Some(ids))?,
        Op::Reduce(reduction) if executor.varies(plan) => {
            vertex_reduce::reduce(executor, plan, reduction, Some(ids))?
        }
        _ => None,
    };
    arrays.map_or_else(|| executor.evaluate(plan), Ok)
}

impl VertexTable {
    /// `None` if a key repeats, or a column cannot be a vertex array.
    pub fn of(relation: &Relation, ids: &Arc<Dictionary>) -> Result<Option<Self>> {
        if let Shape::Vertices { table, others } = relation.shape()
            && Arc::ptr_eq(&table.ids, ids)
        {
            return Ok(Some(Self { known: table.clone(), others: others.clone() }));
        }
        relation.cached(KeyedBy(ids.clone()), || {
            let Some(VertexRows { vertices, columns, others }) = VertexRows::of(relation, ids)? else {
                return Ok(None);
            };
            Ok(Vertices::scatter(ids.clone(), &vertices, &columns).map(|known| Self { known, others }))
        })
    }

    pub fn into_relation(self, schema: &[Type]) -> Relation {
        Relation::new(Shape::Vertices { table: self.known, others: self.others }, schema.to_vec())
    }
}

impl VertexRows {
    /// `None` if the key is not of the ids' kind, or a column cannot be a vertex array.
    pub fn of(relation: &Relation, ids: &Arc<Dictionary>) -> Result<Option<Self>> {
        let is_id = |key: &Type| *key == ids.ty() || (key.is_integer() && ids.ty().is_integer());
        if !relation.schema().first().is_some_and(is_id) || matches!(relation.shape(), Shape::Graph(_)) {
            return Ok(None);
        }
        let mut rows = relation.batch()?;
        let mut vertices = ids.find(&rows.columns[0]);
        let mut others = Batch::empty(relation.schema());
        if vertices.contains(&Dictionary::MISSING) {
            let (known, missing): (Vec<u32>, Vec<u32>) =
                (0..rows.rows as u32).partition(|&row| vertices[row as usize] != Dictionary::MISSING);
            vertices = known.iter().map(|&row| vertices[row as usize]).collect();
            (rows, others) = (rows.take(&known), rows.take(&missing));
        }
        let columns = rows.columns[1..].iter().map(|column| as_array(column, ids)).collect::<Option<_>>();
        Ok(columns.map(|columns| Self { vertices, columns, others }))
    }
}

/// The column as numbers, bools, or vertices of `ids`.
fn as_array(column: &Column, ids: &Arc<Dictionary>) -> Option<Column> {
    match (column, column.ty()) {
        (Column::Coded(coded), _) if Arc::ptr_eq(&coded.dictionary, ids) => Some(column.clone()),
        (_, Type::String) if ids.ty() == Type::String => {
            let codes = Some(ids.find(column)).filter(|codes| !codes.contains(&Dictionary::MISSING))?;
            Some(Column::Coded(Coded {
                codes: Codes::Listed(codes),
                dictionary: ids.clone(),
                ty: Type::String,
            }))
        }
        (_, ty) => (ty == Type::Bool || ty.is_number()).then(|| column.decoded()),
    }
}
