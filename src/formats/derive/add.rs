//! A graph with more edges.

use crate::error::{Error, Result};
use crate::formats::cast::wider;
use crate::formats::properties::EDGE_ROLES;
use crate::formats::{Frame, Graph, NamedColumns};
use crate::monitor::Monitor;
use crate::storage::{Column, Dictionary, Series, Type};

const WEIGHT: &str = EDGE_ROLES[2];

impl Graph {
    /// The graph with an edge for each row too, and any vertices that those need. The other columns are the
    /// weight and the properties of their names. An edge that lacks one weighs 1, or has a null.
    pub fn with_edges(&self, edges: &dyn Frame, monitor: &Monitor) -> Result<Self> {
        let mut new = self.naming_weight(NamedColumns::keyed_by_edge(edges, true)?);
        let mut all = self.edges(monitor)?;
        let (old_rows, new_rows) = (all.rows(), new.rows());
        for end in 0..2 {
            let ids = Series::of(&self.ids_in(&new, end)?);
            self.check_new_ids(&ids)?;
            all.columns[end] = if old_rows == 0 { ids } else { joined(&all.columns[end], &ids)? };
        }
        let ones = |rows: usize| Series::from(vec![1_i64; rows]);
        let has_weights = new.named(2).any(|(name, _)| name == WEIGHT);
        match (self.provenance.weighted, has_weights) {
            (true, false) => new.set(2, WEIGHT, ones(new_rows)),
            (false, true) => all.insert(2, WEIGHT, ones(old_rows)),
            _ => (),
        }
        let nulls = |like: &Series, rows: usize| like.take(&vec![Dictionary::MISSING; rows]);
        for (name, values) in new.named(2) {
            if !all.names[2..].contains(name) {
                all.set(2, name, nulls(values, old_rows));
            }
        }
        for (name, old) in all.names.iter().zip(&mut all.columns).skip(2) {
            let given = new.named(2).find(|(own, _)| *own == name).map(|(_, values)| values.clone());
            *old = joined(old, &given.unwrap_or_else(|| nulls(old, new_rows)))
                .map_err(|it| it.in_column(name))?;
        }
        Ok(self.with_tables(&all, Some(&self.vertices()?), monitor)?.having_read(&edges.files()))
    }

    /// A column under the name that the graph's input had for the weight is the weight.
    pub(super) fn naming_weight(&self, mut edges: NamedColumns) -> NamedColumns {
        let own = self.info().weight_name.filter(|_| !edges.names[2..].iter().any(|name| name == WEIGHT));
        if let Some(name) = edges.names[2..].iter_mut().find(|name| own.as_ref() == Some(name)) {
            *name = WEIGHT.into();
        }
        edges
    }

    fn check_new_ids(&self, ids: &Series) -> Result<()> {
        if self.provenance.bipartite {
            let help = "a bipartite graph cannot tell the side of a new vertex; build one from all the edges";
            return self.positions(ids).map(drop).map_err(|error| error.with_help(help));
        }
        if ids.ty() != self.matrix.ids.ty() && self.matrix.vertices() > 0 && !ids.is_empty() {
            return Err(Error::data("the graph's ids are integers, and those of the new edges are text"));
        }
        Ok(())
    }
}

/// One after the other, in the type of the first, unless the second has numbers that need a wider one.
fn joined(old: &Series, new: &Series) -> Result<Series> {
    let ty = match (old.ty().required().clone(), new.ty().required().clone()) {
        (own @ Type::Decimal(_), other @ Type::Decimal(_)) => wider(own, other),
        (own, other) if own.is_number() && other != Type::String => wider(own, other),
        (own, _) => own,
    };
    let ty = if old.ty().is_optional() || new.ty().is_optional() { ty.optional() } else { ty };
    Ok(Series::new(&Column::concat(&ty.erased(), &[&old.cast(&ty)?.0, &new.cast(&ty)?.0])?, ty))
}
