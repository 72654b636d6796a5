//! Which worker owns each vertex. That follows from its id alone, so no worker needs the whole dictionary.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::wire::malformed;
use crate::error::Result;
use crate::parallel::pieces;
use crate::storage::{Column, Dictionary, Graph, Type, Value};

/// Ids are often in order of degree, so each worker gets many ranges from all over that order.
const RANGES_PER_NODE: usize = 32;
/// The steps in which a range grows, for each worker.
const STEPS_PER_NODE: usize = 1 << 12;

/// The ids of a graph, cut into ranges, each with an owner. The first worker has the first range.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ranges {
    /// `long` or `String`.
    pub ty: Type,
    /// The least id of each range but the first, ascending.
    starts: Vec<Value>,
    owners: Vec<u16>,
    /// The least id and the greatest, once they are known. A value beyond them has no owner here.
    bounds: Option<[Value; 2]>,
}

impl Ranges {
    /// What [`owners`](Self::owners) gives for a value that cannot be a vertex.
    pub const NONE: u16 = u16::MAX;

    /// Gives each worker about the same number both of edges and of vertices.
    pub fn assign(graph: &Graph, nodes: usize) -> Result<Self> {
        let sides = [&graph.outgoing.csr.get()?.rows, &graph.incoming.csr.get()?.rows];
        let degree = |vertex: usize| sides.iter().map(|rows| rows.range(vertex).len()).sum();
        let extremes = graph.ids.extremes();
        let bounds = (extremes.len() > 0).then(|| [0, 1].map(|row| extremes.value(row)));
        Ok(Self { bounds, ..Self::cut(&graph.ids, &degree, nodes) })
    }

    /// The same, judged by the `ends` of some of the edges.
    pub fn from_sample(ends: &Column, nodes: usize) -> Result<Self> {
        let (ids, codes) = Dictionary::encode(&[ends.decoded()])?;
        let mut degrees = vec![0; ids.len()];
        codes[0].iter().for_each(|&code| degrees[code as usize] += 1);
        let ty = if ends.ty().is_integer() { Type::Long } else { Type::String };
        Ok(Self { ty, ..Self::cut(&ids, &|vertex| degrees[vertex], nodes) })
    }

    /// The same ranges, once the least and the greatest id are known.
    pub fn bounded(self, bounds: Option<[Value; 2]>) -> Self {
        Self { bounds, ..self }
    }

    pub fn bounds(&self) -> Option<&[Value; 2]> {
        self.bounds.as_ref()
    }

    fn cut(ids: &Dictionary, degree: &dyn Fn(usize) -> usize, nodes: usize) -> Self {
        let (ascending, vertices) = (ids.ascending(), ids.len());
        let steps = Vec::from_iter(pieces(0..vertices, (vertices / (nodes * STEPS_PER_NODE)).max(1)));
        let edges_of =
            |step: &Range<usize>| ascending[step.clone()].iter().map(|&it| degree(it as usize)).sum();
        let edges: Vec<usize> = steps.iter().map(edges_of).collect();
        let all_edges = edges.iter().sum::<usize>().max(1);

        let (mut loads, mut share) = (vec![[0.0; 2]; nodes], [0.0; 2]);
        let (mut starts, mut owners) = (Vec::new(), Vec::new());
        for (step, edges) in steps.into_iter().zip(edges) {
            share[0] += edges as f64 / all_edges as f64;
            share[1] += step.len() as f64 / vertices as f64;
            if step.end < vertices && (share[0].max(share[1]) * (nodes * RANGES_PER_NODE) as f64) < 1.0 {
                continue;
            }
            let burden = |node: &usize| loads[*node][0] * share[0] + loads[*node][1] * share[1];
            let owner = (0..nodes).min_by(|a, b| burden(a).total_cmp(&burden(b))).unwrap_or(0);
            loads[owner] = [loads[owner][0] + share[0], loads[owner][1] + share[1]];
            owners.push(owner as u16);
            starts.extend(ascending.get(step.end).map(|&next| ids.ids().value(next as usize)));
            share = [0.0; 2];
        }
        owners.resize(starts.len() + 1, 0);
        Self { ty: ids.ty(), starts, owners, bounds: None }
    }

    /// Fails unless these ranges, which came from another machine, suit a cluster of `nodes`.
    pub fn check(&self, nodes: usize) -> Result<()> {
        let is_sound = matches!(self.ty, Type::Long | Type::String)
            && self.owners.len() == self.starts.len() + 1
            && self.owners.iter().all(|&owner| usize::from(owner) < nodes)
            && self.starts.iter().chain(self.bounds.iter().flatten()).all(|id| id.ty() == self.ty);
        if is_sound { Ok(()) } else { Err(malformed()) }
    }

    /// The owner of each value, or [`NONE`](Self::NONE).
    pub fn owners(&self, column: &Column) -> Vec<u16> {
        match (column.decoded(), &self.ty) {
            (Column::Int(ids), Type::Long) => self.search(Value::as_i64, ids.iter().map(|&id| id.into())),
            (Column::Long(ids), Type::Long) => self.search(Value::as_i64, ids.iter().copied()),
            (Column::String(ids), Type::String) => self.search(text, ids.iter()),
            _ => vec![Self::NONE; column.len()],
        }
    }

    fn search<'a, K: Ord>(
        &'a self,
        key: fn(&'a Value) -> Option<K>,
        ids: impl Iterator<Item = K>,
    ) -> Vec<u16> {
        let starts = Vec::from_iter(self.starts.iter().filter_map(key));
        let bounds = self.bounds.as_ref().and_then(|[least, greatest]| Some(key(least)?..=key(greatest)?));
        let owner = |id: K| match &bounds {
            Some(bounds) if !bounds.contains(&id) => Self::NONE,
            _ => self.owners[starts.partition_point(|start| *start <= id)],
        };
        ids.map(owner).collect()
    }
}

fn text(id: &Value) -> Option<&[u8]> {
    if let Value::String(text) = id { Some(text.as_bytes()) } else { None }
}
