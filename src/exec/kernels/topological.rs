//! From a `topological` node to its kernel.

use std::sync::Arc;

use super::by_origin::ByOrigin;
use super::operands::Operands;
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::error::Result;
use crate::exec::vertex::{VertexRows, VertexTable, are_few};
use crate::exec::{Relation, Shape};
use crate::kernel::Ran;
use crate::kernel::propagate::Seeds;
use crate::limits::batch_bytes;
use crate::parallel;
use crate::plan::{Role, Topological};
use crate::storage::{Batch, Dictionary, sorted_set};

/// Each origin costs a pass over all vertices. Past this many origins, their tables must have a row for one
/// vertex in this many.
const SPARSEST: usize = 64;

pub(super) fn run(
    operands: &Operands,
    Topological { term, fold, .. }: &Topological,
) -> Attempt<Ran<Relation>> {
    let (seeds, others) = seeds(operands.table(Role::Seeds).or_decline("it has no seeds")?, operands.ids())?;
    let (edges, kernels) = (operands.along_edges(term)?, operands.environment.kernels()?);
    let ran = kernels.topological(&edges.edges(), fold, &seeds, operands.limits)?;
    let schema = others.types();
    Ok(ran.map(|known| VertexTable { known, others }.into_relation(&schema)))
}

/// Those that are vertices, and the others. A few are not worth arrays.
fn seeds(table: &Relation, ids: &Arc<Dictionary>) -> Attempt<(Seeds, Batch)> {
    if !matches!(table.shape(), Shape::Rows(rows) if are_few(rows.rows, ids)) {
        return VertexTable::of(table, ids).map(|arrays| (Seeds::Table(arrays.known), arrays.others));
    }
    let VertexRows { vertices, columns, others } = VertexRows::of(table, ids)?;
    require(
        sorted_set(vertices.to_vec()).len() == vertices.len(),
        "a table has more than one row for a vertex",
    )?;
    Ok((Seeds::Listed { vertices, values: columns.into_iter().next() }, others))
}

pub(super) fn for_each_origin(operands: &Operands, solve: &Topological) -> Attempt<Ran<Relation>> {
    let Operands { matrices, tables, schema, environment, limits, .. } = operands;
    let mut keyed = Vec::new();
    for &(role, column) in &solve.origins {
        let table = operands.table(role).or_decline("it lacks a table")?;
        keyed.push((role, ByOrigin::new(table, column, limits)?));
    }
    let origins = keyed[0].1.origins();
    let known: usize = keyed.iter().map(|(_, table)| table.rows.rows).sum();
    let is_dense = origins.len() <= SPARSEST || origins.len() * matrices[0].vertices() <= SPARSEST * known;
    require(is_dense, "there are many origins, and each may reach few vertices")?;

    let lease = limits.empty_lease();
    let solve_for = |at: usize| -> Attempt<Ran<Batch>> {
        let (origin, mut own) = (origins.slice(at..at + 1), tables.clone());
        for (role, table) in &keyed {
            let mut rows = table.rows_of(&origin)?;
            if *role == Role::Seeds {
                rows.columns.remove(table.column);
            }
            own.retain(|(other, _)| other != role);
            own.push((*role, rows.into()));
        }
        let (matrices, wanted, exchange) = (matrices.clone(), None, None);
        let ran =
            run(&Operands { matrices, tables: own, wanted, schema, environment, limits, exchange }, solve)?;
        let mut rows = ran.value.batch()?;
        rows.columns.insert(solve.origins[0].1, origin.take(&vec![0; rows.rows]));
        // Joining the parts will copy them.
        lease.grow(2 * batch_bytes(&rows))?;
        Ok(ran.giving(rows))
    };
    let runs = parallel::try_map(0..origins.len(), |at| settle(solve_for(at)))?;
    let runs = runs.into_iter().collect::<Result<Vec<_>, _>>()?;
    let rows = Batch::concat(schema, &Vec::from_iter(runs.iter().map(|ran| ran.value.clone())))?;
    Ok(runs.into_iter().next().map_or(Ran::on_cpu(()), |ran| ran.giving(())).giving(rows.into()))
}
