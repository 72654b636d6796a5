//! From the rows that a build kept to the table of a graph's edges.

use std::ops::Range;
use std::sync::Arc;

use super::{EDGE_ROLES, Field, Fields, distinct_names};
use crate::error::{Error, Result};
use crate::formats::messages::abridged;
use crate::storage::graph::{EdgeBatch, EdgeTable, NumberedRows, Property};
use crate::storage::{self, Column, Deferred, Series, Type, Workspace};

/// The columns that a reader gives beside the ends and the weight of each edge.
#[derive(Clone, Default)]
pub(in crate::formats) struct EdgeFields {
    pub others: Fields,
    /// Whether the first of those is the weight again, as the decimal that the matrix cannot hold.
    pub starts_with_weight: bool,
    pub weight_name: Option<Arc<str>>,
}

impl EdgeFields {
    /// For a table of sources, targets, perhaps weights, and properties.
    pub fn of_table(names: &[String], types: &[Type], weighted: bool, weight_name: Option<Arc<str>>) -> Self {
        let starts_with_weight = weighted && matches!(types[2].required(), Type::Decimal(_));
        let first = 2 + usize::from(weighted && !starts_with_weight);
        let others = (first..names.len()).map(|at| (at, Field::typed(&names[at], &types[at]))).collect();
        Self { others, starts_with_weight, weight_name }
    }

    /// Some rows of such a table. Its weights are not optional.
    pub fn batch_of_table(&self, columns: &[Column], weighted: bool) -> Result<EdgeBatch> {
        let others = self.others.series(&columns[2 + usize::from(weighted && !self.starts_with_weight)..]);
        let exact = others.first().filter(|_| self.starts_with_weight).map(Series::as_weights).transpose()?;
        let weights = exact.as_ref().or(columns.get(2).filter(|_| weighted));
        Ok(EdgeBatch::new(columns[0].decoded(), columns[1].decoded(), weights)?.with_columns(others))
    }

    pub fn table(&self, rows: NumberedRows, is_weighted: bool, workspace: &Workspace) -> Result<EdgeTable> {
        let (mut fields, mut columns) = (Vec::from_iter(self.others.iter().cloned()), rows.columns);
        if is_weighted && !self.starts_with_weight {
            fields.insert(0, Field::typed("", &rows.weights.ty()));
            columns.insert(0, rows.weights);
        }
        if is_weighted {
            fields[0].name = self.weight_name.as_deref().unwrap_or(EDGE_ROLES[2]).into();
        }
        let names = distinct_names(&[], fields.iter().map(|field| &*field.name));
        let property = |((name, field), values): ((String, &Field), Series)| {
            Ok(Property::new(name, field.settle(values, workspace)?.gathered(&rows.numbers, workspace)?))
        };
        let columns = names.into_iter().zip(&fields).zip(columns).map(property).collect::<Result<_>>()?;
        Ok(EdgeTable {
            rows: Deferred::ready(rows.csr),
            columns,
            weight: is_weighted.then_some(0),
            is_merged: false,
        })
    }
}

impl EdgeTable {
    /// One row for each entry of a `matrix` that has summed them, with the properties that this leaves whole.
    pub(in crate::formats) fn summed(&self, matrix: &storage::Graph, workspace: &Workspace) -> Result<Self> {
        let rows = self.rows.get()?;
        let firsts = rows.first_entries_within(&[], workspace)?;
        let (mut kept, mut lost) = (Vec::new(), Vec::new());
        for column in self.others() {
            match rows.first_entries_within(&[column.values.get()?.clone()], workspace)?.len() == firsts.len()
            {
                true => kept.push(column.clone()),
                false => lost.push(format!("`{}`", column.name)),
            }
        }
        if !lost.is_empty() {
            workspace
                .monitor
                .note(format!("leaving out {}, in which the summed edges differ", abridged(&lost)));
        }
        let weight = self.weight.map(|at| &self.columns[at]);
        let totals = match weight {
            Some(Property { ty: ty @ Type::Decimal(_), values, .. })
                if let Column::Long(units) = values.get()? =>
            {
                let total = |pair: Range<usize>| {
                    units[pair].iter().try_fold(0, |sum, &units: &i64| units.checked_add(sum))
                };
                let totals: Option<_> = rows.pairs(0..rows.rows.len()).map(total).collect();
                let overflow = || Error::data(format!("a total weight does not fit the type {ty}"));
                Series::stored(Column::Long(totals.ok_or_else(overflow)?), ty.clone())
            }
            _ => matrix.weights()?,
        };
        let mut table = Self { columns: kept, ..self.clone() }.filtered(&firsts, workspace)?;
        table.columns.insert(0, Property::new(weight.map_or(EDGE_ROLES[2], |column| &column.name), totals));
        Ok(Self { weight: Some(0), is_merged: true, ..table })
    }
}
