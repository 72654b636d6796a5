//! Each worker's share of a table.

use super::{list, unless_any_declines};
use crate::attempt::{Attempt, require, settle};
use crate::cluster::net::Mesh;
use crate::cluster::owners::Owners;
use crate::cluster::wire::{PackedRows, PartsSource, TableTarget, nth_slice};
use crate::error::Result;
use crate::exec::{self, Environment};
use crate::formats::{Allowed, TableReader, TableShare};
use crate::limits::batch_bytes;
use crate::plan::Reduction;
use crate::storage::{Batch, BatchBuilder, Type};

/// What a worker sends in one round.
const ROUND_BYTES: usize = 4 << 20;

pub(super) struct LoadedTable {
    pub rows: Batch,
    /// On all the workers, the rows that repeated another.
    pub merged: usize,
    pub listings: Vec<u64>,
}

/// A multiset's rows stay where they are read, and so in their order. All workers must call this.
pub(super) fn read(
    mesh: &Mesh,
    (source, target): (&PartsSource, &TableTarget),
    (allowed, owners): (&Allowed, Owners),
    environment: &Environment,
) -> Attempt<LoadedTable> {
    let monitor = &environment.monitor;
    let (files, _, listings) = list(mesh, source, allowed, monitor)?;
    let reader = TableReader::new(&target.names, Some(&target.types), &source.options);
    let share = TableShare::read(&source.path, files, (mesh.index, mesh.nodes), reader, monitor);
    let TableShare { rows, columns } = unless_any_declines(mesh, settle(share)?)?;
    require(mesh.all_gather(columns.clone())?.iter().all(|it| *it == columns), super::COLUMNS_DIFFER)?;
    if target.is_multiset {
        return Ok(LoadedTable { rows, merged: 0, listings });
    }
    let bag = to_owners(mesh, owners, rows, &Vec::from_iter(target.types.iter().map(Type::erased)))?;
    let rows = exec::reduce::run(&Reduction::distinct(bag.columns.len()), &bag, environment)?;
    let merged = mesh.all_gather(bag.rows - rows.rows)?.iter().sum();
    require(merged == 0 || target.may_merge, "it has repeated rows, and no option says what they mean")?;
    Ok(LoadedTable { rows, merged, listings })
}

/// Sends each row to the owner of its first value, so that equal rows meet.
fn to_owners(mesh: &Mesh, owners: Owners, rows: Batch, schema: &[Type]) -> Result<Batch> {
    let rounds = mesh.all_gather(batch_bytes(&rows).div_ceil(ROUND_BYTES))?.into_iter().max().unwrap_or(0);
    let mut own = BatchBuilder::new(schema);
    for round in 0..rounds {
        let slice = nth_slice(&rows, round, rounds);
        let shares =
            owners.split(&slice.columns[0]).into_iter().map(|share| PackedRows::of(&slice.take(&share)));
        let arrived = PackedRows::unpack_all(mesh.all_to_all(shares.collect())?, schema)?;
        own.append(&[arrived], (round + 1) as f64 / rounds as f64)?;
    }
    Ok(own.finish())
}
