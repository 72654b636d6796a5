//! From a `propagate` node to its kernel.

use super::operands::{EdgeOperands, Operands};
use crate::attempt::{Attempt, OrDecline};
use crate::error::Result;
use crate::exec::vertex::{VertexRows, VertexTable};
use crate::exec::{Relation, Shape};
use crate::kernel::propagate::Seeds;
use crate::kernel::{Array, Ran, Vertices};
use crate::plan::{Parent, Propagate, Role};
use crate::storage::{Column, Dictionary, Number, Type, Value, with_number};

pub(super) fn run(operands: &Operands, kernel: &Propagate) -> Attempt<Ran<Relation>> {
    let seeds = operands.table(Role::Seeds).or_decline("it has no seeds")?;
    from_seeds(operands, &operands.along_edges(&kernel.term)?, kernel, seeds)
}

/// The result has the columns of the seeds.
pub(super) fn from_seeds(
    operands: &Operands,
    edges: &EdgeOperands,
    kernel: &Propagate,
    seed_rows: &Relation,
) -> Attempt<Ran<Relation>> {
    let (ids, schema) = (operands.ids(), seed_rows.schema());
    let mut foreign = Vec::new();
    let (seeds, others) = match seed_rows.shape() {
        Shape::Vertices { table, others }
            if std::sync::Arc::ptr_eq(&table.ids, ids) && kernel.parent.is_none() =>
        {
            (Seeds::Table(table.clone()), others.clone())
        }
        _ => {
            let rows = VertexRows::of(seed_rows, ids)?;
            foreign = ForeignParent::among(&rows, kernel, ids, schema)
                .or_decline("a seed has a parent other than itself")?;
            (Seeds::Listed { vertices: rows.vertices, values: rows.columns.into_iter().next() }, rows.others)
        }
    };
    let bound = Propagate { term: edges.term.clone(), ..kernel.clone() };
    let ran = operands.environment.kernels()?.propagate(&edges.edges(), &bound, seeds, operands.exchange)?;
    let mut known = ran.value.clone();
    if !foreign.is_empty() {
        known.columns[1] = ForeignParent::restore(&foreign, &known, kernel, &schema[2])?;
    }
    Ok(ran.giving(VertexTable { known, others }.into_relation(schema)))
}

/// A seed whose rule gives it a parent other than itself, such as -1. The kernel knows only vertices.
struct ForeignParent {
    vertex: u32,
    value: Value,
    parent: Value,
}

impl ForeignParent {
    /// `None` if the kernel's answer could not be put right afterwards.
    fn among(seeds: &VertexRows, kernel: &Propagate, ids: &Dictionary, schema: &[Type]) -> Option<Vec<Self>> {
        let Some(parents) = seeds.columns.get(1) else { return Some(Vec::new()) };
        let mut foreign = Vec::new();
        for (row, &vertex) in seeds.vertices.iter().enumerate() {
            let (id, parent) = (ids.ids().value(vertex as usize), parents.value(row));
            match id.as_i64().zip(parent.as_i64()) {
                Some((id, parent)) if id == parent => continue,
                None if id == parent => continue,
                // The kernel would let the seed's own id hide a parent between the two.
                Some((id, parent)) if parent < id || kernel.parent == Some(Parent::Any) => {}
                _ => return None,
            }
            foreign.push(Self { vertex, value: seeds.columns[0].value(row), parent });
        }
        (foreign.is_empty() || schema[2].is_integer()).then_some(foreign)
    }

    /// The kernel's parents, with those of the seeds that nothing improved.
    fn restore(seeds: &[Self], result: &Vertices, kernel: &Propagate, ty: &Type) -> Result<Array> {
        let present = result.present.bitmap()?;
        // The entries of absent vertices may not be decoded, so they borrow a seed's.
        let is_present = |vertex: &u32| present.is_none_or(|present| present.contains(*vertex as usize));
        let rows: Vec<u32> = (0..result.ids.len() as u32)
            .map(|vertex| Some(vertex).filter(is_present).unwrap_or(seeds[0].vertex))
            .collect();
        let parents = result.columns[1].take(&rows)?.with_type(ty).decoded();
        let values = result.columns[0].take(&seeds.iter().map(|seed| seed.vertex).collect::<Vec<_>>())?;
        let unimproved = seeds
            .iter()
            .enumerate()
            .filter(|(row, seed)| values.value(*row) == seed.value)
            .map(|(_, seed)| seed);
        let restored: Column = with_number!(ty, T => {
            let mut parents = T::items(&parents).map(|parents| parents.to_vec()).unwrap_or_default();
            for (seed, given) in unimproved.filter_map(|seed| Some((seed, T::of(&seed.parent)?))) {
                let parent = &mut parents[seed.vertex as usize];
                if kernel.parent == Some(Parent::Any) || given < *parent {
                    *parent = given;
                }
            }
            T::column(parents)
        }, _ => parents);
        Ok(restored.into())
    }
}
