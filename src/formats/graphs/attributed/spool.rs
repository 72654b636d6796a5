//! Batches of edges that wait, in memory or on disk, for the end of their file.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::cast::concat;
use crate::storage::{Buffer, Column, ColumnSpool, Workspace};

pub(super) struct EdgeSpool {
    columns: ColumnSpool,
    /// For each batch, the positions of its attributes in the header, and then among the declarations.
    batches: Vec<[Vec<usize>; 2]>,
}

pub(super) struct SpooledEdges {
    pub ends: [Column; 2],
    pub lines: Buffer<i64>,
    pub directions: Buffer<i32>,
    /// The edges that have a weight, and their weights.
    weights: Option<[Column; 2]>,
    /// The same for each property, by its position among the declarations.
    properties: Vec<(usize, [Column; 2])>,
}

impl EdgeSpool {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { columns: ColumnSpool::new(workspace), batches: Vec::new() }
    }

    /// Takes sources, targets, lines and directions, and then the rows and values of each attribute: first
    /// the numbers of those that may be the weight, and then the texts of the properties.
    pub fn push(&mut self, columns: Vec<Column>, attributes: [Vec<usize>; 2]) -> Result<()> {
        if columns[0].len() == 0 {
            return Ok(());
        }
        self.batches.push(attributes);
        columns.into_iter().try_for_each(|column| self.columns.push(column))
    }

    /// Every batch, with the attribute at position `weight` in the header.
    pub fn read(
        &mut self,
        weight: Option<usize>,
    ) -> Result<impl Iterator<Item = Result<SpooledEdges>> + Send> {
        let mut columns = self.columns.columns()?;
        Ok(self.batches.iter().map(move |[attributes, properties]| {
            let batch: Vec<Column> = columns
                .by_ref()
                .take(4 + 2 * (attributes.len() + properties.len()))
                .collect::<Result<_>>()?;
            let [sources, targets, Column::Long(lines), Column::Int(directions), rest @ ..] = &batch[..]
            else {
                return Err(Error::internal("a spooled batch in other types"));
            };
            let at = attributes.iter().position(|&attribute| Some(attribute) == weight);
            let weights = at.and_then(|at| rest.as_chunks().0.get(at).cloned());
            let texts = rest.as_chunks().0.iter().skip(attributes.len()).cloned();
            let (ends, properties) =
                ([sources.clone(), targets.clone()], properties.iter().copied().zip(texts).collect());
            Ok(SpooledEdges {
                ends,
                lines: lines.clone(),
                directions: directions.clone(),
                weights,
                properties,
            })
        }))
    }
}

impl SpooledEdges {
    pub fn property(&self, position: usize) -> Option<&[Column; 2]> {
        self.properties.iter().find(|&&(at, _)| at == position).map(|(_, sparse)| sparse)
    }

    /// A weight for each edge. `default` has one row.
    pub fn weights_or(&self, default: &Column) -> Result<Column> {
        let len = self.lines.len();
        let Some([Column::Int(rows), values]) = &self.weights else { return Ok(default.take(&vec![0; len])) };
        if rows.len() == len {
            return Ok(values.clone());
        }
        let mut picks = vec![rows.len() as u32; len];
        rows.iter().zip(0..).for_each(|(&row, at)| picks[row as usize] = at);
        Ok(concat(&[values.clone(), default.clone()])?.take(&picks))
    }
}
