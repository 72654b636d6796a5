//! MyriaL in the engine: its inputs, and what becomes of the results.
//!
//! A stored relation is a table of the engine, and a dump is a query, so the plans are optimized
//! and run as those of rules are.

use std::path::Path;
use std::sync::Arc;

use super::program::Wanted;
use super::repeats::ScannedMerges;
use super::scan::{self, Catalog, ScanLog};
use super::{Engine, Program, Stored, Table};
use crate::error::{Error, Result};
use crate::formats::{ReadFiles, Store, Transaction};
use crate::myrial::{self, Action, Content, Effect};
use crate::plan::Plan;
use crate::syntax::suggestion;
use crate::{exec, optimize, rules};

/// What a MyriaL program has beside its plans.
pub(super) struct Script {
    inputs: myrial::Inputs,
    /// Of each input, the columns that the program reads.
    scanned: hashbrown::HashMap<Arc<str>, Vec<usize>>,
    /// What to do with the answer to each query.
    actions: Vec<Action>,
    /// For text that builds on the engine's variables, what they are afterwards.
    pub session: Option<myrial::Session>,
    pub log: ScanLog,
}

impl Engine {
    pub(super) fn open_store(&self) -> Option<Store<'_>> {
        self.store.as_deref().map(Store)
    }

    pub(super) fn translate_myrial(&self, program: &Program) -> Result<(rules::Compiled, Script)> {
        let request = &program.request;
        let session = if request.fresh_scope { myrial::Session::default() } else { self.session.clone() };
        let catalog = Catalog { engine: self, program, log: Default::default() };
        let compiled =
            myrial::compile(request.source(), session, request.cell().map(|cell| &cell.id), &catalog);
        let log = catalog.log.take();
        for fault in log.untyped.iter().filter(|_| compiled.is_err()) {
            self.monitor().note(format!("{fault}; that column was taken for text"));
        }
        let myrial::Compiled { effects, inputs, session } = compiled?;
        check_request(program, &effects, &log.names)?;

        let mut compiled = rules::Compiled::default();
        let roots: Vec<Plan> = effects.iter().map(|effect| effect.relation.plan.clone()).collect();
        let scanned = optimize::scanned_columns(&roots);
        let mut actions = Vec::new();
        for Effect { action, name, span, relation } in effects {
            let (table, rows) =
                (rules::Table::bag(name, &relation.names, &relation.plan.schema, span), relation.plan);
            if action == Action::Store {
                compiled.tables.push(rules::Outcome { table, rows: Some(rows), savepoints: Vec::new() });
            } else {
                compiled.queries.push(rules::Query { table, rows });
                actions.push(action);
            }
        }
        let session = (!request.fresh_scope).then_some(session);
        Ok((compiled, Script { inputs, scanned, actions, session, log }))
    }

    /// Adds the stored relations and the exports to `transaction`, and leaves only the dumps among `answers`.
    pub(super) fn carry_out(
        &self,
        script: &Script,
        tables: &[rules::Outcome],
        rows: &[Stored],
        answers: &mut Vec<Table>,
        transaction: &mut Transaction,
    ) -> Result<()> {
        if let Some(store) = self.open_store().filter(|_| !tables.is_empty()) {
            let content = |(kept, Stored { rows, .. }): (&rules::Outcome, &Stored)| {
                Ok((kept.table.name.clone(), kept.table.names(), kept.table.types(), rows.batch()?))
            };
            store.write(
                &tables.iter().zip(rows).map(content).collect::<Result<Vec<_>>>()?,
                transaction,
                self.monitor(),
            )?;
        }
        for (action, answer) in script.actions.iter().zip(std::mem::take(answers)) {
            match action {
                Action::Export(path) => answer.save_in(transaction, path)?,
                Action::Dump => answers.push(answer),
                Action::Sink | Action::Store => {}
            }
        }
        Ok(())
    }
}

impl Script {
    /// The files that its inputs are, or were read from.
    pub fn files(&self) -> ReadFiles {
        let mut all = ReadFiles::default();
        for input in self.inputs.values() {
            match &input.content {
                Content::Text(path, _) => all.add(&ReadFiles::of([path])),
                Content::Parquet(_, files) | Content::Columns { files, .. } => all.add(files),
            }
        }
        all
    }

    pub fn dumps<'a>(&self, queries: &'a [rules::Query]) -> impl Iterator<Item = &'a rules::Table> {
        queries
            .iter()
            .zip(&self.actions)
            .filter(|(_, action)| **action == Action::Dump)
            .map(|(query, _)| &query.table)
    }

    pub fn exports(&self) -> impl Iterator<Item = &Path> {
        self.actions
            .iter()
            .filter_map(|action| if let Action::Export(path) = action { Some(&**path) } else { None })
    }

    pub fn read_inputs(&self, environment: &mut exec::Environment, merges: &mut ScannedMerges) -> Result<()> {
        for (name, input) in &self.inputs {
            if let Content::Columns { merges: merged, .. } = &input.content {
                merges.insert(name.clone(), merged.clone());
            }
            let all = Vec::from_iter(0..input.types.len());
            let rows = scan::read(input, self.scanned.get(name).unwrap_or(&all), &environment.monitor)?;
            environment.tables.insert(name.clone(), rows.into());
        }
        Ok(())
    }
}

/// Refuses a file that does nothing, and a name from the caller that the program does not have.
fn check_request(program: &Program, effects: &[Effect], scanned: &[String]) -> Result<()> {
    let request = &program.request;
    if request.fresh_scope && effects.is_empty() {
        let error = Error::program("this program has no result").in_file(&*request.name);
        return Err(
            error.with_help("add `store(x, Name);`, `dump(x);`, `export(x, \"file\");` or `sink(x);`")
        );
    }
    let require = |name: &Arc<str>, known: Vec<&str>, verb: &str| {
        if known.contains(&&**name) {
            return Ok(());
        }
        let help = if known.is_empty() {
            format!("it {verb}s nothing")
        } else {
            suggestion(name, known, &format!("it {verb}s"))
        };
        Err(Error::program(format!("the program does not {verb} `{name}`"))
            .in_file(&*request.name)
            .with_help(help))
    };
    let scanned = || scanned.iter().map(String::as_str).collect();
    program.inputs.iter().try_for_each(|(name, _)| require(name, scanned(), "scan"))?;
    let Wanted::Tables(wanted) = &request.wanted else { return Ok(()) };
    let stores = || {
        effects.iter().filter(|effect| effect.action == Action::Store).map(|effect| &*effect.name).collect()
    };
    wanted.iter().try_for_each(|name| require(name, stores(), "store"))
}
