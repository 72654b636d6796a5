//! From a `propagate` node to its kernel.

use super::call;
use super::edge_operands::EdgeOperands;
use super::vertex_table::{VertexRows, VertexTable};
use crate::error::Result;
use crate::exec::relation::Shape;
use crate::exec::{Executor, Relation};
use crate::kernel::propagate::Seeds;
use crate::kernel::{Array, Kernels, Vertices};
use crate::plan::{Parent, Plan, Propagate};
use crate::storage::{Column, Number, Type, Value, with_number};

pub(super) fn run(executor: &mut Executor, plan: &Plan, kernel: &Propagate) -> Result<Option<Relation>> {
    let Some(operands) = EdgeOperands::of(executor, plan, &kernel.term, false)? else { return Ok(None) };
    let seeds = executor.evaluate(&plan.inputs[4])?;
    from_seeds(executor, plan, kernel, &operands, &seeds)
}

/// The result has the columns of the seeds.
pub(super) fn from_seeds(
    executor: &mut Executor,
    plan: &Plan,
    kernel: &Propagate,
    operands: &EdgeOperands,
    seed_rows: &Relation,
) -> Result<Option<Relation>> {
    let (ids, schema) = (&operands.graph.ids, seed_rows.schema());
    let mut foreign = Vec::new();
    let (seeds, others) = match seed_rows.shape() {
        Shape::Vertices { table, others }
            if std::sync::Arc::ptr_eq(&table.ids, ids) && kernel.parent.is_none() =>
        {
            (Seeds::Table(table.clone()), others.clone())
        }
        _ => {
            let Some(rows) = VertexRows::of(seed_rows, ids)? else { return Ok(None) };
            let Some(found) = ForeignParent::among(&rows, kernel, operands, schema) else {
                return Ok(None);
            };
            foreign = found;
            (Seeds::Listed { vertices: rows.vertices, values: rows.columns.into_iter().next() }, rows.others)
        }
    };
    let (bound, merge) =
        (Propagate { term: operands.term.clone(), ..kernel.clone() }, executor.company.merge);
    let propagate = |kernels: &Kernels| kernels.propagate(&operands.edges(), &bound, seeds, merge);
    let Some(mut known) = call(executor, plan, "propagate", propagate)? else { return Ok(None) };
    if !foreign.is_empty() {
        known.columns[1] = ForeignParent::restore(&foreign, &known, kernel, &schema[2])?;
    }
    Ok(Some(VertexTable { known, others }.into_relation(schema)))
}

/// A seed whose rule gives it a parent other than itself, such as -1. The kernel knows only vertices.
struct ForeignParent {
    vertex: u32,
    value: Value,
    parent: Value,
}

impl ForeignParent {
    /// `None` if the kernel's answer could not be put right afterwards.
    fn among(
        seeds: &VertexRows,
        kernel: &Propagate,
        operands: &EdgeOperands,
        schema: &[Type],
    ) -> Option<Vec<Self>> {
        let Some(parents) = seeds.columns.get(1) else { return Some(Vec::new()) };
        let mut foreign = Vec::new();
        for (row, &vertex) in seeds.vertices.iter().enumerate() {
            let (id, parent) = (operands.graph.ids.ids().value(vertex as usize), parents.value(row));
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
