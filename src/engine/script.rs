//! MyriaL in the engine: where `scan` looks, and what becomes of the results.
//!
//! A stored relation is a table of the engine, and a dump is a query, so the plans take the same
//! road as those of rules.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::program::Wanted;
use super::weights::sums_of_weights;
use super::{Engine, Program, Table};
use crate::error::{Error, Result, Source, counted};
use crate::exec::{self, Relation};
use crate::formats::{self, ColumnFile, Store};
use crate::kernel::eval;
use crate::monitor::Monitor;
use crate::myrial::{self, Action, Effect, Found, Input};
use crate::optimize;
use crate::plan::{Expr, Plan};
use crate::rules;
use crate::storage::Batch;
use crate::syntax::suggestion;

/// What a MyriaL program has beside its plans.
pub(super) struct Script {
    inputs: myrial::Inputs,
    /// Of each input, the columns that the program reads.
    scanned: hashbrown::HashMap<Arc<str>, Vec<usize>>,
    /// What to do with the answer to each query.
    actions: Vec<Action>,
    /// For text that builds on the engine's variables, what they are afterwards.
    pub session: Option<myrial::Session>,
    /// The number of runs before it was compiled. Any later one may change what it scans.
    pub runs_before: u64,
    /// The part of compiling that read relations, which is how their types are known.
    pub scan_seconds: f64,
}

/// A name is looked for among the inputs, the engine's tables, the graph's views and the store.
struct Catalog<'a> {
    engine: &'a Engine,
    program: &'a Program,
    asked: RefCell<Vec<String>>,
    seconds: Cell<f64>,
}

impl myrial::Catalog for Catalog<'_> {
    fn find(&self, name: &str) -> Result<Option<Found<'_>>> {
        let started = Instant::now();
        self.asked.borrow_mut().push(name.into());
        let found = self.read(name);
        self.seconds.update(|seconds| seconds + started.elapsed().as_secs_f64());
        found
    }

    fn names(&self) -> Vec<String> {
        let inputs = self.program.inputs.iter().map(|(name, _)| &**name);
        let views = self.engine.graph.iter().flat_map(|_| ["Edge", "Node"]);
        let mut names: Vec<String> =
            inputs.chain(self.engine.tables()).chain(views).map(str::to_owned).collect();
        names.extend(self.engine.open_store().into_iter().flat_map(Store::names));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Catalog<'_> {
    fn read(&self, name: &str) -> Result<Option<Found<'_>>> {
        let Self { engine, program, .. } = self;
        let mut inputs = program.inputs.iter().filter(|(table, _)| &**table == name).map(|(_, input)| input);
        if let Some(input) = inputs.next() {
            if let Some(path) = input.path().filter(|_| inputs.clone().next().is_none())
                && let Some(file) = ColumnFile::open(path, false)?
            {
                return self.found(file).map(Some);
            }
            let (names, first) = input.read_inferred(name, engine.monitor())?;
            let types = first.types();
            let others = inputs.map(|input| input.read_as(name, &names, &types, engine.monitor()));
            let parts: Vec<Batch> = [Ok(first)].into_iter().chain(others).collect::<Result<_>>()?;
            return Ok(Some(Found::Rows(names, Batch::concat(&types, &parts)?)));
        }
        let view = engine.graph.as_ref().filter(|_| !engine.stored.contains_key(name));
        Ok(match (name, view, engine.catalog.get(name)) {
            ("Edge", Some(graph), _) => Some(Found::Edges(graph)),
            ("Node", Some(graph), _) => Some(Found::Nodes(graph)),
            (_, _, Some(table)) => Some(Found::Rows(table.names(), engine.present(table)?)),
            _ => {
                let stored = engine.open_store().map(|store| store.open(name)).transpose()?;
                stored.flatten().map(|file| self.found(file)).transpose()?
            }
        })
    }

    /// A session's variable keeps the rows that it scanned, for queries that are yet to come.
    fn found(&self, file: ColumnFile) -> Result<Found<'_>> {
        if self.program.request.fresh_scope || file.names.is_empty() {
            return Ok(Found::Columns(file));
        }
        let rows = file.read(&Vec::from_iter(0..file.names.len()), self.engine.monitor())?;
        Ok(Found::Rows(file.names, rows))
    }
}

impl Engine {
    fn open_store(&self) -> Option<Store<'_>> {
        self.store.as_deref().map(Store)
    }

    pub(super) fn translate_myrial(&self, program: &Program) -> Result<(rules::Compiled, Script)> {
        let request = &program.request;
        let source = Source { name: request.name.to_string(), text: request.text.to_string() };
        let session = if request.fresh_scope { myrial::Session::default() } else { self.session.clone() };
        let catalog = Catalog { engine: self, program, asked: RefCell::default(), seconds: Cell::default() };
        let myrial::Compiled { effects, inputs, session } = myrial::compile(source, session, &catalog)?;
        check_request(program, &effects, &catalog.asked.borrow())?;

        let mut compiled = rules::Compiled::default();
        let roots: Vec<Plan> = effects.iter().map(|effect| effect.relation.plan.clone()).collect();
        let scanned = optimize::scanned_columns(&roots);
        if self.graph.as_ref().is_some_and(formats::Graph::had_repeats) {
            let spans = sums_of_weights(&roots).into_iter().filter_map(|sum| sum.origin.clone()?.span);
            compiled.summed.extend(spans.map(|span| (rules::Input::Graph, span)));
        }
        let mut actions = Vec::new();
        for Effect { action, name, span, relation } in effects {
            let (table, rows) =
                (rules::Table::bag(name, &relation.names, &relation.plan.schema, span), relation.plan);
            if action == Action::Store {
                compiled.tables.push(rules::Outcome { table, rows: Some(rows) });
            } else {
                compiled.queries.push(rules::Query { table, rows });
                actions.push(action);
            }
        }
        let session = (!request.fresh_scope).then_some(session);
        Ok((
            compiled,
            Script {
                inputs,
                scanned,
                actions,
                session,
                runs_before: self.runs,
                scan_seconds: catalog.seconds.get(),
            },
        ))
    }

    /// Writes the exports and the stored relations, and leaves only the dumps among `answers`.
    /// No stored relation is replaced until every file has been written.
    pub(super) fn carry_out(
        &self,
        script: &Script,
        tables: &[rules::Outcome],
        rows: &[Relation],
        answers: &mut Vec<Table>,
    ) -> Result<()> {
        let store = self.open_store().filter(|_| !tables.is_empty());
        let content = |(kept, rows): (&rules::Outcome, &Relation)| Ok((kept.table.names(), rows.batch()?));
        let contents: Vec<(Vec<String>, Batch)> =
            tables.iter().zip(rows).filter(|_| store.is_some()).map(content).collect::<Result<_>>()?;
        let relations =
            tables.iter().zip(&contents).map(|(kept, (names, rows))| (&*kept.table.name, &names[..], rows));
        let relations: Vec<_> = relations.collect();
        let staged = store.map(|store| store.stage(&relations, self.monitor())).transpose()?;
        for (action, answer) in script.actions.iter().zip(std::mem::take(answers)) {
            match action {
                Action::Export(path) => {
                    formats::write_table(path, answer.columns(), answer.batch(), self.monitor())?
                }
                Action::Dump => answers.push(answer),
                Action::Sink | Action::Store => {}
            }
        }
        let Some((store, staged)) = store.zip(staged) else { return Ok(()) };
        staged.commit()?;
        for (name, _, rows) in relations {
            self.monitor().note(&format!(
                "stored {} in {}",
                counted(rows.rows, "row"),
                store.file_of(name).display()
            ));
        }
        Ok(())
    }
}

impl Script {
    pub fn loads(&self) -> impl Iterator<Item = &Path> {
        self.inputs
            .values()
            .filter_map(|input| if let Input::File(path, _) = input { Some(&**path) } else { None })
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

    pub fn read_inputs(&self, environment: &mut exec::Environment) -> Result<()> {
        for (name, input) in &self.inputs {
            let rows = match input {
                Input::Rows(rows) => rows.clone(),
                Input::File(path, format) => format.read(path, &environment.monitor)?,
                Input::Columns(file) => with_blanks(file, self.scanned.get(name), &environment.monitor)?,
            };
            environment.tables.insert(name.clone(), rows.into());
        }
        Ok(())
    }
}

/// The rows of a file, with blanks in the columns that are not `wanted`.
fn with_blanks(file: &ColumnFile, wanted: Option<&Vec<usize>>, monitor: &Monitor) -> Result<Batch> {
    let wanted = match wanted {
        None => Vec::from_iter(0..file.types.len()),
        Some(none) if none.is_empty() => vec![0],
        Some(some) => some.clone(),
    };
    let (read, mut blanks) = (file.read(&wanted, monitor)?, hashbrown::HashMap::new());
    let column = |(at, ty)| match wanted.binary_search(&at) {
        Ok(place) => Ok(read.columns[place].clone()),
        Err(_) => {
            blanks.entry(ty).or_insert_with(|| eval::evaluate(&Expr::blank(ty), &[], read.rows)).clone()
        }
    };
    Ok(Batch::new(file.types.iter().enumerate().map(column).collect::<Result<_>>()?))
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
