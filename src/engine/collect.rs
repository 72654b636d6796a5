//! Collection queries in the engine.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use super::{Engine, ExplainOptions, Input, Stats, Stored, Table};
use crate::collections::internal::{Columns, Term};
use crate::collections::{Data, Flat, Flattened, List, Query, flatten};
use crate::error::{Error, Result, Source, Span};
use crate::exec::{Environment, Profile, Relation};
use crate::explain::Files;
use crate::formats::{ReadFiles, Transaction};
use crate::optimize::{Log, Root};
use crate::plan::{Merges, Plan};
use crate::rules;

/// A [collection query](crate::collections) that is compiled, and can be explained or run.
pub struct Prepared<'e, T> {
    job: Job<'e>,
    value: PhantomData<fn() -> T>,
}

struct Job<'e> {
    engine: &'e Engine,
    query: Flattened,
    /// The query's roots as they will run.
    roots: Vec<Root>,
    /// Of each root.
    merges: Vec<Merges>,
    rewrites: Vec<String>,
    compile_seconds: f64,
}

impl Engine {
    /// The value of a [collection query](crate::collections). A tuple of queries runs as one plan.
    pub fn collect<T: Data>(&self, query: impl Query<T>) -> Result<T> {
        Ok(self.prepare(query)?.run()?.0)
    }

    /// Compiles a query. It reads no file yet.
    pub fn prepare<T: Data>(&self, query: impl Query<T>) -> Result<Prepared<'_, T>> {
        self.prepare_unoptimized(query)?.optimize()
    }

    /// Compiles a query, and leaves its plan as flattening made it.
    pub fn prepare_unoptimized<T: Data>(&self, query: impl Query<T>) -> Result<Prepared<'_, T>> {
        Ok(Prepared { job: Job::new(self, &query.into_term())?, value: PhantomData })
    }

    /// Computes a list now, so that later queries start from its items.
    pub fn persist<T: Data>(&self, list: impl Query<Vec<T>>) -> Result<List<T>> {
        let prepared = self.prepare(list)?;
        Ok(List::of_items(&prepared.run()?.0, prepared.job.item_merges(), prepared.job.files()))
    }

    /// Makes a list a `multiset` table for rules and MyriaL, in place of any table of that name.
    /// A record's fields name the columns, and otherwise they are `c0`, `c1` and so on.
    pub fn store<T: Flat>(&mut self, name: &str, list: impl Query<Vec<T>>) -> Result<()> {
        let job = self.prepare(list)?.job;
        let rows = T::SHAPE.table_of_rows(&job.run()?.0.into_items())?.into();
        let merges = T::SHAPE.merges_for_table(&job.item_merges().pop().unwrap_or_default());
        let ((names, types), files) = (T::SHAPE.table_columns(), job.files());
        let span = Span {
            source: Arc::new(Source { name: "store".into(), text: name.into() }),
            bytes: 0..name.len(),
        };
        let earlier = self.catalog.insert(name.into(), rules::Table::bag(name.into(), &names, &types, span));
        earlier.iter().for_each(|table| self.release(table));
        self.stored.insert(name.into(), Stored { overwritten: None, rows, merges, files, repeats: None });
        self.runs += 1;
        Ok(())
    }
}

impl Table {
    /// The rows as a list for [collection queries](crate::collections), with a column for each field
    /// of `T` in turn. Columns of the right type are shared, and other numbers converted.
    pub fn list<T: Flat>(&self) -> Result<List<T>> {
        // An option may also be a column of flags, and then one of values.
        let has_flags = self.types().len() == T::SHAPE.fields().1.len();
        let (names, types) = if has_flags { T::SHAPE.fields() } else { T::SHAPE.table_columns() };
        let rows = self.batch();
        let rows = if self.types() == types {
            rows.clone()
        } else {
            let columns = Input::from(rows.to_series(&self.types()));
            columns
                .read(std::any::type_name::<T>(), Some((&names, &types)), None, &Default::default())?
                .in_types(&types)?
        };
        let (rows, merges) = match has_flags {
            true => (rows, self.merges.clone()),
            false => (T::SHAPE.rows_of_table(&rows)?, T::SHAPE.merges_of_table(&self.merges)),
        };
        Ok(List::of_rows(rows, merges, self.files().clone()))
    }
}

impl<T: Data> Prepared<'_, T> {
    /// Runs the query, and gives its value and where the time went.
    pub fn run(&self) -> Result<(T, Stats)> {
        let (columns, stats) = self.job.run()?;
        Ok((T::read(&columns, 0).ok_or_else(|| Error::internal("a result is not of its type"))?, stats))
    }

    /// The plan in stages, with the kind of each join, and the files that it reads and writes.
    pub fn explain(&self, options: impl Into<ExplainOptions>) -> Result<String> {
        let job @ Job { engine, query, roots, rewrites, .. } = &self.job;
        let files = Files {
            reads: job.files().names(),
            reads_computed_names: false,
            writes: query.checkpoint_files(),
        };
        let run = || job.evaluate().map(|(.., profile)| profile);
        engine.describe(roots, &engine.environment(&[]), &files, rewrites, run, options.into())
    }

    /// The name of each rewrite that has fired, in order.
    pub fn rewrites(&self) -> &[String] {
        &self.job.rewrites
    }

    /// Rewrites the plan, as [`Engine::prepare`] does.
    pub fn optimize(mut self) -> Result<Self> {
        self.job.optimize().map(|()| self)
    }
}

impl<'e> Job<'e> {
    fn new(engine: &'e Engine, query: &Term) -> Result<Self> {
        let started = Instant::now();
        let (query, rewrites) = engine.on_threads(|| {
            let log = Log::default();
            Ok((flatten(query, engine.bound(), &log)?, log.into_entries()))
        })?;
        engine.check_weights(&plans(&query.roots))?;
        let merges = engine.follow_merges(&plans(&query.roots), &query.input_merges())?;
        let mut roots = query.roots.clone();
        roots.iter_mut().zip(Plan::erased(&plans(&query.roots))).for_each(|(root, plan)| root.plan = plan);
        let compile_seconds = started.elapsed().as_secs_f64();
        Ok(Self { engine, query, roots, merges, rewrites, compile_seconds })
    }

    fn item_merges(&self) -> Vec<Merges> {
        self.query.item_merges(&self.merges)
    }

    fn files(&self) -> ReadFiles {
        [&self.query.files(), &self.engine.files_behind_plans(&[])].into_iter().collect()
    }

    fn optimize(&mut self) -> Result<()> {
        let started = Instant::now();
        let (optimized, rewrites) =
            self.engine.on_threads(|| Ok(self.engine.rewrite(&plans(&self.roots), &[])))?;
        self.roots.iter_mut().zip(optimized).for_each(|(root, plan)| root.plan = plan);
        self.rewrites.extend(rewrites);
        self.compile_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    /// Reads the inputs, and gives the rows of each root.
    fn evaluate(&self) -> Result<(Environment, Vec<Relation>, Stats, Profile)> {
        let (Self { engine, query, .. }, roots, started) = (self, plans(&self.roots), Instant::now());
        let mut environment = engine.environment(&[]);
        environment.tables = query.read_inputs(engine.monitor())?;
        engine.supply_repeats(&roots, &mut environment)?;
        let load_seconds = started.elapsed().as_secs_f64();
        let (results, stats, profile) =
            engine.run_plans(&roots, Vec::new(), &Default::default(), &environment)?;
        Ok((environment, results, Stats { load_seconds, ..stats }, profile))
    }

    fn run(&self) -> Result<(Columns, Stats)> {
        let Self { engine, query, .. } = self;
        engine.despite_a_lost_device(|| {
            let (environment, results, stats, _) = self.evaluate()?;
            let (computed, limits) = (Instant::now(), environment.limits());
            let columns = query.nest(&results, &limits)?;
            let nested = Instant::now();
            if !query.checkpoint_files().is_empty() {
                let mut transaction = Transaction::after_reading(self.files());
                query.save_checkpoints(&results, &limits, &mut transaction, engine.monitor())?;
                engine.check_graph()?;
                transaction.commit()?;
            }
            let run_seconds = stats.run_seconds + (nested - computed).as_secs_f64();
            let (compile_seconds, write_seconds) = (self.compile_seconds, nested.elapsed().as_secs_f64());
            Ok((columns, Stats { compile_seconds, run_seconds, write_seconds, ..stats }))
        })
    }
}

fn plans(roots: &[Root]) -> Vec<Plan> {
    roots.iter().map(|root| root.plan.clone()).collect()
}
