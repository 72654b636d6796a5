//! Making another property the weight.

use std::sync::Arc;

use super::{EDGE_ROLES, position_of};
use crate::error::{Error, Result};
use crate::formats::graph::Provenance;
use crate::formats::{Graph, ReadContext, ReadOptions};
use crate::monitor::Monitor;
use crate::storage::graph::{Built, Duplicates, EdgeTable, Properties};
use crate::storage::{Column, Series, Type};

impl Graph {
    /// The same graph, in which the edges' property `name` is the weight. The old weight becomes a property.
    pub fn with_weight(&self, name: &str, monitor: &Monitor) -> Result<Self> {
        ReadContext::run(&ReadOptions::default(), monitor, |context| self.weighed_by(name, context))
    }

    pub(in crate::formats) fn weighed_by(&self, name: &str, context: ReadContext) -> Result<Self> {
        let Properties { edges, weight_name, .. } = &self.matrix.properties;
        let names = edges.iter().flat_map(|table| &table.columns).map(|column| &*column.name);
        let (table, at) = match edges.as_deref().zip(position_of(names, name)) {
            Some((table, at)) if table.weight != Some(at) => (table, at),
            Some(_) => return Ok(self.clone()),
            None => {
                let own = weight_name.as_deref().into_iter().chain([EDGE_ROLES[2]]);
                if self.provenance.weighted
                    && own.into_iter().any(|own| position_of([own].into_iter(), name).is_some())
                {
                    return Ok(self.clone());
                }
                let error = Error::data(format!("there is no property `{name}` to be the weight"));
                return Err(error.with_help(self.matrix.properties.listed(true)));
            }
        };
        let column = &table.columns[at];
        let weights = column.series()?.as_weights().map_err(|error| error.in_column(&column.name))?;
        let (directed, rows) = (self.provenance.directed, table.rows.get()?);
        let duplicates = if table.is_merged { Duplicates::Merge } else { Duplicates::Count };
        let Built { mut graph, tally, .. } =
            self.matrix.reweighed((rows, &weights), !directed, duplicates, context.workspace)?;
        self.check_unchanged()?;
        graph.properties = Properties {
            edges: Some(Arc::new(EdgeTable { weight: Some(at), ..table.clone() })),
            weight_name: Some(column.name.clone()),
            ..self.matrix.properties.clone()
        };
        let repeats = tally.merged_edges(directed);
        let provenance = Provenance { weighted: true, repeats, unread_column: None, ..self.provenance };
        Ok(Self { matrix: graph, provenance, ..self.clone() })
    }
}

impl Series {
    /// The numbers that a matrix holds for these values: a decimal weighs the nearest double.
    pub(in crate::formats) fn as_weights(&self) -> Result<Column> {
        let (_, values) = self.presence();
        match self.ty().required() {
            _ if values.len() < self.len() => {
                Err(Error::data("an edge has no value, and each needs a weight"))
            }
            ty if ty.is_number() => Ok(values),
            ty @ &Type::Decimal(scale) => {
                let number = if scale == 0 { Type::Long } else { Type::Double };
                Ok(Self::stored(values, ty.clone()).cast(&number)?.0)
            }
            ty => Err(Error::data(format!("weights must be numbers, not of type {ty}"))),
        }
    }
}
