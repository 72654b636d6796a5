//! The graph behind `Edge` and `Node`, as the languages and the optimizer see it.

use std::ops::RangeInclusive;

use super::graph::Provenance;
use super::{Graph, ReadFiles};
use crate::error::{Error, Result};
use crate::message::message;
use crate::storage::graph::Properties;
use crate::storage::{Facts, Type, Value};

/// What a program is compiled against. This process may hold the graph, or only a cluster's workers.
pub(crate) trait BoundGraph: Sync {
    fn vertices(&self) -> usize;

    /// `long` or `String`.
    fn id_type(&self) -> Type;

    /// Whether each id is an integer of this range.
    fn ids_are_within(&self, range: &RangeInclusive<i64>) -> bool;

    /// For each id, whether it is a vertex.
    fn has_vertices(&self, ids: &[Value]) -> Result<Vec<bool>>;

    fn facts(&self) -> &Facts;

    /// Whether every weight is exactly a value of `ty`.
    fn holds_weights_as(&self, ty: &Type) -> Result<bool>;

    fn properties(&self) -> &Properties;

    fn provenance(&self) -> &Provenance;

    /// Whether the input repeated some edge, and nobody has said what that means.
    fn had_repeats(&self) -> bool;

    fn files(&self) -> &ReadFiles;

    /// The graph in this process. If only workers hold it, it is read now, with a note that gives the `reason`.
    fn held(&self, reason: &str) -> Result<&Graph>;

    /// Fails if the input had numbers that may be the weights, and nobody has said whether they are.
    fn require_chosen_weights(&self) -> Result<()> {
        let Some(column) = &self.provenance().unread_column else { return Ok(()) };
        let message = format!(
            "this reads weights, and the numbers in the input's column `{column}` were not chosen as such"
        );
        Err(Error::data(message).with_help(message!(
            "choose them with {}, or read the original with {} to weigh each row 1",
            Weight = column,
            Columns = "SRC,DST"
        )))
    }
}

impl BoundGraph for Graph {
    fn vertices(&self) -> usize {
        self.matrix.vertices()
    }

    fn id_type(&self) -> Type {
        self.matrix.ids.ty()
    }

    fn ids_are_within(&self, range: &RangeInclusive<i64>) -> bool {
        let extremes = self.matrix.ids.extremes();
        (0..extremes.len()).all(|row| extremes.value(row).as_i64().is_some_and(|id| range.contains(&id)))
    }

    fn has_vertices(&self, ids: &[Value]) -> Result<Vec<bool>> {
        Ok(ids.iter().map(|id| self.matrix.ids.code_of(id).is_some()).collect())
    }

    fn facts(&self) -> &Facts {
        &self.matrix.facts
    }

    fn holds_weights_as(&self, ty: &Type) -> Result<bool> {
        self.matrix.holds_weights_as(ty)
    }

    fn properties(&self) -> &Properties {
        &self.matrix.properties
    }

    fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    fn had_repeats(&self) -> bool {
        self.had_repeats()
    }

    fn files(&self) -> &ReadFiles {
        &self.files
    }

    fn held(&self, _: &str) -> Result<&Graph> {
        Ok(self)
    }
}
