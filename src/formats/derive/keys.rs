//! Finding the vertices and edges that the rows of a table refer to.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::formats::cast::cast;
use crate::formats::columns::{Wanted, usual_ends};
use crate::formats::properties::EDGE_ROLES;
use crate::formats::{Frame, Graph, NamedColumns};
use crate::storage::{Column, Dictionary, Series, Type, Value};

/// The positions of a source and a target, if each has one of the usual names.
pub(crate) fn named_ends(names: &[String]) -> Option<[usize; 2]> {
    usual_ends(names).ok()?
}

impl NamedColumns {
    /// The column of a frame that holds vertices, and then any others that are `wanted`.
    pub(super) fn keyed_by_vertex(frame: &dyn Frame, wanted: bool) -> Result<Self> {
        let names = frame.names().filter(|names| !names.is_empty());
        // A result calls its key `vertex`, and may have any other column.
        let key = match names.map(|names| (names, names.iter().position(|name| name == "vertex"))) {
            Some((_, Some(at))) => vec![at],
            Some((names, None)) => Wanted::Vertices.under_header(names)?,
            None => vec![0],
        };
        Self::keyed(frame, &key, wanted)
    }

    /// The same for a source and a target.
    pub(super) fn keyed_by_edge(frame: &dyn Frame, wanted: bool) -> Result<Self> {
        let named = frame.names().map(usual_ends).transpose()?.flatten();
        Self::keyed(frame, &named.unwrap_or([0, 1]), wanted)
    }

    fn keyed(frame: &dyn Frame, keys: &[usize], wants_others: bool) -> Result<Self> {
        let name = |at: usize| match frame.names().filter(|_| frame.width() > 0) {
            Some(names) => Ok(names[at].clone()),
            None if keys == [0] && at == 0 => Ok("id".into()),
            None if keys.len() == 2 && at < EDGE_ROLES.len() => Ok(EDGE_ROLES[at].into()),
            None => Err(Error::data(format!("column {} needs a name, to be a property", at + 1))),
        };
        if (1..keys.len()).contains(&frame.width()) {
            return Err(Error::data("an edge needs two columns, for its source and its target"));
        }
        let column = |at: usize| {
            let (name, is_key) = (name(at)?, keys.contains(&at));
            let values = match frame.width() {
                0 => Ok(Series::of(&Column::empty(&Type::Long))),
                _ if is_key => frame.ids(at),
                _ => frame.column(at).map(|values| values.without_nan()),
            };
            values.map_err(|error| error.in_column(&name)).map(|values| (name, values))
        };
        let others = (0..frame.width()).filter(|at| wants_others && !keys.contains(at));
        let table: Self = keys.iter().copied().chain(others).map(column).collect::<Result<_>>()?;
        table.check("rows", keys.len()).map(|()| table)
    }
}

impl Graph {
    /// The row of [`vertices`](Self::vertices) that each of these ids has.
    pub fn positions(&self, ids: &Series) -> Result<Vec<u32>> {
        self.positions_in(&NamedColumns::from_iter([("id", ids.clone())]), 0)
    }

    pub(super) fn positions_in(&self, table: &NamedColumns, column: usize) -> Result<Vec<u32>> {
        let (dictionary, ids) = (&self.matrix.ids, self.ids_in(table, column)?);
        let (codes, ranks) = (dictionary.find(&ids), dictionary.ranks());
        match codes.iter().position(|&code| code == Dictionary::MISSING) {
            Some(row) => Err(Error::data(format!("the graph has no vertex {}", quoted(&ids.value(row))))),
            None => Ok(codes.iter().map(|&code| ranks[code as usize]).collect()),
        }
    }

    /// Integers are spelled, if the graph's ids are text.
    pub(super) fn ids_in(&self, table: &NamedColumns, column: usize) -> Result<Column> {
        let ids = table.ids(column)?;
        if ids.ty().is_integer() { cast(&ids, &self.matrix.ids.ty()) } else { Ok(ids) }
    }

    /// The ends in each row as one number, which sorts as the rows of [`edges`](Self::edges) do.
    pub(super) fn pairs_in(&self, table: &NamedColumns) -> Result<Vec<u64>> {
        let pair = |(source, target): (u32, u32)| {
            let ends =
                if self.is_directed() || source <= target { [source, target] } else { [target, source] };
            u64::from(ends[0]) << u32::BITS | u64::from(ends[1])
        };
        Ok(self.positions_in(table, 0)?.into_iter().zip(self.positions_in(table, 1)?).map(pair).collect())
    }
}

/// Those of a graph's `pairs` that equal `pair`, which is from this row of a table.
pub(super) fn edges_at(pairs: &[u64], pair: u64, table: &NamedColumns, row: usize) -> Result<Range<usize>> {
    let first = pairs.partition_point(|&other| other < pair);
    match pairs[first..].iter().take_while(|&&other| other == pair).count() {
        0 => Err(Error::data(format!("the graph has no {}", edge_in(table, row)))),
        count => Ok(first..first + count),
    }
}

pub(super) fn edge_in(table: &NamedColumns, row: usize) -> String {
    let [source, target] = [0, 1].map(|end| quoted(&table.columns[end].value(row)));
    format!("edge from {source} to {target}")
}

/// So that the text "7" is not taken for the integer.
fn quoted(id: &Value) -> String {
    if let Value::String(text) = id { format!("{text:?}") } else { id.to_string() }
}
