//! From a `topological` node to its kernel.

use super::operands::Operands;
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::error::Result;
use crate::exec::Relation;
use crate::exec::select::Index;
use crate::exec::vertex::VertexTable;
use crate::kernel::Ran;
use crate::limits::batch_bytes;
use crate::parallel;
use crate::plan::{Expr, Role, Topological};
use crate::storage::Batch;

/// Each origin costs a pass over all vertices. Past this many origins, their tables must have a row for one
/// vertex in this many.
const SPARSEST: usize = 64;

pub(super) fn run(
    operands: &Operands,
    Topological { term, fold, .. }: &Topological,
) -> Attempt<Ran<Relation>> {
    let VertexTable { known, others } = operands.arrays(Role::Seeds)?.or_decline("it has no seeds")?;
    let (edges, kernels) = (operands.along_edges(term)?, operands.environment.kernels()?);
    let ran = kernels.topological(&edges.edges(), fold, &known, operands.limits)?;
    let schema = others.types();
    Ok(ran.map(|known| VertexTable { known, others }.into_relation(&schema)))
}

pub(super) fn for_each_origin(operands: &Operands, solve: &Topological) -> Attempt<Ran<Relation>> {
    let Operands { matrices, tables, schema, environment, limits, .. } = operands;
    let mut keyed = Vec::new();
    for &(role, column) in &solve.origins {
        let rows = operands.table(role).or_decline("it lacks a table")?.batch()?;
        let key = Expr::Variable(column, rows.columns[column].ty());
        let index = Index::of(&rows.clone().into(), &[key].into(), limits)?;
        let arranged = (0..rows.columns.len()).map(|at| index.column(at).cloned());
        keyed.push((role, Batch::new(arranged.collect::<Result<_>>()?), index));
    }
    let (_, rows, seeds) = &mut keyed[0];
    let origins = rows
        .columns
        .remove(solve.origins[0].1)
        .take(seeds.boundaries().split_last().map_or(&[], |(_, starts)| starts));
    let known: usize = keyed.iter().map(|(_, rows, _)| rows.rows).sum();
    let is_dense = origins.len() <= SPARSEST || origins.len() * matrices[0].vertices() <= SPARSEST * known;
    require(is_dense, "there are many origins, and each may reach few vertices")?;

    let lease = limits.empty_lease();
    let solve_for = |at: usize| -> Attempt<Ran<Batch>> {
        let (origin, mut own) = (origins.slice(at..at + 1), tables.clone());
        for (role, rows, index) in &keyed {
            let span = index.locate([&origin].into_iter(), 1)?.remove(0);
            own.retain(|(other, _)| other != role);
            own.push((*role, rows.slice(span.start as usize..span.end as usize).into()));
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
