//! Leaves a program's inputs and outputs to a cluster's workers, where they can read and write them.

use super::input::Source;
use super::{Compiled, Engine};
use crate::attempt::{decline, require, settle};
use crate::cluster::{Delegated, TableInParts, TableOutput, TableTarget, is_distributable};
use crate::error::Result;
use crate::formats::Transaction;
use crate::plan::Plan;
use crate::rules::Load;
use crate::storage::Batch;

impl Engine {
    /// Tells whether the workers have read the table. They do if its rows come from one input, and only serve this run.
    pub(super) fn delegate_load(
        &self,
        load: &Load,
        compiled: &Compiled,
        delegated: &mut Delegated,
    ) -> Result<bool> {
        let (Compiled { program: given, plans, .. }, table) = (compiled, &load.table);
        let (Some(client), [input]) =
            (&self.hardware.cluster, &Vec::from_iter(given.inputs_of(&table.name))[..])
        else {
            return Ok(false);
        };
        let Source::File(path) = &input.source else { return Ok(false) };
        let is_kept = table.is_stored() || plans.program.kept().any(|(kept, _)| kept.name == table.name);
        if is_kept || plans.early.has(&table.name) || !runs_on_workers(compiled) {
            return Ok(false);
        }
        let target = TableTarget {
            scan: load.scan.clone(),
            names: table.names(),
            types: table.types(),
            is_multiset: table.multiset,
            may_merge: table.is_edge_pairs() || input.repeats().is_some(),
        };
        let Some((loaded, merged)) =
            TableInParts::load(client, (path, &input.options), target, self.monitor())?
        else {
            return Ok(false);
        };
        self.note_merged(&table.name, merged, true);
        delegated.tables.push(loaded);
        Ok(true)
    }

    /// Has the `transaction` wait for each output that the workers are to write. `repeats` has those that each root
    /// holds aside.
    pub(super) fn delegate_outputs(
        &self,
        compiled: &Compiled,
        repeats: &[Option<Batch>],
        transaction: &mut Transaction,
        delegated: &mut Delegated,
    ) -> Result<()> {
        let (given, program) = (&compiled.program, &compiled.plans.program);
        let Some(client) = &self.hardware.cluster else { return Ok(()) };
        for (at, folder) in (program.queries.len() - given.request.outputs.len()..).zip(given.folders()) {
            let (table, position) = (&program.queries[at].table, program.kept().count() + at);
            let parts = match () {
                () if table.sort_by.is_some() => decline("the table is sorted"),
                () if repeats[position].is_some() => decline("the table has repeated rows"),
                () => require(runs_on_workers(compiled), "it runs the program")
                    .and_then(|()| client.prepare_output(folder, transaction, self.monitor())),
            };
            match settle(parts)? {
                Ok(parts) => {
                    // The checks run first.
                    let root = program.checks.len() + position;
                    delegated.outputs.push(TableOutput {
                        root,
                        names: table.names(),
                        types: table.types(),
                        parts,
                    });
                }
                Err(reason) => {
                    self.monitor().note(format!("the client writes {}: {reason}", folder.display()))
                }
            }
        }
        Ok(())
    }
}

fn runs_on_workers(compiled: &Compiled) -> bool {
    is_distributable(&Plan::post_order(&Vec::from_iter(compiled.plans.roots().map(|(_, plan)| plan.clone()))))
}
