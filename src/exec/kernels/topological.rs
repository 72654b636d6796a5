//! From a `topological` node to its kernel.

use std::sync::OnceLock;

use super::operands::Operands;
use crate::attempt::{Attempt, OrDecline, require, settle};
use crate::exec::Relation;
use crate::exec::partition::{Outcome, Partition};
use crate::exec::vertex::VertexTable;
use crate::kernel::Ran;
use crate::plan::{Role, Topological};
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
    let (roles, columns): (Vec<Role>, Vec<usize>) = solve.origins.iter().copied().unzip();
    let rows = roles.iter().filter_map(|&role| operands.table(role)).map(Relation::batch);
    let rows = rows.collect::<Result<Vec<_>, _>>()?;
    let partition = Partition::of(&rows, &columns, limits)?;
    let known: usize = rows.iter().map(|table| table.rows).sum();
    let is_dense =
        partition.values() <= SPARSEST || partition.values() * matrices[0].vertices() <= SPARSEST * known;
    require(is_dense, "there are many origins, and each may reach few vertices")?;
    let (first, declined) = (OnceLock::new(), OnceLock::new());
    let results = partition.map(&[schema], limits, |parts, _| {
        // The greatest load keeps a part to one origin.
        let outcome = |rows| Ok(Outcome { results: vec![rows], load: f64::INFINITY });
        if parts[0].rows == 0 || declined.get().is_some() {
            return outcome(Batch::empty(schema));
        }
        let mut parts = parts.to_vec();
        let origin = parts[0].columns.remove(columns[0]);
        let mut own = Vec::from_iter(roles.iter().copied().zip(parts.into_iter().map(Relation::from)));
        own.extend(tables.iter().filter(|(role, _)| !roles.contains(role)).cloned());
        let one = Operands {
            matrices: matrices.clone(),
            tables: own,
            wanted: None,
            schema,
            environment,
            limits,
            exchange: None,
        };
        match settle(run(&one, solve))? {
            Ok(ran) => {
                let mut rows = ran.value.batch()?;
                rows.columns.insert(columns[0], origin.take(&vec![0; rows.rows]));
                first.get_or_init(|| ran.giving(()));
                outcome(rows)
            }
            Err(reason) => {
                declined.get_or_init(|| reason);
                outcome(Batch::empty(schema))
            }
        }
    })?;
    declined.into_inner().map_or(Ok(()), Err)?;
    Ok(first.into_inner().unwrap_or_else(|| Ran::on_cpu(())).giving(results[0].clone().into()))
}
