//! Makes a shard from edges that are already at their owners, but have ids for their ends.

use std::sync::Arc;

use super::{Mirrors, NumberedRows, Numbering, Numbers, Renumbered, Shard};
use crate::cluster::net::Mesh;
use crate::cluster::ranges::Ranges;
use crate::cluster::wire::{PackedRows, malformed};
use crate::error::Result;
use crate::storage::{Batch, Buffer, Dictionary, Facts, Graph, Weights};

/// A worker's vertices, among all.
#[derive(Clone, Copy)]
pub(in crate::cluster) struct Owned<'a> {
    pub ranges: &'a Ranges,
    pub ids: &'a Arc<Dictionary>,
    pub numbers: &'a Numbers,
}

impl Shard {
    /// `sides` have the rows of the edges out of this worker's vertices, and then, unless the matrix is symmetric,
    /// those of the edges into them. The shard shares the `known` mirrors if they will do. All workers get `None`
    /// if an end of some edge is not a vertex.
    pub fn assemble(
        mesh: &Mesh,
        owned: Owned,
        facts: Facts,
        sides: &[&Graph],
        known: Option<&Arc<Mirrors>>,
    ) -> Result<Option<Self>> {
        let numbers = sides.iter().map(|side| numbers_of(mesh, owned, side)).collect::<Result<Vec<_>>>()?;
        let side = |(side, numbers): (&&Graph, &Vec<u32>)| -> Result<(NumberedRows, Weights)> {
            let rows = side.ids.find(owned.ids.ids());
            let rows = Renumbered { csr: side.outgoing.csr.get()?, rows: &rows, numbers };
            let numbered = NumberedRows { lengths: rows.lengths(), neighbors: rows.neighbors() };
            Ok((numbered, rows.weights(side.outgoing.weights.get()?)))
        };
        let rows = sides.iter().zip(&numbers).map(side).collect::<Result<Vec<_>>>()?;
        drop(numbers);

        let neighbors = || rows.iter().flat_map(|(rows, _)| &rows.neighbors);
        let are_vertices = neighbors().all(|&number| number != Dictionary::MISSING)
            && sides
                .iter()
                .zip(&rows)
                .all(|(side, (rows, _))| side.facts.entries == rows.neighbors.len() as u64);
        let fits =
            known.is_some_and(|known| neighbors().all(|&number| known.numbering.vertex(number).is_some()));
        let verdicts = mesh.all_gather((are_vertices, fits))?;
        if !verdicts.iter().all(|(are_vertices, _)| *are_vertices) {
            return Ok(None);
        }
        let mirrors = match known.filter(|_| verdicts.iter().all(|(_, fits)| *fits)) {
            Some(known) => known.clone(),
            None => {
                let neighbors = Vec::from_iter(rows.iter().map(|(rows, _)| &rows.neighbors[..]));
                let numbering = Numbering::new(owned.numbers.clone(), mesh.index, &neighbors)?;
                Mirrors::new(Arc::new(numbering), owned.ids.clone())
            }
        };
        Self::of_rows(facts, mirrors, rows).map(Some)
    }
}

/// The number of each vertex of `graph`, which its owner is asked for, or [`Dictionary::MISSING`].
fn numbers_of(mesh: &Mesh, owned: Owned, graph: &Graph) -> Result<Vec<u32>> {
    let (ids, mut by_owner) = (graph.ids.ids(), vec![Vec::new(); mesh.nodes]);
    for (owner, vertex) in owned.ranges.owners(ids).into_iter().zip(0..) {
        by_owner.get_mut(usize::from(owner)).into_iter().for_each(|vertices| vertices.push(vertex));
    }
    let question = |vertices: &Vec<u32>| PackedRows::of(&Batch::new(vec![ids.take(vertices)]));
    let questions = mesh.all_to_all(by_owner.iter().map(question).collect())?;
    let answer =
        |ids: PackedRows| Ok(owned.ids.find(&ids.unpack(std::slice::from_ref(&owned.ranges.ty))?.columns[0]));
    let answers: Vec<Buffer<u32>> =
        mesh.all_to_all(questions.into_iter().map(answer).collect::<Result<_>>()?)?;

    let mut numbers = vec![Dictionary::MISSING; ids.len()];
    for (owner, (vertices, codes)) in by_owner.iter().zip(answers).enumerate() {
        for (&vertex, &code) in vertices.iter().zip(&*codes).filter(|(_, code)| **code != Dictionary::MISSING)
        {
            if code >= owned.numbers.counts[owner] {
                return Err(malformed());
            }
            numbers[vertex as usize] = owned.numbers.number(owner, code);
        }
    }
    Ok(numbers)
}
