//! A property as a program declares it.

use std::sync::Arc;

use super::EDGE_ROLES;
use crate::error::{Error, Result};
use crate::formats::Graph;
use crate::storage::graph::{EdgeTable, Property, RepeatRun};
use crate::storage::{Column, Csr, Deferred, Series, Type, Workspace};

impl Graph {
    /// The distinct (source, target) pairs, an undirected edge counting twice.
    pub(crate) fn pairs(&self) -> u64 {
        self.provenance.pairs
    }

    /// Every row of the input. A graph without properties has them in its matrix and its counts of repeats.
    pub(crate) fn edge_table(&self) -> Result<Arc<EdgeTable>> {
        if let Some(table) = &self.matrix.properties.edges {
            return Ok(table.clone());
        }
        let (runs, len) = (self.require_counted_repeats()?, self.matrix.facts.entries);
        if len.saturating_add(RepeatRun::total(runs)) > EdgeTable::MOST_ENTRIES {
            return Err(Error::data(
                "a graph of 2^31 edges or more has only a weight, which is a plain number",
            ));
        }
        let columns = vec![Property::new(EDGE_ROLES[2], self.matrix.weights()?)];
        let rows = self.matrix.outgoing.csr.clone();
        let table = EdgeTable { rows, columns, weight: Some(0), is_merged: runs.is_empty() };
        if runs.is_empty() {
            return Ok(table.into());
        }
        let again =
            RepeatRun::among(runs, 0..len as usize).flat_map(|(entry, repeats)| vec![entry as u32; repeats]);
        let mut entries = Vec::from_iter((0..len as u32).chain(again));
        entries.sort();
        table.filtered(&entries, &Workspace::unbounded()).map(Arc::new)
    }

    /// The values as type `ty`, if none changes. They are those of the vertices, or else of the entries of `edges`.
    pub(crate) fn read_property(
        &self,
        property: &Property,
        ty: &Type,
        edges: Option<&Csr>,
    ) -> Result<Column> {
        let (values, name) = (property.series()?, &property.name);
        let (Some(lists), _) = values.presence() else { return cast(&values, ty, name) };
        let Some(row) = lists.ranges().position(|list| list.is_empty()).filter(|_| !ty.is_optional()) else {
            return cast(&values, ty, name);
        };
        let id = |vertex: usize| self.matrix.ids.ids().value(vertex);
        let owner = match edges {
            Some(csr) => {
                format!("the edge from {} to {}", id(csr.rows.list_at(row)), id(csr.neighbors[row] as usize))
            }
            None => format!("the vertex {}", id(row)),
        };
        Err(Error::data(format!("{owner} has no `{name}`"))
            .with_help(format!("declare the column as `{ty}?`")))
    }
}

fn cast(values: &Series, ty: &Type, name: &str) -> Result<Column> {
    Ok(values.cast(ty).map_err(|error| error.in_context(format_args!("property `{name}`")))?.0)
}

impl EdgeTable {
    /// The weight of each row, which is 1 if the input gave none.
    pub(crate) fn weights(&self) -> Result<Property> {
        let (len, name) = (self.rows.get()?.neighbors.len(), EDGE_ROLES[2].into());
        let ones = Deferred::new(move || Ok(Column::Long(vec![1; len].into())));
        Ok(self.weight.map_or(Property { name, ty: Type::Long, values: ones }, |at| self.columns[at].clone()))
    }
}
