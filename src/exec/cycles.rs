//! The vertices that lie on a cycle, by strong component.

use super::{Relation, Shape};
use crate::cpu::StrongComponents;
use crate::error::Result;
use crate::limits::Limits;
use crate::storage::{Batch, Codes, Column, Dictionary, DictionaryColumn, Graph};

/// The work of an [`Op::Cycles`](crate::plan::Op::Cycles).
pub(super) fn run(edges: &Relation, limits: &Limits) -> Result<Batch> {
    let graph = match edges.shape() {
        Shape::Graph(graph) => graph.clone(),
        _ => {
            let (ids, codes) = Dictionary::encode(&edges.batch()?.columns)?;
            Graph::from_codes(ids, &codes[0], &codes[1], None)?
        }
    };
    let (rows, ranks) = (graph.outgoing.csr.get()?, graph.ids.ranks());
    let _lease = limits.lease(graph.vertices() * StrongComponents::BYTES_PER_VERTEX)?;
    let components = StrongComponents::new(graph.vertices(), &[rows], limits)?;
    let has_loop = |vertex: u32| graph.facts.self_loops && rows.row(vertex as usize).contains(&vertex);
    let (mut vertices, mut names) = (Vec::new(), Vec::new());
    for members in (0..components.heights.len() as u32).map(|component| components.members(component)) {
        if let Some(&least) = members.iter().min_by_key(|&&member| ranks[member as usize])
            && (members.len() > 1 || has_loop(least))
        {
            vertices.extend(members);
            names.resize(vertices.len(), least);
        }
    }
    let coded = |codes: Vec<u32>| {
        let (codes, dictionary) = (Codes::Listed(codes.into()), graph.ids.clone());
        Column::Dictionary(DictionaryColumn { codes, dictionary, ty: edges.schema()[0].clone() })
    };
    Ok(Batch::new([vertices, names].map(coded).into()))
}
