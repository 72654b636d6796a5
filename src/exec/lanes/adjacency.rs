//! A join of a graph with a table at either end, read straight from the graph's rows.

use std::ops::Range;

use super::key_join::{KeyJoin, Runs};
use crate::error::Result;
use crate::exec::Shape;
use crate::exec::keys::ABSENT;
use crate::exec::tasks::in_pieces;
use crate::kernel::coded;
use crate::limits::{Limits, check_addressable};
use crate::storage::Batch;

/// Every edge is looked at, so the tables should have at least one in this many vertices.
const SPARSEST: usize = 32;
const VERTICES_PER_TASK: usize = 1 << 10;

/// A table with at most one row for a vertex.
struct End {
    atom: usize,
    /// Whether it is joined to the neighbours, or else to the vertex whose row they are in.
    is_far: bool,
    /// For each vertex, its row or [`ABSENT`].
    rows: Vec<u32>,
}

/// A run for each vertex that has a match. `None` unless the join has that shape, and many edges take part.
pub(super) fn runs(join: &KeyJoin, limits: &Limits) -> Result<Option<Runs>> {
    let KeyJoin { select, inputs, listed } = join;
    let (inputs, negated) = inputs.split_at(select.atoms.len());
    let Some((Shape::Graph(graph), &[near, far, ref weight @ ..])) =
        inputs.last().map(|input| input.shape()).zip(select.atoms.last().map(|atom| &atom[..]))
    else {
        return Ok(None);
    };
    let is_plain = near != far && weight.iter().all(|weight| ![near, far].contains(weight));
    if !(is_plain && select.steps.len() == negated.len() && select.output == [select.variable(near)]) {
        return Ok(None);
    }
    check_addressable(graph.facts.entries as usize)?;
    let _lease = limits
        .lease(4 * (inputs.len() * graph.vertices() + 2 * listed.len() * graph.facts.entries as usize))?;
    let mut ends = Vec::new();
    for (atom, table) in inputs[..inputs.len() - 1].iter().enumerate() {
        let is_at_an_end = select.atoms[atom] == [near] || select.atoms[atom] == [far];
        if !is_at_an_end || table.len()? * SPARSEST < graph.vertices() {
            return Ok(None);
        }
        let mut rows = vec![ABSENT; graph.vertices()];
        for (row, &vertex) in (0..).zip(graph.ids.find(&table.batch()?.columns[0]).iter()) {
            if rows.get_mut(vertex as usize).is_some_and(|known| std::mem::replace(known, row) != ABSENT) {
                return Ok(None);
            }
        }
        ends.push(End { atom, is_far: select.atoms[atom] == [far], rows });
    }
    let reaches = |is_far: bool| {
        let has_row = |vertex| ends.iter().all(|end| end.is_far != is_far || end.rows[vertex] != ABSENT);
        Vec::from_iter((0..graph.vertices()).map(has_row))
    };
    let (csr, mut is_target, mut is_source) = (graph.outgoing.csr.get()?, reaches(false), reaches(true));
    for ((_, terms), table) in select.negations().zip(negated) {
        let takes_part = match terms.split_first() {
            Some((&Some(end), rest)) if rest.iter().all(Option::is_none) && end == near => &mut is_target,
            Some((&Some(end), rest)) if rest.iter().all(Option::is_none) && end == far => &mut is_source,
            _ => return Ok(None),
        };
        for &vertex in graph.ids.find(&table.batch()?.columns[0]).iter() {
            takes_part.get_mut(vertex as usize).into_iter().for_each(|flag| *flag = false);
        }
    }
    let neighbors = &csr.neighbors[..];

    let task = |vertices: Range<usize>| {
        let mut entries = vec![0; csr.rows.slice(vertices.clone()).extent().len()];
        let (mut runs, mut count) = (Vec::new(), 0);
        for vertex in vertices.filter(|&vertex| is_target[vertex]) {
            let start = count;
            for entry in csr.rows.range(vertex) {
                entries[count] = entry as u32;
                count += usize::from(is_source[neighbors[entry] as usize]);
            }
            runs.extend((count > start).then_some((vertex as u32, count - start)));
        }
        entries.truncate(count);
        let list = |&atom: &usize| match ends.iter().find(|end| end.atom == atom) {
            None => entries.clone(),
            Some(End { is_far: true, rows, .. }) => {
                entries.iter().map(|&entry| rows[neighbors[entry as usize] as usize]).collect()
            }
            Some(End { rows, .. }) => runs
                .iter()
                .flat_map(|&(vertex, len)| std::iter::repeat_n(rows[vertex as usize], len))
                .collect(),
        };
        let lists: Vec<Vec<u32>> = listed.iter().map(list).collect();
        Ok((runs, lists))
    };
    let tasks = in_pieces(graph.vertices(), VERTICES_PER_TASK, limits, task)?;
    let (mut vertices, mut offsets) = (Vec::new(), vec![0]);
    for &(vertex, len) in tasks.iter().flat_map(|(runs, _)| runs) {
        vertices.push(vertex);
        offsets.push(offsets[offsets.len() - 1] + len as u32);
    }
    let rows = |list: usize| Vec::from_iter(tasks.iter().map(|(_, lists)| &lists[list][..])).concat().into();
    let keys = Batch::new(vec![coded(vertices, &graph.ids, select.variables[near].clone())]);
    Ok(Some(Runs { keys, offsets: Some(offsets), rows: (0..listed.len()).map(rows).collect() }))
}
