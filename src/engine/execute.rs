//! Runs compiled plans. The engine changes only once all of them have succeeded.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use super::hardware::Delegated;
use super::repeats::ScannedMerges;
use super::{Compiled, Engine, Report, Stats, Stored, Table};
use crate::error::{ErrorKind, Result};
use crate::exec::{self, Profile, Relation, Shape};
use crate::formats::{ReadFiles, Transaction};
use crate::plan::{Merges, Op, Plan};
use crate::rules;
use crate::storage::Batch;

impl Engine {
    /// Runs a compiled program with the parameters as they are now.
    pub fn execute(&mut self, compiled: &Compiled) -> Result<Report> {
        Ok(self.execute_and(compiled, Transaction::commit)?.0)
    }

    /// The same, but what the program stores and exports appears only when the transaction is committed,
    /// so that the caller can first add files of its own, or fail. The engine's tables change at once.
    pub fn execute_uncommitted(&mut self, compiled: &Compiled) -> Result<(Report, Transaction)> {
        self.execute_and(compiled, Ok)
    }

    fn execute_and<T>(
        &mut self,
        compiled: &Compiled,
        finish: fn(Transaction) -> Result<T>,
    ) -> Result<(Report, T)> {
        let compiled = match self.can_reuse(&compiled.plans, &compiled.program) {
            true => compiled,
            false => &self.compile(compiled.program.clone())?,
        };
        self.check_destinations(compiled, &[], &[])?;
        let (tables, report, transaction) = self.despite_a_lost_device(|| self.compute(compiled))?;
        let finished = finish(transaction)?;
        let program = &compiled.plans.program;
        let replaced = program.dropped.iter().chain(program.tables.iter().map(|outcome| &outcome.table.name));
        let earlier: Vec<rules::Table> = replaced.filter_map(|name| self.catalog.remove(name)).collect();
        self.stored.extend(program.kept().map(|(table, _)| table.stored_as.clone()).zip(tables));
        self.catalog
            .extend(program.tables.iter().map(|outcome| (outcome.table.name.clone(), outcome.table.clone())));
        earlier.iter().for_each(|table| self.release(table));
        if let Some(session) = compiled.plans.script.as_ref().and_then(|script| script.session.clone()) {
            self.session = session;
        }
        self.runs += 1;
        Ok((report, finished))
    }

    /// Frees the rows of a table and its savepoints, but for those that the catalog still refers to.
    pub(super) fn release(&mut self, earlier: &rules::Table) {
        let current = self.catalog.get(&earlier.name);
        let is_needed = |name| current.is_some_and(|table| table.stored_names().any(|kept| kept == name));
        for name in earlier.stored_names().filter(|&name| !is_needed(name)) {
            self.stored.remove(name);
        }
    }

    /// Reads a program's inputs and runs its plans. Gives the rows of each table to keep, and then of each query.
    /// Those of an output that workers have staged in the `transaction` are left out.
    #[cfg_attr(not(feature = "cluster"), expect(unused_mut, unused_variables))]
    pub(super) fn evaluate(
        &self,
        compiled: &Compiled,
        transaction: Option<&mut Transaction>,
    ) -> Result<(Vec<Stored>, ReadFiles, Stats, Profile)> {
        let Compiled { program: given, plans, seconds } = compiled;
        let mut files = self.files_behind(compiled);
        // What is there belongs to a run that failed.
        self.threads.read_log.take();
        let (program, started) = (&plans.program, Instant::now());
        let (mut environment, mut merges) = (self.environment(&plans.as_written), ScannedMerges::new());
        environment.parameters = program.parameters.bind(&self.arguments, self.bound())?;
        environment.invariant = plans.invariant.clone();
        environment
            .tables
            .extend(program.facts.iter().map(|(scan, rows)| (scan.clone(), rows.clone().into())));
        let (mut loads, mut delegated) = (Vec::new(), Delegated::default());
        for load in &program.loads {
            #[cfg(feature = "cluster")]
            if self.delegate_load(load, compiled, &mut delegated)? {
                continue;
            }
            loads.push((load, self.read_load(load, given, &plans.early, &mut environment)?));
        }
        plans.script.iter().try_for_each(|script| script.read_inputs(&mut environment, &mut merges))?;
        self.check_weights(&plans.as_written)?;
        let merges = self.follow_merges(&plans.as_written, &merges)?;
        let repeats = self.follow_repeats(plans, &loads)?;
        let mut roots: Vec<Plan> = plans.roots().map(|(_, plan)| plan.clone()).collect();
        self.supply_repeats(&roots, &mut environment)?;
        program.notes.iter().for_each(|note| self.monitor().note(note));
        #[cfg(feature = "cluster")]
        if let Some(transaction) = transaction {
            self.delegate_outputs(compiled, &repeats, transaction, &mut delegated)?;
        }
        let load_seconds = started.elapsed().as_secs_f64();

        let tables = program
            .catalog_reads
            .values()
            .flatten()
            .chain(program.tables.iter().map(|outcome| &outcome.table));
        let key_ranges = tables.filter_map(rules::Table::key_range).collect();
        // A check that fails spares the work on everything after it.
        roots.rotate_right(program.checks.len());
        let (mut results, stats, profile) = self.run_plans(&roots, key_ranges, &delegated, &environment)?;
        for notes in results.drain(..program.checks.len()) {
            let notes = notes.batch()?;
            (0..notes.rows).for_each(|row| self.monitor().note(notes.columns[0].value(row).to_string()));
        }
        files.add(&self.threads.read_log.take());
        let stored = |((rows, merges), repeats)| Stored {
            rows,
            merges,
            repeats,
            files: files.clone(),
            overwritten: None,
        };
        let tables = Vec::from_iter(results.into_iter().zip(merges).zip(repeats).map(stored));
        let run_seconds = started.elapsed().as_secs_f64() - load_seconds;
        let (load_seconds, compile_seconds) =
            (load_seconds + plans.early.seconds, (seconds - plans.early.seconds).max(0.0));
        Ok((tables, files, Stats { load_seconds, compile_seconds, run_seconds, ..stats }, profile))
    }

    /// Each table that the program writes, in its order, its report, and the files that it writes.
    fn compute(&self, compiled: &Compiled) -> Result<(Vec<Stored>, Report, Transaction)> {
        let mut transaction = Transaction::default();
        let (mut tables, files, stats, _) = self.evaluate(compiled, Some(&mut transaction))?;
        let (plans, program, started) = (&compiled.plans, &compiled.plans.program, Instant::now());
        let answers = tables.split_off(tables.len() - program.queries.len());
        let answer = |(query, Stored { rows, merges, repeats, files, .. }): (&rules::Query, Stored)| {
            let rows = self.restore_repeats(rows.batch()?, repeats.as_ref())?;
            Table::new(&query.table, (rows, merges, files), &self.threads)
        };
        let mut report = Report {
            answers: program.queries.iter().zip(answers).map(answer).collect::<Result<_>>()?,
            last_table: program.last.as_deref().map(str::to_owned),
            stats: Stats { run_seconds: stats.run_seconds + started.elapsed().as_secs_f64(), ..stats },
        };
        transaction.read = files;
        let (outputs, started) = (&compiled.program.request.outputs, Instant::now());
        for (table, (_, folder)) in
            report.answers.split_off(report.answers.len() - outputs.len()).iter().zip(outputs)
        {
            if !transaction.has_parts(folder) {
                table.save_in(&mut transaction, folder)?;
                report.stats.write_seconds = started.elapsed().as_secs_f64();
            }
        }
        if let Some(script) = &plans.script {
            for (outcome, stored) in program.tables.iter().zip(&mut tables) {
                stored.overwritten = script.log.given.get(&*outcome.table.name).cloned();
            }
            self.check_graph()?;
            self.carry_out(script, &program.tables, &tables, &mut report.answers, &mut transaction)?;
            report.stats.write_seconds = started.elapsed().as_secs_f64();
            report.stats.load_seconds += script.log.seconds;
            report.stats.compile_seconds -= script.log.seconds;
        }
        Ok((tables, report, transaction))
    }

    /// Runs `work` on this engine's threads. A GPU that is lost with results on it takes no more
    /// work, so the CPU then does it all again.
    pub(super) fn despite_a_lost_device<T: Send>(&self, work: impl Fn() -> Result<T> + Send) -> Result<T> {
        self.on_threads(move || match work() {
            Err(error) if error.kind() == ErrorKind::Device => work(),
            outcome => outcome,
        })
    }

    /// The value of each of `roots`, in host memory, and the statistics of just that.
    pub(super) fn run_plans(
        &self,
        roots: &[Plan],
        key_ranges: Vec<RangeInclusive<i64>>,
        delegated: &Delegated,
        environment: &exec::Environment,
    ) -> Result<(Vec<Relation>, Stats, Profile)> {
        let (started, copied_before) = (Instant::now(), self.hardware.copy_seconds());
        let exec::Outcome { relations, profile, traffic, recovery } =
            self.hardware.execute(roots, key_ranges, delegated, environment)?;
        relations.iter().try_for_each(fetch)?;
        let copied = self.hardware.copy_seconds();
        let stats = Stats {
            run_seconds: started.elapsed().as_secs_f64(),
            upload_seconds: copied.0 - copied_before.0,
            read_back_seconds: copied.1 - copied_before.1,
            traffic,
            recovery,
            operators: profile.operators(),
            ..Stats::default()
        };
        Ok((relations, stats, profile))
    }

    /// The rows of a table of the catalog, in the columns that users see, and with their repeats.
    pub(super) fn present(&self, table: &rules::Table) -> Result<(Batch, Merges, ReadFiles)> {
        let roots = Plan::erased(&[self.shown_rows(table)?]);
        let mut environment = self.environment_here(&roots)?;
        self.supply_repeats(&roots, &mut environment)?;
        let rows = exec::execute(&roots, &environment)?.relations;
        let repeats = self.stored.get(&table.name).and_then(|stored| stored.repeats.as_ref());
        let rows = self.restore_repeats(rows[0].batch()?, repeats)?;
        let merges = self.follow_merges(&roots, &ScannedMerges::new())?.remove(0);
        Ok((rows, merges, self.files_behind_plans(&roots)))
    }

    /// The plan for those rows. A view of the graph has its repeats among them.
    pub(super) fn shown_rows(&self, table: &rules::Table) -> Result<Plan> {
        let mut bag = table.clone();
        bag.multiset |= !table.is_edge_pairs();
        Ok(table.present(&bag.stored_rows(self.bound())?))
    }

    /// It has no parameters yet, and of the engine's tables those that `roots` scan.
    pub(super) fn environment(&self, roots: &[Plan]) -> exec::Environment {
        exec::Environment {
            graph: self.graph.as_ref().map(|graph| graph.matrix().clone()),
            tables: self.scanned_tables(roots).map(|(name, rows)| (name.clone(), rows.clone())).collect(),
            kernels: self.hardware.kernels(self.monitor()),
            monitor: self.monitor().clone(),
            memory: self.hardware.memory,
            ..exec::Environment::default()
        }
    }

    /// The same for plans that run in this process, even if there is a cluster.
    pub(super) fn environment_here(&self, roots: &[Plan]) -> Result<exec::Environment> {
        let mut environment = self.environment(roots);
        if Plan::post_order(roots).iter().any(|node| matches!(node.op, Op::Nodes | Op::Edges)) {
            let graph = self.held_graph("its vertices or edges are asked for as a table")?;
            environment.graph = graph.map(|graph| graph.matrix().clone());
        }
        Ok(environment)
    }

    pub(super) fn scanned_tables(&self, roots: &[Plan]) -> impl Iterator<Item = (&Arc<str>, &Relation)> {
        Plan::post_order(roots).into_iter().filter_map(|node| {
            let Op::Scan { name, .. } = &node.op else { return None };
            self.stored.get_key_value(name).map(|(name, stored)| (name, &stored.rows))
        })
    }
}

/// Brings a result into host memory, where it outlives its device.
fn fetch(relation: &Relation) -> Result<()> {
    match relation.shape() {
        Shape::Resident(_) => relation.batch().map(drop),
        Shape::Vertices { table, .. } => table.fetch(),
        Shape::Passes(passes) => passes.kept.iter().try_for_each(|(_, pass)| fetch(pass)),
        Shape::Lanes(lanes) => lanes.fetch(),
        Shape::Rows(_) | Shape::Graph(_) | Shape::Journal(_) => Ok(()),
    }
}
